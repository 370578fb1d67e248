//! The one comment.

use super::*;

#[test]
fn it_gives_the_verdict_the_suspects_the_way_out_and_the_risk_in_that_order() {
    for host in HOSTS {
        let world = World::demo(host);
        world.job().with_demo_reports().run().exits(1);
        let comment = world.comment();
        world.record("md", comment.as_bytes());
        let link = format!("{}/{}/src/shop/pricing.py#L16)", world.pick("shop/blob", "shop/-/blob"), world.pull().head);
        let parts = ["### ❌ patchgate blocked", &link, "2 of 2 failing", "To unblock", "**Risk:**", "<details>"];
        let places = parts.map(|part| comment.find(part).unwrap_or_else(|| panic!("no {part} in {comment}")));
        assert!(places.is_sorted(), "{comment}");
    }
}

#[test]
fn a_clean_pull_request_gets_none() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(GREEN).run().exits(0);
        assert!(world.pull().comments.is_empty());
        world.assert_status("success");
    });
}

#[test]
fn it_is_edited_in_place_until_it_turns_green() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(RED).run().exits(1);
        let id = world.pull().comments[0].at;
        world.job().junit(RED).run().exits(1);
        assert_has(&world.comment(), "blocked");
        let head = world.push(&[("src/fix.py", "fixed = True\n")]);
        world.job().junit(GREEN).run().exits(0);
        assert_has(&world.comment(), "✅ patchgate passed");
        assert_has(&world.comment(), &head[..7]);
        assert_lacks(&world.comment(), "blocked");
        assert_eq!(world.pull().comments[0].at, id);
    });
}

#[test]
fn it_is_found_on_a_later_page_and_a_copy_of_its_marker_is_left_alone() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(RED).run().exits(1);
        let copy = world.comment();
        world.edit(|pull| pull.comments.clear());
        world.say("writer", &copy);
        (0..230).for_each(|_| world.say("reader", "Any news?"));
        world.job().junit(RED).run().exits(1);
        world.job().junit(GREEN).run().exits(0);
        assert_has(&world.comment(), "passed");
        assert_eq!(world.pull().comments[0].body, copy);
    });
}

#[test]
fn an_app_that_may_only_comment_keeps_one_comment() {
    let world = World::new(Host::GitHub, TESTS_PASS);
    world.mock.state().tokens.insert("mock-app-token".into(), mock::Token::new("gate[bot]", &["pull-requests"]));
    world.job().token("mock-app-token").junit(RED).run().exits(1);
    world.job().token("mock-app-token").junit(RED).run().exits(1);
    assert_eq!(world.pull().comments.len(), 1);
    world.job().token("mock-app-token").junit(GREEN).run().exits(0);
    let [comment] = world.pull().comments.try_into().unwrap();
    assert_has(&comment.body, "passed");
    assert_eq!(world.requests().iter().filter(|request| request.status == 201).count(), 1);
}

#[test]
fn a_broken_policy_replaces_an_earlier_pass_with_its_cause() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(GREEN).run().exits(0);
        world.commit_to("main", &[(".patchgate.yml", &requiring("risk.scor > 1"))]);
        world.job().junit(GREEN).run().exits(2);
        assert_has(&world.comment(), "could not decide");
        assert_has(&world.comment(), "risk.scor");
        world.assert_status("error");
    });
}

#[test]
fn a_huge_result_is_cut_to_every_limit_and_keeps_its_verdict() {
    let rule = |number| {
        format!(
            "  - id: rule-{number}\n    each: line\n    require: line.number < 0\n    message: '{{{{ line.text }}}}'\n"
        )
    };
    on_both(&format!("version: 1\nrules:\n{}", (0..25).map(rule).collect::<String>()), |world| {
        world.push(&[("notes.txt", &(0..60).map(|line| format!("{line} {}\n", "🛒".repeat(190))).collect::<String>())]);
        for leg in 0..4 {
            world.job().named(&"🛒".repeat(100 + leg)).run().exits(1);
        }
        assert_has(&world.comment(), "blocked: 25 of 25 rules failed");
        assert_has(&world.comment(), "left out to fit");
        world.assert_status("failure");
    });
}

#[test]
fn a_closed_pull_request_and_no_post_get_nothing() {
    on_both(TESTS_PASS, |world| {
        world.job().junit(RED).args(&["--no-post"]).run().exits(1);
        world.edit(|pull| pull.open = false);
        world.job().junit(RED).run().exits(1);
        assert!(world.requests().iter().all(|request| request.method == "GET"));
    });
}
