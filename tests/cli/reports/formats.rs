//! Results in other formats than JUnit, and branch counts.

use patchgate_runs::{Request, load};
use serde_json::json;

use super::{reports, with_files};

const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testId="1" testName="Shop.Tax.Adds" duration="00:01:00.5" outcome="Passed"/>
<UnitTestResult testId="2" testName="Rates" outcome="Failed"><InnerResults>
  <UnitTestResult testId="2" testName="Rates (1)" outcome="Passed"/>
  <UnitTestResult testId="2" testName="Rates (2)" outcome="Failed">
    <Output><ErrorInfo><Message>wanted 7</Message><StackTrace>at Tax.cs:line 3</StackTrace></ErrorInfo></Output>
  </UnitTestResult>
</InnerResults></UnitTestResult>
<UnitTestResult testId="3" testName="Later" outcome="NotExecuted"/></Results><TestDefinitions>
<UnitTest id="1"><TestMethod className="Shop.Tax"/></UnitTest>
<UnitTest id="2"><TestMethod className="Shop.Tax, Shop.Tests, Version=1.0"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error">
<Text>The active test run was aborted.</Text></RunInfo></RunInfos></ResultSummary></TestRun>"#;

const NUNIT_3: &str = r#"<test-run result="Failed"><test-suite fullname="Shop.Tax" result="Failed" site="TearDown">
<failure><message>cannot close</message></failure>
<test-case name="Adds" classname="Shop.Tax" result="Passed" duration="0.5"/>
<test-case name="Rates(1.5)" classname="Shop.Tax" result="Failed"><failure><message>wanted 7</message></failure></test-case>
</test-suite></test-run>"#;

const NUNIT_2: &str = r#"<test-results><test-suite name="Shop" success="False"><results>
<test-case name="Shop.Tax.Rates(1.5)" executed="True" success="False"/><test-case name="Shop.Tax.Later" executed="False"/>
</results></test-suite></test-results>"#;

const XUNIT: &str = r#"<assemblies><assembly name="C:\Shop.Tests.dll" total="2" failed="1">
<errors><error type="fixture-cleanup" name="Db"><failure><message>cannot close</message></failure></error></errors>
<collection><test name="Shop.Tax.Adds" type="Shop.Tax" result="Pass" time="0.5"/>
<test name="Shop.Tax.Adds" type="Shop.Tax" result="Fail"><failure><message>wanted 7</message></failure></test>
</collection></assembly></assemblies>"#;

const GO: &str = r#"go: downloading example.com/money v1.0.0
{"ImportPath":"shop/pay","Action":"build-output","Output":"pay.go:3:1: undefined: x\n"}
{"Action":"fail","Package":"shop/pay","FailedBuild":"shop/pay"}
{"Action":"run","Package":"shop/tax","Test":"TestAdds"}
{"Action":"pass","Package":"shop/tax","Test":"TestAdds","Elapsed":0.5}
{"Action":"run","Package":"shop/tax","Test":"TestExits"}
{"Action":"fail","Package":"shop/tax"}
"#;

const CTRF: &str = r#"{"reportFormat": "CTRF", "results": {"summary": {"failed": 1}, "tests": [
{"name": "adds", "suite": ["shop", "tax"], "status": "passed", "duration": 500, "flaky": true, "message": "slow"},
{"name": "rates", "suite": "tax", "status": "other", "rawStatus": "timedOut"}, {"name": "later", "status": "pending"}]}}"#;

