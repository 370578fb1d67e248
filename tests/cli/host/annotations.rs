//! Remarks on lines: the check run, threads, Code Quality and SARIF.

use std::fs;

use super::*;

const PRICING: &str = "src/shop/pricing.py";

/// The demo, with two lines of `pricing.py` only on `main`. The merge is then the tree that the
/// reports were recorded on, with the fault on line 16. At the head it is on line 14.
fn behind_main(host: Host) -> World {
    let world = World::demo(host);
    let whole = |branch: &str| world.project.git(&["show", &format!("{branch}:{PRICING}")]) + "\n";
    let cut = |text: &str| text.replace("    for price, quantity in items:\n        total += price * quantity\n", "");
    let (on_main, on_feature, tested) = (whole("main"), whole("feature"), world.id("feature^{tree}"));
    world.commit_to("main", &[(PRICING, &cut(&on_main))]);
    world.project.git(&["reset", "-q", "--soft", "main"]);
    world.commit_to("feature", &[(PRICING, &cut(&on_feature))]);
    world.commit_to("main", &[(PRICING, &on_main)]);
    world.sync();
    assert_eq!(world.id("refs/pull/7/merge^{tree}"), tested);
    assert_eq!(whole("feature").lines().nth(13), Some("        rate = 5"));
    world
}

fn annotations(world: &World) -> Vec<Value> {
    world.check_run()["output"]["annotations"].as_array().cloned().unwrap_or_default()
}

#[test]
fn the_check_run_marks_the_heads_line_although_the_merge_was_tested() {
    let world = behind_main(Host::GitHub);
    let job = world.job().with_demo_reports();
    job.run().exits(1);
    let (run, annotations) = (world.check_run(), annotations(&world));
    assert_eq!((&run["head_sha"], &run["conclusion"]), (&json!(world.pull().head), &json!("failure")));
    let first = &annotations[0];
    assert_eq!((&first["path"], &first["start_line"], &first["end_line"]), (&json!(PRICING), &json!(14), &json!(14)));
    assert_has(first["message"].as_str().unwrap(), "2 of 2 failing");
    assert!(annotations.len() <= 5);
    for (annotation, rank) in annotations.iter().zip(1..) {
        assert_eq!(annotation["title"], format!("Suspect {rank} for the failing tests"));
    }
    assert_has(&world.comment(), "pricing.py#L14)");
    assert_has(&job.read("summary"), "pricing.py#L14)");
    assert_eq!(job.output("verdict"), "blocked");
    assert_eq!(job.output("suspects"), annotations.len().to_string());
    assert_eq!(job.output("tested"), world.id("refs/pull/7/merge"));
}

#[test]
fn a_privileged_job_renumbers_the_reports_of_another() {
    let world = behind_main(Host::GitHub);
    let (tested, main) = (world.id("refs/pull/7/merge"), world.id("main"));
    let job = || Job::at(&world, &main).event("pull_request_target", Job::pull_payload(&world)).with_demo_reports();
    world.commit_to(
        "main",
        &[(
            PRICING,
            &(world.project.git(&["show", &format!("main:{PRICING}")]).replace("total = 0", "# Later.\n    total = 0")
                + "\n"),
        )],
    );
    world.sync();
    job().args(&["--tested", &tested]).run().exits(1);
    assert_eq!(annotations(&world)[0]["start_line"], 14);
    job().args(&["--tested", &main]).run().exits(2).logs("neither the head");
}

#[test]
fn a_thread_marks_the_heads_line_in_merged_result_and_train_pipelines() {
    for kind in ["merged_result", "merge_train"] {
        let world = behind_main(Host::GitLab);
        let (head, mut base) = (world.pull().head, world.id("main"));
        if kind == "merge_train" {
            world.project.git(&["branch", "ahead", "main"]);
            base = world.commit_to("ahead", &[("ahead.txt", "queued first\n")]);
        }
        let commit = world.merge(&base, &head, "Merge for testing");
        let job = world.job().set(&[
            ("CI_COMMIT_SHA", &commit),
            ("CI_MERGE_REQUEST_EVENT_TYPE", kind),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &head),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &base),
        ]);
        job.git(&["fetch", "-q", "--depth=1", &format!("file://{}", world.project.root().display()), &commit]);
        job.git(&["checkout", "-q", &commit]);
        let job = job.with_demo_reports().args(&["--format", "json"]);
        assert_eq!(job.run().exits(1).json()["change"]["files"], 4);
        let position = world.threads()[0].position.clone().unwrap();
        assert_eq!((&position["new_path"], &position["new_line"]), (&json!(PRICING), &json!(14)));
        assert_eq!(job.code_quality()[0]["location"], json!({"path": PRICING, "lines": {"begin": 14}}));
    }
}

