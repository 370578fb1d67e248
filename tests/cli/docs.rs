//! The manual's commands run, its policies load and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::risk::past::Past;
use crate::support::{Project, Run};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let below = ["docs", "examples", "actions", "benches"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(root.join(folder)));
    let below = below
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    ["README.md", "CHANGELOG.md"].into_iter().map(|name| root.join(name)).chain(below).collect()
}

/// Each fenced block in this language, with its page.
fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let events: Vec<Event> = Parser::new(&text).collect();
        for pair in events.windows(2) {
            if let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))), Event::Text(code)] = pair
                && **name == *language
            {
                found.push((page.clone(), code.to_string()));
            }
        }
    }
    found
}

#[test]
fn policies_load() {
    let project = Project::new();
    let is_policy = |(_, yaml): &(PathBuf, String)| yaml.starts_with("version: 1\n") && !yaml.contains("\ncases:");
    let policies: Vec<_> = blocks("yaml").into_iter().filter(is_policy).collect();
    assert!(policies.len() >= 5);
    for (page, policy) in policies {
        let run = project.write(".patchgate.yml", policy).run(&["policy", "check", ".patchgate.yml"]);
        assert_eq!(run.status, Some(0), "{}: {}", page.display(), run.stderr);
    }
}

#[test]
fn the_policy_pages_cases_pass_against_its_first_policy() {
    let on_page: Vec<_> = blocks("yaml").into_iter().filter(|(page, _)| page.ends_with("docs/policy.md")).collect();
    let (_, cases) = on_page.iter().find(|(_, yaml)| yaml.contains("\ncases:")).unwrap();
    let project = Project::new();
    project
        .write(".patchgate.yml", &on_page[0].1)
        .write(".patchgate.test.yml", cases)
        .run(&["policy", "test"])
        .exits(0);
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchors = |page: &Path| -> Vec<String> {
        let slug = |heading: &str| {
            heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
        };
        let text = fs::read_to_string(page).unwrap();
        text.lines()
            .filter(|line| line.starts_with('#'))
            .map(|line| slug(line.trim_start_matches('#').trim()))
            .collect()
    };
    let mut broken = Vec::new();
    for page in pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let leads_somewhere =
                target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|found| found == anchor));
            if !link.starts_with("https://") && !leads_somewhere {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

/// The demo's repository, with the branches and files that examples name.
#[cfg(unix)]
fn example_repository() -> Project {
    let project = Project::new();
    fs::remove_dir_all(project.root().join(".git")).unwrap();
    project.run(&["demo", "."]).exits(0);
    for (from, to) in [("junit.xml", "junit.xml"), ("coverage.sqlite", ".coverage"), ("lcov.info", "lcov.info")] {
        fs::copy(format!("{}/tests/fixtures/demo/{from}", env!("CARGO_MANIFEST_DIR")), project.root().join(to))
            .unwrap();
    }
    project.git(&["branch", "feature"]);
    for name in ["v2.0", "LAST_BEFORE_SPLIT", "3f9c2ab"] {
        project.git(&["tag", name, "main~2"]);
    }
    project.git(&["remote", "add", "origin", "https://github.com/OWNER/shop"]);
    let (bug, last) = (project.git(&["rev-parse", "main~"]), project.git(&["rev-parse", "main"]));
    let (labels, list) = (format!("bug\n{bug}\n"), format!("{bug}\n{last}\n"));
    project
        .write("incidents.csv", &labels)
        .write("labels.csv", labels)
        .write("later.txt", &list)
        .write("commits.txt", &list)
        .write("fixes.txt", &list);
    project.run(&["train", "--rev", "v2.0", "--output", "model.json"]).exits(0);
    fs::copy(project.root().join("model.json"), project.root().join("risk-model.json")).unwrap();
    project
}

/// Runs each command for real, and returns those that were refused. No test runner is within reach.
#[cfg(unix)]
fn refused(commands: &[String]) -> Vec<String> {
    use rayon::prelude::*;
    let run = |command: &String| {
        let needs_history = command.contains("train --preset paper");
        let project = if needs_history { Past::new().changes(130).project() } else { example_repository() };
        let tools = project.outside("tools");
        fs::create_dir(&tools).unwrap();
        for tool in ["git", env!("CARGO_BIN_EXE_patchgate")].map(|name| which::which(name).unwrap()) {
            std::os::unix::fs::symlink(&tool, tools.join(tool.file_name().unwrap())).unwrap();
        }
        // The published sizes take minutes in a debug build.
        let script = command.replace("locate --preset paper", "locate --preset paper --epochs 2 --ranker-epochs 2");
        let script = script.replace("--revisions 501-1000", "--revisions 21-150");
        let is_about_main = ["patchgate record", "patchgate tests"].iter().any(|start| command.starts_with(start));
        let on_main = if is_about_main { "git branch -f main HEAD && patchgate record && " } else { "" };
        let script = format!("{on_main}{script}");
        let run = Run::of(project.isolated("/bin/sh").env("PATH", tools).args(["-c", &script]));
        let lacks_its_runner = command.contains("patchgate collect") && run.stderr.contains("cannot run `");
        (!matches!(run.status, Some(0 | 1)) && !lacks_its_runner).then(|| format!("{command}\n{}", run.stderr))
    };
    commands.par_iter().filter_map(run).collect()
}

#[cfg(unix)]
#[test]
fn commands_run() {
    let lines =
        |(_, script): (PathBuf, String)| script.replace("\\\n", " ").lines().map(str::to_owned).collect::<Vec<_>>();
    let is_ours = |line: &String| line.starts_with("patchgate ") || line.contains("| patchgate ");
    let mut commands: Vec<String> = blocks("sh").into_iter().flat_map(lines).filter(is_ours).collect();
    commands.sort();
    commands.dedup();
    assert!(commands.len() >= 10);
    let refused = refused(&commands);
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}
