//! Paths as other machines spell them.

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
    let path = match path.strip_prefix("file://") {
        Some(url) => percent_encoding::percent_decode_str(url).decode_utf8_lossy(),
        None => path.into(),
    };
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            drive if parts.is_empty() && is_drive(drive) => {}
            _ => parts.push(part),
        }
    }
    if is_absolute(&path) { format!("/{}", parts.join("/")) } else { parts.join("/") }
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.starts_with("file://") || path.get(..2).is_some_and(is_drive)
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
