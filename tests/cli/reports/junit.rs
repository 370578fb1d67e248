//! JUnit as tools really write it.

use patchgate_runs::{Failure, Request, load};
use serde_json::json;

use super::{GREEN, RED, counts, gzip, reports};
use crate::support::{Project, Run};

fn read(project: &Project, xml: impl AsRef<[u8]>) -> Run {
    reports(project.write("junit.xml", xml), &["--no-repo", "--junit", "junit.xml"])
}

fn failure_in(case: &str) -> Failure {
    let project = Project::new();
    project.write("junit.xml", format!("<testsuite><testcase name='t'>{case}</testcase></testsuite>"));
    let request = Request { junit: vec!["junit.xml".into()], relative_to: Some(project.root()), ..Request::default() };
    *load(&request, None).unwrap().tests.unwrap().cases.remove(0).failure.unwrap()
}

#[test]
fn a_failure_is_not_hidden() {
    let project = Project::new();
    let (fails, passes) =
        ("<testcase classname='c' name='t'><failure/></testcase>", "<testcase classname='c' name='t'/>");
    for xml in [
        format!("<testsuites><testsuite hostname='firefox'>{fails}</testsuite><testsuite hostname='webkit'>{passes}</testsuite></testsuites>"),
        format!("<testsuites name='jest tests'><testsuite>{fails}{passes}</testsuite></testsuites>"),
        format!("<testsuites>{fails}</testsuites>"),
        format!("{GREEN}\n<?xml version='1.0'?>\n{RED}"),
        format!("> shop@1.0.0 test\n> mocha\n\n{RED}"),
        format!("<testsuite><testcase name='outer'>{fails}</testcase></testsuite>"),
        "<testsuite><testcase name='t' line='3'><failure/></testcase><testcase name='t' line='9'/></testsuite>".into(),
        "<testsuite><testcase name='t'><failure/><skipped/></testcase></testsuite>".into(),
        "<testsuite><testcase name='t'><rerunFailure/></testcase></testsuite>".into(),
        "<TestSuite><TestCase name='t'><Failure/></TestCase></TestSuite>".into(),
        "<testsuite><testcase name='t' status='FAILED'/></testsuite>".into(),
        "<testsuite><testcase name='t' status='notrun'><skipped message='Unable to find executable'/></testcase></testsuite>".into(),
        "<j:testsuite xmlns:j='urn:j'><j:testcase name='a & b &nbsp;'><j:error>x & y</j:error></j:testcase></j:testsuite>".into(),
    ] {
        assert_eq!(counts(&read(&project, &xml).exits(0).json())[1], 1, "{xml}");
    }
}

#[test]
fn what_is_allowed_to_fail_does_not() {
    let xml =
        "<testsuite failures='2'><testcase name='ok'><system-out><failure>only text</failure></system-out></testcase>
        <testcase name='todo'><skipped type='todo'/><failure/></testcase>
        <testcase name='retried'><rerun message='first try'/></testcase></testsuite>";
    let read = read(&Project::new(), xml).exits(0).json();
    assert_eq!((counts(&read), &read["tests"]["suite_errors"]), ([1, 0, 1, 1], &json!([])));
}

#[test]
fn a_failure_that_only_the_header_counts_is_a_suite_error() {
    let xml = "<testsuites errors='1'><testsuite name='db' errors='1'><testcase name='t'/></testsuite></testsuites>";
    assert_eq!(read(&Project::new(), xml).json()["tests"]["suite_errors"], json!(["db"]));
}

#[test]
fn an_interrupted_pytest_run_is_not_green() {
    let xml =
        "<testsuite name='pytest' tests='1'><testcase classname='c' name='t'/><testcase time='0.000'/></testsuite>";
    let read = read(&Project::new(), xml).json();
    assert_eq!((counts(&read), &read["tests"]["suite_errors"]), ([1, 0, 0, 0], &json!(["pytest"])));
}

#[test]
fn cases_without_a_class_are_told_apart_by_suite() {
    let xml = "<testsuites><testsuite name='a'><testcase name='t'><failure/></testcase></testsuite>
        <testsuite name='b'><testcase name='t'/></testsuite></testsuites>";
    assert_eq!(counts(&read(&Project::new(), xml).json()), [1, 1, 0, 0]);
}

