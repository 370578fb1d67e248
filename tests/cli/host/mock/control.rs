//! The state as JSON, for tests in other processes. The path is a JSON pointer into it.

use serde_json::Value;

use super::State;
use super::http::{Reply, Request};

/// GET reads a part, PUT replaces it, and POST adds to a list.
pub fn answer(state: &mut State, request: &Request, pointer: &[&str]) -> Reply {
    let mut whole = serde_json::to_value(&*state).unwrap();
    let pointer: String = pointer.iter().map(|step| format!("/{step}")).collect();
    match (request.method.as_str(), whole.pointer_mut(&pointer)) {
        ("GET", Some(part)) => return Reply::json(200, part),
        ("PUT", Some(part)) => *part = request.json(),
        ("POST", Some(Value::Array(items))) => items.push(request.json()),
        _ => return Reply::error(404, "the state has no such part"),
    }
    match serde_json::from_value(whole) {
        Ok(changed) => {
            *state = changed;
            Reply::empty()
        }
        Err(error) => Reply::error(400, &error.to_string()),
    }
}
