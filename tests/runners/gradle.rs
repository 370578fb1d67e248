use crate::shop::{Shop, clean};
use crate::support::Run;

const BUILD: &str = "subprojects {
    apply plugin: 'java'
    dependencies {
        testImplementation fileTree('/usr/share/java') {
            include 'junit-jupiter-*.jar', 'opentest4j.jar', 'apiguardian-api.jar', 'univocity-parsers.jar'
            include 'junit-platform-commons.jar', 'junit-platform-engine.jar', 'junit-platform-launcher.jar'
        }
    }
    test { useJUnitPlatform() }
}
project(':order') { dependencies { implementation project(':pricing') } }
";

fn in_two_projects(mut shop: Shop) -> Shop {
    for (project, class) in [("pricing", "Pricing"), ("order", "Order")] {
        for file in [
            format!("src/main/java/com/acme/shop/{class}.java"),
            format!("src/test/java/com/acme/shop/{class}Test.java"),
        ] {
            shop.move_file(&file, &format!("{project}/{file}"));
        }
    }
    shop.write("settings.gradle", "include 'pricing', 'order'\n").write("build.gradle", BUILD);
    shop
}

fn collect(shop: &Shop, budget: &str, flags: &[&str]) -> Run {
    let home = shop.outside("gradle");
    let gradle = ["gradle", "--no-daemon", "--offline", "--build-cache", "-g", home.to_str().unwrap(), "test"];
    shop.collect(&[&["--budget", budget, "--"], &gradle[..], flags].concat())
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_across_projects_and_then_passes() {
    let shop = in_two_projects(Shop::on_a_branch("java"));
    clean(collect(&shop, "0", &[]).exits(1));
    assert_eq!(shop.gap(), "");
    shop.has_tests(8, 2, 1).finds_the_fault().mend().forget_runs();
    // The second time, Gradle would find the tests up to date or in its cache.
    for _ in 0..2 {
        clean(collect(&shop, "0", &["--configuration-cache"]).exits(0));
        shop.has_tests(10, 0, 1).is_green_and_covered();
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_failure_of_the_base_is_excused() {
    let shop = in_two_projects(Shop::new("java"));
    shop.start_change().replace("pricing/src/main/java/com/acme/shop/Pricing.java", "package ", "// Prices.\npackage ");
    collect(&shop, "900", &[]).exits(1);
    assert_eq!(shop.origins(), "discount(int, boolean, int)[4]: base\nmember(): base");
    assert_eq!(shop.outcome()["verdict"], "pass");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn fail_fast_is_not_whole_and_a_compile_error_is_an_error() {
    let shop = in_two_projects(Shop::on_a_branch("java"));
    shop.replace("order/src/main/java/com/acme/shop/Order.java", "Pricing.discount", "Pricing.rebate");
    collect(&shop, "0", &["--fail-fast"]).exits(1);
    assert_ne!(shop.gap(), "");
    let report = shop.run_file("junit.xml");
    assert!(report.contains("Order.java:") && report.contains("error: cannot find symbol"), "{report}");
}
