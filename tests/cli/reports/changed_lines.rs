//! Coverage of the lines that a change wrote.

use super::GREEN;
use crate::support::Project;

fn changed() -> Project {
    let project = Project::new();
    project.write("src/a.py", "old = 1\n").write(".gitignore", "*.info\n*.xml\n").commit("Start");
    project.branch("feature").write("src/a.py", "old = 1\nran = 2\nmissed = 3\n\nmissed = 5\nran = 6\nmissed = 7\n");
    project.write("src/new.py", "# A note\nnever = 2\n").write("tests/test_a.py", "assert 1\n");
    project.write("README.md", "Words\n").write("deploy.sh", "make\n").write("lint.js", "lint();\n").commit("Change");
    project.write("junit.xml", GREEN);
    project
}

#[test]
fn uncovered_ranges_are_shown_and_an_unlisted_file_is_not_covered() {
    let project = changed();
    project.write("lcov.info", "SF:src/a.py\nDA:1,0\nDA:2,1\nDA:3,0\nDA:5,0\nDA:6,1\nDA:7,0\nend_of_record\n");
    insta::assert_snapshot!(project.run(&["reports"]).exits(0).stdout, @r"
    read: 2 files
        junit.xml (JUnit, found among untracked files)
        lcov.info (LCOV, found among untracked files)
    tests: 1 passed
    coverage: 33.3%, 2 of 6 lines, in 1 file
    per test: none; to rank lines by the tests that ran them, run the tests under `patchgate collect`
    changed lines: 33.3%, 2 of 6 lines
        not covered: src/a.py: 3-5, 7
        not covered: src/new.py: 2 (no report lists this file)
    ");
}

#[test]
fn data_that_lists_only_lines_that_ran_gives_no_percentage() {
    let project = changed();
    project.write("lcov.info", "TN:c::adds\nSF:src/a.py\nDA:2,1\nend_of_record\n");
    project
        .run(&["reports"])
        .exits(0)
        .prints("but no total")
        .prints("changed lines: unknown: the coverage of src/a.py");
}
