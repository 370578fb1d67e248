//! The usual names of reports, and of folders that hold none.

use std::path::Path;

const RESULT_FOLDERS: &[&str] =
    &["junit", "nextest", "surefire", "failsafe", "test-result", "test_result", "testresult", "report", "artifact"];
const RESULT_NAMES: &[&str] =
    &["junit", "xunit", "nunit", "ctrf", "cucumber", "test", "result", "report", "rspec", "phpunit"];
const COVERAGE_NAMES: &[&str] = &["cover", "cobertura", "jacoco", "clover", "lcov", "gcov", "resultset", "llvm-cov"];
const NO_REPORTS: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "site-packages",
    "__pycache__",
    "CMakeFiles",
    "_deps",
    "Pods",
    "classes",
    "test-classes",
    "resources",
    "intermediates",
    "obj",
    "lcov-report",
    "htmlcov",
];
/// These keep a report for each environment, however long ago it ran.
const ENVIRONMENT_FOLDERS: &[&str] = &[".tox", ".nox"];
/// The rest of a `target` folder is compiler output.
const IN_TARGET: &[&str] = &["site", "tarpaulin", "llvm-cov", "coverage", "jacoco"];

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

/// Whether a file, given from the repository's top, is worth opening to see.
pub fn may_be_report(path: &Path) -> bool {
    let name = name_of(path);
    let inside = |parts| path.ancestors().skip(1).any(|folder| has_any(&name_of(folder), parts));
    match name.rsplit_once('.').map(|(_, extension)| extension) {
        _ if inside(ENVIRONMENT_FOLDERS) => false,
        _ if is_python_data(&name) => true,
        Some("xml") => {
            [RESULT_NAMES, COVERAGE_NAMES].iter().any(|parts| has_any(&name, parts))
                // Robot Framework's.
                || name == "output.xml"
                || inside(RESULT_FOLDERS)
                || inside(COVERAGE_NAMES)
        }
        Some("info" | "lcov" | "cov" | "coverprofile" | "trx" | "tap") => true,
        Some("json" | "jsonl" | "ndjson") if has_any(&name, RESULT_NAMES) || inside(RESULT_FOLDERS) => true,
        Some("json" | "out") => has_any(&name, COVERAGE_NAMES) || name == "c.out" || inside(COVERAGE_NAMES),
        Some("txt" | "dat" | "sqlite") => has_any(&name, COVERAGE_NAMES),
        _ => false,
    }
}

/// Whether a file is of a type that test results come in, whatever it is called.
pub fn may_hold_results(path: &Path) -> bool {
    let name = name_of(path);
    [".xml", ".json", ".jsonl", ".ndjson", ".log"].iter().any(|ending| name.ends_with(ending))
}

fn is_python_data(name: &str) -> bool {
    name == ".coverage" || name.starts_with(".coverage.")
}

pub fn is_xml(path: &Path) -> bool {
    name_of(path).ends_with(".xml") || name_of(path).ends_with(".trx")
}

/// A file of this name that holds no results is a broken report, not some other file.
pub fn promises_results(path: &Path) -> bool {
    let name = name_of(path);
    let in_results = path.parent().is_some_and(|folder| has_any(&name_of(folder), &RESULT_FOLDERS[..7]));
    let named = name.starts_with("test-") || has_any(&name, &["junit", "result", "report.xml", ".trx"]);
    is_xml(path) && (named || in_results) && !promises_coverage(path)
}

pub fn promises_coverage(path: &Path) -> bool {
    let name = name_of(path);
    let stem = name.split(['.', '-', '_']).next().unwrap_or_default();
    let named = ["coverage", "cover", "cobertura", "clover", "lcov"].contains(&stem) || stem.starts_with("jacoco");
    is_python_data(&name) || (named && [".xml", ".info", ".lcov", ".out"].iter().any(|end| name.ends_with(end)))
}

/// A tool's default name, which says nothing of the test that the file is for.
pub fn is_generic(path: &Path) -> bool {
    let name = name_of(path);
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    ["", "coverage", "coverage-final", "cover", "cobertura", "clover", "lcov", "jacoco"].contains(&stem)
}

/// Whether a folder that git does not track is worth entering.
pub fn may_hold_reports(folder: &Path) -> bool {
    let own = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_named_for_reports = has_any(&name_of(folder), RESULT_FOLDERS) || has_any(&name_of(folder), &["coverage"]);
    let is_hidden = own.starts_with('.') && !is_named_for_reports && !ENVIRONMENT_FOLDERS.contains(&&*own);
    if NO_REPORTS.contains(&&*own) || is_hidden {
        return false;
    }
    if folder.parent().is_some_and(|parent| parent.ends_with("target")) {
        return is_named_for_reports || IN_TARGET.contains(&&*own);
    }
    // Another repository, or a Python environment.
    ![".git", "pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}
