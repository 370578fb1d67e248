//! The part of a comment on failing tests. Every line begins with our own text.

use itertools::Itertools;
use patchgate_core::words::count;
use patchgate_locate::Suspect;

use super::sections::{BREAK, Page, REASONS, lines_of, sentence};
use super::{code, prose};
use crate::render::failures::{Group, groups};

impl Page<'_> {
    /// The failures that count against the change, each with its error and its suspects.
    pub fn own_failures(&self) -> String {
        let counted = groups(self.outcome).into_iter().filter(|group| !group.is_excused()).collect_vec();
        let shown = counted.iter().take(self.detail.items).map(|group| self.failure(group));
        let left_out: usize = counted.iter().skip(self.detail.items).map(|group| 1 + group.others.len()).sum();
        let rest = (left_out > 0).then(|| format!("❌ {} not shown.", count(left_out, "failure")));
        let ranking = &self.outcome.ranking;
        let why_no_suspect = ranking.notes.first().filter(|_| !counted.is_empty() && ranking.suspects.is_empty());
        shown.chain(rest).chain(why_no_suspect.map(|note| format!("ℹ️ {}", prose(&sentence(note))))).join("\n\n")
    }

    pub fn excused_failures(&self) -> String {
        let excused = groups(self.outcome).into_iter().filter(Group::is_excused).take(self.detail.items);
        excused.map(|group| format!("➖ {}", heading(&group))).join("\n\n")
    }

    fn failure(&self, group: &Group) -> String {
        let said = group.said.iter().map(|line| code(line));
        let command = group.first.failure.command.iter().map(|command| format!("To run it: {}", code(command)));
        let about = [format!("❌ {}", heading(group))].into_iter().chain(said).chain(command).join(BREAK);
        let lead_in = match (group.suspects.is_empty(), group.has_confident_suspect()) {
            (true, _) => "",
            (_, true) => "**Most suspicious:**",
            (_, false) => "The evidence is too weak to name a line, but these rank highest:",
        };
        let ranked = group.suspects.iter().take(self.detail.items).zip(1..);
        let ranked = ranked.map(|(suspect, rank)| format!("{rank}. {}", self.suspect(suspect))).join("\n");
        lines_of([about, lead_in.to_owned(), ranked], "\n\n")
    }

    fn suspect(&self, suspect: &Suspect) -> String {
        let source = suspect.source.as_deref().map(code).unwrap_or_default();
        let place = lines_of([self.link(&suspect.path, Some(suspect.line)), source], " ");
        lines_of([place, prose(&sentence(&suspect.reasons.iter().take(REASONS).join("; ")))], BREAK)
    }
}

fn heading(group: &Group) -> String {
    let name = lines_of([format!("**{}**", code(&group.first.name)), group.others_in_words().unwrap_or_default()], " ");
    lines_of([name, prose(&group.origin())], " · ")
}
