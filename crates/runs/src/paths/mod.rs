//! Matches paths from another machine to the repository's files.
//!
//! A path and a file match if they end alike. What is left of each, such as `/app/` and `services/api/`,
//! is a move, and the paths of one report vote on which moves are real.

pub mod spelling;

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;

use itertools::Itertools;
use patchgate_core::Result;
use patchgate_git::Snapshot;
use rustc_hash::FxHashMap;

use self::spelling::{ancestors, is_absolute, is_dependency, is_python_install, is_within, last_part, normalise};
use super::measured::Source;

/// More files than this with one ending are ambiguous without a closer look.
const MAX_CANDIDATES: usize = 64;
/// Up to this many source folders, each is tried for every path.
const FEW_ROOTS: usize = 8;

/// Finds the repository's file that a path in a report or a stack frame means.
pub struct PathResolver<'a> {
    /// Sorted from the last byte to the first, ignoring case.
    by_ending: Vec<&'a str>,
    /// Each Go module's import path and folder, longest first, both ending in `/`.
    go_modules: Vec<(String, &'a str)>,
    snapshot: Option<&'a Snapshot>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolved<'a> {
    File(&'a str),
    Ambiguous(Vec<&'a str>),
    Missing,
}

#[derive(Clone, Copy)]
struct Candidate<'a, 'p> {
    file: &'a str,
    path: &'p str,
    /// The length of the ending that they share.
    shared: usize,
}

type Move<'a, 'p> = (&'p str, &'a str);

impl<'a, 'p> Candidate<'a, 'p> {
    /// What to take from the path's start, and what to put there.
    fn movement(self) -> Move<'a, 'p> {
        (&self.path[..self.path.len() - self.shared], &self.file[..self.file.len() - self.shared])
    }

    fn ending(self) -> &'a str {
        &self.file[self.file.len() - self.shared..]
    }
}

#[derive(Default)]
struct Votes<'a, 'p> {
    all: FxHashMap<Move<'a, 'p>, usize>,
    /// From paths that have one best candidate.
    sure: FxHashMap<Move<'a, 'p>, usize>,
    /// The report's own paths, sorted.
    paths: Vec<&'p str>,
}

impl<'a> PathResolver<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Result<Self> {
        let mut resolver = Self { snapshot: Some(snapshot), ..Self::among(snapshot.paths()?) };
        for file in resolver.ending_in("go.mod").collect_vec() {
            let text = snapshot.text(file).ok().flatten().unwrap_or_default();
            let module = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
            let folder = &file[..file.len() - "go.mod".len()];
            resolver.go_modules.extend(module.map(|module| (format!("{}/", module.trim_matches('"')), folder)));
        }
        resolver.go_modules.sort_by_key(|(module, _)| Reverse(module.len()));
        Ok(resolver)
    }

    /// A resolver for these paths alone.
    pub fn among(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let by_ending = paths.into_iter().sorted_unstable_by(|a, b| backwards(a).cmp(backwards(b))).collect();
        Self { by_ending, go_modules: Vec::new(), snapshot: None }
    }

    /// The one file that `path` means, if there is just one.
    pub fn resolve(&self, path: &str) -> Option<&'a str> {
        match self.resolve_all(&[Source { path: path.to_owned(), ..Source::default() }], &[], "").pop()? {
            Resolved::File(file) => Some(file),
            _ => None,
        }
    }

    /// For each path of one stack trace, the files that fit it best. The tests ran in `folder` of the repository.
    pub fn resolve_together(&self, paths: &[&str], folder: &str) -> Vec<Vec<&'a str>> {
        let sources = paths.iter().map(|&path| Source { path: path.to_owned(), ..Source::default() }).collect_vec();
        let files = |resolved| match resolved {
            Resolved::File(file) => vec![file],
            Resolved::Ambiguous(files) => files,
            Resolved::Missing => Vec::new(),
        };
        self.resolve_all(&sources, &[], folder).into_iter().map(files).collect()
    }

    /// Every file whose last parts are this relative path.
    pub fn files_ending_in(&self, path: &str) -> Vec<&'a str> {
        self.ending_in(path).collect()
    }

    /// The paths of one report, which lies in `folder` of the repository and names `roots` for relative paths.
    pub(super) fn resolve_all(&self, sources: &[Source], roots: &[String], folder: &str) -> Vec<Resolved<'a>> {
        let base = if roots.iter().any(|root| !normalise(root).is_empty()) { None } else { self.base(sources, folder) };
        let known = sources.iter().map(|source| self.in_go_module(&source.path).or_else(|| self.under(base?, source)));
        let known = known.collect_vec();
        let roots = roots.iter().map(String::as_str).filter(|root| !root.is_empty()).unique().collect_vec();
        let by_name = roots.iter().copied().into_group_map_by(|root| last_part(root));
        let spell = |(source, known): (&Source, &Option<_>)| {
            let roots = match roots.len() {
                _ if known.is_some() || is_absolute(&source.path) => &Vec::new(),
                0..=FEW_ROOTS => &roots,
                _ => &self.likely_roots(&source.path, &by_name),
            };
            let rooted = roots.iter().map(|root| normalise(&format!("{root}/{}", source.path)));
            rooted.chain(known.is_none().then(|| normalise(&source.path))).unique().collect_vec()
        };
        let spellings = sources.iter().zip(&known).map(spell).collect_vec();
        let candidates =
            spellings.iter().map(|paths| paths.iter().flat_map(|path| self.candidates(path)).collect_vec());
        let candidates = candidates.collect_vec();
        let own = spellings.iter().flatten().filter(|path| !is_dependency(path));
        let mut votes = Votes { paths: own.map(String::as_str).sorted().collect(), ..Votes::default() };
        for found in &candidates {
            found.iter().for_each(|candidate| *votes.all.entry(candidate.movement()).or_default() += 1);
            if let [only] = found.iter().max_set_by_key(|candidate| candidate.shared)[..] {
                *votes.sure.entry(only.movement()).or_default() += 1;
            }
        }
        itertools::izip!(sources, known, candidates)
            .map(|(source, known, found)| {
                known.map_or_else(|| self.choose(source, found, &votes, folder), Resolved::File)
            })
            .collect()
    }

    /// The roots that are named like a folder which holds `path`.
    fn likely_roots<'r>(&self, path: &str, by_name: &HashMap<&str, Vec<&'r str>>) -> Vec<&'r str> {
        let path = normalise(path);
        let names = self.ending_in(&path).map(|file| last_part(&file[..file.len() - path.len()])).unique();
        names.filter_map(|name| by_name.get(name)).flatten().copied().take(MAX_CANDIDATES + 1).collect()
    }

    /// The folder, at or above the report's, under which most of its relative paths exist.
    fn base<'f>(&self, sources: &[Source], folder: &'f str) -> Option<&'f str> {
        let found = |base: &str| sources.iter().filter(|source| self.under(base, source).is_some()).count();
        let (count, base) = ancestors(folder).map(|base| (found(base), base)).min_by_key(|found| Reverse(found.0))?;
        // A few paths can exist at the top by chance, in a report of one package.
        (count * 2 > sources.len()).then_some(base)
    }

    fn under(&self, base: &str, source: &Source) -> Option<&'a str> {
        let path = Some(&source.path).filter(|path| !is_absolute(path))?;
        self.exactly(&normalise(&format!("./{base}/{path}")))
    }

    fn in_go_module(&self, path: &str) -> Option<&'a str> {
        let mut modules = self.go_modules.iter();
        modules.find_map(|(module, folder)| self.exactly(&format!("{folder}{}", path.strip_prefix(module)?)))
    }

    fn exactly(&self, path: &str) -> Option<&'a str> {
        self.ending_with(path).take_while(|file| file.len() == path.len()).find(|file| *file == path)
    }

    /// The files whose last bytes are `ending`, shortest first.
    fn ending_with(&self, ending: &str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let order = |file: &str| backwards(file).take(ending.len()).cmp(backwards(ending));
        let rest = &self.by_ending[self.by_ending.partition_point(|file| order(file) == Ordering::Less)..];
        rest[..rest.partition_point(|file| order(file) == Ordering::Equal)].iter().copied()
    }

    /// The files whose last parts are `ending`.
    fn ending_in(&self, ending: &str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let length = ending.len();
        self.ending_with(ending)
            .take_while(move |file| file.len() == length)
            .chain(self.ending_with(&format!("/{ending}")))
    }

    /// The files that share the longest ending with `path`, and those that are a shorter ending of it.
    fn candidates<'p>(&self, path: &'p str) -> Vec<Candidate<'a, 'p>> {
        let starts = path.rmatch_indices('/').map(|(at, _)| at + 1).chain((!path.starts_with('/')).then_some(0));
        let mut found = Vec::new();
        for ending in starts.map(|start| &path[start..]) {
            let mut files = self.ending_in(ending).take(MAX_CANDIDATES + 1).peekable();
            if files.peek().is_none() {
                break;
            }
            found.retain(|shorter: &Candidate| shorter.file.len() == shorter.shared);
            found.extend(files.map(|file| Candidate { file, path, shared: ending.len() }));
        }
        found.retain(|candidate| {
            let (prefix, _) = candidate.movement();
            !is_dependency(prefix) || is_python_install(prefix)
        });
        found
    }

    fn choose(&self, source: &Source, mut found: Vec<Candidate<'a, '_>>, votes: &Votes, folder: &str) -> Resolved<'a> {
        let crowded = found.len() > MAX_CANDIDATES;
        found.retain(|candidate| votes.supports(*candidate));
        // In `/work/demo/demo/util.py`, the longest ending can be `demo/util.py` by chance.
        if let [leader] = found.iter().copied().max_set_by_key(|candidate| votes.all[&candidate.movement()])[..]
            && found.iter().any(|other| other.shared > leader.shared)
            && !leader.movement().0.is_empty()
        {
            return Resolved::File(leader.file);
        }
        let mut found = found.into_iter().max_set_by_key(|candidate| candidate.shared);
        let mut prefer = |good: &dyn Fn(&Candidate) -> bool| {
            if !crowded && !found.iter().map(|candidate| candidate.file).all_equal() && found.iter().any(good) {
                found.retain(good);
            }
        };
        prefer(&|candidate| candidate.path.ends_with(candidate.ending()));
        prefer(&|candidate| candidate.movement().1.split('/').any(|part| !part.is_empty() && part == source.module));
        ancestors(folder).for_each(|folder| prefer(&|candidate| is_within(candidate.file, folder)));
        prefer(&|candidate| votes.sure.contains_key(&candidate.movement()));
        prefer(&|candidate| candidate.movement().1.is_empty() && !candidate.movement().0.is_empty());
        prefer(&|candidate| self.has_line(candidate.file, source.flags.len().saturating_sub(1)));
        match found.iter().map(|candidate| candidate.file).sorted().dedup().collect_vec() {
            files if files.len() > 1 => Resolved::Ambiguous(files),
            files => files.first().map_or(Resolved::Missing, |file| Resolved::File(file)),
        }
    }

    fn has_line(&self, file: &str, line: usize) -> bool {
        let text = self.snapshot.and_then(|snapshot| snapshot.text(file).ok()?);
        text.is_none_or(|text| text.lines().count() >= line)
    }
}

