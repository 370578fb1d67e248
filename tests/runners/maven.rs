use crate::shop::{Shop, clean};

/// Debian's packages stand in for the central repository.
const TEST: [&str; 6] = ["--", "mvn", "--batch-mode", "--offline", "-Dmaven.repo.local=/usr/share/maven-repo", "test"];
const PRICING: &str = "src/main/java/com/acme/shop/Pricing.java";

fn without_trials() -> Vec<&'static str> {
    [&["--budget", "0"], &TEST[..]].concat()
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_and_then_passes() {
    let shop = Shop::on_a_branch("java");
    clean(shop.collect(&without_trials()).exits(1)).prints("Failures: 2");
    assert_eq!(shop.gap(), "");
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&TEST).exits(0));
    shop.has_tests(10, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn shares_the_projects_own_jacoco_agent() {
    let shop = Shop::on_a_branch("java");
    shop.shell("mkdir target && cd target && jar xf /usr/share/java/org.jacoco.agent.jar jacocoagent.jar").exits(0);
    let agent = "<argLine>-javaagent:target/jacocoagent.jar=destfile=target/own.exec</argLine></properties>";
    shop.replace("pom.xml", "</properties>", agent);
    clean(shop.collect(&without_trials()).exits(1));
    shop.has_tests(8, 2, 1).finds_the_fault();
    shop.shell("grep -q com/acme/shop/Pricing target/own.exec").exits(0);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_test_that_ends_the_jvm_is_a_failure() {
    let shop = Shop::new("java");
    let test = "class HaltTest { @org.junit.jupiter.api.Test void halts() { Runtime.getRuntime().halt(0); } }";
    shop.mend().write("src/test/java/HaltTest.java", test);
    shop.collect(&without_trials()).exits(1);
    assert_ne!(shop.fails("halts").gap(), "");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_compile_error_names_its_line() {
    let shop = Shop::on_a_branch("java");
    shop.replace(PRICING, "rate = 5", "rat = 5").collect(&TEST).exits(1);
    let ranking = shop.run(&["locate", "--format", "json"]).json();
    assert_eq!(ranking["suspects"][0]["path"], PRICING, "{ranking}");
    assert!(shop.run_file("junit.xml").contains("cannot find symbol"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_skipped_module_is_not_whole_and_namesakes_stay_apart() {
    let shop = Shop::on_a_branch("java");
    let pom = shop.read("pom.xml");
    for (module, holds) in [("first", false), ("second", true)] {
        let test = format!("class AppTest {{ @org.junit.jupiter.api.Test void works() {{ assert {holds}; }} }}");
        shop.write(format!("{module}/pom.xml"), pom.replace(">shop<", &format!(">{module}<")));
        shop.write(format!("{module}/src/test/java/AppTest.java"), test);
    }
    let modules = "<packaging>pom</packaging><modules><module>first</module><module>second</module></modules>";
    shop.replace("pom.xml", "<properties>", &format!("{modules}<properties>"));
    shop.collect(&without_trials()).exits(1);
    assert!(shop.gap().contains("did not test the modules after"), "{}", shop.gap());

    shop.forget_runs().collect(&[without_trials(), vec!["-Dmaven.test.failure.ignore"]].concat()).exits(0);
    assert_eq!(shop.has_tests(1, 1, 0).gap(), "");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn tells_the_change_from_the_base_and_a_flake_and_reverts_it() {
    let shop = Shop::new("java");
    let marker = shop.outside("ran");
    let tests = format!(
        "import org.junit.jupiter.api.Test;\nclass OtherTest {{\n@Test void old() {{ assert false : \"old\"; }}\n\
         @Test void flaky() throws Exception {{ assert !new java.io.File({marker:?}).createNewFile(); }}\n}}\n"
    );
    shop.mend().write("src/test/java/OtherTest.java", tests);
    shop.start_change().replace(PRICING, "rate += 5", "rate = 5");
    shop.collect(&[&["--budget", "900"], &TEST[..]].concat()).exits(1);
    assert_eq!(shop.origins(), "discount(int, boolean, int)[4]: change\nflaky(): flaky\nmember(): change\nold(): base");
    assert!(shop.has_a_revert_that_passes());
    // The checkout's classes are still the head's.
    shop.shell("javap -p -c target/classes/com/acme/shop/Pricing.class | grep -E 'iinc +[0-9]+, 5'").exits(1);
}

/// The shop with another framework, whose one failing test of three is the change's.
fn works_with(dependency: [&str; 3], annotation: &str) {
    let shop = Shop::new("java");
    let [group, artifact, version] = dependency;
    let pom = shop.read("pom.xml");
    let (before, after) = (pom.split_once("<dependencies>").unwrap().0, pom.split_once("</dependencies>").unwrap().1);
    let named = format!("<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>");
    shop.write("pom.xml", format!("{before}<dependencies><dependency>{named}</dependency></dependencies>{after}"));
    shop.shell("rm -r src/test/java/com").exits(0);
    let test = |name: &str, call: &str, wanted: u32| {
        format!("@{annotation} public void {name}() {{ assert com.acme.shop.Pricing.discount({call}) == {wanted}; }}\n")
    };
    let tests = [test("guest", "200, false", 20), test("member", "200, true", 30), test("small", "50, true", 2)];
    shop.mend().write("src/test/java/RateTest.java", format!("public class RateTest {{\n{}}}\n", tests.concat()));
    shop.start_change().replace(PRICING, "rate += 5", "rate = 5");
    clean(shop.collect(&TEST).exits(1));
    assert_eq!(shop.has_tests(2, 1, 0).origins(), "member: change");
    assert!(shop.run_file("per-test.info").contains("TN:RateTest::small"));
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn works_with_junit_4() {
    works_with(["junit", "junit", "4.x"], "org.junit.Test");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn works_with_testng() {
    works_with(["org.testng", "testng", "debian"], "org.testng.annotations.Test");
}
