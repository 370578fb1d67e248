//! Evaluates a policy on facts that this program makes up, with no git, network or model.
//!
//! Run it with `cargo run --example own_facts`.

use patchgate::policy::facts::{Approvals, File, Person};
use patchgate::policy::{Facts, Policy, Verdict};
use serde_json::json;

const POLICY: &str = r#"
version: 1
rules:
  - id: production-needs-two
    when: change.touches("environments/production/**")
    require: approvals.count >= 2
  - id: nothing-destroyed
    require: facts.plan.destroy == 0
    message: The plan destroys {{ facts.plan.destroy }} resources.
"#;

fn main() -> patchgate::Result<()> {
    let policy = Policy::parse("deploy.yml", POLICY)?;

    // Whatever is left out is unknown, and a rule that needs it cannot pass.
    let mut facts = Facts::default();
    facts.change.files.push(File { path: "environments/production/main.tf".into(), ..File::default() });
    if policy.needs().approvals() {
        facts.approvals = Ok(Approvals { users: vec![Person::named("ann")], ..Approvals::default() });
    }
    facts.facts.insert("plan".into(), Ok(json!({"add": 3, "destroy": 0})));

    let evaluation = policy.evaluate(&facts);
    for rule in &evaluation.rules {
        println!("{}: {:?}", rule.id, rule.status);
        rule.unblock.iter().for_each(|advice| println!("  to unblock: {advice}"));
    }
    assert_eq!(evaluation.verdict, Verdict::Blocked);
    Ok(())
}
