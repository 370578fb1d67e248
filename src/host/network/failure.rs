//! Why a request gave no answer, and whether it is worth another try.

use std::error::Error;
use std::fmt::{self, Display};
use std::iter;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use patchgate_core::Unknown;
use patchgate_core::secrets::redact;
use patchgate_core::words::clip;

/// What GitHub asks for when a rate limit names no time.
/// <https://docs.github.com/en/rest/using-the-rest-api/rate-limits-for-the-rest-api#exceeding-the-rate-limit>
const RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_CHARS: usize = 300;
pub const NAME_YOUR_CA: &str = "name your CA's file in PATCHGATE_CA_FILE";

pub type Reply<T> = Result<T, Failure>;

#[derive(Debug, Clone)]
pub struct Failure {
    pub(super) kind: Kind,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The host understood, and said no.
    Refused(StatusCode),
    /// Not carried out; the host asks for this long a wait.
    RateLimited(Duration),
    /// A server error, or no reply. A write may have been carried out all the same.
    Uncertain,
    /// Another try would fail in the same way.
    Final,
}

impl Failure {
    /// One that another try would not mend.
    pub fn new(message: impl Display) -> Self {
        Self::of(Kind::Final, message)
    }

    pub fn unexpected_reply(cause: impl Display) -> Self {
        Self::new(format!("unexpected reply: {}", cause.to_string().lines().next().unwrap_or_default()))
    }

    /// The request was not sent, or its reply did not arrive whole.
    pub fn no_reply(error: &dyn Error) -> Self {
        let cause = root_cause(error);
        if cause.contains("certificate") {
            Self::new(format!("{cause}; {NAME_YOUR_CA}"))
        } else {
            Self::of(Kind::Uncertain, format!("no reply ({cause})"))
        }
    }

    /// The host answered with a `status` that is no success, and `said` why.
    pub fn refusal(status: StatusCode, headers: &HeaderMap, said: &str) -> Self {
        // GitLab's messages repeat the status.
        let message = format!("{} {}", status.as_u16(), said.trim_start_matches(status.as_str()).trim());
        let named_wait = named_wait(headers);
        let is_rate_limit = status == StatusCode::TOO_MANY_REQUESTS
            || (status == StatusCode::FORBIDDEN && (named_wait.is_some() || said.contains("rate limit")));
        if is_rate_limit {
            let wait = named_wait.unwrap_or(RATE_LIMIT_WAIT);
            Self::of(Kind::RateLimited(wait), format!("rate limited for {} s ({message})", wait.as_secs()))
        } else if status.is_server_error() {
            Self::of(Kind::Uncertain, message)
        } else {
            Self::of(Kind::Refused(status), message)
        }
    }

    fn of(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: clip(&redact(&message.to_string()), MAX_MESSAGE_CHARS).into_owned() }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        self.kind == Kind::Refused(status)
    }

    /// Whether the token may be the cause. Both hosts answer 404 for what it may not see.
    pub fn is_denied(&self) -> bool {
        [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN, StatusCode::NOT_FOUND].into_iter().any(|code| self.is(code))
    }

    /// Says what could not be done and, if the token is the cause, what it needs.
    pub fn explain(&self, action: impl Display, needs: &str) -> Unknown {
        let advice = if self.is_denied() { format!("; it needs {needs}") } else { String::new() };
        Unknown::because(format!("cannot {action}: {self}{advice}"))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Turns a 404 into `None`.
pub fn none_if_missing<T>(reply: Reply<T>) -> Reply<Option<T>> {
    match reply {
        Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(None),
        found => found.map(Some),
    }
}

/// The innermost error says what happened. The outer ones add only the address.
pub(super) fn root_cause(error: &dyn Error) -> String {
    let innermost = iter::successors(error.source(), |cause| (*cause).source()).last();
    innermost.map_or_else(|| error.to_string(), ToString::to_string)
}

/// GitHub's headers start with `x-ratelimit`, and GitLab's with `ratelimit`.
/// <https://docs.github.com/en/rest/using-the-rest-api/rate-limits-for-the-rest-api>
/// <https://docs.gitlab.com/administration/settings/user_and_ip_rate_limits/>
fn named_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let until_reset = |prefix: &str| {
        let is_used_up = number(&format!("{prefix}-remaining")) == Some(0);
        let reset = number(&format!("{prefix}-reset")).filter(|_| is_used_up)?;
        let now = chrono::Utc::now().timestamp().unsigned_abs();
        Some(reset.saturating_sub(now).saturating_add(1))
    };
    let seconds = number("retry-after").or_else(|| until_reset("x-ratelimit")).or_else(|| until_reset("ratelimit"));
    seconds.map(Duration::from_secs)
}