impl Votes<'_, '_> {
    /// Whether the rest of the report bears a match out. A generated or foreign file can end like ours.
    fn supports(&self, candidate: Candidate) -> bool {
        let (from, to) = candidate.movement();
        // Kotlin and Scala files need not lie in their package's folder.
        let in_free_package = !is_absolute(from) && [".kt", ".scala"].iter().any(|end| candidate.file.ends_with(end));
        let in_dotted_folder = to.replace('.', "/").ends_with(&format!("/{from}"));
        if from.is_empty() || is_python_install(from) || in_free_package || in_dotted_folder {
            return true;
        }
        let votes = self.all[&(from, to)];
        let mut outer_folders = from.match_indices('/').map(|(at, _)| &from[..=at]).filter(|outer| *outer != from);
        if votes == 1 && outer_folders.any(|outer| self.all.get(&(outer, "")).is_some_and(|&others| others > 1)) {
            return false;
        }
        let only_the_name = !candidate.ending().contains('/');
        if to.is_empty() && !only_the_name {
            return true;
        }
        let later = &self.paths[self.paths.partition_point(|path| *path < from)..];
        let neighbours = later.partition_point(|path| path.starts_with(from));
        let is_container_root = from.starts_with('/') && from.matches('/').count() <= 2;
        // The top's own files are few beside those in its folders, which make the same move.
        votes * if to.is_empty() { 4 } else { 2 } >= neighbours
            && (to.is_empty() || !only_the_name || votes > 1 || is_container_root)
    }
}

fn backwards(path: &str) -> impl Iterator<Item = u8> + '_ {
    path.bytes().rev().map(|byte| byte.to_ascii_lowercase())
}
