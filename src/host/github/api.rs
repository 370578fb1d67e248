//! GitHub's API, through octocrab.
//!
//! Replies are mostly read into small types of our own. octocrab's models demand fields that GitHub
//! leaves out for a deleted account, and one such comment would make a whole list unreadable.

use std::cell::OnceCell;

use http::{HeaderValue, Uri};
use octocrab::Octocrab;
use patchgate_core::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::network::{self, Connection, Failure, Page, Patience, Reply};

/// A client for one address and one token.
pub struct Api {
    /// Made on first use, since setting up TLS takes time.
    crab: OnceCell<Reply<Octocrab>>,
    connection: Connection,
    token: Option<String>,
}

/// An account. A deleted one is `null` in GitHub's replies.
#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

impl Api {
    pub fn new(address_variable: &str, token: Option<String>) -> Result<Self> {
        Ok(Self { crab: OnceCell::new(), connection: Connection::to(address_variable)?, token })
    }

    pub fn patience(&self) -> &Patience {
        &self.connection.patience
    }

    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Reply<T> {
        tracing::info!(route, "request");
        self.read(async |crab| crab.get(route, None::<&()>).await)
    }

    /// Every page of a list.
    pub fn list<T: DeserializeOwned>(&self, route: &str) -> Reply<Vec<T>> {
        self.list_until(route, |_| false)
    }

    /// The pages of a list, until their items are `enough`.
    pub fn list_until<T: DeserializeOwned>(&self, route: &str, enough: impl FnMut(&[T]) -> bool) -> Reply<Vec<T>> {
        let read_page = |route: &str| {
            tracing::info!(route, "request");
            let page: octocrab::Page<T> = self.read(async |crab| crab.get(route, None::<&()>).await)?;
            Ok(Page { next_query: page.next.as_ref().and_then(Uri::query).map(str::to_owned), items: page.items })
        };
        network::read_pages(route, read_page, enough)
    }

    /// The `data` that a GraphQL query gives.
    pub fn query(&self, query: &str, variables: &Value) -> Reply<Value> {
        self.read(async |crab| crab.graphql(&json!({"query": query, "variables": variables})).await)
    }

    /// A request that does no harm if it is repeated, and so is tried again.
    pub fn read<T>(&self, request: impl AsyncFn(&Octocrab) -> octocrab::Result<T>) -> Reply<T> {
        self.patience().retrying(|_| self.attempt(&request))
    }

    /// One attempt at a write. It gives `None` if GitHub did it, but the reply does not fit octocrab's model.
    pub fn write<T>(&self, request: impl AsyncFnOnce(&Octocrab) -> octocrab::Result<T>) -> Reply<Option<T>> {
        self.attempt(async |crab| match request(crab).await {
            Err(octocrab::Error::Json { .. }) => Ok(None),
            written => written.map(Some),
        })
    }

    fn attempt<T>(&self, request: impl AsyncFnOnce(&Octocrab) -> octocrab::Result<T>) -> Reply<T> {
        self.patience().remains()?;
        let crab = self.crab.get_or_init(|| self.connect()).as_ref().map_err(Failure::clone)?;
        self.connection.runtime.block_on(request(crab)).map_err(failure)
    }

    fn connect(&self) -> Reply<Octocrab> {
        // octocrab adds this ending to a query's address by itself.
        let address = self.connection.address()?.trim_end_matches("/graphql");
        let mut builder = Octocrab::builder().base_uri(address).map_err(failure)?;
        if let Some(token) = &self.token {
            // octocrab would panic on it.
            HeaderValue::from_str(token).map_err(|_| Failure::new("the token holds a control character"))?;
            builder = builder.personal_token(token.clone());
        }
        let _inside_runtime = self.connection.runtime.enter();
        builder.build_with_reqwest(self.connection.client()?).map_err(failure)
    }
}

fn failure(error: octocrab::Error) -> Failure {
    match error {
        octocrab::Error::GitHub { source, .. } => {
            Failure::refusal(source.status_code, &source.headers.unwrap_or_default(), &source.message)
        }
        octocrab::Error::Service { .. } | octocrab::Error::Reqwest { .. } => Failure::no_reply(&error),
        octocrab::Error::UriParse { .. } => Failure::new("the address of GitHub's API is not a URL"),
        other => Failure::unexpected_reply(other),
    }
}
