//! Matching the paths and tests of coverage reports.

use serde_json::{Value, json};

use super::{reports, with_files};
use crate::support::{Project, Run};

fn lcov(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("SF:{path}\nDA:1,1\nDA:2,0\nend_of_record\n")).collect()
}

fn read(project: &Project, at: &str, report: &str) -> Run {
    reports(project.write(at, report), &["--coverage", at]).exits(0)
}

fn files(read: &Value) -> Vec<&str> {
    read["covered"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn paths_of_other_machines_find_their_files() {
    let project = with_files(&[
        "api/main.py",
        "api/src/db.py",
        "demo/util.py",
        "util.py",
        "src/shop/cart.py",
        "src/lib.rs",
        "src/Menu.cs",
        "app/src/main/java/com.acme/Till.java",
        "app/src/main/kotlin/Bag.kt",
        "web/index.js",
    ]);
    for (listed, found) in [
        (&["/app/main.py", "/app/src/db.py"][..], &["api/main.py", "api/src/db.py"][..]),
        (&["/w/demo/demo/util.py", "/w/demo/demo/src/lib.rs"], &["src/lib.rs", "util.py"]),
        (&["/w/.tox/py/lib/python3.12/site-packages/shop/cart.py"], &["src/shop/cart.py"]),
        (&[r"c:\work\SRC\menu.cs", "file:///w/x/../src/lib.rs"], &["src/Menu.cs", "src/lib.rs"]),
        (
            &["com/acme/Till.java", "com/acme/Bag.kt"],
            &["app/src/main/java/com.acme/Till.java", "app/src/main/kotlin/Bag.kt"],
        ),
        (
            &[
                "/home/ci/.cargo/registry/src/x/serde/src/lib.rs",
                "/w/node_modules/a/index.js",
                "/usr/lib/python3/util.py",
            ],
            &[],
        ),
        (&["/w/src/lib.rs", "/w/api/main.py", "/w/build/gen/util.py"], &["api/main.py", "src/lib.rs"]),
        (
            &["https://git.example/o/r/1a2b/src/Menu.cs", "webpack://shop/./web/index.js?4f"],
            &["src/Menu.cs", "web/index.js"],
        ),
        (&["https://git.example/items?api-version=1.0&path=%2Fsrc%2FMenu.cs&version=1a2b"], &["src/Menu.cs"]),
        (&["/_/src/Menu.cs", r"\\?\C:\w\src\lib.rs"], &["src/Menu.cs", "src/lib.rs"]),
        (&["/home/other/project/cart.py"], &[]),
    ] {
        let run = reports(project.write("lcov.info", lcov(listed)), &["--coverage", "lcov.info"]);
        match run.status {
            Some(0) => assert_eq!(files(&run.json()), found, "{listed:?}"),
            _ => assert!(found.is_empty() && run.stderr.contains("no line of this repository"), "{run:?}"),
        }
    }
}

#[test]
fn an_ambiguous_path_is_reported_unless_the_report_settles_it() {
    let project = with_files(&["a/src/index.js", "a/src/only.js", "b/src/index.js", "b/src/other.js"]);
    let both = read(&project, "lcov.info", &lcov(&["src/index.js", "src/only.js", "src/other.js"]));
    let both = both.logs("src/index.js could be a/src/index.js, b/src/index.js").json();
    assert_eq!(files(&both), ["a/src/only.js", "b/src/other.js"]);
    let by_company = read(&project, "lcov.info", &lcov(&["src/index.js", "src/only.js"])).json();
    assert_eq!(files(&by_company), ["a/src/index.js", "a/src/only.js"]);
    assert_eq!(files(&read(&project, "b/coverage/lcov.info", &lcov(&["src/index.js"])).json()), ["b/src/index.js"]);
}

#[test]
fn a_path_finds_its_source_folder_among_hundreds() {
    let project = with_files(&["libs/p7/io/read.py", "old/io/read.py", "libs/p8/util.py", "libs/p9/util.py"]);
    let roots: String = (0..300).map(|number| format!("<source>/ci/libs/p{number}</source>")).collect();
    let class = |path| format!("<class filename='{path}'><line number='1' hits='1'/></class>");
    let report = format!("<coverage>{roots}{}{}</coverage>", class("io/read.py"), class("util.py"));
    let read = read(&project, "coverage.xml", &report).logs("util.py could be libs/p8/util.py, libs/p9/util.py");
    assert_eq!(files(&read.json()), ["libs/p7/io/read.py"]);
}

#[test]
fn phpunits_index_says_where_its_paths_start() {
    let project = with_files(&["src/Cart/Item.php", "legacy/Cart/Item.php"]);
    let document = |inside| format!("<phpunit xmlns='https://schema.phpunit.de/coverage/1.0'>{inside}</phpunit>");
    project.write("xml/index.xml", document("<project source='/ci/src'/>"));
    let file = "<file name='Item.php' path='/Cart'><line nr='3'><covered by='A::b'/></line></file>";
    project.write("xml/Cart/Item.php.xml", document(file));
    assert_eq!(files(&reports(&project, &["--coverage", "xml"]).json()), ["src/Cart/Item.php"]);
    // No file is opened on a report's word.
    reports(&project, &["--coverage", "xml/Cart"]).logs("ambiguous");
}

#[test]
fn per_test_data_of_other_sources_or_tests_is_not_used() {
    let project = with_files(&["a.py"]);
    project.write("junit.xml", super::RED);
    for (report, warning, rows) in [
        ("TN:c::adds\nSF:a.py\nDA:3,1\nend_of_record\n", "", 1),
        ("TN:c::adds\nSF:a.py\nDA:3,1\nDA:90,1\nend_of_record\n", "another version of the source", 0),
        ("TN:d::one\nSF:a.py\nDA:3,1\nend_of_record\nTN:d::two\n", "in no JUnit report", 0),
    ] {
        assert_eq!(read(&project, "lcov.info", report).logs(warning).json()["coverage"]["tests_with_lines"], rows);
    }
    project.write("a.py", "\n\n\nx\n");
    read(&project, "lcov.info", "SF:a.py\nDA:1,1\nDA:2,1\nend_of_record\n").logs("another version");
}

#[test]
fn a_folder_for_each_test_names_it() {
    let project = with_files(&["a.c"]);
    project.write("junit.xml", "<testsuite><testcase name='one'/><testcase name='two'/></testsuite>");
    project.write("each/one/lcov.info", lcov(&["a.c"])).write("each/two/lcov.info", lcov(&["a.c"]));
    assert_eq!(reports(&project, &["--coverage", "each"]).json()["coverage"]["tests_with_lines"], 2);
}

#[test]
fn dialects_are_read() {
    let project = with_files(&["a.rb"]);
    for report in [
        "SF:a.rb\nDA:1,0\nend_of_recordSF:a.rb\nDA:2,1,checksum\nDA:0,1\nDA:-1,1\nDA:3,undefined\nLF:2\nLH:1\n",
        r#"<coverage><class filename="a.rb"><methods><method><lines><line number="2" hits="1"/></lines></method></methods></class></coverage>"#,
        "SF:a.rb\nDA:undefined,1\nDA:NaN,1\nDA:1,=====\nDA:2,1\nDA:3,null\nend_of_record\n",
        "TN:\rSF:a.rb\rDA:2,1\rend_of_record\r",
        r#"{"RSpec": {"coverage": {"/w/a.rb": [0, 1]}}, "Minitest": {"coverage": {"/w/a.rb": [0, 0]}}}"#,
        r#"{"meta": {"simplecov_version": "0.22"}, "coverage": {"/w/a.rb": {"lines": [0, 2, "ignored"]}}}"#,
        r#"{"a.rb": {"data": {"statementMap": {"0": {"start": {"line": 2}}}, "s": {"0": 1}}}}"#,
        r#"<coverage><project><file name="a.rb"><line num="2" type="cond" truecount="0" falsecount="3"/></file></project></coverage>"#,
        r#"<coverage><sources><source>C:</source></sources><class filename="w\a.rb"><line number="2" hits="1.0E3"/></class></coverage>"#,
    ] {
        assert_eq!(read(&project, "report", report).json()["covered"], json!({"a.rb": [2]}), "{report}");
    }
}

#[test]
fn a_broken_report_is_refused_with_its_cause() {
    let project = with_files(&["a.c"]);
    for (report, cause) in [
        ("SF:a.c\nDA:1,1\n", "ends early"),
        ("SF:a.c\nDA:1,many\nend_of_record\n", "line 2: `many` is not a count"),
        ("SF:a.c\r\n\r\nDA:1,many\r\n", "line 3: "),
        ("<coverage profilerVersion='1.5.8'><module/></coverage>", "not a coverage report"),
        ("mode: set\na.c:1.1,2\n", "line 2"),
        (r#"{"a.c": {"statementMap": {"#, "ends early"),
        (
            r#"<report><package name=""><sourcefile name="a.c"><line nr="1"/></sourcefile></package></report>"#,
            "whether they ran",
        ),
        ("SQLite format 3\0", "coverage.py data"),
    ] {
        reports(project.write("report", report), &["--coverage", "report"])
            .exits(2)
            .logs("error: report: ")
            .logs(cause);
    }
}
