//! Reads a policy file, and checks everything that can be checked without a change.

use std::collections::HashMap;

use chrono::NaiveDate;
use patchgate_core::Result;

use super::expr::{Checker, Shared, Template};
use super::facts::Who;
use super::layout::{self, Each};
use super::problem::Problem;
use super::rule::Condition;
use super::settings::Quarantine;
use super::yaml::{Fields, Node, Reader};
use super::{Policy, PolicyLine, RiskSettings, Rule, Suite};

const MAX_RULES: usize = 1_000;
const MAX_SUITES: usize = 200;
const MAX_NAME_BYTES: usize = 100;

pub fn parse(file: &str, text: &str) -> Result<Policy> {
    Reader::read(file, text, |reader, root| Loader { file, reader, shared: Shared::default() }.policy(root))
}

struct Loader<'a, 'r> {
    file: &'a str,
    reader: &'a mut Reader<'r>,
    shared: Shared,
}

impl Loader<'_, '_> {
    fn policy(&mut self, root: &Node) -> Policy {
        let fields = self.reader.fields(root, layout::POLICY);
        self.reader.version(&fields);
        let delegated = self.reader.one_or_more(fields.get("delegate"));
        Policy {
            files: vec![self.file.to_owned()],
            // Before the rules, which can name them.
            suites: fields.get("suites").map(|node| self.suites(node)).unwrap_or_default(),
            rules: fields.get("rules").map(|node| self.rules(node)).unwrap_or_default(),
            quarantine: fields.get("quarantine").map(|node| self.quarantine(node)).unwrap_or_default(),
            risk: fields.get("risk").map(|node| self.risk(node)).unwrap_or_default(),
            delegated: delegated.iter().filter_map(|node| self.reader.word(node, layout::SECTIONS)).collect(),
            ..Policy::default()
        }
        .sealed()
    }

    fn report(&mut self, node: &Node, message: &str, help: &str) {
        self.reader.report(Problem::new(node.span.clone(), message).help(help));
    }

