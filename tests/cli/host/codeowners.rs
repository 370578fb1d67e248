//! Code owners, in each host's syntax.

use super::mock::TEAMS_TOKEN;
use super::*;
use crate::support::Run;

fn owned(host: Host, path: &str, text: &str) -> World {
    let world = World::new(host, &requiring("approvals.codeowners"));
    world.rebase_over(&[(path, text)]);
    world
}

fn check(world: &World) -> Run {
    world.job().set(&[("PATCHGATE_TEAMS_TOKEN", TEAMS_TOKEN)]).run()
}

#[test]
fn a_pull_request_that_weakens_codeowners_still_needs_the_owners() {
    for host in HOSTS {
        let world = owned(host, "CODEOWNERS", "* @maintainer\n");
        world.push(&[("CODEOWNERS", "* @writer\n"), (".github/CODEOWNERS", "* @writer\n")]);
        world.approve("writer");
        check(&world).exits(1).prints("ask @maintainer");
        world.assert_status("pending");
        world.approve("maintainer");
        check(&world).exits(0);
    }
}

#[test]
fn on_github_the_last_matching_line_names_the_owners() {
    let world = owned(Host::GitHub, ".github/CODEOWNERS", "* @maintainer\n/src/ @acme/DBA @nobody # or @writer\n");
    world.approve("maintainer");
    world.approve("writer");
    check(&world).exits(1).prints("ask @acme/DBA or @nobody for src/shop.py");
    world.approve("dba");
    check(&world).exits(0);
}

#[test]
fn on_gitlab_each_section_needs_its_own_approvals() {
    let text = "[Code][2] @writer @acme/dba\nsrc/\n[Lead]\n*.py @@maintainer\n^[Optional]\n* @reader\n";
    let world = owned(Host::GitLab, ".gitlab/CODEOWNERS", text);
    for (user, status) in [("writer", 1), ("dba", 1), ("maintainer", 0)] {
        world.approve(user);
        check(&world).exits(status);
    }
}

#[test]
fn it_is_read_however_it_was_saved_but_an_empty_one_approves_nothing() {
    let world = owned(Host::GitHub, "CODEOWNERS", "");
    check(&world).exits(2).prints("CODEOWNERS: no line of it names an owner");
    for text in ["\u{feff}* @dba\r\n", "# Owners\r* @dba\r"] {
        world.commit_to("main", &[("CODEOWNERS", text)]);
        check(&world).exits(1).prints("ask @dba for");
    }
}

#[test]
fn a_file_that_is_moved_away_needs_its_old_owners() {
    for host in HOSTS {
        let world = owned(host, "CODEOWNERS", "/src/ @dba\n");
        world.project.git(&["reset", "-q", "--hard", "main"]);
        world.project.git(&["mv", "src/shop.py", "shop.py"]);
        world.push(&[]);
        check(&world).exits(1).prints("ask @dba for src/shop.py");
    }
}

#[test]
fn an_owner_who_cannot_be_looked_up_is_unknown() {
    for host in HOSTS {
        for (owner, cause) in [("dev@example.com", "use their login"), ("@acme/hidden", "acme/hidden")] {
            let world = owned(host, "CODEOWNERS", &format!("* {owner}\n"));
            world.approve("writer");
            check(&world).exits(2).prints(cause);
        }
    }
}
