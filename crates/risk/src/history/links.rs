//! Which commit's bug each fix repairs.

use itertools::Itertools;
use patchgate_core::Result;

use super::diff::Detail;
use super::store::{Node, VersionId, path_key};
use super::{History, Labels, szz};

/// A bug: the commit that brought it, and the one that repaired it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub bug: Node,
    /// A team's list may name a bad commit without its fix.
    pub fix: Option<Node>,
    /// The files in which `bug` wrote the blamed lines, if SZZ found it.
    files: Vec<u64>,
}

impl Link {
    /// Whether the bug may be in this file, named as it was in that commit. Unless SZZ found it, any file may have it.
    pub fn blames_file(&self, path: &str) -> bool {
        self.files.is_empty() || self.files.contains(&path_key(path))
    }
}

/// Finds commits by the start of their id.
pub(super) struct Ids<'a> {
    history: &'a History,
    sorted: Vec<Node>,
}

impl<'a> Ids<'a> {
    pub fn new(history: &'a History, nodes: impl Iterator<Item = Node>) -> Self {
        let sorted = nodes.sorted_by_cached_key(|&node| history[node].id.as_bytes());
        Self { history, sorted: sorted.collect() }
    }

    /// The only commit whose id starts so.
    pub fn find(&self, prefix: &str) -> Option<Node> {
        let id = |node: &Node| self.history[*node].id.to_string();
        let first = self.sorted.partition_point(|node| id(node).as_str() < prefix);
        self.sorted[first..].iter().take_while(|node| id(node).starts_with(prefix)).exactly_one().ok().copied()
    }
}

impl History {
    /// The bugs known at `tip`: those whose fix it has. A team's labels, if there are any, replace the messages.
    #[tracing::instrument(name = "label", skip_all)]
    pub fn links(&self, tip: Node, labels: &Labels) -> Result<Vec<Link>> {
        let past = self.past(tip);
        let ids = Ids::new(self, past.iter().copied());
        if !labels.is_empty() {
            return self.listed_links(&ids, labels);
        }
        let mut links = Vec::new();
        for &fix in past.iter().filter(|&&node| self[node].is_fix) {
            let traced = self.traced_links(fix, &self[fix].traced);
            let stated = self[fix].references.iter().filter_map(|reference| ids.find(&reference.prefix)).collect_vec();
            // An author's word outranks the trace.
            let files = |bug| traced.iter().find(|link| link.bug == bug).map(|link| link.files.clone());
            links.extend(stated.iter().map(|&bug| Link { bug, fix: Some(fix), files: files(bug).unwrap_or_default() }));
            if stated.is_empty() {
                links.extend(traced);
            }
        }
        Ok(links)
    }

    /// Every commit whose code a fix behind `tip` removed, whether it is to blame or not.
    pub(crate) fn rewrites(&self, tip: Node) -> Vec<Link> {
        let of_fix =
            |fix: Node| self[fix].suspects.iter().map(move |&bug| Link { bug, fix: Some(fix), files: Vec::new() });
        self.past(tip).into_iter().flat_map(of_fix).collect()
    }

    /// How many of a team's labels name a commit that is not behind `tip`.
    pub fn unmatched(&self, tip: Node, labels: &Labels) -> usize {
        let ids = std::cell::LazyCell::new(|| Ids::new(self, self.past(tip).into_iter()));
        labels.rows.iter().filter(|label| label.fix.iter().chain(&label.bug).any(|id| ids.find(id).is_none())).count()
    }

    fn listed_links(&self, ids: &Ids, labels: &Labels) -> Result<Vec<Link>> {
        let (mut links, mut untraced) = (Vec::new(), Vec::new());
        for label in &labels.rows {
            let find = |prefix: &Option<String>| prefix.as_ref().map(|prefix| ids.find(prefix));
            match (find(&label.fix), find(&label.bug)) {
                (Some(Some(fix)), None) => untraced.push(fix),
                (Some(None), _) | (_, None | Some(None)) => {}
                (fix, Some(Some(bug))) => links.push(Link { bug, fix: fix.flatten(), files: Vec::new() }),
            }
        }
        for (&fix, szz::Blame { culprits, .. }) in
            untraced.iter().zip(self.revisit(&untraced, Detail::Probes, None, szz::blame)?)
        {
            links.extend(self.traced_links(fix, &culprits.iter().flat_map(szz::Culprit::versions).collect_vec()));
        }
        Ok(links)
    }

    pub(super) fn traced_links(&self, fix: Node, versions: &[VersionId]) -> Vec<Link> {
        let by_commit = versions.chunk_by(|&a, &b| self.store[a].commit == self.store[b].commit);
        let link = |versions: &[VersionId]| Link {
            bug: self.store[versions[0]].commit,
            fix: Some(fix),
            files: versions.iter().map(|&version| self.store[version].path).collect(),
        };
        by_commit.map(link).collect()
    }
}
