//! What requests to both hosts share: proxies, private CAs, time-outs, pages, and the rules for trying again.

mod failure;
mod patience;

use std::path::Path;
use std::time::Duration;

pub use failure::{Failure, NAME_YOUR_CA, Reply, none_if_missing};
use itertools::Itertools;
use patchgate_core::ci::variable as var;
use patchgate_core::files::MIB;
use patchgate_core::{Context, Result, files};
pub use patience::Patience;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Certificate, Client, redirect};
use tokio::runtime::Runtime;

/// The largest page of either host.
/// <https://docs.github.com/en/rest/using-the-rest-api/using-pagination-in-the-rest-api>
/// <https://docs.gitlab.com/api/rest/#offset-based-pagination>
pub const PAGE_SIZE: usize = 100;
pub const MAX_PAGES: usize = 100;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// For all of a run's waits and time-outs together.
const DEFAULT_MAX_WAIT: Duration = Duration::from_secs(90);
const CA_FILE_VARIABLES: [&str; 3] = ["PATCHGATE_CA_FILE", "CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS"];
const MAX_CA_FILE_BYTES: u64 = 16 * MIB;
const ESCAPED_IN_SEGMENTS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The way to one API.
pub struct Connection {
    pub patience: Patience,
    pub runtime: Runtime,
    address: Reply<String>,
    timeout: Duration,
}

impl Failure {
    pub fn too_many_pages() -> Self {
        Self::new(format!("the list is longer than the limit of {} items", MAX_PAGES * PAGE_SIZE))
    }
}

impl Connection {
    /// Without an address in `variable` nothing is sent: there is no default host.
    pub fn to(variable: &str) -> Result<Self> {
        let address = var(variable).ok_or_else(|| Failure::new(format!("{variable} is not set")));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            patience: Patience::new(seconds("PATCHGATE_MAX_WAIT")?.unwrap_or(DEFAULT_MAX_WAIT)),
            runtime: runtime.context("cannot set up networking")?,
            address: address.map(|address| address.trim_end_matches('/').to_owned()),
            timeout: seconds("PATCHGATE_HTTP_TIMEOUT")?.unwrap_or(DEFAULT_TIMEOUT),
        })
    }

    pub fn address(&self) -> Reply<&str> {
        self.address.as_deref().map_err(Failure::clone)
    }

    /// A client that obeys the proxy variables, trusts the named CAs, and follows no redirect.
    pub fn client(&self) -> Reply<Client> {
        // An error means that the embedding program has installed a provider of its own.
        #[allow(deprecated, reason = "the other provider needs cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder()
            .user_agent(concat!("patchgate/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(self.timeout);
        // Plain HTTP must work on a machine that has no certificates.
        let builder = if self.address()?.starts_with("http:") {
            builder.tls_certs_only([])
        } else {
            builder.tls_certs_merge(private_cas().map_err(Failure::new)?)
        };
        builder.build().map_err(|error| Failure::new(format!("cannot set up TLS: {}", failure::root_cause(&error))))
    }
}

/// One page of a list.
pub struct Page<T> {
    pub items: Vec<T>,
    /// The query of the link to the next page. The rest of a link could lead the token to another host.
    pub next_query: Option<String>,
}

/// The items of the list at `route`, a page at a time, until it ends or they are `enough`.
pub fn read_pages<T>(
    route: &str,
    read_page: impl Fn(&str) -> Reply<Page<T>>,
    mut enough: impl FnMut(&[T]) -> bool,
) -> Reply<Vec<T>> {
    let (path, mut query) = match route.split_once('?') {
        Some((path, filter)) => (path, format!("per_page={PAGE_SIZE}&{filter}")),
        None => (route, format!("per_page={PAGE_SIZE}")),
    };
    let mut items = Vec::new();
    for _ in 0..MAX_PAGES {
        let page = read_page(&format!("{path}?{query}"))?;
        items.extend(page.items);
        match page.next_query {
            Some(next) if !enough(&items) => query = next,
            _ => return Ok(items),
        }
    }
    Err(Failure::too_many_pages())
}

/// A name as one piece of a path or a query.
pub fn segment(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED_IN_SEGMENTS).to_string()
}

fn private_cas() -> Result<Vec<Certificate>> {
    let load = |path: String| {
        let pem = files::read_text(Path::new(&path), MAX_CA_FILE_BYTES)?;
        Certificate::from_pem_bundle(pem.as_bytes()).context(&path)
    };
    CA_FILE_VARIABLES.into_iter().filter_map(var).map(load).flatten_ok().collect()
}

fn seconds(variable: &str) -> Result<Option<Duration>> {
    let Some(text) = var(variable) else { return Ok(None) };
    let number = text.parse().context(format_args!("{variable} is not a number of seconds"))?;
    Duration::try_from_secs_f64(number).map(Some).context(variable)
}
