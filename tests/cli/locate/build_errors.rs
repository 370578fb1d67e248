//! Compile, import and syntax errors, as each tool prints them.

use super::shop::*;

/// The broken file, the tool's output about its line 3, and the summary that must come of it.
const OUTPUTS: &[(&str, &str, &str)] = &[
    (
        "app/a.py",
        "conftest.py:1: in <module>\n    import app.a\nE     File \"/ci/app/a.py\", line 3\nE       def c()\nE              ^\n\
         E   SyntaxError: expected ':'",
        "SyntaxError: expected ':'",
    ),
    (
        "app/a.py",
        "  File \"/ci/shop/pricing.py\", line 1, in <module>\n    import app.a\n  File \"/ci/app/a.py\", line 3\n    x = 1\n\
         IndentationError: unexpected indent",
        "IndentationError: unexpected indent",
    ),
    (
        "app/a.py",
        "ImportError while importing test module '/ci/tests/test_shop.py'.\ntests/test_shop.py:1: in <module>\n\
         app/a.py:3: in <module>\n    import tax\nE   ModuleNotFoundError: No module named 'tax'",
        "ModuleNotFoundError: No module named 'tax'",
    ),
    (
        "src/a.js",
        "/ci/src/a.js:3\n  return n +;\n            ^\n\nSyntaxError: Unexpected token ';'\n    at wrapSafe (node:internal/x:1:1)",
        "SyntaxError: Unexpected token ';'",
    ),
    (
        "src/a.js",
        "file:///ci/src/a.js:3\nimport { f } from './tax.js'\n         ^\n\
         SyntaxError: The requested module './tax.js' does not provide an export named 'f'",
        "SyntaxError: The requested module './tax.js' does not provide an export named 'f'",
    ),
    (
        "src/a.js",
        "  ● Test suite failed to run\n\n    SyntaxError: /ci/src/a.js: Unexpected token, expected \",\" (3:4)\n\n      1 | a",
        "SyntaxError: Unexpected token, expected \",\"",
    ),
    ("src/a.js", "Cannot find module './tax.js' from 'src/a.js'\n\nRequire stack:", "Cannot find module './tax.js'"),
    (
        "src/a.js",
        "Error: Cannot find module './tax.js'\nRequire stack:\n- /ci/src/a.js",
        "Cannot find module './tax.js'",
    ),
    (
        "src/a.js",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/ci/src/tax.js' imported from /ci/src/a.js",
        "Cannot find module '/ci/src/tax.js'",
    ),
    (
        "src/a.js",
        "Error: Failed to resolve import \"./tax.js\" from \"src/a.js\". Does the file exist?",
        "Failed to resolve import \"./tax.js\"",
    ),
    (
        "src/a.js",
        "Error: Failed to parse source for import analysis.\n ❯ src/a.js:3:4",
        "Failed to parse source for import analysis.",
    ),
    ("src/a.ts", "src/a.ts(3,5): error TS2304: Cannot find name 'x'.", "error TS2304: Cannot find name 'x'."),
    ("src/a.ts", "    src/a.ts:3:5 - error TS2304: Cannot find name 'x'.", "error TS2304: Cannot find name 'x'."),
    (
        "src/a.ts",
        "Error: Transform failed with 1 error:\n/ci/src/a.ts:3:4: ERROR: Unexpected \";\"",
        "Unexpected \";\"",
    ),
    ("src/a.ts", "✘ [ERROR] Unexpected \";\"\n\n    src/a.ts:3:4:\n      3 │ a", "Unexpected \";\""),
    ("src/a.ts", "[PARSE_ERROR] Error: Unexpected token\n   ╭─[ src/a.ts:3:4 ]", "Error: Unexpected token"),
    (
        "cart/a.go",
        "# shop/cart\ncart/a.go:3:9: undefined: rate\ncart/a.go:4:2: too many return values",
        "undefined: rate",
    ),
    (
        "src/a.rs",
        "warning: unused import\n --> src/a.rs:1:5\n\nerror[E0308]: mismatched types\n --> src/a.rs:3:5\n  |\n\
         note: function defined here\n --> src/a.rs:2:4",
        "error[E0308]: mismatched types",
    ),
    (
        "src/A.java",
        "[WARNING] /ci/src/A.java:[1,1] deprecated\n[ERROR] /ci/src/A.java:[3,12] cannot find symbol\n  symbol:   variable rate",
        "cannot find symbol: variable rate",
    ),
    (
        "src/A.java",
        "> Task :compileJava FAILED\n/ci/src/A.java:3: error: ';' expected\n  f()\n     ^",
        "error: ';' expected",
    ),
    ("src/A.kt", "e: file:///ci/src/A.kt:3:5 Unresolved reference 'rate'.", "Unresolved reference 'rate'."),
    ("src/A.kt", "[ERROR] /ci/src/A.kt: (3, 5) Unresolved reference: rate", "Unresolved reference: rate"),
    ("src/A.cs", "D:\\ci\\src\\A.cs(3,9): error CS1002: ; expected [D:\\ci\\shop.csproj]", "error CS1002: ; expected"),
    (
        "src/a.c",
        "/ci/src/a.c:1:5: warning: unused variable\n/ci/src/a.c:3:9: error: expected ';' before '}' token",
        "error: expected ';' before '}' token",
    ),
    ("src/a.c", "src/a.c:3:10: fatal error: 'tax.h' file not found", "error: 'tax.h' file not found"),
    ("src/a.c", "/usr/bin/ld: /ci/src/a.c:3: undefined reference to `rate'", "undefined reference to `rate'"),
    (
        "lib/a.rb",
        "Failure/Error: require 'a'\n\nSyntaxError:\n  /ci/lib/a.rb:3: syntax error, unexpected `end'\n# ./spec/a_spec.rb:1",
        "syntax error, unexpected `end'",
    ),
    (
        "lib/a.rb",
        "LoadError:\n  cannot load such file -- tax\n# ./lib/a.rb:3:in `require'",
        "cannot load such file -- tax",
    ),
    (
        "src/A.php",
        "PHP Parse error:  syntax error, unexpected token \";\" in /ci/src/A.php on line 3",
        "Parse error: syntax error, unexpected token \";\"",
    ),
    (
        "src/A.php",
        "ATest::testA\nParseError: Unclosed '{'\n\n/ci/src/A.php:3\n/ci/tests/ATest.php:9",
        "ParseError: Unclosed '{'",
    ),
];

