//! The commands that tox runs, where its settings are plain enough to tell: <https://tox.wiki/en/latest/config.html>

use std::env;
use std::path::Path;

use configparser::ini::Ini;
use itertools::Itertools;
use patchgate_core::files::{self, MIB};
use patchgate_core::pattern;
use toml::{Table, Value};

/// With several environments, tox does not pass a command's status on.
pub const STATUSES: [i32; 2] = [1, 255];

const COMMAND_KEYS: [&str; 3] = ["commands_pre", "commands", "commands_post"];
/// Flags that choose environments or settings in ways that are not followed here.
const UNREAD_FLAGS: &[&str] = &["-c", "--conf", "-f", "-m", "--root", "--skip-env", "-x", "--override"];
/// Stands for a command that could not be read.
const UNREAD: &str = "$unread";

/// For each environment that this call runs, its lines of shell in order.
pub fn commands(arguments: &[String], folder: &Path) -> Option<Vec<Vec<String>>> {
    let own = arguments.iter().map(String::as_str).take_while(|word| *word != "--").collect_vec();
    if own.iter().any(|word| UNREAD_FLAGS.contains(&word.split('=').next().unwrap_or(word))) {
        return None;
    }
    let settings = Settings::read(folder)?;
    let named = own.iter().enumerate().filter_map(|(at, word)| match word.strip_prefix("-e")? {
        "" => own.get(at + 1).copied(),
        joined => Some(joined.trim_start_matches('=')),
    });
    let asked = Some(named.format(",").to_string()).filter(|list| !list.is_empty()).or_else(|| env::var("TOXENV").ok());
    let list = asked.or_else(|| settings.default_list())?;
    let names = if list.trim().is_empty() { vec!["py".to_owned()] } else { expand(&list) };
    let is_plain = |name: &String| name != "ALL" && !name.contains(['{', '$', ':']);
    names.iter().all(is_plain).then(|| names.iter().map(|name| settings.commands_of(name)).collect())
}

/// The environments that a call without arguments runs.
pub fn environments(folder: &Path) -> Option<Vec<String>> {
    Some(expand(&Settings::read(folder)?.default_list()?))
}

enum Settings {
    Ini(Box<Ini>),
    Toml(Table),
}

impl Settings {
    fn read(folder: &Path) -> Option<Self> {
        let text = |name: &str| files::read_text(&folder.join(name), MIB).ok();
        if let Some(text) = text("tox.ini") {
            return Self::from_ini(text);
        }
        let project = text("pyproject.toml").and_then(|text| text.parse::<Table>().ok());
        match project.as_ref().and_then(|project| project.get("tool")?.get("tox")?.as_table()) {
            Some(table) => match table.get("legacy_tox_ini") {
                Some(legacy) => Self::from_ini(legacy.as_str()?.to_owned()),
                None => Some(Self::Toml(table.clone())),
            },
            None => text("tox.toml")?.parse().ok().map(Self::Toml),
        }
    }

    fn from_ini(text: String) -> Option<Self> {
        let mut ini = Ini::new_cs();
        ini.set_multiline(true);
        ini.set_inline_comment_symbols(Some(&['#']));
        ini.read(text.replace("\\\r\n", " ").replace("\\\n", " ")).ok()?;
        Some(Self::Ini(Box::new(ini)))
    }

    fn default_list(&self) -> Option<String> {
        let keys = ["env_list", "envlist"];
        match self {
            Self::Ini(ini) => Some(keys.iter().find_map(|key| ini.get("tox", key)).unwrap_or_default()),
            Self::Toml(table) => match keys.iter().find_map(|key| table.get(*key)) {
                Some(list) => Some(list.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(",")),
                None => Some(String::new()),
            },
        }
    }

    fn commands_of(&self, name: &str) -> Vec<String> {
        let lines = COMMAND_KEYS.iter().flat_map(|key| match self {
            Self::Ini(ini) => ini_lines(ini, name, key),
            Self::Toml(table) => toml_lines(table, name, key),
        });
        lines.map(|line| substitute(&line)).collect()
    }
}

fn ini_lines(ini: &Ini, name: &str, key: &str) -> Vec<String> {
    let is_own = |section: &String| {
        section.strip_prefix("testenv:").is_some_and(|it| expand(it).iter().contains(&name.to_owned()))
    };
    let sections = ini.sections().into_iter().filter(is_own).chain(["testenv".to_owned()]).collect_vec();
    if sections.iter().any(|section| ini.get(section, "base").is_some()) {
        return vec![UNREAD.to_owned()];
    }
    let text = sections.iter().find_map(|section| ini.get(section, key)).unwrap_or_default();
    let lines = text.lines().filter_map(|line| applying_to(name, line.trim()));
    lines.map(|line| line.trim_start_matches(['-', '!', ' ']).to_owned()).collect()
}

