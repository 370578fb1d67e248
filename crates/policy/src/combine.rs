//! Joins policies so that a later one cannot weaken an earlier one.
//!
//! Rules only add up. But suites, the quarantine and the risk settings change the facts that every
//! rule sees, so a policy keeps those that its rules depend on, unless it delegates them.

use patchgate_core::{Error, Result};

use super::layout::{SECTIONS, Section, word};
use super::settings::DISCOVERED;
use super::{Policy, RiskSettings, Suite};

/// A section that a later policy may not set.
#[derive(Debug, Clone)]
pub(crate) struct Reserved {
    section: Section,
    /// The file whose rules depend on it.
    file: String,
}

impl Policy {
    /// Notes the sections that this one file keeps to itself.
    pub(crate) fn with_reserved_sections(mut self) -> Self {
        let needs = self.needs();
        let reads_tests = needs.tests() || needs.suspects();
        let depends = |section: &Section| match section {
            Section::Suites => self.suites.is_empty() && (reads_tests || needs.coverage()),
            Section::Quarantine => reads_tests,
            Section::Risk => needs.risk(),
        };
        let sections = SECTIONS.iter().map(|&(_, section)| section);
        let reserved = sections.filter(depends).filter(|section| !self.delegated.contains(section));
        self.reserved = reserved.map(|section| Reserved { section, file: self.files.concat() }).collect();
        self
    }

    /// Joins policies so that none weakens one before it. Put the repository's last.
    ///
    /// Every rule stands, even where two share an id, and keeps its own list of who may waive it.
    ///
    /// ```
    /// use patchgate_policy::{Facts, Policy, Verdict};
    ///
    /// let organisation = Policy::parse("org.yml", "{version: 1, rules: [{id: gate, require: false}]}")?;
    /// let repository = Policy::parse(".patchgate.yml", "{version: 1, rules: [{id: gate, require: true}]}")?;
    /// let policy = Policy::combine(vec![organisation, repository])?;
    /// assert_eq!(policy.evaluate(&Facts::default()).verdict, Verdict::Blocked);
    /// # Ok::<(), patchgate_policy::Error>(())
    /// ```
    pub fn combine(policies: Vec<Self>) -> Result<Self> {
        policies.into_iter().try_fold(Self::default(), Self::followed_by)
    }

    fn followed_by(mut self, later: Self) -> Result<Self> {
        let file = later.files.join(", ");
        if let Some(twin) = later.suites.iter().find(|suite| self.suites.iter().any(|ours| ours.name == suite.name)) {
            let message = format!("{file}: the suite `{}` is also in {}", twin.name, self.files.join(", "));
            return Err(Error::new(message).with_help("give one of them another name"));
        }
        let suites_are_new = self.suites.is_empty() && !later.suites.is_empty();
        if suites_are_new
            && self.refuses(Section::Suites, &format!("tests must run even where no suite of {file} applies"))
        {
            self.suites.push(Suite { name: DISCOVERED.to_owned(), ..Suite::default() });
        }
        self.suites.extend(later.suites);
        if !later.quarantine.entries().is_empty()
            && !self.refuses(Section::Quarantine, &format!("the quarantine in {file} is ignored"))
        {
            self.quarantine.extend(later.quarantine);
        }
        if later.risk != RiskSettings::default()
            && !self.refuses(Section::Risk, &format!("the risk settings in {file} are ignored"))
        {
            self.risk = later.risk;
        }
        self.files.extend(later.files);
        self.rules.extend(later.rules);
        self.actions.extend(later.actions);
        self.reserved.extend(later.reserved);
        self.warnings.extend(later.warnings);
        Ok(self)
    }

    /// Whether an earlier file keeps `section` to itself. If so, warns of the consequence.
    fn refuses(&mut self, section: Section, consequence: &str) -> bool {
        let Some(Reserved { file, .. }) = self.reserved.iter().find(|reserved| reserved.section == section) else {
            return false;
        };
        let name = word(SECTIONS, section);
        self.warnings.push(format!(
            "{consequence}, as rules in {file} depend on it; `delegate: [{name}]` there would change that"
        ));
        true
    }
}
