//! A change cannot choose how its files are seen.

use super::*;

const CODE: &str = "def pay(amount):\n    return charge(amount)\n";
const NO_SOURCE: &str = "change.files.all(f, f.kind != 'source')";

/// Whether `path` counts as source, in a change that writes it alone to a project that has these files.
fn is_source(existing: &[(&str, &str)], path: &str) -> bool {
    let project = gated(&requiring(NO_SOURCE));
    project.switch("main");
    for (path, text) in existing {
        project.write(path, text);
    }
    project.commit("Earlier work");
    project.branch("later").write(path, CODE).commit("Add it");
    let verdict = project.run(&["check", "--format", "json"]).json()["verdict"].clone();
    assert!(verdict == "pass" || verdict == "blocked", "{verdict}");
    verdict == "blocked"
}

#[test]
fn a_new_folder_or_ending_exempts_nothing() {
    for path in ["src/vendor/pay.py", "third_party/pay.py", "src/generated/pay.py", "dist/pay.py", "src/pay_pb2.py"] {
        assert!(is_source(&[("vendor/lib.py", "")], path), "{path}");
    }
}

#[test]
fn what_the_default_branch_has_or_names_is_exempt() {
    assert!(!is_source(&[("src/vendor/lib.py", "")], "src/vendor/new/pay.py"));
    assert!(!is_source(&[("api/cart_pb2.py", "")], "src/pay_pb2.py"));
    assert!(!is_source(&[(".gitattributes", "src/generated/** linguist-generated\n")], "src/generated/pay.py"));
}

#[test]
fn what_the_product_imports_is_no_test() {
    assert!(is_source(&[("src/cart.py", "from .test_pay import pay\n")], "src/test_pay.py"));
    assert!(is_source(&[("src/cart.py", "from docs import pay\n")], "docs/pay.py"));
    let chain = [("src/cart.py", "import tests.first\n"), ("tests/first.py", "from . import pay\n")];
    assert!(is_source(&chain, "tests/pay.py"));
    assert!(is_source(&[("app/demographics.py", "from app.ab_test import pay\n")], "app/ab_test.py"));
    assert!(is_source(&[("pyproject.toml", "[project.scripts]\nab = 'app.ab_test:pay'\n")], "app/ab_test.py"));
    assert!(is_source(&[], "shop/pay.spec.go"));
    assert!(is_source(&[], "src/main/java/shop/SplitTest.java"));
}

#[test]
fn an_untracked_file_imports_too() {
    let project = gated(&requiring("change.files.exists(f, f.path == 'src/test_pay.py' && f.kind == 'source')"));
    project.write("src/test_pay.py", CODE);
    decision(&project, &[], 1);
    project.write("src/new.py", "from .test_pay import pay\n");
    decision(&project, &[], 0);
}

#[test]
fn what_a_framework_loads_by_its_place_is_no_test() {
    let manifests = [("Gemfile", ""), ("web/package.json", r#"{"dependencies": {"next": "15"}}"#)];
    for (path, is_loaded) in [
        ("app/models/lab_test.rb", true),
        ("app/test/lab_test.rb", false),
        ("test/app/models/lab_test.rb", false),
        ("web/src/app/tests/page.tsx", true),
        ("web/src/app/__tests__/page.tsx", false),
        ("app/tests/page.tsx", false),
    ] {
        assert_eq!(is_source(&manifests, path), is_loaded, "{path}");
    }
}

#[test]
fn what_only_tests_and_their_runners_import_stays_a_test() {
    let importers =
        ["tests/test_cart.py", "runtests.py", "benchmarks/cart.py", "app/testutils.py", "app/mockServer.py"];
    assert!(!is_source(&importers.map(|path| (path, "from tests import pay\n")), "tests/pay.py"));
    assert!(!is_source(&[], "src/test/java/shop/SplitTest.java"));
}

#[test]
fn odd_bytes_hide_no_line() {
    for (path, content) in [
        ("Dockerfile", &b"# \0\nSECRET\n"[..]),
        ("src/a.py", b"# note\rSECRET\r"),
        ("src/a.sh", b"\xff\xfe#\0\nSECRET\n"),
        ("src/a.c", b"// caf\xe9\nSECRET\n"),
    ] {
        let project = gated(&requiring("!change.added_lines.exists(l, l.text == 'SECRET')"));
        project.write(path, content).commit("Sneak");
        decision(&project, &[], 1);
    }
}

#[test]
fn an_edit_in_a_legacy_encoding_is_an_edit() {
    let project = gated(&requiring("change.added_lines.map(l, l.text) == ['cafè']"));
    project.switch("main").write("src/a.c", b"caf\xe9\n").commit("Latin-1");
    project.branch("later").write("src/a.c", b"caf\xe8\n");
    assert_eq!(decision(&project, &[], 0)["change"]["deleted"], 1);
}
