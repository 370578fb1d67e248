//! GitHub and GitLab on loopback: their APIs as far as patchgate uses them, and git over HTTP.
//!
//! It keeps what is posted, refuses what the hosts document that they refuse, and fails on request.
//! `examples/mock_host.rs` runs it as a program.

mod control;
mod faults;
mod git;
mod github;
mod gitlab;
mod http;
mod state;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

pub use faults::{Effect, Fault};
pub use github::pull_json;
use http::{Reply, Request};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
pub use state::*;

/// A running server, which stops when dropped.
pub struct Mock {
    pub url: String,
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    stopped: AtomicBool,
}

impl Mock {
    /// Port 0 picks a free one.
    pub fn start(state: State, port: u16, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).expect("the port is free");
        let address = listener.local_addr().unwrap();
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let shared = Arc::new(Shared { state: Mutex::new(state), stopped: AtomicBool::new(false) });
        let server = Arc::clone(&shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !server.stopped.load(Ordering::Relaxed)) {
                let (server, tls) = (Arc::clone(&server), tls.clone());
                thread::spawn(move || match tls {
                    Some(tls) => server.serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream)),
                    None => server.serve(stream),
                });
            }
        });
        Self { url, address, shared }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::Relaxed);
        // This wakes the listener.
        drop(TcpStream::connect(self.address));
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let git = state.git.as_ref().and_then(|folder| git2::Repository::open(folder).ok());
        state.pulls.iter_mut().for_each(|pull| pull.settle(git.as_ref()));
        state
    }

    fn serve(&self, mut stream: impl Read + Write) {
        let Some(request) = Request::read(&mut stream) else { return };
        let effect = faults::take(&mut self.state().faults, &request);
        let reply = match &effect {
            Some(Effect::Refuse { status, message, headers }) => {
                Reply { headers: headers.clone(), ..Reply::error(*status, message) }
            }
            Some(Effect::AddHeader(name, value)) => {
                let mut reply = self.answer(&request);
                reply.headers.push((name.clone(), value.clone()));
                reply
            }
            Some(Effect::Hang) => {
                self.state().log(&request, &Reply::error(0, "no reply"));
                // This returns when the client gives up.
                return drop(stream.read(&mut [0]));
            }
            Some(Effect::Hold) => {
                self.state().holding = true;
                while self.state().holding && !self.stopped.load(Ordering::Relaxed) {
                    thread::sleep(Duration::from_millis(5));
                }
                self.answer(&request)
            }
            Some(Effect::LoseReply) | None => self.answer(&request),
        };
        self.state().log(&request, &reply);
        if !matches!(effect, Some(Effect::LoseReply)) {
            reply.write(&mut stream);
        }
    }

    fn answer(&self, request: &Request) -> Reply {
        let mut state = self.state();
        if request.is_for_a_proxy && !state.is_proxy {
            state.violations.push(format!("a request for another host: {}", request.target));
            return Reply::error(403, "this is not a proxy");
        }
        match request.segments()[..] {
            ["_mock", "state", ref pointer @ ..] => control::answer(&mut state, request, pointer),
            ["_storage", id] => github::stored_artifact(&state, id),
            [_, name, ..] if name.ends_with(".git") => git::serve(state, request),
            ["api", "v4", ref route @ ..] => gitlab::answer(&mut state, request, route),
            ["api", "graphql"] if request.header("private-token").is_some() => {
                gitlab::answer(&mut state, request, &["graphql"])
            }
            ["api", "v3", ref route @ ..] | ["api", ref route @ ..] | ref route => {
                github::answer(&mut state, request, route)
            }
        }
    }
}
