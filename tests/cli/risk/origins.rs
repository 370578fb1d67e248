//! Line origins against `git blame`, on random histories with merges and renames.

use std::collections::BTreeMap;
use std::fs;

use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::{Project, Run};

const BRANCHES: [&str; 3] = ["main", "left", "right"];

struct Scribbler {
    project: Project,
    random: Xoshiro256PlusPlus,
    written: usize,
}

impl Scribbler {
    fn lines(&mut self, count: usize) -> Vec<String> {
        self.written += count;
        (self.written - count..self.written).map(|at| format!("call_{at}();\n")).collect()
    }

    fn paths(&self) -> Vec<String> {
        self.project.git(&["ls-files"]).lines().map(str::to_owned).collect()
    }

    fn edit(&mut self, may_rename: bool) {
        let mut path = self.paths().into_iter().choose(&mut self.random).unwrap();
        let text = fs::read_to_string(self.project.root().join(&path)).unwrap();
        let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
        for _ in 0..2 {
            let (at, removed) = (self.random.gen_range(0..lines.len() - 2), self.random.gen_range(0..3));
            let added = self.random.gen_range(0..4);
            lines.splice(at..at + removed, self.lines(added));
        }
        if may_rename && self.random.gen_bool(0.4) {
            fs::remove_file(self.project.root().join(&path)).unwrap();
            path = format!("folder{}/moved{}.c", self.written % 3, self.written);
        }
        self.project.write(path, lines.concat()).commit("Edit");
    }

    /// Conflicts keep both sides, and their markers become lines that the merge wrote.
    fn merge(&mut self, branch: &str) {
        let mut git = self.project.isolated("git");
        git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "merge.directoryRenames=false"]);
        let run = Run::of(git.args(["merge", "--no-ff", "--no-commit", branch]));
        assert!(run.status <= Some(1), "{run:?}");
        for path in self.project.git(&["diff", "--name-only", "--diff-filter=U"]).lines() {
            let text = fs::read_to_string(self.project.root().join(path)).unwrap();
            let resolve = |line: &str| if line.starts_with("call") { line.to_owned() } else { self.lines(1).concat() };
            let resolved: String = text.split_inclusive('\n').map(resolve).collect();
            self.project.write(path, resolved);
        }
        self.project.commit("Merge");
    }
}

fn agree(seed: u64) {
    let mut scribbler =
        Scribbler { project: Project::new(), random: Xoshiro256PlusPlus::seed_from_u64(seed), written: 0 };
    for file in ["a.c", "lib/b.c", "lib/c.c"] {
        let lines = scribbler.lines(80).concat();
        scribbler.project.write(file, lines);
    }
    scribbler.project.commit("Start");
    scribbler.project.branch("left").branch("right");
    for _ in 0..30 {
        let at = scribbler.random.gen_range(0..BRANCHES.len());
        scribbler.project.switch(BRANCHES[at]);
        scribbler.edit(at == 0);
        if scribbler.random.gen_bool(0.4) {
            scribbler.merge(if at == 0 { BRANCHES[1 + scribbler.written % 2] } else { "main" });
        }
    }
    scribbler.project.switch("main");
    BRANCHES[1..].iter().for_each(|branch| scribbler.merge(branch));

    let project = &scribbler.project;
    let mut by_git = BTreeMap::new();
    for path in scribbler.paths() {
        for (line, blame) in (1..).zip(project.git(&["blame", "--root", "-ls", &path]).lines()) {
            by_git.insert((path.clone(), line), blame[..40].to_owned());
        }
    }
    project.git(&["rm", "-qr", "."]);
    project.commit("Remove everything");
    let mut traced = BTreeMap::new();
    for run in project.run(&["trace", "--format", "json"]).exits(0).json()["removed"].as_array().unwrap() {
        for line in run["line"].as_u64().unwrap()..=run["end_line"].as_u64().unwrap() {
            traced.insert(
                (run["path"].as_str().unwrap().to_owned(), line),
                run["written_by"].as_str().unwrap().to_owned(),
            );
        }
    }
    assert!(by_git.len() > 200);
    assert_eq!(traced.len(), by_git.len());
    let differing: Vec<_> = by_git.iter().filter(|(place, commit)| traced[*place] != **commit).collect();
    assert!(differing.is_empty(), "seed {seed}: {differing:?}");
}

#[test]
fn origins_agree_with_git_blame() {
    (0..4).for_each(agree);
}
