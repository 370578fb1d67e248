//! Where requests go: other installations, proxies, private CAs, and nowhere else.

use std::fs;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::mock::{Mock, State};
use super::*;

#[test]
fn a_job_inherits_no_token_or_address_from_whoever_runs_the_tests() {
    on_both(TESTS_PASS, |world| {
        let mut env = world.project.isolated("git");
        let inherited = crate::support::Run::of(env.args(["-c", "alias.env=!env", "env"])).exits(0).stdout;
        assert_lacks(&inherited, "CARGO_MANIFEST_DIR");
        for (_, value) in world.job().command().get_envs() {
            let value = value.unwrap().to_string_lossy();
            assert!(!value.contains("://") || value.starts_with(&world.mock.url), "{value}");
        }
    });
}

#[test]
fn a_request_for_another_server_fails_the_scenario() {
    let (world, other) = (World::new(Host::GitHub, TESTS_PASS), Mock::start(State::default(), 0, None));
    world.job().set(&[("GITHUB_API_URL", &other.url), ("no_proxy", "")]).junit(RED).run();
    assert!(other.state().requests.is_empty());
    assert_has(&std::mem::take(&mut world.mock.state().violations).concat(), &other.url);
}

#[test]
fn there_is_no_default_host() {
    on_both(TESTS_PASS, |world| {
        let variable = world.pick("GITHUB_API_URL", "CI_API_V4_URL");
        world.job().set(&[(variable, "")]).junit(RED).run().exits(1).logs(&format!("{variable} is not set"));
        assert!(world.requests().is_empty());
    });
}

#[test]
fn enterprise_servers_path_prefix_is_kept() {
    let world = World::new(Host::GitHub, APPROVED);
    let (rest, graphql) = (format!("{}/api/v3/", world.mock.url), format!("{}/api/graphql", world.mock.url));
    world.job().set(&[("GITHUB_API_URL", &rest), ("GITHUB_GRAPHQL_URL", &graphql)]).run().exits(1);
    assert_eq!(world.check_run()["conclusion"], "neutral");
    assert!(world.requests().iter().all(|request| request.path.starts_with("/api/")));
}

#[test]
fn the_api_and_git_go_through_a_proxy() {
    on_both(TESTS_PASS, |world| {
        let behind = Mock::start(State::default(), 0, None);
        world.mock.state().is_proxy = true;
        let job =
            world.job().set(&[("GITHUB_API_URL", &behind.url), ("GITHUB_SERVER_URL", &behind.url), ("no_proxy", "")]);
        job.git(&[
            "remote",
            "set-url",
            "origin",
            &job.git(&["remote", "get-url", "origin"]).replace(&world.mock.url[7..], &behind.url[7..]),
        ]);
        job.set(&[("CI_API_V4_URL", &format!("{}/api/v4", behind.url))]).junit(RED).run().exits(1);
        assert_has(&world.comment(), "blocked");
        assert!(behind.state().requests.is_empty());
    });
}

#[test]
fn a_private_ca_is_trusted_once_it_is_named() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    #[allow(deprecated, reason = "the other provider needs cmake to build")]
    let tls = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = Arc::new(tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap());
    for host in HOSTS {
        let world = World::served(host, TESTS_PASS, Some(Arc::clone(&tls)));
        let job = world.job().junit(RED);
        job.run().exits(2).logs("PATCHGATE_CA_FILE");
        assert!(world.requests().is_empty());
        let file = job.path("ca.pem");
        fs::write(&file, identity.cert.pem()).unwrap();
        job.set(&[(world.pick("PATCHGATE_CA_FILE", "CI_SERVER_TLS_CA_FILE"), &file)]).run().exits(1);
        assert_has(&world.comment(), "blocked");
    }
}

#[test]
fn neither_a_redirect_nor_a_link_leads_the_token_elsewhere() {
    on_both(APPROVED, |world| {
        let other = Mock::start(State::default(), 0, None);
        let (address, link) = (format!("{}/moved", other.url), format!("<{}/moved?page=2>; rel=\"next\"", other.url));
        world.fail(world.pick("GET /reviews", "GET /approvals"), 1, refusal(307, "Moved", &[("location", &address)]));
        world.fail(world.pick("GET /statuses", "GET /discussions"), 1, Effect::AddHeader("link".into(), link));
        world.job().run().exits(2);
        world.fail(
            "GET /info/refs",
            usize::MAX,
            refusal(302, "Moved", &[("location", &format!("{address}/info/refs?service=git-upload-pack"))]),
        );
        world.job().run().exits(2);
        assert!(world.requests().iter().any(|request| request.query.contains_key("page")));
        assert!(other.state().requests.iter().all(|request| request.token.is_none()));
    });
}
