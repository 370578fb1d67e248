use crate::shop::{Shop, clean};

fn shop() -> Shop {
    let shop = Shop::new("vitest");
    shop.copy_modules("vitest").write("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#);
    shop.write(
        "vitest.config.js",
        "export default { test: { setupFiles: ['./test/setup.js'], reporters: ['tap'] } };\n",
    );
    shop.write("test/setup.js", "globalThis.ready = true;\n");
    shop.write(
        "test/ready.test.js",
        "import { test, expect } from 'vitest';\ntest('set up', () => expect(ready).toBe(true));\n",
    );
    shop
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_behind_npm_and_then_passes() {
    let shop = shop();
    clean(shop.collect(&["--", "npm", "test"]).exits(1)).prints("TAP version");
    shop.has_tests(9, 2, 1).finds_the_fault().mend();
    clean(shop.collect(&["--", "npm", "test"]).exits(0));
    shop.has_tests(11, 0, 1).is_green_and_covered();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn keeps_the_projects_own_v8_coverage() {
    let shop = shop();
    clean(shop.collect(&["--", "npx", "vitest", "run", "--coverage", "--pool=threads"]).exits(1));
    assert!(shop.read("coverage/clover.xml").contains("pricing.ts"));
    shop.has_tests(9, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_across_projects_with_no_coverage_package() {
    let shop = shop();
    shop.shell("rm -r node_modules/@vitest/coverage-*").exits(0);
    let projects =
        ["order", "pricing"].map(|name| format!("{{ test: {{ name: '{name}', include: ['test/{name}*'] }} }}"));
    shop.write("vitest.config.js", format!("export default {{ test: {{ projects: [{}] }} }};\n", projects.join(",")));
    shop.collect(&["--", "npm", "test"]).exits(1).logs("npm install --save-dev @vitest/coverage-istanbul");
    shop.has_tests(8, 2, 1).finds_the_fault();
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn finds_the_fault_in_a_dom_environment() {
    let shop = shop();
    clean(shop.collect(&["--", "npx", "vitest", "run", "--environment", "jsdom"]).exits(1));
    shop.has_tests(9, 2, 1).finds_the_fault();
}
