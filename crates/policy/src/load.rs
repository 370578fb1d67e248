//! Reads a policy file, and checks everything that can be checked without a change.

use std::collections::HashMap;

use chrono::NaiveDate;
use patchgate_core::Result;

use super::actions::Action;
use super::expr::{Checker, Expr, Op, Pattern, Shared, Template};
use super::facts::Who;
use super::layout::{self, Each};
use super::problem::{Code, Problem};
use super::quarantine::{self, Quarantine};
use super::rule::Condition;
use super::yaml::{Entry, Fields, Node, Reader};
use super::{Level, Needs, Policy, PolicyLine, RiskSettings, Rule, Suite};

const MAX_RULES: usize = 1_000;
const MAX_SUITES: usize = 200;
const MAX_CONDITIONS: usize = 200;
const MAX_ACTIONS: usize = 100;
const MAX_NAME_BYTES: usize = 100;
/// GitHub refuses a longer label: <https://github.com/github/docs/issues/32156>
const MAX_LABEL_CHARACTERS: usize = 50;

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
        // Conditions can name suites, and suites, rules and actions can name conditions.
        let suites = fields.get("suites").map(|node| self.reader.entries(node)).unwrap_or_default();
        self.shared.suites = suites.iter().map(|suite| suite.name.to_owned()).collect();
        if let Some(node) = fields.get("conditions") {
            self.conditions(node);
        }
        Policy {
            files: vec![self.file.to_owned()],
            suites: self.suites(&suites),
            actions: fields.get("actions").map(|node| self.actions(node)).unwrap_or_default(),
            rules: fields.get("rules").map(|node| self.rules(node)).unwrap_or_default(),
            quarantine: fields.get("quarantine").map(|node| self.quarantine(node)).unwrap_or_default(),
            risk: fields.get("risk").map(|node| self.risk(node)).unwrap_or_default(),
            delegated: delegated.iter().filter_map(|node| self.reader.word(node, layout::SECTIONS)).collect(),
            ..Policy::default()
        }
        .with_reserved_sections()
    }

    fn report(&mut self, code: Code, node: &Node, message: &str, help: &str) {
        self.reader.report(Problem::new(code, node.span.clone(), message).help(help));
    }

    /// `first_extra` is the first of the `things` that is past the limit.
    fn report_too_many(&mut self, first_extra: &Node, most: usize, things: &str, help: &str) {
        self.report(Code::OverLimit, first_extra, &format!("a policy can have at most {most} {things}"), help);
    }

    /// A name has to survive being pasted into a comment or a command.
    fn name<'n>(&mut self, node: &'n Node) -> Option<&'n str> {
        let name = self.reader.text(node)?;
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if !plain || !name.starts_with(char::is_alphanumeric) || name.len() > MAX_NAME_BYTES {
            let help = format!("use up to {MAX_NAME_BYTES} letters, digits, `-`, `_`, `.` and `/`, as in `tests-pass`");
            self.report(Code::BadValue, node, &format!("`{name}` cannot be a name"), &help);
        }
        Some(name)
    }

    fn rules(&mut self, node: &Node) -> Vec<Rule> {
        let nodes = self.reader.list(node);
        if let Some(extra) = nodes.get(MAX_RULES) {
            self.report_too_many(extra, MAX_RULES, "rules", "join rules with `each: file`");
            return Vec::new();
        }
        let (mut rules, mut line_by_id) = (Vec::new(), HashMap::new());
        for node in nodes {
            let fields = self.reader.fields(node, layout::RULE);
            let id = fields.get("id").and_then(|node| Some((node, self.name(node)?)));
            if let Some((node, id)) = id
                && let Some(line) = line_by_id.insert(id.to_lowercase(), node.line)
            {
                self.report(
                    Code::Duplicate,
                    node,
                    &format!("the id `{id}` is used twice"),
                    &format!("it is also on line {line}"),
                );
            }
            rules.extend(self.rule(id.map_or("", |(_, id)| id), &fields));
        }
        rules
    }

    fn rule(&mut self, id: &str, fields: &Fields) -> Option<Rule> {
        let (file, reader) = (self.file, &mut *self.reader);
        // After a slip in `each`, both variables are allowed, so that it is the only error.
        let each = fields.get("each").map(|node| reader.word(node, layout::RANGES).unwrap_or(Each::Line));
        let mut checker = Checker::new(&mut self.shared, each);
        let mut condition = |key: &str, checker: &mut Checker| {
            let expr = checker.condition(fields.get(key)?, reader)?;
            let source =
                PolicyLine { file: file.to_owned(), line: fields.line(key), text: format!("{key}: {}", expr.text) };
            Some(Condition { expr, source })
        };
        let when = condition("when", &mut checker);
        let mut needs = checker.take_needs();
        let require = condition("require", &mut checker);
        let require_needs = checker.take_needs();
        let is_about_tests = require_needs.are_about_tests();
        needs.add(&require_needs);
        if checker.names_a_bot {
            report_if_forgeable(fields.get("when").or(fields.get("require"))?, &needs, reader);
        }
        let [message, unblock] =
            ["message", "unblock"].map(|key| Template::read(fields.get(key)?, &mut checker, reader));
        needs.add(&checker.take_needs());
        let waivable_by = waivers(fields, reader);
        waivable_by.iter().for_each(|who| who.add_to(&mut needs));
        needs.waivers = !waivable_by.is_empty();
        // Only people read it, but it has to be text.
        fields.get("description").and_then(|node| reader.text(node));
        let level = fields.get("level").and_then(|node| reader.word(node, layout::LEVELS)).unwrap_or_default();
        let require = require?;
        Some(Rule {
            id: id.to_owned(),
            level,
            skips_if_unknown: fields.get("if-unknown").is_some_and(|node| skips_if_unknown(node, level, reader)),
            reviewers: fields
                .get("request-review")
                .map(|node| awaited(node, &require.expr, reader))
                .unwrap_or_default(),
            advisory: fields.get("advisory").and_then(|node| reader.boolean(node)).unwrap_or_default(),
            require,
            people: checker.people,
            needs,
            each,
            when,
            is_about_tests,
            message,
            unblock,
            waivable_by,
        })
    }

    fn conditions(&mut self, node: &Node) {
        let entries = self.reader.entries(node);
        if let Some(extra) = entries.get(MAX_CONDITIONS) {
            return self.report_too_many(
                extra.key,
                MAX_CONDITIONS,
                "named conditions",
                "write out those that are used once",
            );
        }
        for Entry { name, key, value } in entries {
            self.name(key);
            self.shared.define(name, value, self.reader);
        }
    }

    fn actions(&mut self, node: &Node) -> Vec<Action> {
        let nodes = self.reader.list(node);
        if let Some(extra) = nodes.get(MAX_ACTIONS) {
            self.report_too_many(extra, MAX_ACTIONS, "actions", "give one action several labels or reviewers");
            return Vec::new();
        }
        nodes.iter().filter_map(|node| self.action(node)).collect()
    }

    fn action(&mut self, node: &Node) -> Option<Action> {
        let fields = self.reader.fields(node, layout::ACTION);
        let (labels, people) = (fields.get("label"), fields.get("request-review"));
        if labels.or(people).is_none() {
            self.report(Code::MissingKey, node, "this action does nothing", "add `label` or `request-review`");
        }
        let labels = self.reader.one_or_more(labels).iter().filter_map(|node| self.label(node)).collect();
        let reviewers = self.reader.one_or_more(people).iter().filter_map(|node| self.reviewer(node)).collect();
        let mut checker = Checker::new(&mut self.shared, None);
        let when = checker.condition(fields.get("when")?, self.reader)?;
        let needs = checker.take_needs();
        if checker.names_a_bot {
            report_if_forgeable(fields.get("when")?, &needs, self.reader);
        }
        Some(Action { when, labels, reviewers, needs })
    }

    /// GitLab takes several labels as one text with commas.
    fn label(&mut self, node: &Node) -> Option<String> {
        let label = self.reader.text(node)?.trim();
        if label.chars().count() > MAX_LABEL_CHARACTERS || label.contains(|c: char| c == ',' || c.is_control()) {
            let help = format!("use up to {MAX_LABEL_CHARACTERS} characters, without commas; write several as a list");
            self.report(Code::BadValue, node, &format!("`{label}` cannot be a label"), &help);
        }
        Some(label.to_owned())
    }

    fn reviewer(&mut self, node: &Node) -> Option<Who> {
        let who = who(node, self.reader)?;
        if let Who::Role(..) = who {
            self.report(
                Code::BadValue,
                node,
                "a role cannot be asked for a review",
                "name a \"@user\" or an \"@org/team\"",
            );
        }
        Some(who)
    }

    fn suites(&mut self, entries: &[Entry]) -> Vec<Suite> {
        if let Some(extra) = entries.get(MAX_SUITES) {
            self.report_too_many(extra.key, MAX_SUITES, "suites", "use `shards`");
            return Vec::new();
        }
        entries.iter().filter_map(|entry| self.suite(entry.key, entry.value)).collect()
    }

    fn suite(&mut self, name: &Node, node: &Node) -> Option<Suite> {
        let fields = self.reader.fields(node, layout::SUITE);
        let mut checker = Checker::new(&mut self.shared, None);
        let when = fields.get("when").and_then(|node| checker.condition(node, self.reader));
        let needs = checker.take_needs();
        let reads_later_facts = needs.now()
            || needs.tests()
            || needs.coverage()
            || needs.suspects()
            || needs.risk()
            || needs.approvals()
            || !needs.facts.is_empty();
        if let Some(node) = fields.get("when").filter(|_| reads_later_facts) {
            let help = "which tests must run is settled before the other facts are gathered";
            self.report(Code::NotAllowed, node, "a suite's `when` can read only `change` and `pr`", help);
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
                    Code::BadPattern,
                    node.span.clone(),
                    format_args!("this is not a valid glob: {}", error.kind()),
                ));
            }
        }
        self.reader.texts(node)
    }

    fn quarantine(&mut self, node: &Node) -> Quarantine {
        Quarantine::new(self.reader.list(node).iter().filter_map(|node| self.quarantined(node)).collect())
    }

    fn quarantined(&mut self, entry: &Node) -> Option<quarantine::Entry> {
        let fields = self.reader.fields(entry, layout::QUARANTINE);
        // Only people read it, but it has to be text.
        fields.get("reason").and_then(|node| self.reader.text(node));
        let until = fields.get("until").and_then(|node| {
            // Without this, 03-01-27 would be a day in the year 3.
            let with_whole_year = node.scalar().filter(|text| text.find('-') == Some(4));
            let date = with_whole_year.and_then(|text| text.parse::<NaiveDate>().ok());
            date.or_else(|| self.reader.expected(node, "a date as YYYY-MM-DD"))
        });
        let node = fields.get("test")?;
        let test = self.reader.text(node)?.trim();
        self.reader.report_if_cut_short(node);
        if !test.contains(char::is_alphanumeric) {
            self.report(
                Code::NotAllowed,
                node,
                "this would quarantine every test",
                "name a test, or give the rule `advisory: true`",
            );
        }
        Some(quarantine::Entry { test: test.to_owned(), until: until?, place: format!("{}:{}", self.file, node.line) })
    }

    fn risk(&mut self, node: &Node) -> RiskSettings {
        let fields = self.reader.fields(node, layout::RISK);
        let [fixes, not_fixes] = ["fixes", "not-fixes"].map(|key| {
            for node in self.reader.one_or_more(fields.get(key)) {
                self.reader.report_if_cut_short(node);
                if let Some(Err(fault)) = node.scalar().map(|text| self.shared.patterns.regex(text)) {
                    self.reader.report(Problem::new(Code::BadPattern, node.span.clone(), fault));
                }
            }
            self.reader.texts(fields.get(key))
        });
        let [labels, model] = ["labels", "model"].map(|key| {
            let node = fields.get(key)?;
            let path = self.reader.text(node)?.trim_start_matches("./");
            if path.starts_with('/') || path.split('/').any(|part| part == "..") {
                self.report(
                    Code::BadValue,
                    node,
                    "this path is outside the repository",
                    "give it from the repository's root",
                );
            }
            Some(path.to_owned())
        });
        RiskSettings { fixes, not_fixes, labels, model }
    }
}

