//! Waivers, and the emergency override.

use super::mock::{PROJECT_BOT, TEAMS_TOKEN};
use super::*;

const WAIVABLE: &str =
    "version: 1\nrules:\n  - id: small\n    require: change.added < 1\n    waivable-by: [maintain]\n";

fn waiver(world: &World) -> String {
    format!("patchgate waive small {}: it is one line", world.pull().head)
}

fn emergency(world: &World) -> String {
    format!("patchgate override {}: the site is down", world.pull().head)
}

fn on_call<'a>(world: &'a World, who: &str) -> Job<'a> {
    world.job().set(&[("PATCHGATE_OVERRIDE_BY", who), ("PATCHGATE_TEAMS_TOKEN", TEAMS_TOKEN)])
}

#[test]
fn the_line_in_the_comment_waives_the_rule_until_the_diff_changes() {
    on_both(WAIVABLE, |world| {
        world.job().run().exits(1);
        let comment = world.comment();
        let line = comment.split('`').find(|piece| piece.starts_with("patchgate waive")).unwrap();
        world.say("maintainer", line);
        world.job().run().exits(1).prints("put a reason in place of REASON");
        world.say("maintainer", &format!("{}: it is one line", line.split_once(':').unwrap().0));
        assert_eq!(world.job().decision(0)["rules"][0]["status"], "waived");
        assert_has(&world.comment(), "it is one line");
        world.rebase_over(&[("README.md", "A shop.\n")]);
        world.job().run().exits(0);
        world.push(&[("src/more.py", "more = True\n")]);
        world.job().run().exits(1).prints("the diff has changed since");
    });
}

#[test]
fn the_author_the_unentitled_and_the_jobs_own_token_cannot_waive() {
    on_both(WAIVABLE, |world| {
        world.mock.state().users.get_mut("author").unwrap().role = "admin".into();
        for user in ["author", "writer", "outsider", world.pick(mock::ACTIONS_BOT, PROJECT_BOT)] {
            world.say(user, &waiver(world));
        }
        let run = world.job().run().exits(1);
        run.prints("author's waiver of small does not count").prints("writer's waiver of small does not count");
    });
}

#[test]
fn an_edited_or_retargeted_waiver_does_not_count() {
    on_both(WAIVABLE, |world| {
        world.say("maintainer", &waiver(world));
        world.edit(|pull| pull.comments[0].edited_at = Some(mock::tick()));
        world.job().run().exits(1).prints("the comment was edited");
        world.say("maintainer", &waiver(world));
        world.retarget("main");
        world.job().run().exits(1).prints("the target branch has changed");
    });
}

#[test]
fn a_reaction_voids_neither_a_waiver_nor_an_override() {
    on_both(WAIVABLE, |world| {
        for command in [emergency(world), waiver(world)] {
            world.say("maintainer", &command);
            world.edit(|pull| pull.comments.last_mut().unwrap().reacted_at = Some(mock::tick()));
            on_call(world, "@maintainer").run().exits(0);
        }
        world.job().run().exits(0);
    });
}

#[test]
fn a_waiver_and_an_override_end_when_the_target_is_reset_and_the_diff_grows() {
    on_both(WAIVABLE, |world| {
        world.stack_on_release();
        world.say("maintainer", &format!("{}\n{}", waiver(world), emergency(world)));
        world.job().run().exits(0);
        world.move_release("main");
        on_call(world, "@maintainer").run().exits(1).prints("the target branch was reset");
    });
}

#[test]
fn a_review_can_waive_unless_it_was_edited() {
    let world = World::new(Host::GitHub, WAIVABLE);
    let review =
        Review { user: "maintainer".into(), state: "COMMENTED".into(), body: waiver(&world), ..Review::default() };
    world.edit(|pull| pull.reviews.push(review));
    world.job().run().exits(0);
    world.edit(|pull| pull.reviews[0].edited = true);
    world.job().run().exits(1).prints("edited");
}

#[test]
fn a_flood_of_other_peoples_waivers_does_not_bury_the_real_one() {
    on_both(WAIVABLE, |world| {
        world.say("maintainer", &waiver(world));
        for (user, number) in itertools::iproduct!(["author", "writer", "dba", "reader", "outsider"], 0..25) {
            world.say(user, &format!("patchgate waive small {number:012}: no"));
        }
        world.job().run().exits(0);
        assert!(world.requests().len() < 25, "{} requests", world.requests().len());
    });
}

#[test]
fn someone_on_call_overrides_any_verdict_and_the_reason_is_recorded() {
    on_both(TESTS_PASS, |world| {
        world.say("author", &emergency(world));
        world.job().junit(RED).run().exits(1);
        on_call(world, "@acme/on-call").junit(RED).run().exits(1).prints("they are not on call");
        let decision = on_call(world, "@writer, @Author").junit(RED).decision(0);
        assert_has(&decision.to_string(), r#"{"by":"author","reason":"the site is down"}"#);
        assert_has(&world.comment(), "the site is down");
        world.assert_status("success");
        world.push(&[("src/more.py", "more = True\n")]);
        on_call(world, "@author").junit(RED).run().exits(1);
    });
}

#[test]
fn an_override_lets_a_broken_policy_be_repaired() {
    on_both("version: 1\nrules: [", |world| {
        world.push(&[(".patchgate.yml", TESTS_PASS)]);
        on_call(world, "@acme/on-call").run().exits(2);
        world.say("maintainer", &emergency(world));
        on_call(world, "@acme/on-call").run().exits(0).prints("the site is down");
        assert_has(&world.comment(), "emergency override");
        world.assert_status("success");
    });
}
