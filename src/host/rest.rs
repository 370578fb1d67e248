//! JSON over HTTP, as both hosts speak it.

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, header};
use patchgate_core::{Context, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::transport::{Failure, Reply, Transport};

/// The largest page of either host.
pub const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 100;
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// One host's API. Reads are tried again by themselves; writes only by a caller that knows how.
pub trait Rest {
    fn transport(&self) -> &Transport;
    fn exchange(&self, request: Request<Bytes>) -> Reply<Response<Bytes>>;

    fn get<T: DeserializeOwned>(&self, route: &str) -> Reply<T> {
        decode(&self.read(route)?)
    }

    /// Like [`Self::get`], with `None` for a 404.
    fn find<T: DeserializeOwned>(&self, route: &str) -> Reply<Option<T>> {
        match self.get(route) {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every page of a list.
    fn list<T: DeserializeOwned>(&self, route: &str) -> Reply<Vec<T>> {
        let (path, filter) = route.split_once('?').unwrap_or((route, ""));
        let mut query = format!("per_page={PAGE_SIZE}&{filter}").trim_end_matches('&').to_owned();
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let page = self.read(&format!("{path}?{query}"))?;
            items.extend(decode::<Vec<T>>(&page)?);
            let Some(next) = next_query(&page) else { return Ok(items) };
            query = next;
        }
        Err(Failure::new(format!("the list is longer than the limit of {} items", MAX_PAGES * PAGE_SIZE)))
    }

    fn read(&self, route: &str) -> Reply<Response<Bytes>> {
        self.transport().retrying(|_| self.exchange(request(Method::GET, route, Bytes::new())?))
    }

    /// One attempt at a write.
    fn write(&self, method: Method, route: &str, body: &Value) -> Reply<Value> {
        let response = self.exchange(request(method, route, body.to_string().into())?)?;
        Ok(decode(&response).unwrap_or_default())
    }

    /// One attempt at a deletion. What another run has deleted already is no error.
    fn delete(&self, route: &str) -> Reply<()> {
        match self.exchange(request(Method::DELETE, route, Bytes::new())?) {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            _ => Ok(()),
        }
    }
}

pub fn runtime() -> Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot set up networking")
}

/// A name as one piece of a path or a query.
pub fn segment(name: &str) -> String {
    utf8_percent_encode(name, SEGMENT).to_string()
}

fn request(method: Method, route: &str, body: Bytes) -> Reply<Request<Bytes>> {
    let request = Request::builder().method(method).uri(route).header(header::CONTENT_TYPE, "application/json");
    request.body(body).map_err(Failure::new)
}

fn decode<T: DeserializeOwned>(response: &Response<Bytes>) -> Reply<T> {
    serde_json::from_slice(response.body()).map_err(|error| Failure::new(format!("unexpected reply: {error}")))
}

/// Only the query is taken from the link, so it cannot lead the token to another host.
fn next_query(page: &Response<Bytes>) -> Option<String> {
    let links = page.headers().get(header::LINK)?.to_str().ok()?;
    let (next, _) =
        links.split('<').filter_map(|link| link.split_once('>')).find(|(_, rel)| rel.contains("\"next\""))?;
    Some(next.split_once('?')?.1.to_owned())
}
