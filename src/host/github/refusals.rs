//! What could not be posted, as one warning for each cause: a fork's token lacks every permission.

use http::StatusCode;
use itertools::Itertools;

use crate::host::network::Reply;

#[derive(Default)]
pub struct Refusals(Vec<Refusal>);

struct Refusal {
    action: &'static str,
    scope: &'static str,
    /// `None` if the token lacks the scope.
    cause: Option<String>,
}

impl Refusals {
    pub fn note<T>(&mut self, reply: Reply<T>, action: &'static str, scope: &'static str) -> Option<T> {
        if let Err(failure) = &reply {
            let lacks_scope = failure.is_denied() && !failure.is(StatusCode::UNAUTHORIZED);
            self.0.push(Refusal { action, scope, cause: (!lacks_scope).then(|| failure.to_string()) });
        }
        reply.ok()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.chunk_by(|one, next| one.cause == next.cause).map(|alike| {
            let actions = alike.iter().map(|refusal| refusal.action).join(" or ");
            let scopes = alike.iter().map(|refusal| format!("`{}: write`", refusal.scope)).join(", ");
            match &alike[0].cause {
                Some(cause) => format!("cannot {actions}: {cause}"),
                None => {
                    format!("the token may not {actions}; that needs {scopes}, which a fork's pull request never has")
                }
            }
        })
    }
}
