//! The host's copy of the repository.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::MutexGuard;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::State;
use super::http::{Reply, Request};

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git
}

/// What git prints, if the mock has a repository and the command works.
pub fn ask(state: &State, args: &[&str]) -> Option<String> {
    let output = git(state.git.as_ref()?).args(args).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

pub fn commit(state: &State, id: &str) -> Option<String> {
    ask(state, &["rev-parse", "--verify", &format!("{id}^{{commit}}")])
}

/// Fetches, over git's smart protocol.
pub fn serve(state: MutexGuard<State>, request: &Request) -> Reply {
    let basic = request.header("authorization").and_then(|value| BASE64_STANDARD.decode(value.split_once(' ')?.1).ok());
    let token = basic.and_then(|login| Some(String::from_utf8(login).ok()?.split_once(':')?.1.to_owned()));
    if !token.map_or(state.public, |token| state.tokens.contains_key(&token)) {
        let headers = vec![("www-authenticate".into(), "Basic realm=\"mock\"".into())];
        return Reply { headers, ..Reply::error(401, "Authentication failed") };
    }
    let (Some(folder), Some(tail)) =
        (state.git.clone(), request.path.strip_prefix(&format!("/{}.git", state.repository)))
    else {
        return Reply::error(404, "Repository not found");
    };
    drop(state);
    let mut backend = git(&folder);
    backend.args(["-c", "uploadpack.allowFilter=true", "http-backend"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    backend.env("GIT_PROJECT_ROOT", ".").env("GIT_HTTP_EXPORT_ALL", "1").env("PATH_INFO", tail).stderr(Stdio::null());
    backend.env("REQUEST_METHOD", &request.method);
    backend.env("QUERY_STRING", request.target.split_once('?').unwrap_or_default().1);
    let passed_on = [
        ("CONTENT_TYPE", "content-type"),
        ("HTTP_CONTENT_ENCODING", "content-encoding"),
        ("GIT_PROTOCOL", "git-protocol"),
    ];
    backend.envs(passed_on.into_iter().filter_map(|(variable, header)| Some((variable, request.header(header)?))));
    let mut backend = backend.spawn().unwrap();
    backend.stdin.take().unwrap().write_all(&request.body).unwrap();
    let output = backend.wait_with_output().unwrap().stdout;
    let (head, body) = output.split_at(memchr::memmem::find(&output, b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8_lossy(head);
    let header = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
    Reply {
        status: header("Status: ").map_or(200, |status| status[..3].parse().unwrap()),
        headers: Vec::from_iter(header("Content-Type: ").map(|kind| ("content-type".into(), kind.into()))),
        body: body.to_vec(),
    }
}

/// The old and the new number of each line that a diff shows for one file.
pub fn shown_lines(diff: &str) -> Vec<(Option<u64>, Option<u64>)> {
    let (mut old, mut new, mut lines) = (0, 0, Vec::new());
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        let start = |word: usize| line.split(' ').nth(word).unwrap()[1..].split(',').next().unwrap().parse().unwrap();
        let (is_old, is_new) = (line.starts_with([' ', '-']), line.starts_with([' ', '+']));
        if line.starts_with("@@") {
            (old, new) = (start(1), start(2));
        } else if is_old || is_new {
            lines.push((is_old.then_some(old), is_new.then_some(new)));
            (old, new) = (old + u64::from(is_old), new + u64::from(is_new));
        }
    }
    lines
}
