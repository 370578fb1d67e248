//! A change that moves a dependency's version.

use super::shop::*;

/// A lock file's name, its entry for the package `NAME` at `VERSION`, and a frame in the installed `money`.
const LOCK_FILES: &[(&str, &str, &str)] = &[
    (
        "uv.lock",
        "[[package]]\nname = \"NAME\"\nversion = \"VERSION\"\nwheels = [\n    { url = \"NAME-VERSION.whl\" },\n]\n",
        ".venv/lib/python3.12/site-packages/money/core.py:9: in add",
    ),
    (
        "Cargo.lock",
        "[[package]]\nname = \"NAME\"\nversion = \"VERSION\"\n",
        "at /ci/.cargo/registry/src/index/money-3.1.8/src/lib.rs:9:5",
    ),
    (
        "package-lock.json",
        "    \"node_modules/NAME\": {\n      \"version\": \"VERSION\",\n      \"engines\": {\n      }\n    },\n",
        "at add (/ci/node_modules/money/index.js:9:5)",
    ),
    ("yarn.lock", "NAME@^3.0.0:\n  version \"VERSION\"\n", "at add (/ci/node_modules/money/index.js:9:5)"),
    ("pnpm-lock.yaml", "  NAME@VERSION:\n    resolution: {}\n", "at /ci/node_modules/.pnpm/money@3.1.8/index.js:9:5"),
    ("bun.lock", "    \"NAME\": [\"NAME@VERSION\", \"\", {}],\n", "at add (/ci/node_modules/money/index.js:9:5)"),
    (
        "Gemfile.lock",
        "    NAME (VERSION)\n      rack (>= 1)\n",
        "/var/lib/gems/3.1.0/gems/money-3.1.8/lib/a.rb:9:in `f'",
    ),
    (
        "composer.lock",
        "            \"name\": \"NAME\",\n            \"version\": \"vVERSION\",\n",
        "/ci/vendor/money/src/A.php:9",
    ),
    ("requirements-dev.txt", "NAME==VERSION \\\n    --hash=VERSION\n", "/venv/site-packages/money.py:9: in add"),
];

/// The report on a failure with this trace, after three packages moved from 3.1.5 to 3.1.8.
fn after_bumps(path: &str, entry: &str, trace: &str) -> Found {
    let lock =
        |version| ["attrs", "money", "money-rates"].map(|name| entry.replace("NAME", name).replace("VERSION", version));
    let shop = Shop::with(|project| _ = project.write(path, lock("3.1.5").concat()));
    shop.0.write(path, lock("3.1.8").concat());
    shop.locate(&suite(&[fails("test_member", &format!("{trace}\nwrong"), &[MEMBER])]))
}

#[test]
fn the_bumped_package_on_the_stack_is_named_with_its_versions() {
    for (path, entry, frame) in LOCK_FILES {
        let found = after_bumps(path, entry, frame);
        let best = &found.suspects()[0];
        assert_eq!(
            best["reasons"].to_string(),
            r#"["money 3.1.5 → 3.1.8","the package is in the stack trace"]"#,
            "{path}"
        );
        assert!(best["path"] == *path && best["source"].as_str().unwrap().contains("3.1.8"), "{best}");
        assert_eq!(found.confident().len(), 1, "{path}");
    }
}

#[test]
fn a_go_module_is_found_in_the_module_cache() {
    let frame = "/go/pkg/mod/example.com/!acme/money@v3.1.8/add.go:9 +0x1d";
    let found = after_bumps("go.mod", "require example.com/Acme/NAME vVERSION\n", frame);
    found.puts_first("go.mod:2", "example.com/Acme/money v3.1.5 → v3.1.8");
}

#[test]
fn with_no_clue_the_bumps_tie() {
    let found = after_bumps(LOCK_FILES[0].0, LOCK_FILES[0].1, "");
    assert_eq!(found.places()[..3], ["uv.lock:3", "uv.lock:9", "uv.lock:15"]);
}
