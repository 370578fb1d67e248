//! Paths as other machines spell them.

use patchgate_core::Language;

/// Parts of a path that mean someone else's code, whatever its last parts look like.
const DEPENDENCY_FOLDERS: &[&str] = &[
    "/node_modules/",
    "/vendor/",
    "/gems/",
    "/.cargo/registry/",
    "/.cargo/git/",
    "/cargo/registry/",
    "/rustc/",
    "/rustlib/",
    "/pkg/mod/",
    "/_deps/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/usr/local/go/",
    "/hostedtoolcache/",
    "/lib/python",
    "/site-packages/",
    "/dist-packages/",
];

/// With `/` between parts, no drive or scheme, and no `.` or `..`. It starts with `/` if it is absolute.
pub fn normalise(path: &str) -> String {
    let absolute = is_absolute(path);
    let path = in_url(path).map_or(path.into(), |path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
    // A bundler names the script of a component `Badge.vue?vue&type=script`.
    let path = path.split_once('?').filter(|(file, _)| Language::of(file).is_some()).map_or(&*path, |(file, _)| file);
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            drive if parts.is_empty() && is_drive(drive) => {}
            _ => parts.push(part),
        }
    }
    if absolute { format!("/{}", parts.join("/")) } else { parts.join("/") }
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || in_url(path).is_some() || path.get(..2).is_some_and(is_drive)
}

/// The part of a URL that ends in a file's path. Source Link writes Azure's as `items?path=/src/A.cs`.
fn in_url(url: &str) -> Option<&str> {
    let is_scheme = |text: &str| text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let (_, rest) = url.split_once("://").filter(|(scheme, _)| is_scheme(scheme))?;
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    Some(query.split('&').find_map(|part| part.strip_prefix("path=")).unwrap_or(path))
}

fn is_drive(part: &str) -> bool {
    matches!(part.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

pub fn is_dependency(path: &str) -> bool {
    let path = format!("/{path}");
    DEPENDENCY_FOLDERS.iter().any(|folder| path.contains(folder))
}

/// Tox and `pip install .` run a copy of the project from here.
pub fn is_python_install(prefix: &str) -> bool {
    prefix.ends_with("/site-packages/") || prefix.ends_with("/dist-packages/")
}

/// `a/b/c`, `a/b`, `a` and the empty path.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| {
        (!folder.is_empty()).then(|| folder.rsplit_once('/').map_or("", |(parent, _)| parent))
    })
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default()
}
