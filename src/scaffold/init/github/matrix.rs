//! A job's matrix as its legs, and which of them the gate needs.

use std::cmp::Reverse;

use itertools::Itertools;
use patchgate_core::pattern;
use serde_json::Value;

use crate::scaffold::init::job::oddness;
use crate::scaffold::init::yaml::{self, Table};

/// GitHub's own limit is 256, after `exclude`.
const MAX_LEGS: usize = 4096;

/// The legs, or None if only the run can tell them:
/// <https://docs.github.com/en/actions/reference/workflows-and-actions/workflow-syntax#jobsjob_idstrategymatrix>
pub fn legs(matrix: &Value) -> Option<Vec<Table>> {
    if matrix.is_string() || yaml::entries(matrix).any(|(_, values)| !values.is_array()) {
        return None;
    }
    let axes = yaml::entries(matrix).filter(|(key, _)| !["include", "exclude"].contains(&key.as_str())).collect_vec();
    let choices = axes.iter().map(|(key, values)| yaml::items(values).iter().map(|it| ((*key).clone(), it.clone())));
    let is_excluded = |leg: &Table| {
        let fits = |entry| yaml::entries(entry).all(|(key, value)| leg.get(key).is_some_and(|it| is_within(value, it)));
        yaml::items(&matrix["exclude"]).iter().any(fits)
    };
    let product = choices.multi_cartesian_product().take(MAX_LEGS).map(Table::from_iter);
    let mut legs = product.filter(|leg| !leg.is_empty() && !is_excluded(leg)).collect_vec();
    let mut added = Vec::new();
    for entry in yaml::items(&matrix["include"]).iter().filter_map(Value::as_object) {
        let fits = |leg: &&mut Table| axes.iter().all(|(key, _)| entry.get(*key).is_none_or(|it| *it == leg[*key]));
        if legs.iter_mut().filter(fits).map(|leg| leg.extend(entry.clone())).count() == 0 {
            added.push(entry.clone());
        }
    }
    legs.extend(added);
    Some(if legs.is_empty() { vec![Table::new()] } else { legs })
}

fn is_within(part: &Value, whole: &Value) -> bool {
    match part.as_object() {
        Some(table) => table.iter().all(|(key, value)| is_within(value, &whole[key])),
        None => yaml::text(part) == yaml::text(whole),
    }
}

/// One group for each part of the tests, such as a package or a shard. In each, the most ordinary leg comes first.
pub fn by_part(legs: Vec<Table>, job: &Value) -> Vec<Vec<Table>> {
    pattern!(
        NAMES_A_PART,
        r"(?i)^(test[_-]?)?(shard|split|group|partition|chunk|package|pkg|module|crate|dir|directory|folder|path|project",
        r"|workspace|working[_-]directory|app|service|component|suite|lib|plugin|gem)s?([_-]?(index|name|id|dir|path))?$"
    );
    pattern!(NAMES_A_FOLDER, r#"(?:"working-directory":"|\bcd )[^"\s]*\$\{\{\s*matrix\.([\w-]+)"#);
    let text = job.to_string();
    let folders = NAMES_A_FOLDER.captures_iter(&text).map(|found| found[1].to_owned()).collect_vec();
    let part = |leg: &Table| {
        let entries = leg.iter().filter(|(key, _)| NAMES_A_PART.is_match(key) || folders.contains(key));
        entries.map(|(_, value)| value.to_string()).collect_vec()
    };
    let parts = legs.iter().map(part).unique().collect_vec();
    let mut groups =
        legs.into_iter().sorted_by_cached_key(|leg| rank(leg, &job["strategy"]["matrix"])).into_group_map_by(part);
    parts.iter().filter_map(|part| groups.remove(part)).collect()
}

fn rank(leg: &Table, matrix: &Value) -> (usize, bool, Reverse<Vec<Vec<u64>>>) {
    // A version that only `include` adds is mostly one that is not released yet.
    let is_added = leg.iter().any(|(key, value)| matrix[key].as_array().is_some_and(|axis| !axis.contains(value)));
    (
        oddness_of(leg),
        is_added,
        Reverse(leg.values().map(|value| version(&yaml::text(value))).filter(|it| !it.is_empty()).collect()),
    )
}

pub fn oddness_of(leg: &Table) -> usize {
    // A switch says what it means by its name.
    leg.iter().map(|(key, value)| if *value == true { oddness(key) } else { oddness(&yaml::text(value)) }).sum()
}

/// Empty for what is no version.
fn version(text: &str) -> Vec<u64> {
    pattern!(VERSION, r"^[v~^]?\d+(\.(\d+|x|\*))*$");
    match text {
        "stable" | "lts/*" | "latest" | "node" | "current" => vec![u64::MAX],
        _ if VERSION.is_match(text) => {
            text.trim_start_matches(['v', '~', '^']).split('.').map(|part| part.parse().unwrap_or(u64::MAX)).collect()
        }
        _ => Vec::new(),
    }
}
