//! Makes Yarn Plug'n'Play work in a copy of the project.
//!
//! Yarn finds its global cache by a path from the project, and the copy lies somewhere else.
//! See <https://yarnpkg.com/advanced/pnp-spec>.

use std::fs;
use std::path::{Component, Path};
use std::sync::LazyLock;

use itertools::Itertools;
use patchgate_core::{Context, Result, files};
use regex::{Captures, Regex};

use crate::rig::Site;

/// The start of a location outside the project: steps up, or a virtual folder and its number of steps.
static OUTSIDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""packageLocation": ?"(?:(?<up>(?:\.\./)+)|(?<virtual>\./\.yarn/__virtual__/[^/"]+/)(?<steps>\d+)/)"#)
        .expect("the pattern is valid")
});

/// Writes the copy's tables of packages anew, from the checkout's.
pub fn relocate(site: Site) -> Result<()> {
    let checkout = site.session.root.as_path();
    for folder in site.unit.invocation.folder.ancestors().take_while(|folder| folder.starts_with(checkout)) {
        let copy = site.root.join(folder.strip_prefix(checkout).unwrap_or(folder));
        for name in [".pnp.cjs", ".pnp.data.json"] {
            let Ok(table) = fs::read_to_string(folder.join(name)) else { continue };
            let real_copy = copy.canonicalize().context(copy.display())?;
            files::write_atomically(&copy.join(name), moved(&table, folder, &real_copy).as_bytes())?;
        }
    }
    Ok(())
}

/// Leads each location outside the project up to the file system's top, and from there down.
fn moved(table: &str, from: &Path, to: &Path) -> String {
    let (from, depth) = (folder_names(from), folder_names(to).len());
    let down =
        |steps_up: usize| from[..from.len().saturating_sub(steps_up)].iter().map(|name| format!("{name}/")).join("");
    let relocated = OUTSIDE.replace_all(table, |found: &Captures| {
        let start = match (found.name("up"), found.name("steps").and_then(|steps| steps.as_str().parse::<usize>().ok()))
        {
            (Some(up), _) => "../".repeat(depth) + &down(up.as_str().matches("../").count()),
            // The first step only leaves `.yarn`.
            (None, Some(steps @ 2..)) => format!("{}{}/{}", &found["virtual"], depth + 1, down(steps - 1)),
            _ => return found[0].to_owned(),
        };
        format!(r#""packageLocation": "{start}"#)
    });
    relocated.into_owned()
}

fn folder_names(path: &Path) -> Vec<String> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| name.as_os_str().display().to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_locations_outside_the_project_move() {
        let table = |locations: [&str; 4]| locations.map(|at| format!(r#""packageLocation": "{at}""#)).join(",");
        let inside = ["./packages/a/", "./.yarn/__virtual__/a-1/1/packages/a/"];
        let before = table([inside[0], inside[1], "../cache/b.zip/", "./.yarn/__virtual__/c-2/2/cache/c.zip/"]);
        let after =
            table([inside[0], inside[1], "../../../home/cache/b.zip/", "./.yarn/__virtual__/c-2/4/home/cache/c.zip/"]);
        assert_eq!(moved(&before, Path::new("/home/shop"), Path::new("/tmp/work/copy")), after);
    }
}
