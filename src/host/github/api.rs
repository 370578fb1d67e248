//! GitHub's API, through octocrab over our own transport.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body_util::{BodyExt, Full};
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder};
use patchgate_core::Result;
use serde::Deserialize;
use tokio::runtime::Runtime;

use crate::host::rest;
use crate::host::rest::Rest;
use crate::host::transport::{Failure, Reply, Transport};

pub struct Api {
    pub crab: Octocrab,
    transport: Arc<Transport>,
    runtime: Runtime,
}

/// An account. A deleted one is `null` in GitHub's replies.
#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

impl Api {
    /// A client for the API whose address is in `base_variable`.
    pub fn new(base_variable: &str, token: Option<&str>) -> Result<Self> {
        let credential = token.map(|token| ("authorization", format!("Bearer {token}")));
        let (transport, runtime) = (Arc::new(Transport::new(base_variable, credential)?), rest::runtime()?);
        let shared = Arc::clone(&transport);
        let service = tower::service_fn(move |request| forward(Arc::clone(&shared), request));
        let _inside = runtime.enter();
        let Ok(crab) = OctocrabBuilder::new_empty().with_service(service).with_auth(AuthState::None).build();
        Ok(Self { crab, transport, runtime })
    }

    /// Waits for one of octocrab's calls.
    fn call<T>(&self, call: impl Future<Output = octocrab::Result<T>>) -> Reply<T> {
        self.runtime.block_on(call).map_err(|error| match error {
            octocrab::Error::Service { source, .. } => source.downcast().map_or_else(Failure::new, |failure| *failure),
            other => {
                Failure::new(format!("unexpected reply: {}", other.to_string().lines().next().unwrap_or_default()))
            }
        })
    }
}

async fn forward(transport: Arc<Transport>, request: Request<OctoBody>) -> Reply<Response<Full<Bytes>>> {
    let (mut parts, body) = request.into_parts();
    parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
    let body = body.collect().await.map_err(Failure::new)?.to_bytes();
    Ok(transport.send(Request::from_parts(parts, body)).await?.map(Full::new))
}

impl Rest for Api {
    fn transport(&self) -> &Transport {
        &self.transport
    }

    fn exchange(&self, request: Request<Bytes>) -> Reply<Response<Bytes>> {
        self.call(async {
            let (parts, body) = self.crab.execute(request).await?.into_parts();
            Ok(Response::from_parts(parts, body.collect().await?.to_bytes()))
        })
    }
}
