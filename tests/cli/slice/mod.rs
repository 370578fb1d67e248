//! Slices against ones worked out from the definitions.

mod dependences;
mod limits;
mod outlines;
mod project;

use std::fs;

use project::Project;

fn fixture(folder: &str, language: &str) -> String {
    fs::read_to_string(format!("{}/tests/fixtures/slices/{folder}/{language}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

macro_rules! languages {
    ($($language:ident)+) => {$(
        mod $language {
            use super::{Project, fixture};

            #[test]
            fn from_a_failing_assertion() {
                let project = Project::new(&fixture("asserts", stringify!($language)));
                project.expect(&project.slice());
                project.expect(&project.slice_without_frames());
                let project = project.rewrite(|text| text.replace('\n', "\r\n"));
                project.expect(&project.slice());
            }

            #[test]
            fn from_a_throwing_line() {
                let project = Project::new(&fixture("throws", stringify!($language)));
                project.expect(&project.slice());
            }
        }
    )+};
}

languages!(c cpp csharp go java javascript kotlin php python ruby rust typescript);
