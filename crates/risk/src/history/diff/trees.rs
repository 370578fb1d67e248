//! Which files differ between two trees. libgit2's diff visits every file; this skips folders that are equal.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::Arc;

use git2::{ObjectType, Oid};
use itertools::{EitherOrBoth, Itertools};
use patchgate_core::{Error, FileKinds, Kind, Result};
use patchgate_git::{Change, Content, Repo, Snapshot, Status};
use rustc_hash::FxHashMap;

use super::objects::JUDGED_LIMIT;
use super::{Objects, Pair, Readers, renames};

/// A few trees that repeat one another can name billions.
const MOST_PATHS: usize = 1_000_000;

/// The files that differ, sorted by path. Generated and vendored ones are left out.
pub fn pairs(objects: &Objects, kinds: &FileKinds, old: Option<Oid>, new: Oid) -> Result<Vec<Pair>> {
    Ok(renames::join(objects, differences(objects, kinds, old, new, &[])?))
}

/// For each parent of a merge, the files that the merge took from no parent as they were.
pub fn merged_pairs(objects: &Objects, kinds: &FileKinds, parents: &[Oid], merged: Oid) -> Result<Vec<Vec<Pair>>> {
    let mut blended = differences(objects, kinds, Some(parents[0]), merged, &parents[1..])?;
    blended.retain(|pair| pair.new.is_some());
    let against = |&parent: &Oid| {
        let tree = objects.repo.raw().find_tree(parent)?;
        let old = |pair: &Pair| blob_at(&tree, &pair.path);
        let mut pairs = blended.iter().map(|pair| Pair { old: old(pair), ..pair.clone() }).collect_vec();
        if pairs.iter().any(|pair| pair.old.is_none()) {
            let all = differences(objects, kinds, Some(parent), merged, &[])?;
            pairs.extend(all.into_iter().filter(|pair| pair.new.is_none()));
        }
        Ok(renames::join(objects, pairs).into_iter().filter(|pair| pair.new.is_some()).collect())
    };
    if blended.is_empty() { Ok(Vec::new()) } else { parents.iter().map(against).collect() }
}

/// Like [`pairs`], for a change whose head is the working tree.
pub fn pairs_on_disk(readers: &Readers, repo: &Repo, kinds: &FileKinds, change: &Change) -> Result<Vec<Pair>> {
    let (base, head) = (repo.tree(change.base)?, Snapshot::new(repo, change.head)?);
    let (mut pairs, mut on_disk) = (Vec::new(), FxHashMap::default());
    for file in change.files.iter().filter(|file| matches!(file.content, Content::Text | Content::Unread)) {
        if let Some(old_path) = &file.old_path {
            pairs.extend(pair(kinds, old_path.clone(), blob_at(&base, old_path), None));
        }
        let mut new = None;
        if file.status != Status::Deleted {
            // A file that cannot be read, or is too large, gets an id with no content behind it, and so is reported as absent.
            let bytes = head.read(&file.path).ok().flatten();
            let named = bytes.as_deref().unwrap_or(file.path.as_bytes());
            let id = *new.insert(Oid::hash_object_ext(ObjectType::Blob, named, repo.raw().object_format())?);
            on_disk.extend(bytes.filter(|bytes| bytes.len() < JUDGED_LIMIT).map(|bytes| (id, bytes)));
        }
        pairs.extend(pair(kinds, file.path.clone(), blob_at(&base, &file.path), new));
    }
    readers.offer(on_disk);
    Ok(renames::join(&readers.get(), pairs))
}

/// The blob of a file in the top folder.
pub fn blob_at_top(objects: &Objects, tree: Oid, name: &str) -> Result<Option<Oid>> {
    let found = |entry: &Entry| entry.name == name.as_bytes() && !entry.is_folder();
    Ok(entries(&objects.tree(tree)?, tree.as_bytes().len()).find(found).and_then(Entry::id))
}

fn blob_at(tree: &git2::Tree, path: &str) -> Option<Oid> {
    tree.get_path(Path::new(path))
        .ok()
        .filter(|entry| entry.filemode() & 0o170_000 == 0o100_000)
        .map(|entry| entry.id())
}

fn pair(kinds: &FileKinds, path: String, old: Option<Oid>, new: Option<Oid>) -> Option<Pair> {
    let kind = (old != new).then(|| kinds.of(&path))?;
    (!matches!(kind, Kind::Generated | Kind::Vendored)).then_some(Pair { path, renamed_from: None, kind, old, new })
}

/// Leaves out whatever `new` has in common with one of `others`.
fn differences(objects: &Objects, kinds: &FileKinds, old: Option<Oid>, new: Oid, others: &[Oid]) -> Result<Vec<Pair>> {
    let id_bytes = new.as_bytes().len();
    let read = |id: Option<Oid>| id.map_or_else(|| Ok(Arc::default()), |id| objects.tree(id));
    let (mut found, mut changed) = (Vec::new(), 0);
    let mut folders = vec![(String::new(), old, Some(new), others.to_vec())];
    while let Some((folder, old, new, others)) = folders.pop() {
        let (old, new) = (read(old)?, read(new)?);
        let others: Vec<_> = others.into_iter().map(|id| objects.tree(id)).try_collect()?;
        let mut others = others.iter().map(|tree| entries(tree, id_bytes).peekable()).collect_vec();
        for sides in entries(&old, id_bytes).merge_join_by(entries(&new, id_bytes), Entry::order) {
            if matches!(&sides, EitherOrBoth::Both(old, new) if old.id == new.id) {
                continue;
            }
            let entry = sides.clone().reduce(|_, new| new);
            let namesakes = others.iter_mut().filter_map(|other| {
                while other.next_if(|earlier| earlier.order(&entry).is_lt()).is_some() {}
                other.next_if(|next| next.order(&entry).is_eq())?.id()
            });
            let namesakes = namesakes.collect_vec();
            let (old, new) = sides.left_and_right();
            let (old, new) = (old.and_then(Entry::id), new.and_then(Entry::id));
            if new.is_some_and(|new| namesakes.contains(&new)) {
                continue;
            }
            changed += 1;
            if changed > MOST_PATHS {
                return Err(Error::new(format!("a commit changes more than the limit of {MOST_PATHS} paths")));
            }
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name));
            if entry.is_folder() {
                folders.push((path + "/", old, new, namesakes));
            } else {
                found.extend(pair(kinds, path, old, new));
            }
        }
    }
    Ok(found)
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl Entry<'_> {
    fn is_folder(&self) -> bool {
        matches!(self.mode, b"40000" | b"040000")
    }

    /// Links and submodules have no lines, so they count as absent.
    fn id(self) -> Option<Oid> {
        Oid::from_bytes(self.id).ok().filter(|_| self.is_folder() || self.mode.starts_with(b"10"))
    }

    /// git sorts a folder as if its name ended in a slash.
    fn order(&self, other: &Self) -> Ordering {
        let shared = self.name.len().min(other.name.len());
        let next = |entry: &Self| entry.name.get(shared).copied().or(entry.is_folder().then_some(b'/'));
        self.name[..shared].cmp(&other.name[..shared]).then_with(|| next(self).cmp(&next(other)))
    }
}

/// A tree object is a row of `mode name\0id`.
fn entries(mut tree: &[u8], id_bytes: usize) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (label, rest) = tree.split_at(memchr::memchr(0, tree)?);
        let space = label.iter().position(|&byte| byte == b' ')?;
        let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
        tree = rest;
        Some(Entry { mode: &label[..space], name: &label[space + 1..], id })
    })
}
