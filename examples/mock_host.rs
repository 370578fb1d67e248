//! The tests' mock of GitHub and GitLab, as a program for trying workflows against.
//!
//! `cargo run --example mock_host -- [STATE.json [PORT]]` prints its address and serves until it is ended.
//! `tests/cli/host/mock/state.rs` describes the state.
//!
//! | Path | Serves |
//! | --- | --- |
//! | `/` or `/api/v3`, and `/graphql` | GitHub's API |
//! | `/api/v4` | GitLab's API |
//! | `/OWNER/NAME.git` | The repository that the state names |
//! | `/_mock/state/POINTER` | The state as JSON: GET a part, PUT it, or POST an item to a list |

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/cli/host/mock/mod.rs"]
mod mock;

use std::error::Error;
use std::{env, fs, thread};

fn main() -> Result<(), Box<dyn Error>> {
    let seed = env::args().nth(1).map_or_else(|| Ok("{}".into()), fs::read_to_string)?;
    let port = env::args().nth(2).map_or(Ok(0), |port| port.parse())?;
    let mock = mock::Mock::start(serde_json::from_str(&seed)?, port, None);
    println!("{}", mock.url);
    loop {
        thread::park();
    }
}
