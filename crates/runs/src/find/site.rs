//! What every suite's search shares: the repository, what was discovered in it, and its runs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use patchgate_core::{Error, Result};
use patchgate_git::{Repo, Revision};

use super::age::{Ages, modified};
use super::checkout::{Checkout, Discovery};
use super::found::ResultFile;
use super::patterns;
use super::runs::Run;
use super::sift::{Opened, Sieve};
use crate::formats::Content;
use crate::judged::{Judged, Merging};
use crate::manifest::{Manifest, REPORTS_FOLDER};

/// Each part is read when it is first needed.
#[derive(Default)]
pub struct Site {
    top: Option<PathBuf>,
    real_top: Option<PathBuf>,
    pub judged: Option<Judged>,
    /// A verdict depends on the reports, so named ones are dated too.
    pub is_gate: bool,
    pub sieve: Sieve,
    checkout: OnceCell<Result<Checkout>>,
    discovery: OnceCell<Discovery>,
    ages: OnceCell<Result<Ages>>,
    /// Every run that has been read, by its folder.
    runs: RefCell<BTreeMap<PathBuf, Result<Run>>>,
}

impl Site {
    pub fn open(top: Option<&Path>, revision: Revision, merging: Option<Merging>) -> Result<Self> {
        let is_gate = merging.is_some();
        let judged =
            top.map(Repo::open).transpose()?.map(|repo| Judged::new(repo, revision, merging.unwrap_or_default()));
        let real_top = top.and_then(|top| top.canonicalize().ok());
        Ok(Self { top: top.map(Path::to_owned), real_top, judged, is_gate, ..Self::default() })
    }

    pub fn checkout(&self) -> Result<Option<&Checkout>> {
        let (Some(top), Some(judged)) = (&self.top, &self.judged) else { return Ok(None) };
        self.checkout.get_or_init(|| Checkout::open(judged.repo(), top)).as_ref().map(Some).map_err(Error::clone)
    }

    pub fn discovery(&self) -> Result<&Discovery> {
        let checkout = self.checkout()?;
        Ok(self.discovery.get_or_init(|| checkout.map(Checkout::discover).unwrap_or_default()))
    }

    /// The folders of the runs that `collect` left in its own place.
    pub fn own_runs(&self) -> Vec<PathBuf> {
        self.top.iter().flat_map(|top| patterns::runs_under(&top.join(REPORTS_FOLDER))).collect()
    }

    /// The runs in these folders, each compared with the judged code.
    pub fn runs<'a>(&self, folders: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Result<Run>> {
        let folders = folders.into_iter().collect_vec();
        let new = folders.iter().filter(|folder| !self.runs.borrow().contains_key(**folder));
        let new = new.map(|&folder| (folder, Manifest::read(folder))).collect_vec();
        let manifests = new.iter().filter_map(|(_, manifest)| manifest.as_ref().ok()).collect_vec();
        for (folder, manifest) in &new {
            let run = manifest.clone().and_then(|manifest| {
                let change_since = self.change_since(folder, &manifest, &manifests)?;
                Ok(Run { folder: (*folder).clone(), shown: self.shown(folder), manifest, change_since })
            });
            self.runs.borrow_mut().insert((*folder).clone(), run);
        }
        folders.into_iter().map(|folder| self.runs.borrow()[folder].clone()).collect()
    }

    fn change_since(&self, folder: &Path, run: &Manifest, all_runs: &[&Manifest]) -> Result<Option<String>> {
        match &self.judged {
            Some(judged) if run.content.is_some() => judged.change_since(run, all_runs),
            // It ran where there was no repository, as in some containers, so only its time can tell.
            _ => {
                let manifest = folder.join(Manifest::FILE);
                let changed = self.changed_after(&manifest, &manifest.canonicalize().unwrap_or_default())?;
                Ok(changed.map(|file| format!("{file} changed after it")))
            }
        }
    }

    /// Why a plain report is not of the judged code, if it is not.
    pub fn why_stale(&self, report: &Opened, is_named: bool) -> Result<Option<String>> {
        if is_named && !self.is_gate {
            return Ok(None);
        }
        let shown = || self.shown(&report.path);
        if let Some(written) = modified(&report.path) {
            // The run that wrote it knows what it tested.
            let runs = self.runs.borrow();
            let mut writers =
                runs.values().flatten().filter(|run| run.manifest.content.is_some() && run.was_running_at(written));
            if let Some(run) = writers.next() {
                return Ok(run
                    .change_since
                    .as_ref()
                    .map(|change| format!("{} is of a run of other code: {change}", shown())));
            }
        }
        if let Some(file) = self.changed_after(&report.path, &report.real_path)? {
            return Ok(Some(format!("{file} changed after {} was written", shown())));
        }
        let unjudged =
            self.ages()?.filter(|_| self.is_gate && !is_named).and_then(|ages| ages.unjudged_at(&report.path));
        Ok(unjudged.map(|file| format!("{} is of the working tree, whose {file} is not the judged commit's", shown())))
    }

    fn changed_after(&self, path: &Path, real_path: &Path) -> Result<Option<String>> {
        let (Some(ages), Some(checkout), Some(judged)) = (self.ages()?, self.checkout()?, &self.judged) else {
            return Ok(None);
        };
        Ok(ages.changed_after(path, self.folder_of(real_path).as_deref(), checkout, judged))
    }

    fn ages(&self) -> Result<Option<&Ages>> {
        let (Some(checkout), Some(judged)) = (self.checkout()?, &self.judged) else { return Ok(None) };
        // Before the first commit there is nothing to compare with.
        if judged.repo().raw().head().is_err() {
            return Ok(None);
        }
        let reports = self.discovery()?.listing.files.keys();
        let ages = self.ages.get_or_init(|| {
            let opened = self.sieve.open(reports);
            let results = opened.iter().filter(|file| matches!(file.content, Content::Results(_)));
            Ages::read(checkout, judged, results.map(|file| file.path.as_path()))
        });
        ages.as_ref().map(Some).map_err(Error::clone)
    }

    /// The repository's folder that a file lies in, if it lies inside.
    pub fn folder_of(&self, real_path: &Path) -> Option<String> {
        let inside = real_path.parent()?.strip_prefix(self.real_top.as_ref()?).ok()?;
        Some(inside.iter().map(|part| part.to_string_lossy()).join("/"))
    }

    pub fn shown(&self, path: &Path) -> String {
        self.top.as_ref().and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path).display().to_string()
    }

    /// The test results among `files`, which lie in the folder of `run` or else are loose.
    pub fn result_files(&self, files: Vec<Opened>, run: Option<&Run>) -> Result<Vec<ResultFile>> {
        let mut results = Vec::new();
        for Opened { path, real_path, content } in files {
            let Content::Results(format) = content else { continue };
            let folder = run
                .map(|run| run.manifest.directory.clone())
                .or_else(|| self.folder_of(&real_path))
                .unwrap_or_default();
            let checkout = if folder.is_empty() { None } else { self.checkout()? };
            let project = checkout.map_or("", |checkout| checkout.project_of(&folder)).to_owned();
            results.push(ResultFile {
                path,
                real_path,
                format,
                folder,
                project,
                run: run.map(|run| run.folder.clone()),
            });
        }
        Ok(results)
    }

    /// The test results in a run's folder.
    pub fn results_of(&self, run: &Run) -> Result<Vec<ResultFile>> {
        self.result_files(self.sieve.open(patterns::files_of_run(&run.folder)?.iter()), Some(run))
    }
}
