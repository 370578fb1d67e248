//! The commands behind a Makefile's targets, where it is plain enough to tell. Asking `make -n` would run parts of it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Variables may be defined by each other, even in a circle.
const MAX_EXPANSIONS: usize = 4;

#[derive(Default)]
struct Rule<'a> {
    prerequisites: Vec<&'a str>,
    recipe: Vec<&'a str>,
}

/// The lines that making `targets` runs, in order. None if a target is not in `text`.
pub fn recipe_lines(text: &str, targets: &[&str]) -> Option<Vec<String>> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut variables = HashMap::from([("MAKE", "make")]);
    let mut rules: HashMap<&str, Rule> = HashMap::new();
    let mut current: Vec<&str> = Vec::new();
    for line in text.lines() {
        if let Some(command) = line.strip_prefix('\t') {
            for target in &current {
                rules.entry(target).or_default().recipe.push(command.trim_start_matches(['@', '-', '+', ' ']));
            }
            continue;
        }
        let line = line.split('#').next().unwrap_or_default();
        if let Some((name, value)) = line.split_once('=') {
            variables.insert(name.trim_end_matches([':', '?', ' ', '\t']).trim_start_matches("export "), value.trim());
        } else if let Some((names, prerequisites)) = line.split_once(':') {
            current = names.split_whitespace().collect();
            for target in &current {
                rules.entry(target).or_default().prerequisites.extend(prerequisites.split_whitespace());
            }
        }
    }
    if targets.is_empty() || !targets.iter().all(|target| rules.contains_key(target)) {
        return None;
    }
    let mut lines = Vec::new();
    let mut made = HashSet::new();
    targets.iter().for_each(|target| add_lines(target, &rules, &mut made, &mut lines));
    Some(lines.into_iter().map(|line| expand(line, &variables)).collect())
}

fn add_lines<'a>(
    target: &'a str,
    rules: &HashMap<&str, Rule<'a>>,
    made: &mut HashSet<&'a str>,
    lines: &mut Vec<&'a str>,
) {
    if let Some(rule) = rules.get(target).filter(|_| made.insert(target)) {
        rule.prerequisites.iter().for_each(|first| add_lines(first, rules, made, lines));
        lines.extend(&rule.recipe);
    }
}

fn expand(line: &str, variables: &HashMap<&str, &str>) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$[({](\w+)[)}]").expect("the pattern is valid"));
    let value = |found: &Captures| variables.get(&found[1]).map_or_else(|| found[0].to_owned(), |it| (*it).to_owned());
    (0..MAX_EXPANSIONS).fold(line.to_owned(), |line, _| REFERENCE.replace_all(&line, value).into_owned())
}