    /// A name has to survive being pasted into a comment or a command.
    fn name<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        let name = self.reader.text(node)?;
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if !plain || !name.starts_with(char::is_alphanumeric) || name.len() > MAX_NAME_BYTES {
            let help = format!("use up to {MAX_NAME_BYTES} letters, digits, `-`, `_`, `.` and `/`, as in `tests-pass`");
            self.report(node, &format!("`{name}` cannot be a name"), &help);
        }
        Some(name)
    }

    fn rules(&mut self, node: &Node) -> Vec<Rule> {
        let nodes = self.reader.list(node);
        if let Some(extra) = nodes.get(MAX_RULES) {
            self.report(extra, &format!("a policy can have at most {MAX_RULES} rules"), "join rules with `each: file`");
            return Vec::new();
        }
        let (mut rules, mut lines) = (Vec::new(), HashMap::new());
        for node in nodes {
            let fields = self.reader.fields(node, layout::RULE);
            let id = fields.get("id").and_then(|node| Some((node, self.name(node)?)));
            if let Some((node, id)) = id
                && let Some(line) = lines.insert(id.to_lowercase(), node.line)
            {
                self.report(node, &format!("the id `{id}` is used twice"), &format!("it is also on line {line}"));
            }
            rules.extend(self.rule(id.map_or("", |id| id.1), &fields));
        }
        rules
    }

    fn rule(&mut self, id: &str, fields: &Fields) -> Option<Rule> {
        let (file, reader) = (self.file, &mut *self.reader);
        // After a slip in `each`, both variables are allowed, so that it is the only error.
        let each = fields.get("each").map(|node| reader.word(node, layout::RANGES).unwrap_or(Each::Line));
        let mut checker = Checker::new(&mut self.shared, each);
        let [when, require] = ["when", "require"].map(|key| {
            let expr = checker.condition(fields.get(key)?, reader)?;
            let text = format!("{key}: {}", expr.text);
            Some((
                Condition { expr, source: PolicyLine { file: file.to_owned(), line: fields.line(key), text } },
                checker.take_needs(),
            ))
        });
        let about_tests = require.as_ref().is_some_and(|(_, needs)| needs.are_about_tests());
        let (when, when_needs) = when.unzip();
        let (require, require_needs) = require.unzip();
        let mut needs = when_needs.unwrap_or_default();
        needs.add(&require_needs.unwrap_or_default());
        let names_a_bot = when.iter().chain(&require).any(|condition| condition.expr.text.contains("[bot"));
        if names_a_bot && needs.names_author() && !needs.bot_only() {
            let node = fields.get("when").or(fields.get("require"))?;
            let problem = Problem::new(node.span.clone(), "anyone who pushes to a bot's branch would pass as the bot");
            reader.report(problem.help("ask for `pr.bot_only` too, as in `pr.bot_only && pr.author == \"name[bot]\"`"));
        }
        let [message, unblock] =
            ["message", "unblock"].map(|key| Template::read(fields.get(key)?, &mut checker, reader));
        needs.add(&checker.take_needs());
        let waivable_by = waivers(fields, reader);
        waivable_by.iter().for_each(|who| who.add_to(&mut needs));
        needs.waivers = !waivable_by.is_empty();
        fields.get("description").and_then(|node| reader.text(node));
        Some(Rule {
            id: id.to_owned(),
            level: fields.get("level").and_then(|node| reader.word(node, layout::LEVELS)).unwrap_or_default(),
            advisory: fields.get("advisory").and_then(|node| reader.boolean(node)).unwrap_or_default(),
            require: require?,
            people: checker.people,
            needs,
            each,
            when,
            about_tests,
            message,
            unblock,
            waivable_by,
        })
    }

    fn suites(&mut self, node: &Node) -> Vec<Suite> {
        let entries = self.reader.entries(node);
        if let Some((_, extra, _)) = entries.get(MAX_SUITES) {
            self.report(extra, &format!("a policy can have at most {MAX_SUITES} suites"), "use `shards`");
            return Vec::new();
        }
        self.shared.suites = entries.iter().map(|entry| entry.0.to_owned()).collect();
        entries.into_iter().filter_map(|(_, name, node)| self.suite(name, node)).collect()
    }

    fn suite(&mut self, name: &Node, node: &Node) -> Option<Suite> {
        let fields = self.reader.fields(node, layout::SUITE);
        let mut checker = Checker::new(&mut self.shared, None);
        let when = fields.get("when").and_then(|node| checker.condition(node, self.reader));
        let needs = checker.take_needs();
        let later = needs.tests() || needs.coverage() || needs.suspects() || needs.risk() || needs.approvals();
        if let Some(node) = fields.get("when").filter(|_| later || !needs.facts.is_empty()) {
            let help = "which tests must run is settled before the other facts are gathered";
            self.report(node, "a suite's `when` can read only `change` and `pr`", help);
        }
        let shards = fields.get("shards").and_then(|node| self.reader.parsed(node, "a whole number from 1"));
        Some(Suite {
            junit: self.report_globs(fields.get("junit")),
            coverage: self.report_globs(fields.get("coverage")),
            shards: shards.map(std::num::NonZero::<usize>::get),
            name: self.name(name)?.to_owned(),
            when,
            needs,
        })
    }

    fn report_globs(&mut self, node: Option<&Node>) -> Vec<String> {
        for node in self.reader.one_or_more(node) {
            if let Some(Err(error)) = node.scalar().map(patchgate_core::globs::compile) {
                self.reader.report(Problem::new(
                    node.span.clone(),
                    format_args!("this is not a valid glob: {}", error.kind()),
                ));
            }
        }
        self.reader.texts(node)
    }

    fn quarantine(&mut self, node: &Node) -> Vec<Quarantine> {
        self.reader.list(node).iter().filter_map(|node| self.quarantined(node)).collect()
    }

    fn quarantined(&mut self, entry: &Node) -> Option<Quarantine> {
        let fields = self.reader.fields(entry, layout::QUARANTINE);
        fields.get("reason").and_then(|node| self.reader.text(node));
        let until = fields.get("until").and_then(|node| {
            // Without this, 03-01-27 would be a day in the year 3.
            let date =
                node.scalar().filter(|text| text.find('-') == Some(4)).and_then(|it| it.parse::<NaiveDate>().ok());
            date.or_else(|| self.reader.expected(node, "a date as YYYY-MM-DD"))
        });
        let node = fields.get("test")?;
        let test = self.reader.text(node)?.trim();
        self.reader.report_if_cut_short(node);
        if !test.contains(char::is_alphanumeric) {
            self.report(node, "this would quarantine every test", "name a test, or give the rule `advisory: true`");
        }
        Some(Quarantine { test: test.to_owned(), until: until?, place: format!("{}:{}", self.file, node.line) })
    }

    fn risk(&mut self, node: &Node) -> RiskSettings {
        let fields = self.reader.fields(node, layout::RISK);
        let [fixes, not_fixes] = ["fixes", "not-fixes"].map(|key| {
            for node in self.reader.one_or_more(fields.get(key)) {
                self.reader.report_if_cut_short(node);
                if let Some(Err(fault)) = node.scalar().map(|text| self.shared.patterns.regex(text)) {
                    self.reader.report(Problem::new(node.span.clone(), fault));
                }
            }
            self.reader.texts(fields.get(key))
        });
        let [labels, model] = ["labels", "model"].map(|key| {
            let node = fields.get(key)?;
            let path = self.reader.text(node)?.trim_start_matches("./");
            if path.starts_with('/') || path.split('/').any(|part| part == "..") {
                self.report(node, "this path is outside the repository", "give it from the repository's root");
            }
            Some(path.to_owned())
        });
        RiskSettings { fixes, not_fixes, labels, model }
    }
}

fn waivers(fields: &Fields, reader: &mut Reader) -> Vec<Who> {
    let nodes = reader.one_or_more(fields.get("waivable-by")).iter();
    nodes
        .filter_map(|node| Who::parse(reader.text(node)?, node.span.clone()).map_err(|it| reader.report(it)).ok())
        .collect()
}
