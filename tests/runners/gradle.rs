use crate::shop::{Shop, clean};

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

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_across_projects_and_then_passes() {
    let mut shop = Shop::new("java");
    for (project, class) in [("pricing", "Pricing"), ("order", "Order")] {
        for file in [
            format!("src/main/java/com/acme/shop/{class}.java"),
            format!("src/test/java/com/acme/shop/{class}Test.java"),
        ] {
            shop.move_file(&file, &format!("{project}/{file}"));
        }
    }
    shop.write("settings.gradle", "include 'pricing', 'order'\n").write("build.gradle", BUILD);
    let home = shop.outside("gradle");
    let test = ["--", "gradle", "--no-daemon", "--offline", "--build-cache", "-g", home.to_str().unwrap(), "test"];
    clean(shop.collect(&test).exits(1));
    shop.has_tests(8, 2, 1).finds_the_fault().mend();
    // The second time, Gradle would find the tests up to date or in its cache.
    for _ in 0..2 {
        clean(shop.collect(&test).exits(0));
        shop.has_tests(10, 0, 1).is_green_and_covered();
    }
}
