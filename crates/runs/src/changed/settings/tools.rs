//! Where each coverage tool keeps its settings, and which of them leave code out.

use itertools::Itertools;
use patchgate_core::{Language, paths};
use patchgate_git::Snapshot;

use super::documents::{self, Entry};
use super::patterns::Dialect::{
    self, ClassGlob, Codecov, CoveragePy, Glob, GlobOrFolder, PytestOptions, PythonPackage, Regex, RubyRegex, Segments,
    Substring,
};
use Effect::{ExcludeLines, Include, Omit, Root};

pub(super) struct Tool {
    /// The first part of its keys. Its own files leave that part out.
    name: &'static str,
    /// The languages that it measures, unless it takes any.
    pub family: Option<Language>,
    /// In the order in which it looks for them. Separated by spaces, as are the next two.
    own_files: &'static str,
    shared_files: &'static str,
    /// Sections whose keys look like its own, but do not shape the whole report.
    other_sections: &'static str,
    /// Otherwise only the first file that has settings for it counts.
    reads_every_file: bool,
    /// Its settings shape the report, under `collect` too. So they do not leave out a file that a report measures.
    pub shapes_report: bool,
    /// The first that fits an entry applies.
    pub keys: &'static [Key],
}

const USUAL: Tool = Tool {
    name: "",
    family: None,
    own_files: "",
    shared_files: "",
    other_sections: "",
    reads_every_file: false,
    shapes_report: false,
    keys: &[],
};

pub(super) struct Key {
    /// Its parts, separated by slashes. Others may stand before and between them.
    pub path: &'static str,
    pub effect: Effect,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Omit,
    Include,
    ExcludeLines,
    /// The folder where its patterns start.
    Root,
}

impl Tool {
    /// Its settings in one folder, or the path of a file that does not parse.
    pub fn entries(&self, files: &Snapshot, folder: &str) -> Result<Vec<Entry>, String> {
        let own = self.own_files.split_whitespace().map(|name| (name, self.name));
        let shared = self.shared_files.split_whitespace().map(|name| (name, ""));
        let (mut entries, mut is_settled) = (Vec::new(), false);
        for (name, root) in own.chain(shared) {
            let path = paths::join(folder, name);
            let Some(text) = files.text(&path).map_err(|_| &path)? else { continue };
            let mut found = match documents::entries(name, &text, root) {
                None if !is_settled => return Err(path),
                found => found.unwrap_or_default(),
            };
            let is_tools = |entry: &Entry| entry.is_within(self.name);
            found.retain(|entry| !(is_settled && is_tools(entry)));
            is_settled |= !self.reads_every_file && (root == self.name || found.iter().any(is_tools));
            entries.extend(found);
        }
        entries.retain(|entry| !self.other_sections.split_whitespace().any(|section| entry.is_within(section)));
        Ok(entries.into_iter().coalesce(join_option_and_value).collect())
    }
}

/// pytest's `--cov` and its value may be two items of a list.
fn join_option_and_value(first: Entry, second: Entry) -> Result<Entry, (Entry, Entry)> {
    match (&first.value, &second.value) {
        (Some(option), Some(value)) if option.ends_with("--cov") && second.is_under("addopts") => {
            Ok(Entry::new("pytest/addopts", &format!("{option} {value}")))
        }
        _ => Err((first, second)),
    }
}

const fn key(path: &'static str, effect: Effect, dialect: Dialect) -> Key {
    Key { path, effect, dialect }
}

