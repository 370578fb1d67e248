//! Test files that are missing from a plain Jest report. jest-junit leaves out a file that failed to load, and its
//! report then looks green: <https://github.com/jest-community/jest-junit#configuration>, `reportTestSuiteErrors`.

use itertools::Itertools;
use patchgate_core::{Language, paths, pattern};
use patchgate_git::{Change, Snapshot};
use patchgate_syntax::imports::Targets;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::TestCase;

/// A test file that has none of its tests among `cases`, although its neighbours have, and that loads changed code.
///
/// Jest's `--changedSince` leaves files out as well, but none that the change reaches.
pub fn missing_test_file<'a, 'c>(
    cases: impl Iterator<Item = &'c TestCase>,
    files: &'a Snapshot,
    change: &Change,
) -> Option<&'a str> {
    let changed = change.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]));
    let changed: FxHashSet<&str> = changed.map(String::as_str).filter(|path| is_script(path)).collect();
    if changed.is_empty() {
        return None;
    }
    let scripts = files.paths().ok()?.filter(|path| is_script(path)).sorted().collect_vec();
    let read = |path: &str| files.text(path).ok().flatten();
    let reported_titles: FxHashSet<&str> = cases.flat_map(|case| endings(&case.id.name)).collect();
    let (mut reported, mut missing) = (Vec::new(), Vec::new());
    let test_files = scripts.par_iter().filter(|path| is_named_for_jest(path));
    for (path, titles) in test_files.map(|&path| (path, titles(&read(path).unwrap_or_default()))).collect::<Vec<_>>() {
        if titles.iter().any(|title| reported_titles.contains(title.as_str())) {
            reported.push(path);
        } else if !titles.is_empty() {
            missing.push(path);
        }
    }

    // Another folder or ending may belong to another command, as end-to-end tests do.
    let lies_beside_source = |test: &str| scripts.binary_search(&source_beside(test).as_str()).is_ok();
    let is_of_same_command = |one: &str, other: &str| {
        ending(one) == ending(other)
            && (paths::folder(one) == paths::folder(other)
                || (top_folder(one) == top_folder(other) && lies_beside_source(one) && lies_beside_source(other)))
    };
    missing.retain(|path| reported.iter().any(|other| is_of_same_command(path, other)));
    if missing.is_empty() {
        return None;
    }

    let importable = Targets::new(scripts.iter().chain(&changed).copied(), read);
    let mut seen = FxHashSet::default();
    missing.into_iter().find(|&test_file| {
        let mut to_read = vec![test_file];
        while let Some(path) = to_read.pop() {
            if changed.contains(path) {
                return true;
            }
            let imports = importable.imported_by(path, &read(path).unwrap_or_default());
            to_read.extend(imports.into_iter().filter(|import| seen.insert(*import)));
        }
        false
    })
}

fn is_script(path: &str) -> bool {
    Language::of(path).map(Language::family) == Some(Language::JavaScript)
}

/// Jest's default: <https://jestjs.io/docs/configuration#testmatch-arraystring>.
fn is_named_for_jest(path: &str) -> bool {
    path.contains("__tests__/") || ending(path).split('.').any(|part| matches!(part, "test" | "spec"))
}

/// The titles that a file spells out in full.
fn titles(text: &str) -> Vec<String> {
    pattern!(TITLE, r#"(?m)^[ \t]*(?:it|test)\(\s*(?:'([^'\\\n]+)'|"([^"\\\n]+)")\s*,"#);
    TITLE.captures_iter(text).map(|found| found.extract::<1>().1[0].trim().to_owned()).collect()
}

/// A test's name is the titles around it and then its own, with a space after each.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name.trim()), |rest| Some(rest.split_once(' ')?.1))
}

/// `test.js` for `src/cart.test.js`.
fn ending(path: &str) -> &str {
    paths::name(path).split_once('.').map_or("", |(_, ending)| ending)
}

/// `src/cart.js` for `src/cart.test.js` and for `src/__tests__/cart.test.js`.
fn source_beside(test: &str) -> String {
    test.replace("__tests__/", "").replace(".test.", ".").replace(".spec.", ".")
}

/// `packages/shop/` for `packages/shop/src/cart.js`, since each package has a command of its own.
fn top_folder(path: &str) -> &str {
    path.split_once("src/").map_or_else(|| paths::folder(paths::folder(path)), |(above, _)| above)
}
