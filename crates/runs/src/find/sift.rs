//! Opens candidates to see what they hold, each only once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use patchgate_core::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::found::Found;
use super::names;
use crate::formats::{Content, recognise};
use crate::request::{Request, Role};

/// XML that test runners leave beside their JUnit files.
const COMPANIONS: &[&str] = &["suite", "Site"];

#[derive(Clone)]
pub struct Opened {
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub content: Content,
}

#[derive(Default)]
pub struct Sieve {
    opened: RefCell<FxHashMap<PathBuf, Opened>>,
}

impl Sieve {
    pub fn open<'a>(&self, paths: impl Iterator<Item = &'a PathBuf> + Clone) -> Vec<Opened> {
        let mut opened = self.opened.borrow_mut();
        let new: Vec<_> = paths.clone().filter(|path| !opened.contains_key(*path)).collect();
        let open = |path: &PathBuf| {
            let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
            (path.clone(), Opened { path: path.clone(), real_path, content: recognise(path) })
        };
        opened.extend(new.into_par_iter().map(open).collect::<Vec<_>>());
        paths.map(|path| opened[path].clone()).collect()
    }

    /// The files that hold what `role` asks for. Others are passed over, unless they should have held it.
    pub fn sift(
        &self,
        request: &Request,
        role: Role,
        files: &BTreeMap<PathBuf, bool>,
        found: &mut Found,
    ) -> Result<Vec<Opened>> {
        let is_named = !request.patterns(role).is_empty();
        let mut kept = Vec::new();
        for (file, &is_named_alone) in self.open(files.keys()).into_iter().zip(files.values()) {
            match (role, &file.content) {
                (Role::Results, Content::Results(_)) | (Role::Coverage, Content::Coverage(_)) => kept.push(file),
                _ if !is_named_alone && !should_hold(role, &file.path, &file.content, is_named) => {}
                (_, Content::Broken(cause)) => found.broken(request, role, &file.path, cause)?,
                (_, content) => found.unusable(request, role, wrong_kind(&request.shown(&file.path), role, content))?,
            }
        }
        Ok(kept)
    }
}

/// Whether a file that holds something else is a broken report of this role, by its name.
pub fn should_hold(role: Role, path: &Path, content: &Content, is_named: bool) -> bool {
    match (role, content) {
        (_, Content::Results(_) | Content::Coverage(_) | Content::OtherResults(_)) => false,
        (Role::Results, Content::OtherXml(root)) => {
            is_named && names::promises_results(path) && !COMPANIONS.contains(&root.as_str())
        }
        (Role::Results, _) if is_named => names::is_xml(path) && !names::promises_coverage(path),
        (Role::Results, _) => names::promises_results(path),
        (Role::Coverage, Content::OtherXml(_)) => false,
        (Role::Coverage, _) => names::promises_coverage(path),
    }
}

fn wrong_kind(path: &str, role: Role, content: &Content) -> Error {
    let (wanted, formats) = match role {
        Role::Results => ("JUnit XML", "have the test runner write JUnit XML, or run it under `patchgate collect`"),
        Role::Coverage => {
            ("a coverage report", "convert it to LCOV or Cobertura; `patchgate reports --help` lists the formats")
        }
    };
    let (found, help) = match content {
        Content::Results(format) => (format!(", but test results ({})", format.name), "name it with --junit"),
        Content::Coverage(format) => (format!(", but coverage ({})", format.name), "name it with --coverage"),
        Content::OtherResults(format) => (format!(", but test results of {}", format.name), formats),
        Content::OtherXml(root) => (format!(": its root element is <{root}>"), formats),
        Content::Unrecognised | Content::Broken(_) => (", or it ends early".into(), formats),
    };
    Error::new(format!("{path}: not {wanted}{found}")).with_help(help)
}
