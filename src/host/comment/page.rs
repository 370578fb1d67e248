//! The comment's text: a section for each distinct result, with hidden records of whose it is.

use std::cmp::Reverse;

use itertools::Itertools;
use patchgate_git::short;
use serde::{Deserialize, Serialize};

use crate::host::leg::{self, Job, Leg, State};
use crate::render::markdown::code;

const MARKER: &str = "<!-- patchgate:comment -->";
/// The number is the version of the record's layout.
const SECTION: &str = "\n<!-- patchgate:section:1 ";
const JOB_NAMES: &str = "<!-- patchgate:jobs -->";
const FOOTER: &str = "\n<!-- patchgate:footer -->";
const MOST_NAMED_JOBS: usize = 4;

/// One job's part of the comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub leg: Leg,
    pub head: String,
    /// The job is not expected to report on the next head.
    pub lapses: bool,
    /// Markdown whose first line is a heading. It is stored as the section that people read.
    #[serde(skip)]
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Page {
    /// Gravest first, and all for the same head.
    entries: Vec<Entry>,
}

/// A marker anywhere but at the very start is a quotation.
pub fn is_marked(body: &str) -> bool {
    body.starts_with(MARKER)
}

impl Page {
    /// Reads one comment, or joins several that were created at the same moment.
    pub fn parse<'a>(bodies: impl Iterator<Item = &'a str>) -> Self {
        let sections = |body: &str| body.replace("\r\n", "\n").split(SECTION).filter_map(parse_section).concat();
        let mut page = Self::default();
        for entry in bodies.flat_map(sections).sorted_by_key(|entry| entry.leg.read_at) {
            page.add(entry);
        }
        page
    }

    /// Returns false, and changes nothing, if the page already holds something newer.
    pub fn add(&mut self, new: Entry) -> bool {
        let is_newer =
            |old: &Entry| old.leg.replaces(&new.leg) || (old.head != new.head && old.leg.read_at > new.leg.read_at);
        if self.entries.iter().any(is_newer) {
            return false;
        }
        self.entries.retain(|old| old.leg != new.leg && !new.leg.replaces(&old.leg));
        // Of an earlier head, only a job that did not pass is remembered, and only until the next head.
        self.entries.retain(|old| old.head == new.head || (old.leg.state != State::Pass && !old.lapses));
        for old in self.entries.iter_mut().filter(|old| old.head != new.head) {
            let before = short(&old.head);
            old.text = format!("### ⏳ patchgate has no result yet\n\nIt did not pass at the earlier commit {before}.");
            old.head.clone_from(&new.head);
            old.lapses = true;
            old.leg.state = State::Waiting;
        }
        self.entries.push(new);
        self.entries.sort_by_key(|entry| (Reverse(entry.leg.state), entry.leg.job.id.clone(), entry.leg.read_at));
        true
    }

    /// Whether other jobs write to it too.
    pub fn is_shared(&self) -> bool {
        self.entries.len() > 1 || self.entries.iter().any(|entry| entry.leg.job.legs > 1)
    }

    /// The gravest results come first, and are the last to be cut down to their headings.
    pub fn render(&self, max_bytes: usize, log_url: impl Fn(&Job) -> Option<String>) -> String {
        let body_with = |whole_sections: usize| {
            let sections = self.sections(whole_sections);
            let names_jobs = sections.len() > 1;
            let mut texts = sections.iter().map(|section| section.render(names_jobs, &log_url));
            format!("{MARKER}{}", texts.join("\n\n---\n"))
        };
        let distinct = self.entries.iter().map(|entry| &entry.text).unique().count();
        (1..=distinct).rev().map(body_with).find(|body| body.len() <= max_bytes).unwrap_or_else(|| body_with(0))
    }

    /// One for each distinct text. After the first `whole` of them, only headings are kept.
    fn sections(&self, whole: usize) -> Vec<Section<'_>> {
        let mut sections: Vec<Section> = Vec::new();
        for entry in &self.entries {
            let fits = sections.len() < whole || sections.iter().any(|section| section.text == entry.text);
            let text = if fits { &entry.text } else { entry.text.lines().next().unwrap_or_default() };
            match sections.iter_mut().find(|section| section.text == text) {
                Some(section) => section.entries.push(entry),
                None => sections.push(Section { text, entries: vec![entry] }),
            }
        }
        sections
    }
}

