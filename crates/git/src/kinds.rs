//! The kinds of a change's files. A change chooses its paths, so a path alone exempts nothing.

use std::path::Path;

use itertools::Itertools;
use patchgate_core::{FileKinds, Kind, Language, Precedent, Result, paths, pattern};
use patchgate_syntax::imports::{self, Targets};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Repo, Revision, Snapshot, Status, parse_id};

/// Gives each file the kind that the trusted revision and the product's imports bear out.
#[tracing::instrument(name = "review kinds", skip_all)]
pub(crate) fn review(repo: &Repo, change: &mut Change, kinds: &FileKinds) -> Result<()> {
    let Some(trusted) = kinds.trusted_commit().and_then(parse_id) else { return Ok(()) };
    let (trusted_tree, trusted_files) = (repo.tree(trusted)?, Snapshot::new(repo, Revision::Commit(trusted))?);
    let head = Snapshot::after(repo, change)?;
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

    let mut in_doubt = FxHashSet::default();
    for file in change.files.iter_mut().filter(|file| matches!(file.kind, Kind::Test | Kind::Docs)) {
        if is_built_into_product(&file.path, kinds) || is_loaded_by_framework(&file.path, kinds, &head) {
            file.kind = Kind::Source;
        } else if file.status != Status::Deleted && can_be_imported(&file.path) {
            in_doubt.extend(file.language.map(Language::family));
        }
    }
    if in_doubt.is_empty() {
        return Ok(());
    }
    let kinds = change.kinds(kinds);
    let is_wanted = |path: &&str| imports::family_of(path).is_some_and(|family| in_doubt.contains(&family));
    let wanted = head.paths()?.filter(is_wanted).filter(|path| can_be_imported(path));
    let is_product = |path: &&str| matches!(kinds.of(path), Kind::Source | Kind::Other) && !serves_development(path);
    let (product, others): (Vec<_>, Vec<_>) = wanted.partition(is_product);
    let imported = imported_by_product(&head, product.into_iter(), others);
    for file in change.files.iter_mut().filter(|file| matches!(file.kind, Kind::Test | Kind::Docs)) {
        if imported.contains(file.path.as_str()) {
            file.kind = Kind::Source;
        }
    }
    Ok(())
}

/// Those of `others` that `sources` import, directly or through one another. A source that serves development, such
/// as a benchmark, imports nothing into the product.
pub fn imported_by_product<'a>(
    files: &Snapshot,
    sources: impl Iterator<Item = &'a str>,
    others: Vec<&'a str>,
) -> FxHashSet<String> {
    let families: FxHashSet<_> = others.iter().map(|path| imports::family_of(path)).collect();
    let may_import = |path: &&str| families.contains(&imports::family_of(path)) && !serves_development(path);
    let mut importers = sources.filter(may_import).collect_vec();
    // A partial clone lacks the files outside its sparse checkout.
    let read = |path: &str| files.text(path).ok().flatten();
    let targets = Targets::new(others, read);
    let mut imported = FxHashSet::default();
    while !importers.is_empty() {
        let imports_of = |path: &&str| read(path).map_or_else(Vec::new, |text| targets.imported_by(path, &text));
        let found: Vec<&str> = importers.par_iter().flat_map_iter(imports_of).collect();
        importers = found.into_iter().filter(|&path| imported.insert(path.to_owned())).collect_vec();
    }
    imported
}

/// Go, Maven and Gradle keep these tests out of the product's reach.
fn can_be_imported(path: &str) -> bool {
    match imports::family_of(path) {
        Some(Language::Go) => !path.ends_with("_test.go"),
        Some(Language::Java) => source_set(path).is_none_or(|set| set != "test" && !set.ends_with("Test")),
        family => family.is_some(),
    }
}

/// Go, Maven and Gradle compile these into the product, with no import to show it.
fn is_built_into_product(path: &str, kinds: &FileKinds) -> bool {
    let is_among_sources = |folder: &str| holds_sources(folder, kinds);
    match Language::of(path).map(Language::family) {
        Some(Language::Go) => !path.ends_with("_test.go") && is_among_sources(paths::folder(path)),
        Some(Language::Java) => {
            let module = path.split_once("src/main/").map(|(module, _)| module);
            source_set(path) == Some("main") && module.is_some_and(is_among_sources)
        }
        _ => false,
    }
}

/// Rails loads all that lies in `app/`, and Next.js each page and route there, with no import to show it.
fn is_loaded_by_framework(path: &str, kinds: &FileKinds, head: &Snapshot) -> bool {
    let Some((top, inner)) = path.split_once("/app/").or_else(|| Some(("", path.strip_prefix("app/")?))) else {
        return false;
    };
    let manifest = |folder: &str, name: &str| head.text(&paths::join(folder, name)).ok().flatten();
    let is_loaded = if inner.ends_with(".rb") {
        holds_sources(inner.split('/').next().unwrap_or_default(), kinds) && manifest(top, "Gemfile").is_some()
    } else {
        // A folder whose name starts with `_` is no route.
        pattern!(r"^([^_/][^/]*/)*(page|layout|route)\.[jt]sx?$").is_match(inner)
            && manifest(top.trim_end_matches("src"), "package.json").is_some_and(|text| text.contains("\"next\""))
    };
    is_loaded && holds_sources(top, kinds)
}

fn holds_sources(folder: &str, kinds: &FileKinds) -> bool {
    kinds.of(&paths::join(folder, "any.go")) == Kind::Source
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
    // Whole words only: `demographics` and `testimonials` are the product.
    let pattern = pattern!(
        r"(?x-u)
        (^|[/_.-])
        (?i: ((run|setup|vi|py)?test | mock | fixture | bench | example | demo | fuzz | storybook)
             (ing|er|mark|case|data|env|helper|kit|lib|runner|server|setup|suite|support|tool|util)? s? )
        ([/_.A-Z0-9-]|$)
        | \.stor(y|ies)\.
        | (^|/) (\. | scripts/ | tools/ | (setup|noxfile)\.py$)
        | \.(config|conf|setup)\."
    );
    pattern.is_match(path)
}
