//! The packages whose version the change moved.

use itertools::Itertools;
use patchgate_git::{FileChange, Snapshot};

use super::edits::text_before;
use super::lock_files::{LockFormat, Pin};

const MAX_LOCK_FILES: usize = 20;

/// A package that is new, or at another version.
pub(crate) struct Bump {
    pub path: String,
    pub line: u32,
    pub source: String,
    pub package: String,
    /// `werkzeug 3.1.5 → 3.1.8`.
    pub description: String,
}

/// The bumps in all changed lock files.
pub(crate) fn bumps(changed: &[FileChange], sources: &Snapshot) -> Vec<Bump> {
    let lock_files = changed.iter().filter_map(|file| Some((file, LockFormat::of(&file.path)?)));
    let in_file = |(file, format): (&FileChange, LockFormat)| {
        let text = sources.text(&file.path).ok().flatten().unwrap_or_default();
        bumps_in(file, &format, &text)
    };
    lock_files.take(MAX_LOCK_FILES).flat_map(in_file).collect()
}

fn bumps_in(file: &FileChange, format: &LockFormat, text: &str) -> Vec<Bump> {
    let old_text = text_before(file, text);
    let versions =
        |pins: &[Pin]| pins.iter().map(|pin| (pin.package.to_owned(), pin.version.to_owned())).into_group_map();
    let pins = format.pins(text);
    let (before, after) = (versions(&format.pins(&old_text)), versions(&pins));
    let lines = text.lines().collect_vec();
    let bump = |pin: &Pin| {
        let old_versions = before.get(pin.package).map_or(&[][..], Vec::as_slice);
        let mut gone = old_versions.iter().filter(|old| !after[pin.package].contains(old));
        let description = match gone.next() {
            _ if old_versions.iter().any(|old| old == pin.version) => return None,
            Some(old) => format!("{} {old} → {}", pin.package, pin.version),
            None => format!("{} {} is new", pin.package, pin.version),
        };
        let source = lines[pin.line as usize - 1].trim().to_owned();
        Some(Bump { path: file.path.clone(), line: pin.line, source, package: pin.package.to_owned(), description })
    };
    pins.iter().unique_by(|pin| (pin.package, pin.version)).filter_map(bump).collect()
}
