//! Fixes as review comments: posted once, and taken away when they no longer hold.

use std::collections::HashSet;

use http::StatusCode;
use patchgate_git::Oid;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::User;
use super::pull::Pull;
use super::repository::Repository;
use crate::host::network::{Reply, none_if_missing};
use crate::host::remarks::{Mark, Remark};

const WITHDRAWN: &str = "**patchgate:** The edit that was suggested here no longer applies.";

#[derive(Deserialize)]
struct ReviewComment {
    id: u64,
    user: Option<User>,
    body: String,
    /// `None` once a push has changed the line.
    line: Option<u32>,
    in_reply_to_id: Option<u64>,
}

impl Repository {
    #[tracing::instrument(name = "suggestions", skip_all)]
    pub fn suggest(&self, pull: &Pull, owner: &str, fixes: &[Remark]) -> Reply<()> {
        if fixes.is_empty() && pull.data.review_comments == Some(0) {
            return Ok(());
        }
        // Each try reads afresh, so that a lost reply leaves no duplicate.
        let has_posted = self.api.patience().retrying(|_| {
            let standing = self.remove_outdated(pull, owner, fixes)?;
            let mut has_posted = false;
            for fix in fixes.iter().filter(|fix| !standing.contains(&fix.fingerprint)) {
                has_posted |= self.post_suggestion(pull.data.number, pull.head, fix, owner)?;
            }
            Ok(has_posted)
        })?;
        if has_posted {
            // Another run may have posted the same at the same time.
            self.api.patience().retrying(|_| self.remove_outdated(pull, owner, fixes))?;
        }
        Ok(())
    }

    /// Gives the fingerprints of the suggestions that are left, whichever job posted them.
    fn remove_outdated(&self, pull: &Pull, owner: &str, fixes: &[Remark]) -> Reply<HashSet<String>> {
        let comments: Vec<ReviewComment> =
            self.api.list(&self.route(format_args!("pulls/{}/comments", pull.data.number)))?;
        let mut standing = HashSet::new();
        for comment in &comments {
            let (Some(mark), Some(writer)) = (Mark::of(&comment.body), &comment.user) else { continue };
            if writer.login != self.account()? || comment.body.ends_with(WITHDRAWN) {
                continue;
            }
            let holds = mark.owner != owner || fixes.iter().any(|fix| fix.fingerprint == mark.fingerprint);
            if holds && comment.line.is_some() && standing.insert(mark.fingerprint.to_owned()) {
                continue;
            }
            let route = self.route(format_args!("pulls/comments/{}", comment.id));
            let has_replies = comments.iter().any(|other| other.in_reply_to_id == Some(comment.id));
            let removed = self.api.write(async |crab| {
                if has_replies {
                    crab.patch::<Value, _, _>(route, Some(&json!({"body": mark.above(WITHDRAWN)}))).await.map(drop)
                } else {
                    crab.pulls(&self.owner, &self.name).comment(comment.id.into()).delete().await
                }
            });
            none_if_missing(removed)?;
        }
        Ok(standing)
    }

    /// Returns false if GitHub's diff does not show the lines.
    /// <https://docs.github.com/en/rest/pulls/comments#create-a-review-comment-for-a-pull-request>
    fn post_suggestion(&self, pull: u64, head: Oid, fix: &Remark, owner: &str) -> Reply<bool> {
        let mut comment = json!({
            "body": fix.body(owner),
            "commit_id": head.to_string(),
            "path": fix.path,
            "line": fix.last_line,
            "side": "RIGHT",
        });
        if fix.first_line < fix.last_line {
            comment["start_line"] = fix.first_line.into();
            comment["start_side"] = "RIGHT".into();
        }
        let route = self.route(format_args!("pulls/{pull}/comments"));
        match self.api.write::<Value>(async |crab| crab.post(route, Some(&comment)).await) {
            Err(failure) if failure.is(StatusCode::UNPROCESSABLE_ENTITY) => Ok(false),
            posted => posted.map(|_| true),
        }
    }
}
