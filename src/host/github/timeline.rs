//! What happened on a pull request, in order.
//!
//! <https://docs.github.com/en/rest/using-the-rest-api/issue-event-types>

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::api::User;
use super::pull::Label;

pub const COMMENTED: &str = "commented";
pub const LABELED: &str = "labeled";
pub const REVIEW_REQUESTED: &str = "review_requested";
pub const TARGET_FORCE_PUSHED: &str = "base_ref_force_pushed";
/// A target that is deleted can come back under its name as any other branch.
pub const RETARGETS: [&str; 3] = ["base_ref_changed", "automatic_base_change_succeeded", "base_ref_deleted"];

/// Each kind of event has only some of these fields.
#[derive(Deserialize)]
pub struct TimelineEvent {
    event: Option<String>,
    pub node_id: Option<String>,
    /// The writer of a comment.
    pub user: Option<User>,
    pub body: Option<String>,
    pub actor: Option<User>,
    pub label: Option<Label>,
    pub requested_reviewer: Option<User>,
    pub requested_team: Option<Team>,
    pub created_at: Option<DateTime<Utc>>,
    pub updated_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
pub struct Team {
    pub slug: String,
}

impl TimelineEvent {
    pub fn is(&self, kinds: &[&str]) -> bool {
        self.event.as_deref().is_some_and(|kind| kinds.contains(&kind))
    }

    /// Times are in whole seconds, so a tie counts as after.
    pub fn is_after(&self, time: DateTime<Utc>) -> bool {
        self.created_at.is_none_or(|own| own >= time)
    }
}
