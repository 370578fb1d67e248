//! Plays random sequences of everyday steps, and holds each verdict against a simple model.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const STEPS: usize = 40;
const FILES: [&str; 4] = ["src/cart.py", "src/tax.py", "src/extra.py", "settings.json"];

/// What each of those files holds.
type Code = [Option<String>; 4];

/// Which tests a run takes. The part is one of the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tests {
    All,
    Part,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Green,
    Red,
    Killed,
}

struct Remembered {
    code: Code,
    ending: Ending,
    /// Another command has since run on other code, which may have replaced it.
    may_be_gone: bool,
}

#[derive(Default)]
struct Model {
    /// The latest run of each command.
    runs: BTreeMap<Tests, Remembered>,
    latest: Option<Tests>,
}

impl Model {
    fn note(&mut self, tests: Tests, code: Code, ending: Ending) {
        for earlier in self.runs.values_mut() {
            earlier.may_be_gone |= earlier.code != code;
        }
        self.runs.insert(tests, Remembered { code, ending, may_be_gone: false });
        self.latest = Some(tests);
    }

    /// Whether `check` must pass or must not, if the model says.
    fn passes(&self, code: &Code) -> Option<bool> {
        let of_this_code = || self.runs.values().filter(|run| run.code == *code);
        let not_green = || of_this_code().filter(|run| run.ending != Ending::Green);
        let all = self.runs.get(&Tests::All);
        let is_only_a_part = all.is_some_and(|all| all.code != *code && all.ending != Ending::Killed);
        if of_this_code().all(|run| run.ending != Ending::Green)
            || not_green().any(|run| !run.may_be_gone)
            || is_only_a_part
        {
            return Some(false);
        }
        let latest_is_whole = self.latest == Some(Tests::All) && all.is_some_and(|all| all.code == *code);
        (latest_is_whole && not_green().next().is_none()).then_some(true)
    }
}

fn code(project: &Project) -> Code {
    FILES.map(|path| fs::read_to_string(project.root().join(path)).ok())
}

/// Takes one step, and says what it was.
fn step(project: &Project, model: &mut Model, random: &mut impl Rng) -> String {
    let file = *FILES.choose(random).unwrap();
    // git refuses some of these, as when a switch would lose an edit.
    let git = |words: &[&str]| {
        Run::of(project.isolated("git").args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(words));
        format!("git {}", words.join(" "))
    };
    match random.gen_range(0..16) {
        0..=2 => {
            let text = ["ok = 1\n", "ok = 2\n", "ok = 3\n", "broken = 1\n"].choose(random).unwrap();
            project.write(file, text);
            format!("write {text:?} to {file}")
        }
        3 => {
            _ = fs::remove_file(project.root().join(if random.gen_bool(0.7) { "src/extra.py" } else { file }));
            "delete a source".into()
        }
        4 => git(&["stash", "-u"]),
        5 => git(&["stash", "pop"]) + &git(&["reset", "-q"]),
        6 => git(&["switch", ["main", "feature"].choose(random).unwrap()]),
        7 | 8 => format!("commit {}", project.commit("Go on")),
        9 => {
            project.write("README.md", random.r#gen::<u8>().to_string());
            "edit the README".into()
        }
        _ => run(project, model, random),
    }
}

fn run(project: &Project, model: &mut Model, random: &mut impl Rng) -> String {
    let code = code(project);
    let (tests, filter, sources) = if random.gen_bool(0.7) { (Tests::All, "", 2) } else { (Tests::Part, "cart", 1) };
    let is_sound = code[..sources].iter().all(|text| text.as_ref().is_some_and(|text| text.contains("ok")));
    let (variable, ending) = match random.gen_range(0..8) {
        0 => (("BEFORE", "kill -KILL $PPID; exit"), Ending::Killed),
        1 => (("FLAKE", "cart"), Ending::Red),
        _ => (("FLAKE", ""), if is_sound { Ending::Green } else { Ending::Red }),
    };
    collect_with(project, &[], filter, &[variable]);
    model.note(tests, code, ending);
    format!("run {tests:?}: {ending:?}")
}

/// `SEQUENCES` sets how many are played.
#[test]
fn check_passes_exactly_on_a_whole_green_run_of_the_judged_code() {
    let sequences = std::env::var("SEQUENCES").map_or(4, |number| number.parse().unwrap());
    let mut verdicts_held = BTreeMap::<bool, usize>::new();
    for seed in 0..sequences {
        let (project, mut model, mut story) = (shop(), Model::default(), Vec::new());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        for _ in 0..STEPS {
            story.push(step(&project, &mut model, &mut random));
            // A new file counts once git knows it, unless it is code.
            if project.root().join("settings.json").exists() {
                project.git(&["add", "settings.json"]);
            }
            let Some(passes) = model.passes(&code(&project)) else { continue };
            let checked = project.run(&["check", "--base", "HEAD"]);
            assert_eq!(
                checked.status == Some(0),
                passes,
                "seed {seed}: {story:#?}\n{}{}",
                checked.stdout,
                checked.stderr
            );
            *verdicts_held.entry(passes).or_default() += 1;
        }
    }
    assert!([true, false].iter().all(|verdict| verdicts_held.get(verdict) >= Some(&10)), "{verdicts_held:?}");
}