/// The jobs that say the same.
struct Section<'a> {
    text: &'a str,
    entries: Vec<&'a Entry>,
}

impl Section<'_> {
    fn render(&self, names_jobs: bool, log_url: impl Fn(&Job) -> Option<String>) -> String {
        let name = |job: &Job| code(&job.id);
        let link = |job: &Job| log_url(job).map_or_else(|| name(job), |url| format!("[{}]({url})", name(job)));
        let names = if names_jobs { format!("{JOB_NAMES} in {}", self.jobs(name)) } else { String::new() };
        let (heading, rest) = self.text.split_at(self.text.find('\n').unwrap_or(self.text.len()));
        let records = leg::encode(&self.entries);
        let footer = format!("<sub>Commit {}, checked by {}</sub>", short(&self.entries[0].head), self.jobs(link));
        format!("{SECTION}{records} -->\n{heading}{names}{rest}\n{FOOTER}\n\n{footer}")
    }

    fn jobs(&self, show: impl Fn(&Job) -> String) -> String {
        let mut shown = self.entries.iter().take(MOST_NAMED_JOBS).map(|entry| show(&entry.leg.job)).collect_vec();
        if self.entries.len() > MOST_NAMED_JOBS {
            shown.push(format!("and {} more", self.entries.len() - MOST_NAMED_JOBS));
        }
        shown.join(", ")
    }
}

fn parse_section(section: &str) -> Option<Vec<Entry>> {
    let (records, rest) = section.split_once(" -->\n")?;
    let (shown, _footer) = rest.split_once(FOOTER)?;
    let (heading, details) = shown.split_once('\n')?;
    let text = format!("{}\n{details}", heading.split(JOB_NAMES).next()?).trim_end().to_owned();
    Some(leg::decode::<Vec<Entry>>(records)?.into_iter().map(|entry| Entry { text: text.clone(), ..entry }).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn entry(job: usize, blocked: bool, read_at: usize, length: usize) -> Entry {
        let state = if blocked { State::Blocked } else { State::Pass };
        let job = Job { id: format!("job {job}"), family: 0, legs: 1, run: read_at as u64, attempt: 1, step: 0 };
        let text = format!("### {state:?}\n\n{}.", "x".repeat(length));
        Entry { leg: Leg { job, state, read_at: read_at as i64 }, head: "abc".into(), lapses: false, text }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 64, ..Default::default() })]

        #[test]
        fn each_jobs_latest_result_survives_any_order_and_the_size_limit(
            runs in prop::collection::vec((0..8usize, any::<bool>(), 0..3000usize), 1..20)
                .prop_map(|runs| runs.into_iter().enumerate().collect_vec())
                .prop_shuffle()
        ) {
            let mut body = String::new();
            for &(read_at, (job, blocked, length)) in &runs {
                let mut page = Page::parse([body.as_str()].into_iter());
                page.add(entry(job, blocked, read_at, length));
                body = page.render(5000, |_| None);
                prop_assert!(body.len() <= 5000);
            }
            let latest = runs.iter().sorted().rev().unique_by(|(_, (job, ..))| *job);
            let expected = latest.map(|&(read_at, (job, blocked, _))| entry(job, blocked, read_at, 0).leg);
            let kept = Page::parse([body.as_str()].into_iter()).entries.into_iter().map(|entry| entry.leg);
            prop_assert_eq!(kept.sorted_by_key(|leg| Reverse(leg.read_at)).collect_vec(), expected.collect_vec());
        }
    }
}
