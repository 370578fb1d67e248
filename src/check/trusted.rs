//! What a change may not choose for itself: its policy, its files' kinds and its risk settings.

use std::path::{Component, Path, PathBuf};

use patchgate_core::{Error, FileKinds, Result, files};
use patchgate_git::{Oid, Repo, Revision, Snapshot};
use patchgate_policy as policy;
use patchgate_policy::{Policy, RiskSettings};
use patchgate_risk as risk;

use super::{Request, Target};

/// The trusted revision.
pub struct Trusted {
    pub files: Snapshot,
    pub kinds: FileKinds,
}

/// The policies in force.
pub struct Policies {
    pub combined: Policy,
    /// Each one, the repository's own last, with its path if it was read from the trusted revision.
    pub parts: Vec<(Option<String>, Policy)>,
    /// The caller named the working copy of the repository's own policy.
    pub own_from_disk: bool,
}

impl Trusted {
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        let files = Snapshot::new(repo, Revision::Commit(commit))?;
        Ok(Self { kinds: files.file_kinds()?.trusting(commit), files })
    }

    pub fn risk_settings(&self, settings: &RiskSettings, cache_dir: Option<PathBuf>) -> Result<risk::Settings> {
        Ok(risk::Settings { kinds: self.kinds.clone(), cache_dir, ..read_risk_settings(settings, |_| &self.files)? })
    }

    /// The policies that the caller names, then the repository's own.
    #[tracing::instrument(name = "load policy", skip_all)]
    pub(super) fn policies(
        &self,
        repo: &Repo,
        request: &Request,
        target: &Target,
        warnings: &mut Vec<String>,
    ) -> Result<Policies> {
        let (mut parts, mut own_from_disk) = (Vec::new(), None);
        for path in &request.policies {
            let inside = path_in_repository(repo, path);
            let is_own = inside.as_deref().is_some_and(|inside| policy::FILE_NAMES.contains(&inside));
            let tracked = match inside.filter(|_| request.distrust_checkout) {
                Some(inside) if is_tracked(repo, target, &inside)? => Some(inside),
                _ => None,
            };
            match tracked {
                Some(_) if is_own => {}
                Some(tracked) => parts.push((Some(tracked.clone()), self.tracked_policy(&tracked)?)),
                None => {
                    let policy =
                        Policy::parse(&path.display().to_string(), &files::read_text(path, policy::MAX_BYTES)?)?;
                    if is_own && !request.distrust_checkout {
                        own_from_disk = Some(policy);
                    } else {
                        parts.push((None, policy));
                    }
                }
            }
        }
        let from_disk = own_from_disk.is_some();
        match own_from_disk {
            Some(policy) => parts.push((None, policy)),
            None => parts.extend(own_policy(&self.files)?.map(|(path, policy)| (Some(path), policy))),
        }
        if parts.is_empty() {
            warnings.extend(misnamed_policy(repo, target.trusted)?);
        }
        let combined = Policy::combine(parts.iter().map(|(_, policy)| policy.clone()).collect())?;
        Ok(Policies { combined, parts, own_from_disk: from_disk })
    }

    fn tracked_policy(&self, path: &str) -> Result<Policy> {
        policy_at(&self.files, path)?.ok_or_else(|| {
            Error::new(format!(
                "{path}: git tracks this policy, but it is not a file of the trusted revision {}",
                self.files.revision()
            ))
            .with_help("merge the file first, or keep it outside the checkout")
        })
    }
}

/// Loads a policy's `risk` section, each file that it names from the revision that `holder` gives.
pub fn read_risk_settings<'a>(
    settings: &RiskSettings,
    holder: impl Fn(&str) -> &'a Snapshot,
) -> Result<risk::Settings> {
    let read = |path: &String| {
        let files = holder(path);
        files.read(path)?.ok_or_else(|| {
            Error::new(format!(
                "{path}: the policy's `risk` section names it, but {} has no such file",
                files.revision()
            ))
            .with_help("commit the file, and give its path from the repository's root")
        })
    };
    let labels = settings.labels.as_ref().map(|path| risk::Labels::parse(path, &files::decode(&read(path)?)));
    Ok(risk::Settings {
        kinds: FileKinds::default(),
        fixes: risk::FixPatterns::new(&settings.fixes, &settings.not_fixes)?,
        labels: labels.transpose()?.unwrap_or_default(),
        model: settings.model.as_ref().map(|path| risk::Model::parse(path, &read(path)?)).transpose()?,
        cache_dir: None,
    })
}

/// The repository's own policy at a revision, with its path.
pub fn own_policy(files: &Snapshot) -> Result<Option<(String, Policy)>> {
    let mut found = Vec::new();
    for name in policy::FILE_NAMES {
        found.extend(policy_at(files, name)?.map(|policy| (name.to_owned(), policy)));
    }
    if found.len() > 1 {
        let [first, second] = policy::FILE_NAMES;
        return Err(Error::new(format!("{first} and {second} both exist")).with_help("keep one"));
    }
    Ok(found.pop())
}

pub fn policy_at(files: &Snapshot, path: &str) -> Result<Option<Policy>> {
    match files.text(path)? {
        Some(text) => Policy::parse(path, &text).map(Some),
        None if files.has_entry(path)? => {
            Err(Error::new(format!("{path}: not a regular file at {}", files.revision()))
                .with_help("replace the link with the policy itself, or name its target with --policy"))
        }
        None => Ok(None),
    }
}

fn misnamed_policy(repo: &Repo, commit: Oid) -> Result<Option<String>> {
    let tree = repo.tree(commit)?;
    let looks_right = |name: &String| {
        policy::FILE_NAMES.iter().any(|right| right[1..].eq_ignore_ascii_case(name.trim_start_matches('.')))
    };
    let name = tree.iter().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned()).find(looks_right);
    Ok(name.map(|name| format!("{name} is not read: the policy must be named {}", policy::FILE_NAMES[0])))
}

fn is_tracked(repo: &Repo, target: &Target, path: &str) -> Result<bool> {
    let checked_out = repo.resolve("HEAD").ok().map(Revision::Commit);
    for revision in
        [Revision::Commit(target.trusted), target.head, target.tested_revision()].into_iter().chain(checked_out)
    {
        if Snapshot::new(repo, Revision::Commit(repo.commit_at(revision)?))?.has_entry(path)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `path` from the repository's root. Links inside the checkout are not followed, since the change
/// may have planted them.
fn path_in_repository(repo: &Repo, path: &Path) -> Option<String> {
    let top = repo.workdir()?.canonicalize().ok()?;
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).ok()?.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    let root = plain.ancestors().filter(|folder| folder.canonicalize().is_ok_and(|real| real == top)).last()?;
    Some(plain.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
