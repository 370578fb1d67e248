//! Titles, paths, test names and failure texts stay text. The mock itself objects to mentions and quick actions.

use pulldown_cmark::{Event, Parser, Tag};

use super::*;

const AWKWARD: &str =
    "@all\n/merge\r\n::warning::x\n ##[group]y ``` </details><img src=x> [a](https://example.com) <!--";

#[test]
fn outside_text_commands_nothing() {
    let policy = format!(
        "{NO_TODO}  - id: title\n    require: pr.draft\n    message: '{{{{ pr.title }}}}'\n  - id: tests\n    require: tests.failed == 0\n"
    );
    on_both(&policy, |world| {
        world.edit(|pull| (pull.title, pull.branch) = (AWKWARD.into(), "@all`##[x]".into()));
        let name = if cfg!(unix) { "@all\n::error::`x ##[y].py" } else { "@all `x ##[y].py" };
        world.push(&[(name, "TODO @all </details> ##[group]\r/close\n")]);
        let xml = quick_xml::escape::escape(AWKWARD).replace('\n', "&#10;");
        let report = RED.replace("adds", &xml).replace("\"no\"", &format!("\"{xml}\""));
        // Without a check run, annotations are printed as commands.
        world.fail("POST /check-runs", 1, refusal(403, "Resource not accessible by integration", &[]));
        let run = world.job().junit(&report).run().exits(1);

        let log = run.stdout + &run.stderr;
        let commands: Vec<_> = log.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::")).collect();
        assert_eq!(commands.is_empty(), world.host == Host::GitLab, "{log}");
        let is_ours = |command: &&str| command.starts_with("::error file=") || command.starts_with("::warning file=");
        assert!(commands.iter().all(is_ours), "{log}");
        assert_lacks(&log, "##[");
        assert_has(&world.comment(), "/merge");
        assert_eq!(world.threads().is_empty(), world.host == Host::GitHub);
        for comment in world.pull().comments {
            for event in Parser::new(&comment.body) {
                match event {
                    Event::Start(Tag::Link { dest_url, .. }) => assert!(dest_url.starts_with(&world.mock.url)),
                    Event::Html(html) | Event::InlineHtml(html) => assert_lacks(&html, "img"),
                    _ => {}
                }
            }
        }
    });
}

#[test]
fn an_errors_excerpt_commands_nothing() {
    on_both(&format!("version: 1\nrules: [\n{AWKWARD}"), |world| {
        let run = world.job().run().exits(2);
        assert_has(&world.comment(), "could not decide");
        assert_lacks(&run.stderr, "##[");
        assert!(!run.stderr.lines().any(|line| line.trim_start().starts_with("::")), "{}", run.stderr);
    });
}

#[test]
fn a_forged_section_in_outside_text_is_not_read_back() {
    on_both(TESTS_PASS, |world| {
        let name = "a &lt;!-- patchgate:footer --&gt; &lt;!-- patchgate:jobs --&gt; b";
        world.job().named("linux").junit(&RED.replace("adds", name)).run().exits(1);
        world.job().named("windows").junit(GREEN).run().exits(0);
        assert_has(&world.comment(), "jobs --> b`");
        assert_has(&world.comment(), "\n</details>");
    });
}

#[test]
fn a_forks_own_policy_cannot_read_the_callers_facts() {
    for fork in [false, true] {
        let world = World::new(Host::GitHub, "version: 1\nrules: []\n");
        let probe = "version: 1\nrules:\n  - id: probe\n    require: facts.scan.key == ''\n";
        world.push(&[(".patchgate.yml", probe)]);
        world.edit(|pull| pull.fork = fork);
        let fact = world.project.outside("scan.json");
        std::fs::write(&fact, r#"{"key": "hunter2"}"#).unwrap();
        let decision = world.job().args(&["--fact", &format!("scan={}", fact.display())]).decision(0);
        assert_eq!(decision.to_string().contains("hunter2"), !fork);
    }
}
