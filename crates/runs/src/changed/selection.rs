//! Which of a change's files count.

use itertools::Itertools;
use patchgate_core::{FileKinds, Kind, Language, paths, pattern};
use patchgate_git::{FileChange, Snapshot, imported_by_product};
use regex::Regex;
use rustc_hash::FxHashSet;

use super::settings::{Omission, Settings};
use super::{Listing, tooling};
use crate::{Coverage, Line};

/// Few teams measure these, so a change to them counts only where some report does.
const SELDOM_MEASURED: &[Language] =
    &[Language::Assembly, Language::PowerShell, Language::Shell, Language::Sql, Language::Tcl];

/// One changed file that counts.
pub(super) struct Selected<'a> {
    pub file: &'a FileChange,
    /// Its path, with the ending of its language if it is a script that has none.
    pub typed_path: String,
    pub listed: Option<&'a [Line]>,
    pub listing: Listing,
    /// Patterns for lines to leave out that the change's settings have, and the trusted ones do not.
    pub own_patterns: Vec<Regex>,
    /// Why it counts, if its owners may expect it not to.
    pub note: Option<String>,
}

/// Keeps the order of `written`.
pub(super) fn select<'a>(
    coverage: Option<&'a Coverage>,
    written: impl Iterator<Item = &'a FileChange>,
    sources: &Snapshot,
    trusted: &Snapshot,
) -> Vec<Selected<'a>> {
    let reported = || coverage.iter().flat_map(|coverage| &coverage.paths).map(|path| &**path);
    let measured: FxHashSet<Language> = reported().filter_map(Language::of).map(Language::family).collect();
    let (mut trusted_settings, mut own_settings) = (Settings::new(trusted), Settings::new(sources));
    // Those in doubt count only if the product imports them.
    let (mut selected, mut in_doubt) = (Vec::new(), FxHashSet::default());
    for file in written {
        let path = file.path.as_str();
        let Some(typed_path) = typed_path(file, sources) else { continue };
        let language = Language::of(&typed_path);
        let listed = coverage.and_then(|coverage| coverage.lines_of(path));
        let listing = match (listed, language) {
            (Some(_), _) => Listing::Listed,
            (None, Some(language)) if measured.contains(&language.family()) => Listing::Unlisted,
            (None, Some(language)) if !SELDOM_MEASURED.contains(&language) => Listing::Unmeasured(language),
            (None, _) => continue,
        };
        let lines = listed.unwrap_or_default();
        let omission = trusted_settings.omission(path, language, lines.iter().any(|line| line.coverable));
        if omission == Some(Omission::Meant) || tooling::is_no_product(path, sources) {
            continue;
        }
        let has_run = lines.iter().any(|line| line.ran);
        let note = if omission.is_some() || (!has_run && tooling::looks_like_tooling(path, sources, trusted)) {
            in_doubt.insert(path);
            Some("it counts since the product imports it".to_owned())
        } else {
            trusted_settings.trouble(path, language)
        };
        let approved = trusted_settings.excluded_lines(path, language);
        let mut own_patterns = own_settings.excluded_lines(path, language);
        own_patterns.retain(|own| !approved.iter().any(|pattern| pattern.as_str() == own.as_str()));
        selected.push(Selected { file, typed_path, listed, listing, own_patterns, note });
    }
    if in_doubt.is_empty() {
        return selected;
    }

    let kinds = FileKinds::default();
    let is_product = |path: &&str| !in_doubt.contains(path) && kinds.of(path) == Kind::Source;
    let product = selected.iter().map(|it| it.file.path.as_str()).chain(reported()).unique().filter(is_product);
    let imported = imported_by_product(sources, product, in_doubt.iter().copied().collect());
    selected.retain(|it| !in_doubt.contains(it.file.path.as_str()) || imported.contains(it.file.path.as_str()));
    selected
}

/// The path of a file of the product's code, with an ending for a script whose first line names its interpreter.
fn typed_path(file: &FileChange, sources: &Snapshot) -> Option<String> {
    let may_be_script = matches!(file.kind, Kind::Source | Kind::Other) && !paths::name(&file.path).contains('.');
    let read = || sources.text(&file.path).ok()?;
    let text = (may_be_script && file.lines_added() > 0).then(read).flatten().unwrap_or_default();
    let shebang = pattern!(r"^#!.*?[/ ](python|uv|ruby|node|deno|bun|tsx|php|perl|lua)[\d.]*\s").captures(&text);
    let ending = shebang.map(|found| match found.extract::<1>().1[0] {
        "python" | "uv" => "py",
        "ruby" => "rb",
        "node" => "js",
        "deno" | "bun" | "tsx" => "ts",
        "perl" => "pl",
        name => name,
    });
    match ending {
        Some(ending) => Some(format!("{}.{ending}", file.path)),
        None => (file.kind == Kind::Source).then(|| file.path.clone()),
    }
}
