use crate::shop::{Shop, clean};

/// Debian's packages stand in for the central repository.
const TEST: [&str; 6] = ["--", "mvn", "--batch-mode", "--offline", "-Dmaven.repo.local=/usr/share/maven-repo", "test"];

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::new("java");
    clean(shop.collect(&TEST).exits(1)).prints("Failures: 2");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&TEST).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn shares_the_projects_own_jacoco_agent() {
    let shop = Shop::new("java");
    shop.shell("mkdir target && cd target && jar xf /usr/share/java/org.jacoco.agent.jar jacocoagent.jar").exits(0);
    let agent = "<argLine>-javaagent:target/jacocoagent.jar=destfile=target/own.exec</argLine></properties>";
    shop.replace("pom.xml", "</properties>", agent);
    clean(shop.collect(&TEST).exits(1));
    shop.has_tests(8, 2, 1).finds_the_fault();
    shop.shell("grep -q com/acme/shop/Pricing target/own.exec").exits(0);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_ends_the_jvm_is_a_failure() {
    let shop = Shop::new("java");
    let test = "class HaltTest { @org.junit.jupiter.api.Test void halts() { Runtime.getRuntime().halt(0); } }";
    shop.mend().write("src/test/java/HaltTest.java", test);
    shop.collect(&TEST).exits(1);
    shop.fails("halts");
}
