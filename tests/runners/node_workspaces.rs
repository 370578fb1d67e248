//! Two packages, of which one imports the other through its `dist/`.

use std::fs;

use serde_json::json;

use crate::node::{App, Flavour};
use crate::shop::tools;

const CORE: &str = "packages/core/src/index.js";

fn workspace() -> App {
    let app = App::new(Flavour::NodeTest, "node-workspaces", "");
    app.shell("rm -r src test").exits(0);
    let manifest =
        json!({"name": "top", "private": true, "workspaces": ["packages/*"], "packageManager": "npm@11.0.0"});
    app.write("package.json", manifest.to_string())
        .write("package-lock.json", r#"{"lockfileVersion": 3, "packages": {}}"#);
    let scripts = json!({"test": "node --test", "build": "esbuild src/index.js --minify --sourcemap --outdir=dist"});
    let core =
        json!({"name": "core", "version": "1.0.0", "type": "module", "main": "dist/index.js", "scripts": scripts});
    app.write("packages/core/package.json", core.to_string());
    app.write(CORE, "export function rate() {\n  return 2;\n}\nexport function unused() {\n  return 0;\n}\n");
    app.write("packages/core/a.test.js", "import { it } from 'node:test';\nit('fine', () => {});\n");
    let shop =
        json!({"name": "shop", "type": "module", "dependencies": {"core": "*"}, "scripts": {"test": "vitest run"}});
    app.write("packages/shop/package.json", shop.to_string());
    let tests = "import { it, expect } from 'vitest';\nimport { rate } from 'core';\nit('pays', () => expect(rate()).toBe(2));\n";
    app.write("packages/shop/pay.test.js", tests);
    let modules = tools().join("node-workspaces/node_modules");
    let link = format!("mkdir node_modules && ln -s {0}/* {0}/.bin ../packages/core node_modules", modules.display());
    app.shell(&link).exits(0);
    build(&app);
    app
}

fn build(app: &App) {
    app.shell("npm run build --workspace core").exits(0);
}

/// The second time, a cache would answer.
fn is_recorded_twice(app: &App, command: &str) {
    for _ in 0..2 {
        app.collect(&format!("-- {command}")).exits(0);
        assert_eq!(app.counts(), [2, 0, 0, 0]);
        assert_eq!(app.reports()["covered"][CORE], json!([2]));
        assert_eq!(app.total(), [1, 2]);
    }
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn npm_and_pnpm_need_no_flag() {
    let app = workspace();
    is_recorded_twice(&app, "npm test --workspaces");
    app.write("pnpm-workspace.yaml", "packages: ['packages/*']\n").write("package.json", "{}");
    is_recorded_twice(&app, "pnpm -r test");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn turborepo_neither_hides_nor_replays_the_tests() {
    let app = workspace();
    app.write("turbo.json", r#"{"envMode": "strict", "tasks": {"test": {}}}"#);
    is_recorded_twice(&app, "env TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 turbo run test");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn nx_does_not_replay_the_tests() {
    let app = workspace();
    app.write(
        "nx.json",
        r#"{"targetDefaults": {"test": {"cache": true}}, "neverConnectToCloud": true, "analytics": false}"#,
    );
    is_recorded_twice(&app, "env NX_DAEMON=false nx run-many -t test");
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_package_behind_its_build_is_blamed_and_built_for_trials() {
    let app = workspace();
    let old_failure = "import { it, expect } from 'vitest';\nimport { unused } from 'core';\nit('old', () => expect(unused()).toBe(1));\n";
    app.write("packages/shop/old.test.js", old_failure);
    app.start_change().replace(CORE, "return 2", "return 3");
    build(&app);
    let built = || fs::read_to_string(app.root().join("packages/core/dist/index.js")).unwrap();
    let before = built();
    app.collect("-- npm test --workspaces").exits(1);
    assert_eq!(["pays", "old"].map(|name| app.origin(name)), ["change", "base"]);
    let first = &app.check()["suspects"][0];
    assert_eq!([&first["path"], &first["line"], &first["trial"]], [&json!(CORE), &json!(2), &json!("revert")]);
    assert_eq!(built(), before);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn an_old_build_covers_nothing() {
    let app = workspace();
    app.replace(CORE, "return 2", "return 3");
    app.collect("-- npm test --workspaces").exits(0).logs("the tests ran an old build of it");
    assert_eq!(app.total(), [0, 2]);
}

#[test]
#[ignore = "needs the real runner: see .ci/runners"]
fn a_build_without_source_maps_is_named() {
    let app = workspace();
    app.shell("cd packages/core && rm -r dist && npx esbuild src/index.js --outdir=dist").exits(0);
    app.collect("-- npm test --workspaces")
        .exits(0)
        .logs("ran packages/core/dist/index.js, whose sources count as not");
}
