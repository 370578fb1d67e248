//! Globs, regular expressions and names of people, compiled when the policy loads.

use std::collections::HashMap;
use std::sync::Arc;

use patchgate_core::globs::{self, Candidate, GlobSet};
use patchgate_core::paths;
use regex::{Regex, RegexBuilder};

use crate::facts::Who;

const MAX_PATTERNS: usize = 2_000;
const MAX_GLOB_BYTES: usize = 1_000;
const SMALL_REGEX_BYTES: usize = 256 << 10;
const MAX_LARGE_REGEXES: usize = 20;

#[derive(Debug, Clone)]
pub enum Pattern {
    None,
    Globs(Arc<Globs>),
    Regex(Arc<Regex>),
    Who(Who),
}

/// Paths that match one glob, and none of those that start with `!`.
#[derive(Debug)]
pub struct Globs {
    pub written: Vec<String>,
    included: GlobSet,
    excluded: GlobSet,
}

impl Globs {
    pub fn matches(&self, path: &str) -> bool {
        let path = Candidate::new(path);
        self.included.is_match_candidate(&path) && !self.excluded.is_match_candidate(&path)
    }

    fn new(written: &[String]) -> Result<Self, String> {
        let (mut included, mut excluded) = (Vec::new(), Vec::new());
        for glob in written {
            let (set, glob) = match glob.strip_prefix('!') {
                Some(rest) => (&mut excluded, rest),
                None => (&mut included, glob.as_str()),
            };
            for spelling in spellings(glob)?.into_iter().flat_map(with_literal_brackets) {
                let built = globs::compile(&spelling);
                set.push(built.map_err(|error| format!("`{glob}` is not a valid glob: {}", error.kind()))?);
            }
        }
        if included.is_empty() {
            return Err("these globs only exclude, so nothing matches; put \"**\" before them".to_owned());
        }
        let set = |globs| GlobSet::new(globs).map_err(|error| format!("these globs are too complex: {}", error.kind()));
        Ok(Self { written: written.to_vec(), included: set(included)?, excluded: set(excluded)? })
    }
}

/// As in CODEOWNERS: without a slash a glob matches at any depth, and a folder covers all below it.
fn spellings(glob: &str) -> Result<Vec<String>, String> {
    let body = glob.strip_prefix("./").unwrap_or(glob).trim_matches('/');
    if let Some(fault) = fault_in(body) {
        return Err(format!("`{glob}` is not a valid glob: {fault}"));
    }
    let is_anchored = glob.trim_end_matches('/').contains('/') || body == "**";
    let path = if is_anchored { body.to_owned() } else { format!("**/{body}") };
    let below = format!("{path}/**");
    Ok(if glob.ends_with('/') {
        vec![below]
    } else if paths::name(body).contains('*') {
        vec![path]
    } else {
        vec![path, below]
    })
}

/// What is wrong with a glob, from which the slashes at both ends have been taken.
fn fault_in(body: &str) -> Option<&'static str> {
    let starts_like_a_path = |rest: &str| rest.starts_with(char::is_alphanumeric) || rest.starts_with("**");
    Some(match body {
        "" => "it is empty; \"**\" matches every path",
        _ if body.len() > MAX_GLOB_BYTES => "it is too long",
        _ if body != body.trim() => "it starts or ends with a space",
        _ if body.starts_with('^') || body.ends_with('$') => "it looks like a regular expression",
        _ if body.split('\\').skip(1).any(starts_like_a_path) => "paths are separated by `/`",
        _ if body.split('/').any(|part| matches!(part, "" | "." | "..")) => "paths have no `//`, `.` or `..`",
        _ if body.split(['/', '{', ',', '}']).any(|part| part.contains("**") && part != "**") => {
            "`**` stands for whole folders, as in `src/**/*.py`"
        }
        _ => return None,
    })
}

/// `app/[id]/**` is more often a web framework's folder than a choice of `i` or `d`, so it is read both ways.
fn with_literal_brackets(glob: String) -> impl Iterator<Item = String> {
    let literal = (glob.contains('[') && !glob.contains('\\')).then(|| glob.replace('[', r"\[").replace(']', r"\]"));
    [glob].into_iter().chain(literal)
}

/// Compiles each of a policy's patterns once, and bounds their number and size.
#[derive(Default)]
pub struct Patterns {
    globs: HashMap<Vec<String>, Result<Arc<Globs>, String>>,
    regexes: HashMap<String, Result<Arc<Regex>, String>>,
    count: usize,
    large: usize,
}

impl Patterns {
    pub fn globs(&mut self, written: Vec<String>) -> Result<Arc<Globs>, String> {
        if !self.globs.contains_key(&written) {
            self.admit(written.len())?;
        }
        self.globs.entry(written).or_insert_with_key(|written| Globs::new(written).map(Arc::new)).clone()
    }

    pub fn regex(&mut self, written: &str) -> Result<Arc<Regex>, String> {
        if let Some(known) = self.regexes.get(written) {
            return known.clone();
        }
        self.admit(1)?;
        let mut built = RegexBuilder::new(written).size_limit(SMALL_REGEX_BYTES).build();
        if let Err(regex::Error::CompiledTooBig(_)) = built {
            self.large += 1;
            if self.large > MAX_LARGE_REGEXES {
                return Err(format!("a policy can have at most {MAX_LARGE_REGEXES} large regular expressions"));
            }
            built = Regex::new(written);
        }
        let built = built.map(Arc::new).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("this is not a valid regular expression: {cause}")
        });
        self.regexes.entry(written.to_owned()).or_insert(built).clone()
    }

    fn admit(&mut self, count: usize) -> Result<(), String> {
        self.count += count;
        if self.count > MAX_PATTERNS {
            return Err(format!("a policy can have at most {MAX_PATTERNS} globs and regular expressions"));
        }
        Ok(())
    }
}
