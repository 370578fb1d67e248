//! Reading a child's output while it runs.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, ExitStatus};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use patchgate_core::{Context, Result};

use super::process::Child;

/// The last of a test's output, which is where it says why it failed.
#[derive(Default)]
pub struct Tail(String);

impl Tail {
    const KEPT: usize = 1 << 16;

    pub fn push(&mut self, text: &str) {
        self.0.push_str(text);
        if self.0.len() > 2 * Self::KEPT {
            self.0.drain(..self.0.ceil_char_boundary(self.0.len() - Self::KEPT));
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// Which of a child's streams a piece of output came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    /// Writes to our own stream of this kind. A reader that has left does not stop the tests.
    pub fn write(self, bytes: &[u8]) {
        fn flushed(mut to: impl io::Write, bytes: &[u8]) -> io::Result<()> {
            to.write_all(bytes).and_then(|()| to.flush())
        }
        let _ = if self == Self::Out { flushed(io::stdout(), bytes) } else { flushed(io::stderr(), bytes) };
    }
}

/// How [`watch`] treats a child's output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    /// Each stream goes on to ours at once.
    Apart,
    /// Both streams are read in their true order, and go on to our standard output at once.
    Together,
    /// Both streams are read in their true order, and nothing is passed on.
    Never,
}

/// Runs a command, and hands over each line that it prints.
pub fn watch(command: Command, echo: Echo, on_line: impl FnMut(Stream, &[u8]) + Send) -> Result<ExitStatus> {
    let program = command.get_program().display().to_string();
    let run = |mut command: Command| {
        let child = Child::spawn(&mut command).context(format_args!("cannot run `{program}`"))?;
        drop(command);
        child.wait().context(&program)
    };
    watch_with(command, echo, on_line, run)
}

/// Like [`watch`], where `run` starts the command and waits for it. It must drop the command, which holds the pipes.
pub fn watch_with<T>(
    mut command: Command,
    echo: Echo,
    on_line: impl FnMut(Stream, &[u8]) + Send,
    run: impl FnOnce(Command) -> Result<T>,
) -> Result<T> {
    /// A process that the tests left running may hold the pipes open for ever.
    const LINGER: Duration = Duration::from_secs(2);
    let program = command.get_program().display().to_string();
    let (sender, lines) = mpsc::sync_channel(256);
    let listen = |stream: Stream| -> io::Result<io::PipeWriter> {
        let (reader, writer) = io::pipe()?;
        let sender = sender.clone();
        let echo = Some(stream).filter(|_| echo != Echo::Never);
        thread::spawn(move || read_lines(reader, echo, |line| sender.send((stream, line)).is_ok()));
        Ok(writer)
    };
    let out = listen(Stream::Out).context(&program)?;
    let err = if echo == Echo::Apart { listen(Stream::Err) } else { out.try_clone() }.context(&program)?;
    command.stdout(out).stderr(err);
    drop(sender);
    let ended = OnceLock::<Instant>::new();
    thread::scope(|scope| {
        let (ended, mut on_line) = (&ended, on_line);
        scope.spawn(move || {
            while ended.get().is_none_or(|ended| ended.elapsed() < LINGER) {
                match lines.recv_timeout(LINGER / 8) {
                    Ok((stream, line)) => on_line(stream, &line),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(_) => return,
                }
            }
            lines.try_iter().take(100_000).for_each(|(stream, line)| on_line(stream, &line));
        });
        let status = run(command);
        ended.get_or_init(Instant::now);
        status
    })
}

fn read_lines(reader: impl Read, echo: Option<Stream>, mut deliver: impl FnMut(Vec<u8>) -> bool) {
    /// Echoes what is read before it makes a whole line, as a row of dots never does.
    struct Echoing<R>(R, Option<Stream>);
    impl<R: Read> Read for Echoing<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let size = self.0.read(buffer)?;
            self.1.inspect(|stream| stream.write(&buffer[..size]));
            Ok(size)
        }
    }
    const MAX_LINE: u64 = 1 << 16;
    let mut reader = BufReader::new(Echoing(reader, echo));
    loop {
        let mut line = Vec::new();
        if (&mut reader).take(MAX_LINE).read_until(b'\n', &mut line).unwrap_or(0) == 0 || !deliver(line) {
            return;
        }
    }
}
