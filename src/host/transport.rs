//! HTTP to one host: proxies, private CAs, time-outs, and the one policy on trying again.

use std::error::Error as _;
use std::fmt::{self, Display};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{iter, thread};

use bytes::Bytes;
use http::header::{HeaderMap, HeaderName, HeaderValue};
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use itertools::Itertools;
use patchgate_core::files::MIB;
use patchgate_core::secrets::redact;
use patchgate_core::words::clip;
use patchgate_core::{Context, Result, Unknown, files};
use reqwest::{Certificate, Client, redirect};

use super::var;

const ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// What GitHub asks for when a rate limit names no time.
const RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// For all of a run's waits and time-outs together.
const DEFAULT_MAX_WAIT: Duration = Duration::from_secs(90);
const MAX_REPLY_BYTES: u64 = 64 * MIB;
const CA_FILE_VARIABLES: [&str; 3] = ["PATCHGATE_CA_FILE", "CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS"];
pub const NAME_YOUR_CA: &str = "name your CA's file in PATCHGATE_CA_FILE";

pub type Reply<T> = Result<T, Failure>;

/// Why a request gave no answer.
#[derive(Debug, Clone)]
pub struct Failure {
    kind: Kind,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The host understood, and said no.
    Refused(StatusCode),
    /// Not carried out; the host asks for this long a wait.
    RateLimited(Duration),
    /// A server error, or no reply. A write may have been carried out all the same.
    Uncertain,
    Final,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::of(Kind::Final, message)
    }

    fn of(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: clip(&redact(&message.to_string()), 300).into_owned() }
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

impl std::error::Error for Failure {}