fn who(node: &Node, reader: &mut Reader) -> Option<Who> {
    Who::parse(reader.text(node)?, node.span.clone()).map_err(|problem| reader.report(problem)).ok()
}

fn waivers(fields: &Fields, reader: &mut Reader) -> Vec<Who> {
    reader.one_or_more(fields.get("waivable-by")).iter().filter_map(|node| who(node, reader)).collect()
}

/// For conditions that name a bot.
fn report_if_forgeable(node: &Node, needs: &Needs, reader: &mut Reader) {
    if needs.names_author() && !needs.bot_only() {
        let message = "anyone who pushes to a bot's branch would pass as the bot";
        let help = "ask for `pr.bot_only` too, as in `pr.bot_only && pr.author == \"name[bot]\"`";
        reader.report(Problem::new(Code::ForgeableBot, node.span.clone(), message).help(help));
    }
}

fn skips_if_unknown(node: &Node, level: Level, reader: &mut Reader) -> bool {
    let skips = reader.word(node, layout::IF_UNKNOWN).unwrap_or(false);
    if skips && level == Level::Block {
        let problem =
            Problem::new(Code::NotAllowed, node.span.clone(), "a blocking rule cannot pass without its facts");
        reader.report(problem.help("give it `level: warn`, or remove `if-unknown`"));
    }
    skips
}

/// The users and teams whose approval `require` asks about, if `node` says to request their reviews.
fn awaited(node: &Node, require: &Expr, reader: &mut Reader) -> Vec<Who> {
    fn named_in(expr: &Expr) -> Vec<Who> {
        match &expr.op {
            Op::Call { pattern: Pattern::Who(Who::Role(..)), .. } => Vec::new(),
            Op::Call { pattern: Pattern::Who(who), .. } if expr.name().starts_with("approvals.") => vec![who.clone()],
            op => op.operands().into_iter().flat_map(named_in).collect(),
        }
    }
    if reader.boolean(node) != Some(true) {
        return Vec::new();
    }
    let awaited = named_in(require);
    if awaited.is_empty() {
        let problem = Problem::new(Code::NotAllowed, node.span.clone(), "this rule waits for no user or team");
        reader.report(problem.help("name one in `require`, as in `approvals.by(\"@org/team\")`, or use `actions`"));
    }
    awaited
}
