//! Slices against ones worked out from the definitions.

mod dependences;
mod outlines;
mod project;

use project::Project;

macro_rules! languages {
    ($($language:ident)+) => {$(
        #[test]
        fn $language() {
            let text = include_str!(concat!("../../fixtures/slices/", stringify!($language), ".txt"));
            let project = Project::new(text);
            project.expect(&project.slice());
            project.expect(&project.slice_without_frames());
            let project = project.rewrite(|text| text.replace('\n', "\r\n"));
            project.expect(&project.slice());
        }
    )+};
}

languages!(c cpp go java javascript php python ruby rust typescript);
