//! Seeded mutations of the sample reports. `FUZZ_CASES` sets how many each ecosystem gets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use patchgate_git::{Repo, Revision, Snapshot};
use patchgate_runs::{Reports, Request, load};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use walkdir::WalkDir;

use super::samples::{ECOSYSTEMS, expected, project, sample};
use crate::support::fixture;

/// What the parsers treat specially, between bars.
const PIECES: &str = "<|>|/>|</|\"|'|&|&#0;|&#xD800;|&#x110000;|]]>|<![CDATA[|<!--|<?|<!|\n|\r|\0|\x1b[|é|𝄞|\u{feff}|İ|\\|/|\
    ../|::|:|,|.| |#|%|%ff|[|]|(|{|}|null|file://|C:|[engine:| with data set |TN:|SF:|end_of_record|<failure/>|<testcase>";
const NUMBERS: [&str; 9] =
    ["0", "-1", "", "1e999", "0.5", "65536", "4294967296", "18446744073709551615", "99999999999999999999"];

pub fn cases(usually: u64) -> u64 {
    env::var("FUZZ_CASES").map_or(usually, |cases| cases.parse().unwrap())
}

/// `original` with a few small edits. A run of digits is replaced whole, so that the result often still parses.
pub fn mutate(original: &[u8], seed: u64) -> Vec<u8> {
    let (mut bytes, chance) = (original.to_vec(), &mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let pieces: Vec<&str> = PIECES.split('|').collect();
    for _ in 0..chance.gen_range(1..=4) {
        let at = chance.gen_range(0..=bytes.len());
        let end = (at + chance.gen_range(0..80)).min(bytes.len());
        let (place, new) = match chance.gen_range(0..12) {
            0 => (at..bytes.len(), Vec::new()),
            1 => (at..end, Vec::new()),
            2 | 3 => (at..(at + 1).min(end), vec![chance.r#gen()]),
            4 | 5 => {
                let to = chance.gen_range(0..=bytes.len());
                (to..to, bytes[at..end].to_vec())
            }
            6..=8 => (at..at, pieces.choose(chance).unwrap().as_bytes().to_vec()),
            _ => {
                let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                let length = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                (start..start + length, NUMBERS.choose(chance).unwrap().as_bytes().to_vec())
            }
        };
        bytes.splice(place, new);
    }
    bytes
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(fixture("samples").join(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file() && !path.ends_with("expected.json"))
}

/// What the rest of patchgate relies on.
fn assert_sound(read: &Reports, sources: Option<&Snapshot>) {
    let Ok(coverage) = &read.coverage else { return };
    assert!(coverage.paths.is_sorted_by(|a, b| a < b));
    assert!(coverage.lines.is_sorted_by(|a, b| (a.file, a.number) < (b.file, b.number)));
    assert!(coverage.lines.iter().all(|line| line.number > 0 && (line.file as usize) < coverage.paths.len()));
    for row in &coverage.rows {
        assert!(row.test < read.tests.as_ref().unwrap().cases.len());
        assert!(row.lines().all(|line| coverage.lines[line as usize].ran));
    }
    for (path, lines) in coverage.files() {
        let Some(text) = sources.map(|sources| sources.text(path).unwrap().unwrap()) else { continue };
        assert!(lines.iter().all(|line| line.number as usize <= text.lines().count()));
    }
}

#[test]
fn a_mutated_report_is_read_soundly_or_refused_by_name() {
    for ecosystem in ECOSYSTEMS {
        let (project, wanted) = (project(ecosystem), expected(ecosystem));
        let snapshot = Snapshot::new(&Repo::open(&project.root()).unwrap(), Revision::WorkingTree).unwrap();
        let [junit, coverage] =
            ["junit", "per_test_coverage"].map(|kind| sample(ecosystem, wanted[kind][0].as_str().unwrap()));
        let whole = Request { junit: vec![junit], coverage: vec![coverage], ..Request::default() };
        let is_junit = |path: &Path| fs::read(path).unwrap().windows(9).any(|word| word == b"testsuite");
        let originals: Vec<_> = files_in(&format!("{ecosystem}/reports")).chain(files_in("quirks")).collect();
        let (mutant, mut accepted) = (project.outside("mutant"), 0);
        for (seed, original) in (0..cases(150)).zip(originals.iter().cycle()) {
            fs::write(&mutant, mutate(&fs::read(original).unwrap(), seed)).unwrap();
            let mut request = whole.clone();
            *if is_junit(original) { &mut request.junit } else { &mut request.coverage } =
                vec![mutant.to_str().unwrap().to_owned()];
            let sources = (seed % 5 != 0).then_some(&snapshot);
            let read = catch_unwind(AssertUnwindSafe(|| match load(&request, sources) {
                Ok(read) => {
                    assert_sound(&read, sources);
                    accepted += 1;
                }
                Err(error) => assert!(error.message().contains("mutant: ") && error.message().len() < 1000, "{error}"),
            }));
            assert!(read.is_ok(), "{} with seed {seed}, among {ecosystem}'s reports", original.display());
        }
        assert!(accepted > cases(150) / 10, "only {accepted} of {ecosystem}'s mutants got past the parser");
    }
}
