//! A long history, made quickly, in which changes that take locks are the ones that need fixes.

use std::fmt::Write;
use std::fs::{self, File};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::{DAY, Project, Run};

const FILES: usize = 12;

pub struct Past {
    stream: String,
    files: Vec<Vec<String>>,
    commits: usize,
    /// The last commit on `main`.
    main: usize,
    random: Xoshiro256PlusPlus,
    merges: bool,
    fixes_before_merging: bool,
    fix_message: &'static str,
}

impl Past {
    pub fn new() -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(1);
        let files = vec![Vec::new(); FILES];
        let mut past = Self {
            stream: String::new(),
            files,
            commits: 0,
            main: 0,
            random,
            merges: false,
            fixes_before_merging: false,
            fix_message: "Fix a hang",
        };
        past.commit("Dev", "Start", "README.md", "A shop\n", &[]);
        past.main = past.commits;
        past
    }

    /// Whether each change reaches `main` as a merge of three commits.
    pub fn merging(self, merges: bool) -> Self {
        Self { merges, ..self }
    }

    pub fn fixing_before_merging(self) -> Self {
        Self { fixes_before_merging: true, ..self }
    }

    pub fn fixing_with(self, fix_message: &'static str) -> Self {
        Self { fix_message, ..self }
    }

    pub fn changes(mut self, count: usize) -> Self {
        for _ in 0..count {
            let (file, is_buggy) = (self.random.gen_range(0..FILES), self.random.gen_bool(0.2));
            let mut tip = self.main;
            for _ in 0..if self.merges { 3 } else { 1 } {
                let lines = (0..self.random.gen_range(2..12))
                    .map(|line| format!("step_{}_{line} = work({line})\n", self.commits));
                self.files[file].extend(lines);
                if is_buggy && tip == self.main {
                    self.files[file].push(format!("held_{} = lock(cart)\n", self.commits));
                }
                tip = self.commit_file("Add steps", file, &[tip]);
            }
            if is_buggy && self.fixes_before_merging {
                tip = self.fix(file, tip);
            }
            self.main = if self.merges { self.commit_file("Merge the steps", file, &[self.main, tip]) } else { tip };
            if is_buggy && !self.fixes_before_merging {
                self.main = self.fix(file, self.main);
            }
        }
        self
    }

    pub fn bumps_by(mut self, author: &str, count: usize) -> Self {
        for at in 0..count {
            self.main = self.commit(author, "Bump a version", "Cargo.lock", &format!("{at}\n"), &[self.main]);
        }
        self
    }

    /// On `main`, checked out, with the clock after its last commit.
    pub fn project(&self) -> Project {
        let project = Project::new();
        let stream = project.outside("stream");
        fs::write(&stream, &self.stream).unwrap();
        Run::of(project.isolated("git").args(["fast-import", "--quiet"]).stdin(File::open(stream).unwrap())).exits(0);
        project.git(&["reset", "-q", "--hard"]);
        project.wait_days(self.commits as i64 + 1);
        project
    }

    fn fix(&mut self, file: usize, parent: usize) -> usize {
        let line = self.files[file].iter_mut().find(|line| line.contains("lock(")).unwrap();
        *line = line.replace("lock(", "borrow(");
        self.commit_file(self.fix_message, file, &[parent])
    }

    fn commit_file(&mut self, message: &str, file: usize, parents: &[usize]) -> usize {
        self.commit("Dev", message, &format!("shop/part{file}.py"), &self.files[file].concat(), parents)
    }

    fn commit(&mut self, author: &str, message: &str, path: &str, content: &str, parents: &[usize]) -> usize {
        self.commits += 1;
        let (mark, time, out) = (self.commits, 1_600_000_000 + self.commits as i64 * DAY, &mut self.stream);
        writeln!(out, "commit refs/heads/main\nmark :{mark}\ncommitter {author} <dev@example.com> {time} +0000")
            .unwrap();
        writeln!(out, "data {}\n{message}", message.len()).unwrap();
        for (word, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(out, "{word} :{parent}").unwrap();
        }
        writeln!(out, "M 644 inline {path}\ndata {}\n{content}", content.len()).unwrap();
        mark
    }
}
