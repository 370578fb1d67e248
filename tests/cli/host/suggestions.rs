//! A fix to click.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::*;
use crate::support::Run;

/// Pushes `line` as the second of `src/shop.py`.
fn push_line(world: &World, line: &str) {
    world.push(&[("src/shop.py", &format!("def total():\n{line}\n"))]);
}

/// A job whose test failed, and passed with `<=` in place of the `<` on that line.
fn with_fix<'a>(world: &'a World, line: &str) -> Job<'a> {
    let job = world.job();
    Run::of(&mut job.patchgate(&[
        "collect",
        "--budget",
        "0",
        "--",
        "git",
        "diff",
        "--quiet",
        "--no-index",
        "src/shop.py",
        ".patchgate.yml",
    ]))
    .exits(1);
    let mut folders =
        fs::read_dir(job.checkout().join("patchgate-reports")).unwrap().map(|entry| entry.unwrap().path());
    let run = folders.find(|path| path.is_dir()).unwrap();
    let fix = json!({"line": 2, "end_line": 2, "replaces": line, "text": line.replace(" < ", " <= "), "passed": 1});
    let tried =
        json!({"path": "src/shop.py", "line": 2, "test": "shop::adds", "tests": 1, "effect": "passed", "fix": fix});
    fs::write(run.join("trials.json"), json!({"statements": [tried]}).to_string()).unwrap();
    fs::write(run.join("junit.xml"), RED).unwrap();
    job
}

/// The text of each suggestion that is still open, as the host would read it.
fn suggested(world: &World) -> Vec<String> {
    let mut texts = Vec::new();
    for thread in world.threads().iter().filter(|thread| thread.resolved_by.is_none()) {
        let events: Vec<Event> = Parser::new(&thread.body).collect();
        for pair in events.windows(2) {
            if let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))), Event::Text(text)] = pair {
                assert_eq!(**kind, *world.pick("suggestion", "suggestion:-0+0"));
                assert_eq!(thread.position.as_ref().unwrap()[world.pick("line", "new_line")], 2);
                texts.push(text.to_string());
            }
        }
    }
    texts
}

const LINE: &str = "    return count < limit";

#[test]
fn it_is_posted_once_and_goes_when_it_no_longer_holds() {
    on_both(TESTS_PASS, |world| {
        push_line(world, LINE);
        world.fail(world.pick("POST /pulls/7/comments", "POST /discussions"), 1, Effect::LoseReply);
        for _ in 0..2 {
            assert_eq!(with_fix(world, LINE).run().exits(1).stderr, "");
            assert_eq!(suggested(world), ["    return count <= limit\n"]);
            assert_eq!(world.threads().len(), 1);
            world.push(&[("README.md", &world.pull().head)]);
        }
        world.job().junit(GREEN).run().exits(0);
        assert_eq!(suggested(world), [""; 0]);
        assert_eq!(world.threads().len(), world.pick(0, 1));
    });
}

#[test]
fn a_reply_outlives_it() {
    let world = World::new(Host::GitHub, TESTS_PASS);
    push_line(&world, LINE);
    with_fix(&world, LINE).run().exits(1);
    let ours = world.threads().remove(0);
    let reply = Comment { reply_to: Some(ours.at), position: ours.position, body: "Why?".into(), ..Comment::default() };
    world.edit(|pull| pull.comments.push(reply));
    world.job().junit(GREEN).run().exits(0);
    assert_eq!((suggested(&world).len(), world.threads().len()), (0, 2));
}

#[test]
fn its_text_stays_text() {
    on_both(TESTS_PASS, |world| {
        let line = "    return count < limit  # ```` @all /merge <!-- </details>";
        push_line(world, line);
        with_fix(world, line).run().exits(1);
        assert_eq!(suggested(world), [format!("{}\n", line.replace(" < ", " <= "))]);

        for unfit in ["\u{202e}", world.pick(mock::GITHUB_TOKEN, mock::GITLAB_TOKEN)] {
            let line = format!("{LINE}  # {unfit}");
            push_line(world, &line);
            assert!(with_fix(world, &line).decision(1).to_string().contains("count <= limit"));
            assert_eq!(suggested(world), [""; 0]);
        }
    });
}

#[test]
fn an_advisory_gate_posts_none() {
    on_both(TESTS_PASS, |world| {
        push_line(world, LINE);
        with_fix(world, LINE).args(&["--advisory"]).run().exits(0);
        assert!(world.threads().is_empty());
    });
}