#[test]
fn each_case_is_its_own_test_unless_its_writer_has_unique_names() {
    let project = Project::new();
    let case = |inside| format!("<testcase classname='c' name='t'>{inside}</testcase>");
    let (passes, fails, skipped) = (case(""), case("<failure/>"), case("<skipped/>"));
    let teardown = case("<error message='failed on teardown with x'/>");
    let go = "<properties><property name='go.version' value='go1.26'/></properties>";
    for (xml, wanted) in [
        (format!("<testsuite>{passes}{fails}{passes}{skipped}</testsuite>"), [2, 1, 1, 0]),
        (format!("<testsuite name='own'>{fails}{teardown}</testsuite>"), [0, 1, 0, 0]),
        (format!("<testsuite name='pytest'>{passes}{passes}</testsuite>"), [1, 0, 0, 0]),
        (format!("<testsuite>{go}{fails}{passes}</testsuite>"), [0, 1, 0, 0]),
        (
            format!("<testsuites><testsuite>{skipped}</testsuite><testsuite>{passes}</testsuite></testsuites>"),
            [1, 0, 0, 0],
        ),
    ] {
        assert_eq!(counts(&read(&project, &xml).exits(0).json()), wanted, "{xml}");
    }
}

#[test]
fn tests_that_share_a_title_get_ids_that_do_not_depend_on_order() {
    let project = Project::new();
    let suite =
        |name| format!("<testsuite name='{name}.test.js'><testcase classname='open' name='t' time='1,5'/></testsuite>");
    let request = Request { junit: vec!["out".into()], relative_to: Some(project.root()), ..Request::default() };
    for [first, second] in [["disk", "queue"], ["queue", "disk"]] {
        project.write("out/1.xml", suite(first)).write("out/2.xml", suite(second));
        let cases = load(&request, None).unwrap().tests.unwrap().cases;
        assert_eq!((cases[0].id.to_string(), cases[0].seconds), (format!("{first}.test.js::open::t"), Some(1.5)));
        assert_eq!(cases[1].id.to_string(), format!("{second}.test.js::open::t"));
    }
}

#[test]
fn any_encoding_gives_the_same_name() {
    let project = Project::new();
    let xml = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>{}", RED.replace("adds", "crème"));
    for bytes in [
        xml("ISO-8859-1").chars().map(|character| character as u8).collect(),
        xml("UTF-16").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        xml("UTF-16").into_bytes(),
        format!("\u{feff}{}", xml("UTF-8")).into_bytes(),
        gzip(xml("UTF-8").as_bytes()),
    ] {
        assert_eq!(read(&project, bytes).exits(0).json()["tests"]["failing"][0]["name"], "crème");
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let project = Project::new();
    for (content, cause) in [
        ("<testng-results/>", "test results of TestNG"),
        ("<!DOCTYPE html><html>Not found</html>", "not JUnit XML"),
        ("TN:\nSF:a.c\nend_of_record\n", "name it with --coverage"),
        ("<testsuites/>", "no test ran"),
        ("<testsuite><testcase></testsuite>", "malformed XML"),
    ] {
        read(&project, content).exits(2).logs("junit.xml").logs(cause);
    }
    let skipped = read(&project, "<testsuite><testcase name='t'><skipped/></testcase></testsuite>").logs("no test ran");
    assert!(skipped.json()["tests"]["unknown"].is_string());
}

#[test]
fn no_cut_off_file_is_read() {
    let project = Project::new();
    let xml = "<?xml version='1.0'?><testsuite><testcase name='a'/><!-- c --><system-out><![CDATA[x]]>&amp;</system-out></testsuite>";
    let request = Request { junit: vec!["r.xml".into()], relative_to: Some(project.root()), ..Request::default() };
    for whole in [xml.as_bytes().to_vec(), gzip(xml.as_bytes())] {
        for length in 0..=whole.len() {
            project.write("r.xml", &whole[..length]);
            assert_eq!(load(&request, None).is_ok(), length == whole.len(), "{length} bytes");
        }
    }
}

#[test]
fn a_failure_keeps_its_text() {
    let failure = failure_in(
        "<failure type='E' message='a &lt; b&#10;c'>in &lt;f&gt;&#10;&#9;\x1b[31mat\x1b[0m x.py:3</failure>",
    );
    assert_eq!(
        failure,
        Failure {
            kind: "E".into(),
            message: "a < b\nc".into(),
            text: "in <f>\n\tat x.py:3".into(),
            ..Failure::default()
        }
    );
    assert_eq!(failure_in("<failure message=''/><system-out>check.c:17</system-out>").text, "check.c:17");
    let long = failure_in(&format!("<failure>first{}last</failure>", "é".repeat(500_000))).text;
    assert!(long.starts_with("first") && long.ends_with("last") && long.len() < 33_000);
}
