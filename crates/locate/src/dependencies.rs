//! The packages whose version the change moved, as suspects.

use itertools::Itertools;

use super::bumps::Bump;
use super::extra::ExtraSuspect;
use super::group::Group;
use super::program::Program;

/// A lock file that was made anew is a few suspects, not thousands.
const MAX_SUSPECTS: usize = 20;
/// The share of the blame that the packages take together, if no code that the failures ran was changed, and otherwise.
const SHARE_ALONE: f64 = 0.9;
const SHARE_BESIDE_CODE: f64 = 0.02;
/// The same beside changed code, if the failure was raised in one of them.
const SHARE_ON_STACK: f64 = 0.3;

/// What ties a package to the failures, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    /// So many frames lie between its own and the innermost.
    OnStack(usize),
    Mentioned,
    Imported,
    None,
}

/// The bumps as suspects. Those with the strongest link to the failures take nearly all of their share.
pub(crate) fn suspects(group: &Group, program: &Program, code_changed: bool) -> Vec<ExtraSuspect> {
    if program.bumps().is_empty() {
        return Vec::new();
    }
    let clues = Clues::new(group, program);
    let linked = program.bumps().iter().map(|bump| (clues.link(&bump.package), bump));
    let linked = linked.sorted_by_key(|(link, _)| *link).take(MAX_SUSPECTS).collect_vec();
    let strongest = linked[0].0;
    let share = match strongest {
        _ if !code_changed => SHARE_ALONE,
        Link::OnStack(_) | Link::Mentioned => SHARE_ON_STACK,
        Link::Imported | Link::None => SHARE_BESIDE_CODE,
    };
    let odds = |link: Link| if link == strongest { 1.0 } else { 0.5 / MAX_SUSPECTS as f64 };
    let all_odds: f64 = linked.iter().map(|(link, _)| odds(*link)).sum();
    let suspect = |(link, bump): (Link, &Bump)| {
        let reason = match link {
            Link::OnStack(_) => Some("the package is in the stack trace"),
            Link::Mentioned => Some("the failure names the package"),
            Link::Imported => Some("code that the failing tests ran imports the package"),
            Link::None => None,
        };
        ExtraSuspect {
            path: bump.path.clone(),
            line: bump.line,
            source: bump.source.clone(),
            share: share * odds(link) / all_odds,
            reasons: [bump.description.as_str()].into_iter().chain(reason).map(str::to_owned).collect(),
        }
    };
    linked.into_iter().map(suspect).collect()
}

/// Where a package's name may show, in the spelling of [`comparable`].
struct Clues {
    /// The paths of the frames in installed packages, innermost first.
    frames: Vec<String>,
    messages: String,
    imports: String,
}

impl Clues {
    fn new(group: &Group, program: &Program) -> Self {
        let failures = || group.witnesses.iter().map(|witness| witness.failure);
        let files = group.paths.iter().map(|path| program.file(path)).collect_vec();
        let imports = files.iter().flat_map(|file| file.imports());
        Self {
            frames: failures().flat_map(|failure| &failure.foreign_paths).map(|path| comparable(path)).collect(),
            messages: comparable(&failures().map(|failure| failure.summary()).join("\n")),
            imports: comparable(&imports.collect_vec().join("\n")),
        }
    }

    fn link(&self, package: &str) -> Link {
        // Maven's `group:artifact` shows in a frame as the group's folders.
        let package = match package.split_once(':') {
            Some((group, _artifact)) => comparable(&group.replace('.', "/")),
            None => comparable(package),
        };
        match self.frames.iter().position(|path| is_folder_of(&package, path)) {
            Some(depth) => Link::OnStack(depth),
            None if has_word(&self.messages, &package) => Link::Mentioned,
            None if has_word(&self.imports, &package) => Link::Imported,
            None => Link::None,
        }
    }
}

/// `Flask-Login` is installed as `flask_login`, and Go's module cache writes `B` as `!b`.
fn comparable(text: &str) -> String {
    text.to_lowercase().replace('-', "_").replace('!', "")
}

/// Whether a path has the package as a folder or a module, with or without its version after it.
fn is_folder_of(package: &str, path: &str) -> bool {
    let path = format!("/{path}");
    path.match_indices(&format!("/{package}")).any(|(at, found)| match path.as_bytes()[at + found.len()..] {
        [b'/' | b'@', ..] | [b'.', b'p', b'y'] => true,
        [b'_', digit, ..] => digit.is_ascii_digit(),
        _ => false,
    })
}

fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone =
        |at: usize| !text[..at].ends_with(is_in_name) && !text[at + word.len()..].starts_with(is_in_name);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}
