//! The kinds of a change's files. A change chooses its paths, so a path alone exempts nothing.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::{FileKinds, Kind, Language, Precedent, Result, paths};
use patchgate_syntax::imports::Targets;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Repo, Revision, Snapshot, Status, parse_id};

/// Gives each file the kind that the trusted revision and the product's imports bear out.
#[tracing::instrument(name = "review kinds", skip_all)]
pub(crate) fn review(repo: &Repo, change: &mut Change, kinds: &FileKinds) -> Result<()> {
    let Some(trusted) = kinds.trusted_commit().and_then(parse_id) else { return Ok(()) };
    let (trusted_tree, trusted_files) = (repo.tree(trusted)?, Snapshot::new(repo, Revision::Commit(trusted))?);
    let head = Snapshot::new(repo, change.head)?;
    let is_trusted = |path: &str| trusted_tree.get_path(Path::new(path)).is_ok();
    let mut known_endings = FxHashMap::default();
    for file in change.files.iter_mut().filter(|file| matches!(file.kind, Kind::Vendored | Kind::Generated)) {
        file.kind = kinds.given_precedents(&file.path, |precedent| match precedent {
            Precedent::Folder(folder) => is_trusted(folder),
            Precedent::Ending(ending) => {
                let is_in_use = || trusted_files.paths().is_ok_and(|mut all| all.any(|path| path.ends_with(ending)));
                is_trusted(&file.path) || *known_endings.entry(ending.to_owned()).or_insert_with(is_in_use)
            }
        });
    }

    let in_doubt = change.files.iter().filter(|file| {
        matches!(file.kind, Kind::Test | Kind::Docs) && file.status != Status::Deleted && can_be_imported(&file.path)
    });
    let families: FxHashSet<Language> = in_doubt.filter_map(|file| file.language).map(Language::family).collect();
    if families.is_empty() {
        return Ok(());
    }
    let product = imported_by_product(&head, &change.kinds(kinds), &families)?;
    for file in change.files.iter_mut().filter(|file| matches!(file.kind, Kind::Test | Kind::Docs)) {
        if product.contains(file.path.as_str()) || is_built_into_product(&file.path, kinds) {
            file.kind = Kind::Source;
        }
    }
    Ok(())
}

/// The files in these languages that the product imports, directly or through others, although they are not of it
/// by their path.
fn imported_by_product<'a>(
    head: &'a Snapshot,
    kinds: &FileKinds,
    families: &FxHashSet<Language>,
) -> Result<FxHashSet<&'a str>> {
    let is_wanted = |path: &&str| Language::of(path).is_some_and(|language| families.contains(&language.family()));
    let (mut importers, mut others) = (Vec::new(), Vec::new());
    for path in head.paths()?.filter(is_wanted).filter(|path| can_be_imported(path)) {
        match kinds.of(path) {
            Kind::Source if !serves_development(path) => importers.push(path),
            _ => others.push(path),
        }
    }
    // A partial clone lacks the files outside its sparse checkout.
    let read = |path: &str| head.text(path).ok().flatten();
    let targets = Targets::new(others, read);
    let mut imported = FxHashSet::default();
    while !importers.is_empty() {
        let imports_of = |path: &&str| read(path).map_or_else(Vec::new, |text| targets.imported_by(path, &text));
        let found: Vec<&str> = importers.par_iter().flat_map_iter(imports_of).collect();
        importers = found.into_iter().filter(|path| imported.insert(*path)).collect_vec();
    }
    Ok(imported)
}

/// Go, Maven and Gradle keep these tests out of the product's reach.
fn can_be_imported(path: &str) -> bool {
    match Language::of(path).map(Language::family) {
        Some(Language::Go) => !path.ends_with("_test.go"),
        Some(Language::Java) => source_set(path).is_none_or(|set| set != "test" && !set.ends_with("Test")),
        family => family.is_some(),
    }
}

/// Go, Maven and Gradle compile these into the product, with no import to show it.
fn is_built_into_product(path: &str, kinds: &FileKinds) -> bool {
    let is_among_sources = |folder: &str| kinds.of(&paths::join(folder, "any.go")) == Kind::Source;
    match Language::of(path).map(Language::family) {
        Some(Language::Go) => !path.ends_with("_test.go") && is_among_sources(paths::folder(path)),
        Some(Language::Java) => {
            let module = path.split_once("src/main/").map(|(module, _)| module);
            source_set(path) == Some("main") && module.is_some_and(is_among_sources)
        }
        _ => false,
    }
}

/// The `main` of `src/main/java`.
fn source_set(path: &str) -> Option<&str> {
    let mut parts = path.split('/').tuple_windows();
    parts.find_map(|(src, set, language)| {
        (src == "src" && matches!(language, "java" | "kotlin" | "scala" | "groovy")).then_some(set)
    })
}

/// Test runners, benchmarks, examples and tools' settings may well import tests. That makes no product of them.
fn serves_development(path: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(?i)(^|[/_.-])((run|setup|vi|py)?test|mock|fixture|bench|example|demo|fuzz|stor(y|ies))";
        let places = r"(^|/)(\.|scripts/|tools/|[^/]*\.(config|conf|setup)\.|(setup|noxfile)\.py$)";
        Regex::new(&format!("{words}|{places}")).expect("the pattern is valid")
    });
    PATTERN.is_match(path)
}
