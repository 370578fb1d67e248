//! What `init` did, and what is left for the user.

use itertools::Itertools;
use patchgate_core::terminal::{inert, inert_lines};
use patchgate_core::words::{clip, some_of};

use crate::scaffold::init::{Host, Note, PLACEHOLDER, Request, Setup};

pub fn summary(request: &Request, setup: &Setup) -> String {
    let host = match setup.host {
        Host::Github => "GitHub Actions",
        Host::Gitlab => "GitLab CI",
    };
    let mut lines = vec![format!("host   {host}")];
    lines.extend(setup.tests.is_empty().then(|| "tests  none found".to_owned()));
    for tests in &setup.tests {
        lines.extend(tests.commands.iter().map(|command| format!("tests  {}", in_short(command))));
        lines.extend(tests.origin.iter().map(|origin| format!("       from {}", inert(origin))));
    }
    lines.extend(setup.written.iter().map(|path| format!("wrote  {path}")));
    lines.extend(setup.kept.iter().map(|path| format!("kept   {}", inert(path))));
    if setup.written.is_empty() && setup.to_merge.is_none() {
        return lines.join("\n") + "\n\nNothing was written: patchgate is set up here already.\n";
    }
    if setup.tests.is_empty() {
        lines.push("\nThis gate runs no tests, so a change that breaks them can pass it.".into());
    }
    lines.extend(setup.notes.iter().map(|it| format!("\n{}", note(it, &request.from))));
    lines.push("\nNext:".into());
    lines.extend((1..).zip(next_steps(request, setup)).map(|(number, step)| format!("  {number}. {step}")));
    if let Some(text) = &setup.to_merge {
        lines.push(format!("\nFor .gitlab-ci.yml:\n\n{}", inert_lines(text.trim_end())));
    }
    lines.join("\n") + "\n"
}

/// A long script is in the workflow, and would bury the rest here.
fn in_short(command: &str) -> String {
    match command.split_once('\n') {
        Some((first, _)) => format!("{} …", inert(&clip(first, 100))),
        None => inert(command),
    }
}

fn note(note: &Note, from: &str) -> String {
    match note {
        Note::Unreadable { path, cause } => format!("No steps were taken from {}: {}", inert(path), inert(cause)),
        Note::NotCopied { place, cause, commands } => format!(
            "The tests of {} were not copied, since {cause}. To gate that job itself, delete the new workflow, and \
             end the job with:\n\n{}",
            inert(place),
            inert_lines(&lines_to_add(commands, from))
        ),
        Note::OtherJobs(places) => format!("The gate leaves out the tests of {}.", inert(&some_of(places, 4))),
        Note::StepLeftOut(script) => {
            format!("The gate leaves out `{}`, which starts no runner that `collect` knows.", in_short(script.trim()))
        }
        Note::SecretsLeftOut(names) => format!(
            "The job runs a pull request's code, so it was not given {}. Add what the tests need.",
            names.iter().map(|name| format!("secrets.{name}")).format(", ")
        ),
        Note::NotOnRequests(place) => {
            format!("Add merge_requests to `only` in {}, or the gate gets no tests.", inert(place))
        }
        Note::MayLackCurl(place) => format!("The image of {} may lack curl, which fetches patchgate.", inert(place)),
        Note::OwnWorkflowRules => {
            "Your `workflow:rules` must start merge request pipelines, or nothing is gated.".into()
        }
        Note::NoTestFiles => "No file here looks like a test. While no test runs, every verdict is undecided.".into(),
    }
}

fn lines_to_add(commands: &[String], from: &str) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let step = |command: &String| {
        let quoted = if command.contains([':', '#', '\n']) {
            serde_json::Value::from(&**command).to_string()
        } else {
            command.clone()
        };
        format!("      - run: {quoted}\n        continue-on-error: ${{{{ github.event_name != 'push' }}}}\n")
    };
    format!(
        "      - uses: {from}/actions/setup@v{version}\n{}      - uses: {from}@v{version}\n        \
         if: ${{{{ !cancelled() }}}}\n    \
         permissions: {{actions: read, checks: write, contents: read, pull-requests: write, statuses: write}}",
        commands.iter().map(step).join("")
    )
}

fn next_steps(request: &Request, setup: &Setup) -> Vec<String> {
    let mut steps = Vec::new();
    let is_taken_over = setup.tests.iter().any(|tests| tests.origin.is_some());
    if setup.to_merge.is_some() {
        let how = if is_taken_over {
            "a job keeps the keys that are not shown"
        } else {
            "your own test job can take the place of `test`"
        };
        steps.push(format!("Merge the lines below into .gitlab-ci.yml; {how}."));
    }
    let has_new_workflow = setup.to_merge.is_some() || setup.written.iter().any(|path| path.starts_with(".git"));
    if has_new_workflow && request.from == PLACEHOLDER {
        steps.push(format!("In the workflow, replace {PLACEHOLDER} with the repository that you got patchgate from."));
    }
    let check = "patchgate check --policy .patchgate.yml";
    let check = if setup.kept.iter().any(|path| path.starts_with(".patchgate")) { "patchgate check" } else { check };
    if setup.tests.is_empty() {
        steps.push(
            "If there are tests, put their command in the workflow and switch on the policy's test rules.".into(),
        );
    } else if setup.tests.iter().any(|tests| tests.runner.is_none()) {
        steps.push(
            "Have the tests write JUnit XML into patchgate-reports/. Their runner is not one that `collect` knows, so \
             without that the verdict is undecided."
                .into(),
        );
    } else if has_new_workflow && !is_taken_over {
        steps.push("See that the workflow installs all that the tests need.".into());
    }
    if is_taken_over && has_new_workflow && setup.host == Host::Github {
        steps.push("Your own workflow still runs these tests too. Keep it for its linters and other platforms.".into());
    }
    let commands = setup.tests.iter().flat_map(|tests| &tests.commands).filter(|command| !command.contains('\n'));
    // A `cd` must not move the commands that follow.
    let commands = commands
        .map(|command| if command.starts_with("cd ") { format!("({})", inert(command)) } else { inert(command) });
    let commands = commands.chain([check.to_owned()]);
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
