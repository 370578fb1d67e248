//! What landed on a branch: each commit of its first-parent line, with what it brought.

use itertools::Itertools;

use super::{History, Node};

/// A merged pull request, a squashed one, or one commit of a rebased one.
#[derive(Debug, Clone)]
pub struct Landing {
    /// Those that it merged, and last its own.
    pub commits: Vec<Node>,
    /// Whether bots wrote all of it, or merged it from a bot's branch.
    pub is_by_bot: bool,
}

impl Landing {
    /// Its commit on the first-parent line.
    pub fn head(&self) -> Node {
        self.commits[self.commits.len() - 1]
    }
}

impl History {
    /// What landed on `tip`'s branch, oldest first.
    pub fn landings(&self, tip: Node) -> Vec<Landing> {
        let mut mainline = self.mainline(tip).collect_vec();
        let landing = |commits: &[Node]| {
            let written = commits.iter().map(|&node| &self[node]).filter(|commit| !commit.is_merge);
            let is_by_bot = commits.last().is_some_and(|&head| self[head].is_by_bot)
                || written.map(|commit| commit.is_by_bot).all_equal_value() == Ok(true);
            Landing { commits: commits.to_vec(), is_by_bot }
        };
        self.past(tip).split_inclusive(|node| mainline.pop_if(|next| next == node).is_some()).map(landing).collect()
    }
}
