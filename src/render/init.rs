//! What `init` did, and what is left for the user.

use itertools::Itertools;
use patchgate_core::terminal::{inert, inert_lines};

use crate::scaffold::init::{Host, PLACEHOLDER, Request, Setup};

pub fn summary(request: &Request, setup: &Setup) -> String {
    let host = match setup.host {
        Host::Github => "GitHub Actions",
        Host::Gitlab => "GitLab CI",
    };
    let tests = setup.tests.as_ref().map_or("none found".to_owned(), |tests| inert(&tests.command));
    let mut lines = vec![format!("host   {host}"), format!("tests  {tests}")];
    lines.extend(setup.written.iter().map(|path| format!("wrote  {path}")));
    lines.extend(setup.kept.iter().map(|path| format!("kept   {}", inert(path))));
    if setup.written.is_empty() && setup.to_merge.is_none() {
        return lines.join("\n") + "\n\nNothing was written: patchgate is set up here already.\n";
    }
    lines.push("\nNext:".into());
    lines.extend((1..).zip(next_steps(request, setup)).map(|(number, step)| format!("  {number}. {step}")));
    if let Some(text) = &setup.to_merge {
        lines.push(format!("\nFor .gitlab-ci.yml:\n\n{}", inert_lines(text.trim_end())));
    }
    lines.join("\n") + "\n"
}

fn next_steps(request: &Request, setup: &Setup) -> Vec<String> {
    let mut steps = Vec::new();
    if setup.to_merge.is_some() {
        steps.push("Merge the lines below into .gitlab-ci.yml; your own test job can take the place of `test`.".into());
    }
    let has_new_workflow = setup.to_merge.is_some() || setup.written.iter().any(|path| path.starts_with(".git"));
    if has_new_workflow && request.from == PLACEHOLDER {
        steps.push(format!("In the workflow, replace {PLACEHOLDER} with the repository that you got patchgate from."));
    }
    let check = "patchgate check --policy .patchgate.yml";
    let check = if setup.kept.iter().any(|path| path.starts_with(".patchgate")) { "patchgate check" } else { check };
    match &setup.tests {
        None => steps.push(
            "If there are tests, put their command in the workflow and switch on the policy's test rules.".into(),
        ),
        Some(tests) if tests.runner.is_none() => {
            steps.push(
                "Have the tests write JUnit XML into patchgate-reports/: their runner is not one that `collect` knows."
                    .into(),
            );
        }
        Some(_) if has_new_workflow => steps.push("See that the workflow installs all that the tests need.".into()),
        Some(_) => {}
    }
    let commands = setup.tests.iter().map(|tests| inert(&tests.command)).chain([check.to_owned()]);
    steps.push(format!("Try it here:\n       {}", commands.format("\n       ")));
    steps.push("Commit the files and merge them. The policy applies once it is on the default branch.".into());
    match setup.host {
        Host::Github => {
            steps.push("In the branch's rules, require the status patchgate/verdict.".into());
            if has_new_workflow && !request.forks {
                steps.push(
                    "If pull requests come from forks, delete the workflow and run `patchgate init --forks`.".into(),
                );
            }
        }
        Host::Gitlab => {
            steps.push("Add a masked CI/CD variable PATCHGATE_TOKEN, with a token that has the scope `api`.".into());
            steps.push("In the merge request settings, turn on \"Pipelines must succeed\".".into());
        }
    }
    steps
}
