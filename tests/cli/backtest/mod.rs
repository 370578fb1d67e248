mod inputs;
mod paper;
mod quality;
mod rules;

use serde_json::Value;

use crate::support::Project;

fn backtest(project: &Project, flags: &[&str]) -> Value {
    project.run(&[&["backtest", "--format", "json"], flags].concat()).exits(0).json()
}

/// Writes a policy with these rules, in flow style, to `try.yml` beside the repository.
fn policy(project: &Project, rules: &[&str]) -> String {
    let path = project.outside("try.yml");
    let rules: String = rules.iter().map(|rule| format!("  - {{{rule}}}\n")).collect();
    std::fs::write(&path, format!("version: 1\nrules:\n{rules}")).unwrap();
    path.to_str().unwrap().to_owned()
}

fn lines(name: &str, count: usize) -> String {
    (0..count).map(|at| format!("{name}_{at} = work({name}, {at})\n")).collect()
}

/// Six settled changes, of which `pay` and `big` needed a fix. Then, a young change and two young fixes.
fn shop() -> Project {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    for (path, name, count) in [
        ("billing/pay.py", "pay", 3),
        ("billing/tax.py", "tax", 2),
        ("shop/big.py", "big", 40),
        ("shop/wide.py", "wide", 30),
        ("shop/cart.py", "cart", 10),
        ("shop/tiny.py", "tiny", 1),
    ] {
        project.write(path, lines(name, count)).commit(&format!("Add {name}"));
    }
    project.wait_days(200);
    project.write("billing/new.py", lines("new", 5)).commit("Add new");
    project.write("billing/pay.py", lines("pay", 3).replace("work(pay, 1)", "rest(pay, 1)")).commit("Fix a crash");
    project.write("shop/big.py", lines("big", 40).replace("work(big, 7)", "rest(big, 7)")).commit("Fix a hang");
    project
}
