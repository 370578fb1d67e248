//! A small project, and reports of made-up runs of its tests.

use std::fmt::Write;
use std::fs;

use serde_json::Value;

use crate::support::{Project, Run};

pub const PRICING: &str = "\
RATES = {\"member\": 5, \"bulk\": 10}


def subtotal(items):
    total = 0
    for price, quantity in items:
        total += price * quantity
    return total


def discount(total, member):
    rate = 0
    if total >= 100:
        rate += RATES[\"bulk\"]
    if member:
        rate += RATES[\"member\"]
    return total * rate // 100
";
pub const SHIPPING: &str = "\
def shipping(weight):
    fee = 4
    if weight > 10:
        fee += weight // 2
    return fee
";
pub const TESTS: &str = "\
from shop.pricing import discount, subtotal
from shop.shipping import shipping


def test_member():
    assert discount(200, True) == 30


def test_heavy():
    assert shipping(20) == 14


def test_sum():
    assert subtotal([(2, 3)]) == 6
";

pub const SUM: (&str, &[u32]) = ("shop/pricing.py", &[5, 6, 7, 8]);
pub const GUEST: (&str, &[u32]) = ("shop/pricing.py", &[12, 13, 14, 15, 17]);
pub const MEMBER: (&str, &[u32]) = ("shop/pricing.py", &[12, 13, 14, 15, 16, 17]);
pub const LIGHT: (&str, &[u32]) = ("shop/shipping.py", &[2, 3, 5]);
pub const HEAVY: (&str, &[u32]) = ("shop/shipping.py", &[2, 3, 4, 5]);

pub const MEMBER_FAILS: &str = "tests/test_shop.py:6: in test_member\nE   assert 10 == 30";
pub const HEAVY_FAILS: &str = "tests/test_shop.py:10: in test_heavy\nE   assert 44 == 14";

#[derive(Clone)]
pub struct Test {
    name: String,
    /// The test case's elements.
    verdict: String,
    ran: Vec<(&'static str, &'static [u32])>,
}

pub fn passes(name: &str, ran: &[(&'static str, &'static [u32])]) -> Test {
    Test { name: name.to_owned(), verdict: String::new(), ran: ran.to_vec() }
}

pub fn fails(name: &str, text: &str, ran: &[(&'static str, &'static [u32])]) -> Test {
    let message = text.lines().last().unwrap_or_default().trim_start_matches("E   ");
    Test { verdict: format!("<failure message=\"{message}\"><![CDATA[{text}]]></failure>"), ..passes(name, ran) }
}

pub fn flakes(name: &str, ran: &[(&'static str, &'static [u32])]) -> Test {
    Test { verdict: "<flakyFailure message=\"timed out\"/>".to_owned(), ..passes(name, ran) }
}

/// `failing`, and three tests that pass.
pub fn suite(failing: &[Test]) -> Vec<Test> {
    [failing, &[passes("test_sum", &[SUM]), passes("test_guest", &[GUEST]), passes("test_light", &[LIGHT])]].concat()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Covered {
    PerTest,
    WholeRun,
    Not,
}

pub struct Shop(pub Project);

impl Shop {
    /// On a branch, with nothing changed yet.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(amend: impl Fn(&Project)) -> Self {
        let project = Project::new();
        project
            .write("shop/pricing.py", PRICING)
            .write("shop/shipping.py", SHIPPING)
            .write("tests/test_shop.py", TESTS);
        amend(&project);
        project.commit("Add the shop");
        project.branch("feature");
        Self(project)
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.0.root().join(path)).unwrap();
        assert!(text.contains(old), "no {old:?} in {path}");
        self.0.write(path, text.replacen(old, new, 1));
        self
    }

    pub fn run(&self, tests: &[Test], covered: Covered, flags: &[&str]) -> Run {
        let (mut junit, mut lcov) = (String::new(), String::new());
        for Test { name, verdict, ran } in tests {
            writeln!(junit, "<testcase classname=\"tests.test_shop\" name=\"{name}\">{verdict}</testcase>").unwrap();
            if covered == Covered::PerTest {
                writeln!(lcov, "TN:tests.test_shop::{name}").unwrap();
            }
            for (path, lines) in ran {
                writeln!(lcov, "SF:{path}").unwrap();
                lines.iter().for_each(|line| writeln!(lcov, "DA:{line},1").unwrap());
                lcov += "end_of_record\n";
            }
        }
        fs::write(self.0.outside("junit.xml"), format!("<testsuite name=\"shop\">\n{junit}</testsuite>")).unwrap();
        fs::write(self.0.outside("lcov.info"), lcov).unwrap();
        let coverage: &[&str] = if covered == Covered::Not { &[] } else { &["--coverage", "../lcov.info"] };
        self.0.run(&[&["locate", "--junit", "../junit.xml"], coverage, flags].concat())
    }

    pub fn locate(&self, tests: &[Test]) -> Found {
        self.locate_with(tests, Covered::PerTest, &[])
    }

    pub fn locate_with(&self, tests: &[Test], covered: Covered, flags: &[&str]) -> Found {
        Found(self.run(tests, covered, &[&["--format", "json"], flags].concat()).exits(0).json())
    }
}

/// A ranking in JSON.
pub struct Found(pub Value);

impl Found {
    pub fn suspects(&self) -> &[Value] {
        self.0["suspects"].as_array().unwrap()
    }

    pub fn places(&self) -> Vec<String> {
        self.suspects().iter().map(place).collect()
    }

    pub fn confident(&self) -> Vec<String> {
        self.suspects().iter().filter(|suspect| suspect["confident"] == true).map(place).collect()
    }

    pub fn causes(&self) -> Vec<usize> {
        self.0["causes"].as_array().unwrap().iter().map(|cause| cause["tests"].as_array().unwrap().len()).collect()
    }

    #[track_caller]
    pub fn puts_first(&self, wanted: &str, reason: &str) -> &Self {
        let best = self.suspects().first().unwrap_or_else(|| panic!("no suspect: {:#}", self.0));
        assert_eq!(place(best), wanted, "{:#}", self.0);
        assert!(best["reasons"].to_string().contains(reason), "no {reason:?} in {best:#}");
        self
    }

    /// With no diff, line 16 and the table that it reads are about as likely. This finds the table among the first
    /// two suspects, and drops it.
    #[track_caller]
    pub fn beside_the_table(mut self) -> Self {
        let at = self.places().iter().take(2).position(|place| place == "shop/pricing.py:1");
        let at = at.unwrap_or_else(|| panic!("the table does not lead: {:#}", self.0));
        self.0["suspects"].as_array_mut().unwrap().remove(at);
        self
    }

    #[track_caller]
    pub fn notes(&self, text: &str) -> &Self {
        assert!(self.0["notes"].to_string().contains(text), "no {text:?} in {:#}", self.0["notes"]);
        self
    }
}

fn place(suspect: &Value) -> String {
    format!("{}:{}", suspect["path"].as_str().unwrap(), suspect["line"])
}
