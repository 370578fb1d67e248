//! The ways in which a host lets its client down.

use serde::{Deserialize, Serialize};

use super::http::Request;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A method and a part of the path, such as `POST /comments`. The method `*` is any.
    pub on: String,
    /// How many requests it strikes.
    pub times: usize,
    pub effect: Effect,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The request is not carried out.
    Refuse {
        status: u16,
        #[serde(default)]
        message: String,
        #[serde(default)]
        headers: Vec<(String, String)>,
    },
    /// It is carried out, and the reply gains a header.
    AddHeader(String, String),
    /// It is neither carried out nor answered.
    Hang,
    /// It is carried out, and then the connection drops.
    LoseReply,
    /// It waits until `State::holding` is cleared, so that a test can order two runs.
    Hold,
}

pub fn take(faults: &mut [Fault], request: &Request) -> Option<Effect> {
    let strikes = |fault: &&mut Fault| {
        let (method, part) = fault.on.split_once(' ').unwrap_or((&fault.on, ""));
        fault.times > 0 && ["*", &request.method].contains(&method) && request.path.contains(part)
    };
    let fault = faults.iter_mut().filter(|_| !request.path.starts_with("/_mock")).find(strikes)?;
    fault.times -= 1;
    Some(fault.effect.clone())
}