fn text_of(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("py") => "a = 1\nb = 2\nimport tax\nc = 3\n",
        Some("rb") => "a = 1\nb = 2\nrequire 'tax'\nc = 3\n",
        _ => "// From './tax.js'.\nb = 2;\nimport './tax.js';\nc = 3;\n",
    }
}

/// A shop with these files, and a change that is innocent of their errors.
fn shop_with(paths: &[&str]) -> Shop {
    let shop = Shop::with(|project| paths.iter().for_each(|path| _ = project.write(path, text_of(path))));
    shop.edit("shop/pricing.py", "// 100", "// 1000");
    shop
}

fn locate_suite_errors(shop: &Shop, outputs: &[&str]) -> Found {
    let suite =
        |(at, output)| format!("<testsuite name=\"build {at}\"><error><![CDATA[{output}]]></error></testsuite>");
    let suites: String = outputs.iter().enumerate().map(suite).collect();
    std::fs::write(shop.0.outside("junit.xml"), format!("<testsuites>{suites}</testsuites>")).unwrap();
    Found(shop.0.run(&["locate", "--junit=../junit.xml", "--format=json"]).exits(0).json())
}

#[test]
fn every_tool_has_its_error_shown_on_its_own_line_and_no_other() {
    let shop = shop_with(&OUTPUTS.iter().map(|(path, _, _)| *path).collect::<Vec<_>>());
    for (path, output, summary) in OUTPUTS {
        let found = locate_suite_errors(&shop, &[output]);
        assert_eq!(found.places(), [format!("{path}:3")], "{output}");
        assert_eq!(found.confident(), found.places(), "{output}");
        assert_eq!(found.0["causes"][0]["summary"], *summary);
    }
}

#[test]
fn failures_that_follow_from_a_broken_build_accuse_nobody_else() {
    let shop = shop_with(&["cart/a.go"]);
    let error = "cart/a.go:3:9: undefined: rate\r\n";
    locate_suite_errors(&shop, &["exit status 1", error, error]);
    insta::assert_snapshot!(shop.0.run(&["locate", "--junit=../junit.xml"]).stdout, @r"
    ✗ 3 failures: undefined: rate
      build 0
      build 1
      build 2

      1. cart/a.go:3   likely
         │ import './tax.js';
         the error is reported here: undefined: rate
    ");
}

#[test]
fn a_test_that_fails_beside_a_broken_file_is_a_cause_of_its_own() {
    let shop = shop_with(&["app/a.py"]);
    let failing = [fails("test_a", OUTPUTS[0].1, &[]), fails("test_member", MEMBER_FAILS, &[MEMBER])];
    assert_eq!(shop.locate(&suite(&failing)).confident(), ["app/a.py:3", "shop/pricing.py:17"]);
}

#[test]
fn an_error_that_a_test_only_quotes_is_no_broken_build() {
    let shop = shop_with(&["src/a.c", "tests/fixtures/bad.py"]);
    for quoted in [
        "src/a.c:3:9: error: expected a number",
        "File \"tests/fixtures/bad.py\", line 3\nSyntaxError: invalid syntax",
        "File \"-\", line 3\nSyntaxError: invalid syntax",
        "shop/pricing.py:17: in discount\nE   ImportError: cannot import name 'x' from 'y'",
    ] {
        let found = shop.locate(&suite(&[fails("test_member", quoted, &[MEMBER])]));
        assert!(!found.0.to_string().contains("the error is reported here"), "{quoted}");
    }
}