#[test]
fn each_format_is_discovered_and_read() {
    let mut read = String::new();
    for (path, text) in [
        ("TestResults/dev_2027-01-04.trx", TRX),
        ("TestResult.xml", NUNIT_3),
        ("nunit.xml", NUNIT_2),
        ("xunit.xml", XUNIT),
        ("go-test.json", GO),
        ("ctrf/ctrf-report.json", CTRF),
    ] {
        let project = with_files(&["a.py"]);
        let request = Request { workdir: Some(project.write(path, text).root()), ..Request::default() };
        let reports = load(&request, None).unwrap();
        let run = reports.tests.unwrap();
        read +=
            &format!("{}{}\n", reports.files[0].format, if run.cut_short.is_some() { ", maybe cut short" } else { "" });
        for case in run.cases {
            let message = case.failure.map(|failure| format!(": {}", failure.message + &failure.text));
            let time = case.seconds.map(|seconds| format!(" in {seconds} s"));
            read += &format!(
                "  {:?} {}{}{}\n",
                case.status,
                case.id,
                time.unwrap_or_default(),
                message.unwrap_or_default()
            );
        }
        for error in run.suite_errors {
            read += &format!("  Error {}: {} ({})\n", error.name, error.failure.message, error.failure.text);
        }
    }
    insta::assert_snapshot!(read.replace("()", "").replace(" \n", "\n"), @r"
    TRX, maybe cut short
      Passed Shop.Tax::Adds in 60.5 s
      Passed Shop.Tax::Rates (1)
      Failed Shop.Tax::Rates (2): wanted 7at Tax.cs:line 3
      Skipped Later
      Error test run: the run's outcome is Failed (The active test run was aborted.)
    NUnit
      Passed Shop.Tax::Adds in 0.5 s
      Failed Shop.Tax::Rates(1.5): wanted 7
      Error Shop.Tax: cannot close
    NUnit
      Failed Shop.Tax::Rates(1.5):
      Skipped Shop.Tax::Later
    xUnit.net
      Passed Shop.Tax::Adds in 0.5 s
      Failed Shop.Tax::Adds #2: wanted 7
      Error fixture-cleanup Db: cannot close
    go test -json, maybe cut short
      Passed shop/tax::TestAdds in 0.5 s
      Failed shop/tax::TestExits: the test began and never ended
      Error shop/pay: the package failed outside any test (pay.go:3:1: undefined: x)
    CTRF, maybe cut short
      Flaky shop > tax::adds in 0.5 s: slow
      Failed tax::rates:
      Skipped later
    ");
}

#[test]
fn no_cut_off_report_is_green() {
    let project = with_files(&["a.py"]);
    let request = Request { junit: vec!["report".into()], relative_to: Some(project.root()), ..Request::default() };
    for text in [TRX, NUNIT_3, XUNIT, &GO[GO.find(r#"{"Action":"run""#).unwrap()..], CTRF] {
        for length in (0..text.len()).step_by(7).chain(text.match_indices('\n').map(|(at, _)| at)) {
            project.write("report", &text[..length]);
            let tests = load(&request, None).ok().and_then(|reports| reports.tests.ok());
            assert!(tests.is_none_or(|run| run.is_red()), "{}", &text[..length]);
        }
    }
}

#[test]
fn branches_are_counted_where_a_report_has_them() {
    let project = with_files(&["a.c"]);
    let branches = |flags: &[&str]| {
        let counts = reports(&project, flags).exits(0).json()["coverage"]["branches"].take();
        (counts["covered"].clone(), counts["coverable"].clone())
    };
    let first_taken = "SF:a.c\nBRDA:2,0,x, y,3\nBRDA:2,0,1,-\nDA:2,3\nLH:1\nend_of_record\n";
    let cobertura = "<coverage line-rate='1'><class filename='a.c'><lines><line number='2' hits='1' condition-coverage='50% (1/2)'/></lines></class></coverage>";
    for text in [
        first_taken,
        cobertura,
        "<report><package name=''><sourcefile name='a.c'><line nr='2' ci='1' mi='0' cb='1' mb='1'/></sourcefile></package></report>",
        "<CoverageSession><File uid='1' fullPath='C:\\p\\a.c'/><Method><FileRef uid='1'/><SequencePoint vc='1' sl='2'/>
            <SequencePoint vc='0' sl='16707566'/><BranchPoint vc='1' sl='2'/><BranchPoint vc='0' sl='2'/></Method></CoverageSession>",
        r#"{"a.c": {"statementMap": {"0": {"start": {"line": 2}}}, "s": {"0": 1}, "branchMap": {"0": {"line": 2}}, "b": {"0": [1, 0]}}}"#,
        r#"{"files": {"a.c": {"executed_lines": [2], "missing_lines": [], "executed_branches": [[2, 3]], "missing_branches": [[2, -1]]}}}"#,
        r#"{"gcc_version": "12", "files": [{"file": "a.c", "lines": [{"line_number": 2, "count": 1, "branches": [{"count": 1}, {"count": 0}]}]}]}"#,
        r#"{"data": [{"files": [{"filename": "a.c", "segments": [[2, 1, 1, true, true]], "branches": [[2, 1, 2, 9, 1, 0, 0, 0, 4]]}]}]}"#,
        r#"{"RSpec": {"coverage": {"a.c": {"lines": [null, 1], "branches": {"[:if, 0, 2, 0, 2, 9]": {"[:then]": 1, "[:else]": 0}}}}}}"#,
    ] {
        project.write("out/first", text);
        assert_eq!(branches(&["--coverage", "out/first"]), (json!(1), json!(2)), "{text}");
    }
    // Two shards take a branch each, where another format may only repeat one of them.
    project
        .write("out/first", "SF:a.c\nDA:2,1\nBRDA:2,0,0,0\nBRDA:2,0,1,1\nend_of_record\n")
        .write("out/second", cobertura);
    assert_eq!(branches(&["--coverage", "out"]), (json!(1), json!(2)));
    project.write("out/third", first_taken);
    assert_eq!(branches(&["--coverage", "out"]), (json!(2), json!(2)));
}
