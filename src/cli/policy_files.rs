//! Policies and cases on disk, for `patchgate policy`. `check` reads the trusted revision instead.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::{Context, Error, Result, files};
use patchgate_policy::{FILE_NAMES, MAX_BYTES, Policy, cases};

const ENDINGS: [&str; 2] = ["yml", "yaml"];

pub fn read(path: &Path) -> Result<Policy> {
    Policy::parse(&path.display().to_string(), &files::read_text(path, MAX_BYTES)?)
}

/// The policy in this folder, or in the nearest above it within the repository.
pub fn nearest_policy() -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot read the current folder")?;
    let mut folder = PathBuf::new();
    for _ in here.ancestors() {
        let mut found = FILE_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.exists());
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => {
                let message = format!("both {} and {} exist", one.display(), other.display());
                return Err(Error::new(message).with_help("keep one of them"));
            }
            (Some(path), None) => return Ok(path),
            _ if folder.join(".git").exists() => break,
            _ => folder.push(".."),
        }
    }
    Err(Error::new(format!("there is no {} here", FILE_NAMES[0])).with_help("name a file, or run `patchgate init`"))
}

/// The files named, and the `*.test.yml` in the folders named; by default, the nearest policy's.
pub fn case_files(named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if named.is_empty() {
        let policy = nearest_policy()?;
        let choices = ENDINGS.map(|ending| policy.with_extension(format!("test.{ending}")));
        return match choices.iter().find(|path| path.exists()) {
            Some(found) => Ok(vec![found.clone()]),
            None => Err(Error::new(format!("there is no {}", choices[0].display()))
                .with_help("write the cases there, each with `name`, `facts` and `expect`")),
        };
    }
    named.iter().map(|path| if path.is_dir() { cases_in(path) } else { Ok(vec![path.clone()]) }).flatten_ok().collect()
}

fn cases_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: std::io::Result<Vec<_>> = folder.read_dir().and_then(Iterator::collect);
    let paths = entries.context(folder.display())?.into_iter().map(|entry| entry.path());
    let found = paths.filter(|path| policy_beside(path).is_some()).sorted().collect_vec();
    if found.is_empty() { Err(Error::new(format!("{}: holds no *.test.yml", folder.display()))) } else { Ok(found) }
}

/// `a.yml` for `a.test.yml`.
fn policy_beside(cases: &Path) -> Option<PathBuf> {
    let name = cases.file_name()?.to_str()?;
    let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(&format!(".test.{ending}")))?;
    let [usual, other] = ENDINGS.map(|ending| cases.with_file_name(format!("{stem}.{ending}")));
    Some(if other.exists() && !usual.exists() { other } else { usual })
}

/// Runs a file of cases against the policy that it is for.
pub fn test(path: &Path) -> Result<cases::Report> {
    let name = path.display().to_string();
    let text = files::read_text(path, MAX_BYTES)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut paths = cases::policies(&name, &text)?.iter().map(|policy| folder.join(policy)).collect_vec();
    if paths.is_empty() {
        let unnamed = Error::new(format!("{name}: does not say which policy it tests"));
        paths.push(policy_beside(path).ok_or(unnamed.with_help("add `policy: FILE`, or call it NAME.test.yml"))?);
    }
    let policies = paths.iter().map(|path| read(path)).try_collect()?;
    cases::run(&name, &text, &Policy::combine(policies)?)
}
