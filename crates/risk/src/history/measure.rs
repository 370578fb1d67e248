//! Measures a change, hunk by hunk, against the history before it.

use std::ops::Range;

use itertools::Itertools;
use patchgate_core::Kind;

use super::diff::{FileEdit, Hunk, Line, Mark, Role};
use super::origins::{Before, DAY};
use super::store::{Node, VersionId};
use super::{Feature, Features, WrittenFile};

const YOUNG: i64 = 90 * DAY;
const COUNTED: &[(Mark, Feature)] = &[
    (Mark::Token, Feature::Code),
    (Mark::NewName, Feature::NewNames),
    (Mark::Call, Feature::Calls),
    (Mark::Assignment, Feature::Assignments),
    (Mark::Branch, Feature::Branches),
    (Mark::Loop, Feature::Loops),
    (Mark::Concurrency, Feature::Concurrency),
    (Mark::Memory, Feature::Memory),
];

/// A change's features, and each file's part in them.
#[derive(Debug, Clone, Default)]
pub struct Measures {
    pub features: Features,
    pub files: Vec<FileMeasures>,
    /// Only for the change that is being judged.
    pub written: Vec<WrittenFile>,
}

/// One file's or one hunk's part in a change.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub features: Features,
    /// Lines of code written.
    pub lines: u32,
}

#[derive(Debug, Clone)]
pub struct FileMeasures {
    pub path: String,
    pub whole: Part,
    /// The fixes that changed its code in the year before. Only for the change that is being judged.
    pub fixes_in_a_year: usize,
    pub hunks: Vec<HunkMeasures>,
    pub(super) version: Option<VersionId>,
}

#[derive(Debug, Clone)]
pub struct HunkMeasures {
    /// Its new lines, from 0.
    pub lines: Range<u32>,
    pub part: Part,
}

/// Whether the file's own code changes, rather than its layout or the tests inside it.
pub(super) fn changes_code(file: &FileEdit) -> bool {
    let is_test = file.pair.kind == Kind::Test;
    file.lines.added.iter().chain(&file.lines.removed).any(|line| line.is_changed_code() && line.is_test == is_test)
}

/// Whether the edit can change what the product does, or how it is built or set up.
pub(super) fn changes_product(file: &FileEdit) -> bool {
    let counts = |line: &Line| line.is_moved || (line.role > Role::Comment && line.twin.is_none());
    file.lines.added.iter().chain(&file.lines.removed).any(|line| counts(line) && !line.is_test)
}

pub(super) fn measure(before: Before, files: &[FileEdit]) -> Measures {
    let mut measures = Measures::default();
    let mut origins = Vec::new();
    for file in files.iter().filter(|file| file.pair.new.is_some()) {
        let found = measure_file(before, file, &mut origins);
        measures.features.add(&found.whole.features);
        measures.files.extend((!found.whole.features.is_empty()).then_some(found));
    }
    count_origins(before, &origins, &mut measures.features);
    let fixed_tests = measures.files.iter().map(|file| file.whole.features[Feature::FixedTests]);
    measures.features[Feature::FixedTests] = fixed_tests.fold(0.0, f32::max);
    measures
}

fn measure_file(before: Before, file: &FileEdit, origins: &mut Vec<Node>) -> FileMeasures {
    let (edit, version, first_origin) = (&file.lines, before.version_of(file), origins.len());
    let recent_fixes = version.map_or(0.0, |version| before.heat(version));
    let is_config = file.pair.is_config();
    let (mut whole, mut hunks) = (Part::default(), Vec::new());
    for hunk in edit.hunks.iter().filter(|_| file.pair.kind == Kind::Source || is_config) {
        let part = if is_config { config_hunk(file, hunk) } else { code_hunk(before, version, file, hunk, origins) };
        whole.features.add(&part.features);
        whole.lines += part.lines;
        hunks.extend((!part.features.is_empty()).then(|| HunkMeasures { lines: hunk.new_lines(), part }));
    }
    let features = &mut whole.features;
    features.lines_added = edit.hunks.iter().map(|hunk| hunk.new_lines().len() as u32).sum();
    count_origins(before, &origins[first_origin..], features);
    let lost_branches: f32 = product_code(&edit.removed).map(|line| f32::from(line.marks[Mark::Branch as usize])).sum();
    features[Feature::Branches] = (features[Feature::Branches] - lost_branches).max(0.0);
    features[Feature::FixedFiles] = (whole.lines as f32 * recent_fixes).sqrt();
    features[Feature::ConfigFiles] = f32::from(is_config && changes_code(file));
    // A new test file may be taken for a deleted one, renamed. That must not count against it.
    let may_be_new = file.pair.kind == Kind::Test && file.pair.renamed_from.is_some();
    if edit.test_tokens_lost > 0 && !may_be_new {
        features[Feature::TestFiles] = 1.0;
        features[Feature::TestTokens] = edit.test_tokens_lost as f32;
        features[Feature::FixedTests] = recent_fixes;
    }
    FileMeasures { path: file.pair.path.clone(), whole, fixes_in_a_year: 0, hunks, version }
}

fn product_code(lines: &[Line]) -> impl Iterator<Item = &Line> {
    lines.iter().filter(|line| line.is_product_code())
}

fn config_hunk(file: &FileEdit, hunk: &Hunk) -> Part {
    let mut part = Part::default();
    part.features[Feature::ConfigLines] = product_code(&file.lines.added[hunk.added.clone()]).count() as f32;
    part
}

fn code_hunk(
    before: Before,
    version: Option<VersionId>,
    file: &FileEdit,
    hunk: &Hunk,
    origins: &mut Vec<Node>,
) -> Part {
    let (added, removed) = (&file.lines.added[hunk.added.clone()], &file.lines.removed[hunk.deleted.clone()]);
    let Part { mut features, mut lines } = Part::default();
    for line in product_code(added) {
        lines += 1;
        COUNTED.iter().for_each(|&(mark, feature)| features[feature] += f32::from(line.marks[mark as usize]));
    }
    features[Feature::Moved] = added.iter().filter(|line| line.is_moved && !line.is_test).count() as f32;
    features[Feature::Removed] = product_code(removed).count() as f32;
    if features[Feature::Removed] == 0.0 {
        features[Feature::Insertions] = f32::from(lines > 0);
    } else if let Some(version) = version {
        let (writers, first) = (before.origins(version, hunk.old_lines()), origins.len());
        let writers = product_code(removed).filter_map(|line| writers[(line.number - hunk.old_start) as usize]);
        origins.extend(writers.map(|writer| before.store[writer].commit));
        features[Feature::YoungLines] = origins[first..].iter().filter(|&&by| before.age(by) < YOUNG).count() as f32;
        count_origins(before, &origins[first..], &mut features);
    }
    Part { features, lines }
}

fn count_origins(before: Before, origins: &[Node], features: &mut Features) {
    let distinct = origins.iter().map(|node| node.0).dedup().sorted_unstable().dedup().collect_vec();
    features[Feature::Origins] = distinct.len() as f32;
    features[Feature::FixOrigins] = distinct.into_iter().filter(|&at| before.store[Node(at)].is_fix).count() as f32;
}
