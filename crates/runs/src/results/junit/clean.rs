//! The clean-up pass: JUnit as any tool writes it, into flat and small cases that `junit-parser` reads rightly.

use std::io;
use std::sync::Arc;

use patchgate_core::words::{clip, count};
use quick_xml::escape::escape;

use crate::input::invalid;
use crate::results::excerpt::Excerpt;
use crate::results::{Place, Repeat, seconds};
use crate::xml::{Element, Node};
use crate::{Failure, SuiteError};

const MAX_NAME_BYTES: usize = 1 << 20;
/// Each other attribute is cut to this.
const MAX_ATTRIBUTE_CHARS: usize = 1000;
/// CTest counts these as failures, yet writes them as skipped.
const COULD_NOT_START: &[&str] = &["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];

/// What the flat XML no longer shows of a case.
#[derive(Debug, Clone, Default)]
pub struct Context {
    pub place: Arc<Place>,
    pub repeat: Repeat,
    pub seconds: Option<f64>,
}

#[derive(Default)]
pub struct Cleaner {
    /// The cases finished since this was last taken, and the context of each.
    pub xml: String,
    pub contexts: Vec<Context>,
    pub suite_errors: Vec<SuiteError>,
    /// What each open element is, outermost first.
    open: Vec<Part>,
    owners: Vec<Owner>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Owner,
    Failure,
    Retry,
    Output,
    Other,
}

/// A suite or a case.
#[derive(Default)]
struct Owner {
    is_case: bool,
    name: String,
    classname: String,
    file: String,
    /// Cypress names a report's spec only on an empty first suite. It is the file of all that follows.
    spec: String,
    context: Context,
    failure: Option<Problem>,
    /// The failure of an earlier attempt.
    retry: Option<Problem>,
    output: Excerpt,
    skipped: bool,
    /// It is marked as allowed to fail.
    may_fail: bool,
    /// Its attributes or reruns say that it failed, whether or not a `failure` element does.
    said_to_fail: Option<String>,
    holds_failure: bool,
    holds_anything: bool,
    /// Its last case is the one without names that pytest writes for a test that was cut short.
    interrupted: bool,
}

#[derive(Default)]
struct Problem {
    kind: String,
    message: String,
    text: Excerpt,
}

impl Cleaner {
    pub fn take(&mut self, node: Node) -> io::Result<()> {
        match node {
            Node::Open(element) => {
                let part = self.enter(&element)?;
                self.open.push(part);
            }
            Node::Text(text) => {
                let target = self.owners.last_mut().and_then(|owner| match self.open.last()? {
                    Part::Failure => owner.failure.as_mut().map(|problem| &mut problem.text),
                    Part::Retry => owner.retry.as_mut().map(|problem| &mut problem.text),
                    Part::Output => Some(&mut owner.output),
                    Part::Owner | Part::Other => None,
                });
                target.into_iter().for_each(|excerpt| excerpt.push(text));
            }
            Node::Close => {
                if self.open.pop() == Some(Part::Owner) {
                    self.leave();
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, element: &Element) -> io::Result<Part> {
        // Markup inside a trace or captured output is part of the text, whatever its name.
        if let Some(&part @ (Part::Failure | Part::Retry | Part::Output)) = self.open.last() {
            return Ok(part);
        }
        // A `<Failure>` that was passed over would read as a pass.
        let name = &*element.name().to_ascii_lowercase();
        if matches!(name, "testsuites" | "testsuite" | "testrun" | "testcase") {
            self.owners.push(Owner::new(element, self.owners.last())?);
            return Ok(Part::Owner);
        }
        let Some(owner) = self.owners.last_mut() else { return Ok(Part::Other) };
        Ok(match name {
            "failure" | "error" => {
                owner.failure.get_or_insert_default().add(element)?;
                Part::Failure
            }
            "flakyfailure" | "flakyerror" | "rerun" | "rerunfailure" | "rerunerror" => {
                if matches!(name, "rerunfailure" | "rerunerror") {
                    owner.said_to_fail = Some("it failed on every attempt".into());
                }
                owner.retry.insert(Problem::default()).add(element)?;
                Part::Retry
            }
            "skipped" | "ignored" => {
                let [message, kind] = element.attributes(["message", "type"])?;
                owner.skipped = true;
                owner.may_fail |= kind == "todo" || message.contains("!mayfail");
                if COULD_NOT_START.contains(&&*message) {
                    owner.said_to_fail = Some(message.into_owned());
                }
                Part::Other
            }
            "property" => {
                // A Go package has one test of each name.
                if element.attributes(["name"])? == ["go.version"] {
                    owner.context.repeat = Repeat::SameTest;
                }
                Part::Other
            }
            "system-out" | "system-err" => {
                owner.output.separate();
                Part::Output
            }
            _ => Part::Other,
        })
    }

    fn leave(&mut self) {
        let Some(mut owner) = self.owners.pop() else { return };
        let holds_failure =
            owner.holds_failure || owner.failure.is_some() || owner.retry.is_some() || owner.said_to_fail.is_some();
        if let Some(parent) = self.owners.last_mut() {
            parent.holds_failure |= holds_failure;
            parent.holds_anything = true;
            if owner.name == "Root Suite" {
                parent.spec.clone_from(&owner.file);
            }
            let unnamed = owner.is_case && owner.name.is_empty() && owner.classname.is_empty();
            parent.interrupted = parent.name == "pytest" && unnamed && !holds_failure;
            if parent.interrupted {
                return;
            }
        }
        let failure = owner.take_failure();
        if owner.is_case {
            owner.context.repeat = owner.repeat(failure.as_ref());
            self.contexts.push(std::mem::take(&mut owner.context));
            owner.write_case(failure, &mut self.xml);
        } else if let Some(failure) = failure {
            self.suite_errors.push(SuiteError { name: owner.name, failure });
        }
    }
}

impl Owner {
    fn new(element: &Element, parent: Option<&Self>) -> io::Result<Self> {
        let [name, classname, class, file, time, host, status, result, failures, errors] = element.attributes([
            "name",
            "classname",
            "class",
            "file",
            "time",
            "hostname",
            "status",
            "result",
            "failures",
            "errors",
        ])?;
        if name.len() + classname.len() + class.len() > MAX_NAME_BYTES {
            return Err(invalid(format_args!("a name is longer than the limit of {} MiB", MAX_NAME_BYTES >> 20)));
        }
        let mut owner = Self {
            is_case: element.name().eq_ignore_ascii_case("testcase"),
            classname: if classname.is_empty() { class } else { classname }.into_owned(),
            file: clip(&file, MAX_ATTRIBUTE_CHARS).into_owned(),
            context: parent.map(|parent| parent.context.clone()).unwrap_or_default(),
            ..Self::default()
        };
        if let Some(parent) = parent.filter(|parent| !parent.spec.is_empty() && owner.file.is_empty()) {
            owner.file.clone_from(&parent.spec);
            owner.spec.clone_from(&parent.spec);
        }
        if owner.is_case {
            owner.context.seconds = seconds(&time);
            for mark in [status, result].iter().filter(|mark| !mark.is_empty()) {
                match mark.to_ascii_lowercase().as_str() {
                    "skip" | "skipped" | "notrun" | "disabled" | "ignored" | "pending" | "suppressed" | "untested" => {
                        owner.skipped = true;
                    }
                    "fail" | "failed" | "failure" | "error" | "errored" | "panicked" | "timeout" | "timedout"
                    | "aborted" | "interrupted" | "crashed" => {
                        owner.said_to_fail = Some(format!("its status is {mark}"))
                    }
                    _ => {}
                }
            }
        } else {
            // The name of the outermost list is the runner's or the run's, not a place.
            let is_list = !element.name().eq_ignore_ascii_case("testsuite");
            let mut place = owner.context.place.inside(if is_list { "" } else { &name });
            if !host.is_empty() {
                place.host = clip(&host, MAX_ATTRIBUTE_CHARS).into_owned();
            }
            place.is_jest_file |= name == "jest tests";
            owner.context.place = Arc::new(place);
            // pytest's ids are unique, and its plugins write each attempt as a case.
            if matches!(&*name, "pytest" | "pytest tests") {
                owner.context.repeat = Repeat::SameTest;
            }
            let declared = [failures, errors].iter().filter_map(|number| number.trim().parse().ok()).max();
            owner.said_to_fail = declared
                .filter(|&declared| declared > 0)
                .map(|declared| format!("the report counts {} here, but lists none", count(declared, "failure")));
        }
        owner.name = name.into_owned();
        Ok(owner)
    }

    /// pytest writes an error in a teardown as a second case, and jest-junit a file that did not load.
    fn repeat(&self, failure: Option<&Failure>) -> Repeat {
        let is_teardown = failure.is_some_and(|failure| failure.message.starts_with("failed on teardown with"));
        if is_teardown || self.classname == "Test suite failed to run" { Repeat::SameTest } else { self.context.repeat }
    }

    fn take_failure(&mut self) -> Option<Failure> {
        if self.is_case && self.may_fail {
            return None;
        }
        // A suite with nothing but output failed to load or to build, and the output says why.
        let is_only_output = !self.is_case && !self.holds_anything && self.failure.is_none();
        let unexplained = self.said_to_fail.take().filter(|_| self.is_case || !self.holds_failure);
        let unexplained = unexplained.or(self.interrupted.then(|| "the run was interrupted during a test".into()));
        let mut problem = self.failure.take().or_else(|| {
            let message = unexplained?;
            self.retry.take().or(Some(Problem { message, ..Problem::default() }))
        })?;
        if problem.text.is_blank() {
            problem.text = std::mem::take(&mut self.output);
        }
        let mut failure = problem.finish();
        if let Some(first_line) = failure.text.lines().next().filter(|_| is_only_output) {
            failure.message = clip(first_line, MAX_ATTRIBUTE_CHARS).into_owned();
        }
        Some(failure)
    }

    fn write_case(self, failure: Option<Failure>, xml: &mut String) {
        let attribute =
            |xml: &mut String, name: &str, value: &str| xml.extend([" ", name, "=\"", &escape(value), "\""]);
        xml.push_str("<testcase");
        for (name, value) in [("classname", &self.classname), ("name", &self.name), ("file", &self.file)] {
            if !value.is_empty() {
                attribute(xml, name, value);
            }
        }
        let verdict = match failure {
            Some(failure) => Some(("failure", failure)),
            None if self.skipped => return xml.push_str("><skipped/></testcase>"),
            None => self.retry.map(|retry| ("flakyFailure", retry.finish())),
        };
        let Some((tag, failure)) = verdict else { return xml.push_str("/>") };
        xml.extend(["><", tag]);
        attribute(xml, "type", &failure.kind);
        attribute(xml, "message", &failure.message);
        // `junit-parser` drops references from text, and keeps CDATA as it is.
        xml.extend(["><![CDATA[", &failure.text.replace("]]>", "]] >"), "]]></", tag, "></testcase>"]);
    }
}

impl Problem {
    /// The first failure of a case gives the message; later ones add to the text.
    fn add(&mut self, element: &Element) -> io::Result<()> {
        let [kind, message] = element.attributes(["type", "message"])?;
        self.text.separate();
        if self.message.is_empty() {
            let mut excerpt = Excerpt::default();
            excerpt.push(&message);
            (self.kind, self.message) = (clip(&kind, MAX_ATTRIBUTE_CHARS).into_owned(), excerpt.finish());
        } else {
            self.text.push(&message);
            self.text.separate();
        }
        Ok(())
    }

    fn finish(self) -> Failure {
        Failure {
            kind: self.kind,
            message: self.message,
            text: self.text.finish().trim().to_owned(),
            ..Failure::default()
        }
    }
}
