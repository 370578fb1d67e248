//! One job's result among the others on a pull request, and which result replaces which.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use patchgate_core::terminal::inert;
use patchgate_core::words::clip;
use patchgate_policy::Verdict;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::outcome::Outcome;

const MAX_ID_CHARS: usize = 60;

/// What a result means for the merge, mildest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum State {
    Pass,
    Waiting,
    Undecided,
    Blocked,
}

impl State {
    pub fn of(outcome: &Outcome) -> Self {
        match outcome.enforced() {
            Verdict::Pass => Self::Pass,
            Verdict::Blocked if outcome.waits_for_people() => Self::Waiting,
            Verdict::Blocked => Self::Blocked,
            Verdict::Undecided => Self::Undecided,
        }
    }
}

/// Which job this is, and which run of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    /// The same for all legs of one matrix.
    pub family: u32,
    /// How many legs that matrix has.
    pub legs: u32,
    /// GitHub's workflow run, or GitLab's job.
    pub run: u64,
    pub attempt: u32,
    /// Tells apart the steps of one run that share an id, as the legs of a matrix may.
    pub step: u32,
}

/// One job's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leg {
    pub job: Job,
    pub state: State,
    /// When the job began to read the pull request, in milliseconds. The later reader knows more,
    /// whichever of two runs posts last.
    pub read_at: i64,
}

impl Leg {
    pub fn replaces(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.job, &other.job);
        let side_by_side = (mine.run, mine.attempt) == (theirs.run, theirs.attempt) && mine.step != theirs.step;
        mine.id == theirs.id && !side_by_side && self.read_at > other.read_at
    }
}

pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

pub fn digest(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}

/// A name short enough for a status. Long names that differ stay different.
pub fn id(name: &str) -> String {
    let plain = inert(name.trim());
    match plain.chars().count() {
        ..=MAX_ID_CHARS => plain,
        _ => format!("{}{:08x}", clip(&plain, MAX_ID_CHARS - 8), digest(name)),
    }
}

/// A record as a word that is safe in a URL and in an HTML comment.
pub fn encode(record: &impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(postcard::to_stdvec(record).expect("records hold only plain data"))
}

pub fn decode<T: DeserializeOwned>(word: &str) -> Option<T> {
    postcard::from_bytes(&BASE64_URL_SAFE_NO_PAD.decode(word).ok()?).ok()
}
