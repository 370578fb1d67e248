//! Nothing in a report makes patchgate read or quote a file outside the repository.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{GREEN, reports, with_files};

#[test]
fn no_path_in_coverage_or_a_stack_trace_leads_outside() {
    let project = with_files(&["a.py", "lib/private.py"]);
    let private = project.outside("private.py");
    fs::write(&private, "token = 'hush'\n".repeat(50)).unwrap();
    symlink(&private, project.root().join("link.py")).unwrap();
    symlink(project.outside(""), project.root().join("up")).unwrap();
    project.commit("Link");
    // A tracked file whose folder has since become a link.
    fs::remove_dir_all(project.root().join("lib")).unwrap();
    symlink(project.outside(""), project.root().join("lib")).unwrap();

    let (private, url) = (private.to_str().unwrap(), format!("file://{}", private.display()));
    let paths = ["a.py", "../private.py", "link.py", "up/private.py", "lib/private.py", private, &url];
    let lines = paths.map(|path| format!("TN:c::t\nSF:{path}\nDA:1,1\nend_of_record\n")).concat();
    let frames = paths.map(|path| format!("  File \"{path}\", line 1, in f\n")).concat();
    let case = format!("<testcase classname='c' name='t' file='{private}'><failure>{frames}</failure></testcase>");
    project.write("lcov.info", lines).write("junit.xml", format!("<testsuite>{case}</testsuite>"));

    let covered = reports(&project, &[]).exits(0).json()["covered"].take();
    assert!(covered.as_object().unwrap().keys().all(|path| path == "a.py" || path == "lib/private.py"), "{covered}");
    for revision in [&[][..], &["--head", "HEAD"]] {
        for format in ["text", "json", "html"] {
            let run = project.run(&[&["locate", "--top", "0", "--format", format], revision].concat());
            let run = run.exits(0).prints("a.py");
            assert!(!run.stdout.contains("hush") && !run.stderr.contains("hush"), "{run:?}");
        }
    }
}

#[test]
fn discovery_follows_no_link() {
    let project = with_files(&["a.py"]);
    let manifest =
        r#"{"version": 1, "runner": "go", "attempt": 1, "started": "2020-01-01T00:00:00Z", "exit_status": 0}"#;
    project.write("out/run/patchgate-run.json", manifest).write("out/run/junit.xml", GREEN).write("out/other/log", "");
    fs::write(project.outside("home/junit.xml"), GREEN.replace("adds", "hush")).unwrap();
    for link in ["junit.xml", "out/run/junit-2.xml", "out/other/patchgate-run.json"] {
        symlink(project.outside("home/junit.xml"), project.root().join(link)).unwrap();
    }
    symlink(project.outside("home"), project.root().join("test-results")).unwrap();
    let read = reports(&project, &[]).exits(0).json();
    assert_eq!(read["files"], json!([{"path": "out/run/junit.xml", "format": "JUnit", "discovered": true}]));
}