pub(super) const TOOLS: &[Tool] = &[
    // https://coverage.readthedocs.io/en/latest/config.html
    Tool {
        name: "coverage",
        family: Some(Language::Python),
        own_files: ".coveragerc .coveragerc.toml",
        shared_files: "setup.cfg tox.ini pyproject.toml pytest.ini",
        shapes_report: true,
        keys: &[
            key("coverage/omit", Omit, CoveragePy),
            key("coverage/include", Include, CoveragePy),
            key("coverage/run/source", Include, PythonPackage),
            key("coverage/run/source_pkgs", Include, PythonPackage),
            key("coverage/run/source_dirs", Include, PythonPackage),
            key("pytest/addopts", Include, PytestOptions),
            key("coverage/report/exclude_lines", ExcludeLines, Regex),
            key("coverage/report/exclude_also", ExcludeLines, Regex),
        ],
        ..USUAL
    },
    // https://jestjs.io/docs/configuration
    Tool {
        name: "jest",
        family: Some(Language::JavaScript),
        own_files: "jest.config.js jest.config.ts jest.config.cjs jest.config.mjs jest.config.cts jest.config.json",
        shared_files: "package.json",
        // What one project ignores, another may measure.
        other_sections: "projects transform globals",
        shapes_report: true,
        keys: &[
            key("jest/rootDir", Root, Glob),
            key("jest/collectCoverageFrom", Include, Glob),
            key("jest/coveragePathIgnorePatterns", Omit, Regex),
        ],
        ..USUAL
    },
    // https://vitest.dev/config/coverage
    Tool {
        name: "vitest",
        family: Some(Language::JavaScript),
        own_files: "vitest.config.ts vitest.config.mts vitest.config.js vitest.config.mjs \
                    vite.config.ts vite.config.mts vite.config.js vite.config.mjs",
        shapes_report: true,
        keys: &[key("coverage/include", Include, GlobOrFolder), key("coverage/exclude", Omit, GlobOrFolder)],
        ..USUAL
    },
    // https://github.com/istanbuljs/nyc#configuration-files
    Tool {
        name: "nyc",
        family: Some(Language::JavaScript),
        own_files: ".nycrc .nycrc.json .nycrc.yml .nycrc.yaml nyc.config.js nyc.config.cjs .c8rc .c8rc.json",
        shared_files: "package.json",
        reads_every_file: true,
        shapes_report: true,
        keys: &[
            key("nyc/include", Include, GlobOrFolder),
            key("nyc/exclude", Omit, GlobOrFolder),
            key("c8/include", Include, GlobOrFolder),
            key("c8/exclude", Omit, GlobOrFolder),
        ],
        ..USUAL
    },
    // https://github.com/simplecov-ruby/simplecov/blob/main/docs/Configuration.md#filters
    Tool {
        name: "simplecov",
        family: Some(Language::Ruby),
        own_files: ".simplecov spec/spec_helper.rb spec/rails_helper.rb test/test_helper.rb",
        reads_every_file: true,
        keys: &[
            key("add_filter", Omit, Substring),
            key("add_filter_regex", Omit, RubyRegex),
            key("skip", Omit, Segments),
            key("skip_regex", Omit, RubyRegex),
            key("cover", Include, Glob),
            key("cover_regex", Include, RubyRegex),
        ],
        ..USUAL
    },
    // https://docs.phpunit.de/en/12.0/configuration.html#the-source-element
    Tool {
        name: "phpunit",
        family: Some(Language::Php),
        own_files: "phpunit.xml phpunit.dist.xml phpunit.xml.dist",
        shapes_report: true,
        keys: &[
            key("exclude/directory", Omit, Glob),
            key("exclude/file", Omit, Glob),
            key("include/directory", Include, Glob),
            key("include/file", Include, Glob),
            key("whitelist/directory", Include, Glob),
            key("whitelist/file", Include, Glob),
        ],
        ..USUAL
    },
    // https://www.jacoco.org/jacoco/trunk/doc/report-mojo.html
    Tool {
        name: "jacoco",
        family: Some(Language::Java),
        own_files: "build.gradle build.gradle.kts",
        shared_files: "pom.xml",
        other_sections: "rule",
        keys: &[key("jacoco-maven-plugin/excludes/exclude", Omit, ClassGlob), key("jacoco/exclude", Omit, ClassGlob)],
        ..USUAL
    },
    // https://github.com/coverlet-coverage/coverlet/blob/master/Documentation/VSTestIntegration.md
    Tool {
        name: "coverlet",
        family: Some(Language::CSharp),
        own_files: "coverlet.runsettings .runsettings Directory.Build.props",
        reads_every_file: true,
        shapes_report: true,
        keys: &[key("ExcludeByFile", Omit, Glob)],
        ..USUAL
    },
    // https://github.com/xd009642/tarpaulin#config-file
    Tool {
        name: "tarpaulin",
        family: Some(Language::Rust),
        own_files: "tarpaulin.toml .tarpaulin.toml",
        keys: &[key("exclude-files", Omit, CoveragePy)],
        ..USUAL
    },
    // https://github.com/vladopajic/go-test-coverage#configuration
    Tool {
        name: "go-test-coverage",
        family: Some(Language::Go),
        own_files: ".testcoverage.yml .testcoverage.yaml",
        keys: &[key("exclude/paths", Omit, Dialect::RelativeRegex)],
        ..USUAL
    },
    // https://gcovr.com/en/stable/guide/configuration.html
    Tool {
        name: "gcovr",
        family: Some(Language::C),
        own_files: "gcovr.cfg gcovr.toml",
        keys: &[key("gcovr/exclude", Omit, Dialect::LeadingRegex), key("gcovr/filter", Include, Dialect::LeadingRegex)],
        ..USUAL
    },
    // https://docs.codecov.com/docs/ignoring-paths
    Tool {
        name: "codecov",
        own_files: "codecov.yml .codecov.yml codecov.yaml .codecov.yaml .github/codecov.yml .github/.codecov.yml",
        keys: &[key("codecov/ignore", Omit, Codecov)],
        ..USUAL
    },
    // https://docs.sonarsource.com/sonarqube-server/2026.6/project-administration/adjusting-analysis/setting-analysis-scope
    Tool {
        name: "sonar",
        shared_files: "sonar-project.properties",
        keys: &[key("sonar.coverage.exclusions", Omit, Glob), key("sonar.exclusions", Omit, Glob)],
        ..USUAL
    },
];
