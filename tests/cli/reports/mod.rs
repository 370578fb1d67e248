//! `reports`.

mod changed_lines;
mod coverage;
mod finding;
mod formats;
pub mod fuzz;
mod junit;
mod limits;
#[cfg(unix)]
mod outside;
mod runs;
mod samples;

use serde_json::Value;

use crate::support::{Project, Run};

const GREEN: &str = r#"<testsuite name="s"><testcase classname="c" name="adds"/></testsuite>"#;
const RED: &str = r#"<testsuite name="s"><testcase classname="c" name="adds"><failure/></testcase></testsuite>"#;

fn reports(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["reports", "--format", "json"], args].concat())
}

/// Passed, failed, skipped and flaky.
fn counts(reading: &Value) -> [u64; 4] {
    ["passed", "failed", "skipped", "flaky"].map(|status| reading["tests"][status].as_u64().unwrap())
}

/// A repository whose files each have 50 lines.
fn with_files(paths: &[&str]) -> Project {
    let project = Project::new();
    for path in paths {
        project.write(path, "x\n".repeat(50));
    }
    project.commit("Start");
    project
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