#[test]
fn a_suspect_outside_the_diff_reaches_the_reader() {
    for host in HOSTS {
        let world = World::demo(host);
        let readme = world.project.git(&["show", "feature:README.md"]);
        world.project.git(&["branch", "-f", "main", "feature"]);
        world.push(&[("README.md", &format!("{readme} Really.\n"))]);
        world.job().with_demo_reports().run().exits(1);
        assert_has(&world.comment(), "pricing.py#L16)");
        assert!(world.threads().is_empty());
    }
}

#[test]
fn threads_are_opened_once_resolved_when_outdated_and_reopened() {
    let world = World::new(Host::GitLab, NO_TODO);
    let resolved = || world.threads().iter().map(|thread| thread.resolved_by.is_some()).collect::<Vec<_>>();
    let push = |text, status| {
        world.push(&[("plan.py", text)]);
        world.job().run().exits(status);
    };
    push("# TODO tax\n# TODO refunds\n", 1);
    push("import os\n# TODO tax\n# TODO refunds\n", 1);
    assert_eq!(resolved(), [false, false]);
    push("# TODO refunds\n", 1);
    assert_eq!(resolved(), [true, false]);
    world.edit(|pull| pull.comments.last_mut().unwrap().resolved_by = Some("writer".into()));
    push("# TODO tax\n# TODO refunds\n", 1);
    assert_eq!(resolved(), [false, true], "what a person resolved stays resolved");
}

#[test]
fn a_thread_follows_a_rename_and_leaves_another_jobs_alone() {
    let world = World::new(Host::GitLab, NO_TODO);
    let text: String = (0..20).map(|number| format!("step_{number} = {number}\n")).collect();
    world.rebase_over(&[("old.py", &text)]);
    world.project.git(&["mv", "old.py", "new.py"]);
    world.push(&[("new.py", &format!("{text}# TODO\n"))]);
    world.job().run().exits(1);
    let position = world.threads()[0].position.clone().unwrap();
    assert_eq!((&position["old_path"], &position["new_line"]), (&json!("old.py"), &json!(21)));
    world.push(&[("new.py", &text)]);
    world.job().named("other").run().exits(0);
    assert_eq!(world.threads()[0].resolved_by, None);
}

#[test]
fn many_offenders_give_few_annotations_and_whole_reports() {
    on_both(NO_TODO, |world| {
        world.push(&[("odd [dir]/plan é.py", &"# TODO {soon}\n".repeat(70))]);
        let job = world.job().args(&["--sarif", "../out.sarif", "--code-quality", "../quality.json"]);
        job.run().exits(1);
        match world.host {
            Host::GitHub => assert_eq!(annotations(world).len(), 20),
            Host::GitLab => assert_eq!(world.threads().len(), 3),
        }
        let quality: Vec<Value> = serde_json::from_str(&job.read("quality.json")).unwrap();
        let fingerprints: std::collections::BTreeSet<_> =
            quality.iter().map(|entry| entry["fingerprint"].as_str()).collect();
        assert_eq!((quality.len(), fingerprints.len()), (70, 70));
        assert_eq!(quality[0]["severity"], "blocker");
        let sarif: Value = serde_json::from_str(&job.read("out.sarif")).unwrap();
        let place = &sarif["runs"][0]["results"][69]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "odd%20%5Bdir%5D/plan%20%C3%A9.py");
        assert_eq!(place["region"]["startLine"], 70);
        world.record("sarif", job.read("out.sarif").as_bytes());
    });
}

#[test]
fn sarif_holds_the_suspects_and_is_empty_for_a_clean_change() {
    let results = |world: &World, job: Job, status| {
        let job = job.args(&["--sarif", "out.sarif"]);
        job.run().exits(status);
        let bytes = fs::read(job.checkout().join("out.sarif")).unwrap();
        world.record("sarif", &bytes);
        serde_json::from_slice::<Value>(&bytes).unwrap()["runs"][0]["results"].take()
    };
    let (failing, clean) = (World::demo(Host::GitHub), World::new(Host::GitHub, NO_TODO));
    assert_eq!(results(&failing, failing.job().with_demo_reports(), 1)[0]["ruleId"], "suspect");
    assert_eq!(results(&clean, clean.job(), 0), json!([]));
}