/// Sends requests to one API's address, and nowhere else.
pub struct Transport {
    base: Reply<String>,
    credential: Option<(&'static str, String)>,
    client: OnceLock<Reply<Client>>,
    timeout: Duration,
    patience: Mutex<Patience>,
}

struct Patience {
    left: Duration,
    /// Set once the host is out of reach for longer than we may wait.
    gave_up: Option<Failure>,
}

impl Transport {
    /// Without the address in `base_variable` it sends nothing: there is no default host.
    pub fn new(base_variable: &str, credential: Option<(&'static str, String)>) -> Result<Self> {
        let base = var(base_variable).ok_or_else(|| Failure::new(format!("{base_variable} is not set")));
        Ok(Self {
            base: base.map(|base| base.trim_end_matches('/').to_owned()),
            credential,
            client: OnceLock::new(),
            timeout: seconds("PATCHGATE_HTTP_TIMEOUT")?.unwrap_or(DEFAULT_TIMEOUT),
            patience: Mutex::new(Patience {
                left: seconds("PATCHGATE_MAX_WAIT")?.unwrap_or(DEFAULT_MAX_WAIT),
                gave_up: None,
            }),
        })
    }

    pub fn has_token(&self) -> bool {
        self.credential.is_some()
    }

    /// One attempt. Only the path and query of the request's address are used.
    pub async fn send(&self, request: Request<Bytes>) -> Reply<Response<Bytes>> {
        self.patience().gave_up.clone().map_or(Ok(()), Err)?;
        let base = self.base.as_ref().map_err(Failure::clone)?;
        let client = self.client.get_or_init(|| self.connect(base).map_err(Failure::new)).clone()?;
        let (parts, body) = request.into_parts();
        let route = parts.uri.path_and_query().map_or("", |route| route.as_str().trim_end_matches('/'));
        let request = client.request(parts.method.clone(), format!("{base}{route}")).headers(parts.headers).body(body);
        let response: Response<reqwest::Body> =
            request.send().await.map_err(|error| no_reply(&error.without_url()))?.into();
        let (reply, body) = response.into_parts();
        tracing::info!(method = %parts.method, route, status = reply.status.as_u16(), "request");
        let body = Limited::new(body, MAX_REPLY_BYTES as usize).collect().await;
        let body = body.map_err(|error| Failure::of(Kind::Uncertain, format!("the reply broke off: {error}")))?;
        let response = Response::from_parts(reply, body.to_bytes());
        if response.status().is_success() { Ok(response) } else { Err(refusal(&response)) }
    }

    /// Runs `operation` until it works or patience runs out. It is told when an earlier try may
    /// have been carried out, so that it can look before it writes again.
    pub fn retrying<T>(&self, mut operation: impl FnMut(bool) -> Reply<T>) -> Reply<T> {
        let mut uncertain = false;
        let mut attempt = 0;
        loop {
            let started = Instant::now();
            let failure = match operation(uncertain) {
                Err(failure) => failure,
                done => return done,
            };
            let (wait, limited) = match failure.kind {
                Kind::RateLimited(wait) => (wait, true),
                Kind::Uncertain => (FIRST_BACKOFF * 2u32.pow(attempt), false),
                Kind::Refused(_) | Kind::Final => return Err(failure),
            };
            (attempt, uncertain) = (attempt + 1, uncertain || !limited);
            let mut patience = self.patience();
            patience.left = patience.left.saturating_sub(started.elapsed());
            if attempt == ATTEMPTS || wait > patience.left {
                let failure = Failure { kind: Kind::Final, ..failure };
                patience.gave_up = (limited || wait > patience.left).then(|| failure.clone());
                return Err(failure);
            }
            patience.left -= wait;
            drop(patience);
            tracing::info!(%failure, ?wait, "trying again");
            thread::sleep(wait);
        }
    }

    fn patience(&self) -> MutexGuard<'_, Patience> {
        self.patience.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self, base: &str) -> Result<Client> {
        // An error means that the embedding program has installed a provider of its own.
        #[allow(deprecated, reason = "the other provider needs cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut headers = HeaderMap::new();
        if let Some((name, value)) = &self.credential {
            let mut value = HeaderValue::from_str(value).context("the token")?;
            value.set_sensitive(true);
            headers.insert(HeaderName::from_static(name), value);
        }
        let builder = Client::builder()
            .user_agent(concat!("patchgate/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .redirect(redirect::Policy::none())
            .timeout(self.timeout);
        // Plain HTTP must work on a machine that has no certificates.
        let builder = if base.starts_with("http:") {
            builder.tls_certs_only([])
        } else {
            builder.tls_certs_merge(private_cas()?)
        };
        builder.build().map_err(|error| causes(&error)).context("cannot set up TLS")
    }
}

fn private_cas() -> Result<Vec<Certificate>> {
    let load = |path: String| {
        let pem = files::read_text(Path::new(&path), 16 * MIB)?;
        Certificate::from_pem_bundle(pem.as_bytes()).context(&path)
    };
    CA_FILE_VARIABLES.into_iter().filter_map(var).map(load).flatten_ok().collect()
}

fn seconds(name: &str) -> Result<Option<Duration>> {
    let parse = |text: String| {
        let number = text.parse().context(format_args!("{name} is not a number of seconds"))?;
        Duration::try_from_secs_f64(number).context(name)
    };
    var(name).map(parse).transpose()
}

fn causes(error: &reqwest::Error) -> String {
    iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

fn no_reply(error: &reqwest::Error) -> Failure {
    let cause = causes(error);
    if cause.contains("certificate") {
        return Failure::new(format!("{cause}; {NAME_YOUR_CA}"));
    }
    Failure::of(if error.is_builder() { Kind::Final } else { Kind::Uncertain }, format!("no reply ({cause})"))
}

fn refusal(response: &Response<Bytes>) -> Failure {
    let status = response.status();
    let body: serde_json::Value = serde_json::from_slice(response.body()).unwrap_or_default();
    let said = body["message"].as_str().or(body["error"].as_str()).or(status.canonical_reason()).unwrap_or_default();
    let message = format!("{} {}", status.as_u16(), said.trim_start_matches(status.as_str()).trim());
    let number = |name: &str| response.headers().get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let until_reset = |prefix: &str| {
        let reset = number(&format!("{prefix}-reset")).filter(|_| number(&format!("{prefix}-remaining")) == Some(0))?;
        Some(reset.saturating_sub(chrono::Utc::now().timestamp().unsigned_abs()).saturating_add(1))
    };
    let named_wait = number("retry-after").or_else(|| until_reset("x-ratelimit")).or_else(|| until_reset("ratelimit"));
    let is_rate_limit = status == StatusCode::TOO_MANY_REQUESTS
        || status == StatusCode::FORBIDDEN && (named_wait.is_some() || said.contains("rate limit"));
    if is_rate_limit {
        let wait = named_wait.map_or(RATE_LIMIT_WAIT, Duration::from_secs);
        return Failure::of(Kind::RateLimited(wait), format!("rate limited for {} s ({message})", wait.as_secs()));
    }
    Failure::of(if status.is_server_error() { Kind::Uncertain } else { Kind::Refused(status) }, message)
}