/// A line without its condition, such as `py313,!lint-slow:`, if the environment's factors meet that.
fn applying_to<'a>(name: &str, line: &'a str) -> Option<&'a str> {
    pattern!(CONDITION, r"^([\w.!{},-]+):\s+(.*)");
    let Some((_, [condition, rest])) = CONDITION.captures(line).map(|found| found.extract()) else { return Some(line) };
    let has = |factor: &str| name.split('-').contains(&factor);
    let holds = |factor: &str| factor.strip_prefix('!').map_or_else(|| has(factor), |absent| !has(absent));
    expand(condition).iter().any(|factors| factors.split('-').all(holds)).then_some(rest)
}

fn toml_lines(table: &Table, name: &str, key: &str) -> Vec<String> {
    let sections = [table.get("env").and_then(|all| all.get(name)), table.get("env_run_base")];
    let line = |command: &Value| {
        let words = command.as_array()?;
        // A table among the words stands for the user's own arguments.
        words.first()?.as_str()?;
        shlex::try_join(words.iter().filter_map(Value::as_str)).ok()
    };
    match sections.iter().flatten().find_map(|section| section.get(key)).map(Value::as_array) {
        None => Vec::new(),
        Some(None) => vec![UNREAD.to_owned()],
        Some(Some(commands)) => commands.iter().map(|it| line(it).unwrap_or_else(|| UNREAD.to_owned())).collect(),
    }
}

/// With the names of programs filled in. A line that takes its program from elsewhere cannot be read.
fn substitute(line: &str) -> String {
    pattern!(PYTHON, r"\{(env_?python|base_?python)\}");
    pattern!(BIN, r"\{env_?bin_?dir\}(/|\{/\})");
    let line = PYTHON.replace_all(line, "python");
    let line = BIN.replace_all(&line, "");
    if line.trim_start_matches('\'').starts_with('{') { UNREAD.to_owned() } else { line.into_owned() }
}

/// `py{312,313}-a, lint` as its three names.
fn expand(list: &str) -> Vec<String> {
    pattern!(ITEM, r"(?:\{[^}]*\}|[^,\s])+");
    pattern!(PART, r"\{[^}]*\}|[^{]+|\{");
    /// No project has more, and a list of many braces has very many.
    const MAX_NAMES: usize = 10_000;
    let names = ITEM.find_iter(list).flat_map(|item| {
        let parts = PART.find_iter(item.as_str()).map(|part| choices(part.as_str()));
        parts.multi_cartesian_product().map(|parts| parts.concat())
    });
    names.take(MAX_NAMES).unique().collect()
}

/// What `{a,b}` or `{10-13}` stands for.
fn choices(part: &str) -> Vec<String> {
    let Some(inside) = part.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
        return vec![part.to_owned()];
    };
    let range = |choice: &str| {
        let (first, last) = choice.split_once('-')?;
        Some((first.parse::<u16>().ok()?..=last.parse().ok()?).map(|number| number.to_string()).collect_vec())
    };
    inside
        .split(',')
        .map(str::trim)
        .flat_map(|choice| range(choice).unwrap_or_else(|| vec![choice.to_owned()]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, text: &str, arguments: &str) -> Option<Vec<String>> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
        let environments = commands(&shlex::split(arguments).unwrap(), folder.path())?;
        Some(environments.iter().map(|lines| lines.iter().filter(|line| !line.is_empty()).join("; ")).collect())
    }

    #[test]
    fn follows_factors_sections_and_the_chosen_environments() {
        let ini = "[tox]\nenvlist =\n    py3{12-13}-{old, new}\n    lint\n[testenv]\ncommands =\n    # first\n    \
            py312-old,!py312-new: mypy\n    {envpython} -m pytest {posargs}\n[testenv:{lint,style}]\ncommands = - ruff check\n";
        let (tests, both) = ("python -m pytest {posargs}", "mypy; python -m pytest {posargs}");
        for ini in [ini.to_owned(), format!("\u{feff}{}", ini.replace('\n', "\r\n"))] {
            assert_eq!(read("tox.ini", &ini, "").unwrap(), [both, tests, tests, both, "ruff check"]);
        }
        assert_eq!(read("tox.ini", ini, "run -e py,style -- -e x").unwrap(), [tests, "ruff check"]);
        assert_eq!(read("tox.ini", ini, "-f py312"), None);
        assert_eq!(read("tox.ini", "[testenv]\ncommands = {[base]commands}\n", "").unwrap(), [UNREAD]);
    }

    #[test]
    fn reads_toml() {
        let toml = "[tool.tox]\nenv_list = ['py', 'type']\n[tool.tox.env_run_base]\n\
            commands = [['pytest', '-v', {replace = 'posargs'}]]\n[tool.tox.env.type]\ncommands = [['mypy']]\n";
        assert_eq!(read("pyproject.toml", toml, "").unwrap(), ["pytest -v", "mypy"]);
    }
}
