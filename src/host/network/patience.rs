//! The rules for trying again. octocrab's own are left out: they repeat a write that may have been carried out.

use std::cell::{Cell, OnceCell};
use std::thread;
use std::time::{Duration, Instant};

use super::failure::{Failure, Kind, Reply};

const ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// How much longer we will wait for one API.
pub struct Patience {
    left: Cell<Duration>,
    /// Set once the host is out of reach for longer than we may wait.
    gave_up: OnceCell<Failure>,
}

impl Patience {
    pub(super) fn new(most: Duration) -> Self {
        Self { left: Cell::new(most), gave_up: OnceCell::new() }
    }

    /// Fails once we have given up on the host, so that no more is asked of it.
    pub fn remains(&self) -> Reply<()> {
        self.gave_up.get().cloned().map_or(Ok(()), Err)
    }

    /// Runs `operation` until it works or patience runs out. It is told when an earlier try may
    /// have been carried out, so that it can look before it writes again.
    pub fn retrying<T>(&self, mut operation: impl FnMut(bool) -> Reply<T>) -> Reply<T> {
        let mut may_be_done = false;
        let mut failed_attempts = 0;
        loop {
            let started = Instant::now();
            let failure = match operation(may_be_done) {
                Ok(done) => return Ok(done),
                Err(failure) => failure,
            };
            let wait = match failure.kind {
                Kind::RateLimited(wait) => wait,
                Kind::Uncertain => FIRST_BACKOFF * 2u32.pow(failed_attempts),
                Kind::Refused(_) | Kind::Final => return Err(failure),
            };
            failed_attempts += 1;
            may_be_done |= failure.kind == Kind::Uncertain;

            self.spend(started.elapsed());
            let is_too_long = wait > self.left.get();
            if failed_attempts == ATTEMPTS || is_too_long {
                let last = Failure::new(&failure);
                if is_too_long || matches!(failure.kind, Kind::RateLimited(_)) {
                    self.gave_up.get_or_init(|| last.clone());
                }
                return Err(last);
            }
            tracing::info!(%failure, ?wait, "trying again");
            self.spend(wait);
            thread::sleep(wait);
        }
    }

    fn spend(&self, time: Duration) {
        self.left.set(self.left.get().saturating_sub(time));
    }
}
