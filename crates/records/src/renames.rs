//! Whether a definition that a diff deletes and one that it adds are the same test.
//!
//! The thresholds weigh renames in real projects' histories against pairs of different tests from one file.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use crate::likeness::{Body, Stems, shared_words, stems, unquoted_tokens};
use crate::sources::{Definition, Sources};

/// The likeness of the code, plus half the share of common words in the names, that makes a rename.
const RENAMED: f64 = 0.75;
const RENAMED_IN_PLACE: f64 = 0.55;
/// Under a name of the same words, or in place with this share of them, the setup that other tests have counts too.
const MOST_WORDS: f64 = 0.5;
const ALIKE_IF_REWORKED: f64 = 0.35;
/// Less alike code is another test's.
const LEAST_ALIKE: f64 = 0.15;
/// Many tests share a name of few words, such as `test_init`, so their code must be more alike.
const FEW_WORDS: usize = 2;
const ALIKE_UNDER_FEW_WORDS: f64 = 0.3;
/// How alike the code of several tests must be to that of a function whose rows of data they are.
const ALIKE_AS_ROW: f64 = 0.2;

/// Both sides of a diff.
pub struct Sides<'a> {
    pub old: Sources<'a>,
    pub new: Sources<'a>,
    code: OnceCell<CodeEdits<'a>>,
}

/// What the diff does to the code under test.
struct CodeEdits<'a> {
    deleted: FxHashSet<&'a str>,
    added: FxHashSet<&'a str>,
    deleted_stems: Stems,
}

impl<'a> Sides<'a> {
    pub fn new(old: Sources<'a>, new: Sources<'a>) -> Self {
        Self { old, new, code: OnceCell::new() }
    }

    /// For definitions of one name: how alike they are, if they are the same test.
    pub fn as_move(&self, before: &Definition<'a>, after: &Definition<'a>) -> Option<f64> {
        // A class that moves to another file takes its tests along, however they change.
        let stays = before.groups == after.groups && (before.path == after.path || !before.groups.is_empty());
        if stays || self.does_the_same(before, after) {
            return Some(1.0);
        }
        let (old_body, new_body) = (self.old.body(before), self.new.body(after));
        let lost = lost_subject((&before.words_around(), old_body), (&after.words_around(), new_body));
        let has_other_subject = lost.is_some_and(|lost| lost.is_disjoint(&self.code().deleted_stems));
        let least = if before.words().len() <= FEW_WORDS { ALIKE_UNDER_FEW_WORDS } else { LEAST_ALIKE };
        Some(old_body.likeness(new_body)).filter(|&likeness| likeness >= least && !has_other_subject)
    }

    /// For definitions of different names: how alike they are, if they are the same test.
    pub fn as_rename(&self, before: &Definition<'a>, after: &Definition<'a>) -> Option<f64> {
        let likeness = self.likeness(before, after);
        let names = shared_words(before.words(), after.words());
        let score = likeness + names / 2.0;
        if self.does_the_same(before, after) {
            return Some(1.0 + score);
        }
        let (old_body, new_body) = (self.old.body(before), self.new.body(after));
        let is_in_place = before.file == after.file && before.hunk == after.hunk;
        let is_named_alike = (is_in_place && names >= MOST_WORDS) || before.words() == after.words();
        let is_reworked = is_named_alike && old_body.likeness(new_body) >= ALIKE_IF_REWORKED;
        if !is_reworked && (likeness < LEAST_ALIKE || score < RENAMED_IN_PLACE) {
            return None;
        }
        let lost = lost_subject((before.words(), old_body), (after.words(), new_body));
        if lost.as_ref().is_some_and(|lost| lost.is_disjoint(&self.code().deleted_stems)) {
            return None;
        }
        (score >= RENAMED || ((is_in_place || is_reworked) && lost.is_none())).then_some(score)
    }

    /// Whether either could be a row of data of the other.
    pub fn may_be_row(&self, before: &Definition<'a>, after: &Definition<'a>) -> bool {
        before.file == after.file
            && !before.words().is_disjoint(after.words())
            && self.old.body(before).likeness(self.new.body(after)) >= ALIKE_AS_ROW
    }

    /// Whether the new code has all of the old, or differs only in names that the code under test changes too.
    fn does_the_same(&self, before: &Definition<'a>, after: &Definition<'a>) -> bool {
        let (old, new) = (self.old.body(before), self.new.body(after));
        let follows_the_code = |(old, new): (&&str, &&str)| {
            old == new || (self.code().deleted.contains(old) && self.code().added.contains(new))
        };
        old.is_within(new)
            || (old.tokens.len() == new.tokens.len() && old.tokens.iter().zip(&new.tokens).all(follows_the_code))
    }

    fn likeness(&self, before: &Definition<'a>, after: &Definition<'a>) -> f64 {
        self.old.body(before).likeness_amid(self.new.body(after), self.old.phrases_around(before))
    }

    fn code(&self) -> &CodeEdits<'a> {
        self.code.get_or_init(|| {
            let [deleted, added] = [&self.old, &self.new]
                .map(|side| side.changed_code().flat_map(unquoted_tokens).collect::<FxHashSet<_>>());
            let (deleted, added) = (&deleted - &added, &added - &deleted);
            CodeEdits { deleted_stems: deleted.iter().flat_map(|token| stems(token)).collect(), deleted, added }
        })
    }
}

/// If each of two tests is named for something that only it uses, as `test_add` calls `add` and `test_mul` calls
/// `mul`: those words of the old one.
fn lost_subject(old: (&Stems, &Body), new: (&Stems, &Body)) -> Option<Stems> {
    let only_its_own = |(name, body): (&Stems, &Body), (other_name, other_body): (&Stems, &Body)| {
        let is_its_own = |word: &&String| !other_name.contains(*word) && !other_body.stems.contains(*word);
        name.intersection(&body.stems).filter(is_its_own).cloned().collect::<Stems>()
    };
    Some(only_its_own(old, new)).filter(|lost| !lost.is_empty() && !only_its_own(new, old).is_empty())
}
