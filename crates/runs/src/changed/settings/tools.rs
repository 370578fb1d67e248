//! Where each coverage tool keeps its settings, and which of them leave code out.

use patchgate_core::Language;

use super::documents::{self, Entry};
use super::patterns::Dialect::{self, ClassGlob, CoveragePy, Glob, PytestOptions, PythonPackage, Regex, Substring};
use Effect::{ExcludeLines, Include, Omit};

pub(super) struct Tool {
    /// The first part of its keys. Its own files leave that part out.
    name: &'static str,
    /// The languages that it measures, unless it takes any.
    pub family: Option<Language>,
    /// Separated by spaces, as are the next.
    own_files: &'static str,
    shared_files: &'static str,
    pub keys: &'static [Key],
}

pub(super) struct Key {
    /// Its parts, separated by dots. Others may stand before and between them.
    pub path: &'static str,
    pub effect: Effect,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Omit,
    Include,
    ExcludeLines,
}

impl Tool {
    /// Its settings in one folder, whose files `read` gives.
    pub fn entries(&self, read: impl Fn(&str) -> Option<String>) -> Vec<Entry> {
        let own = self.own_files.split_whitespace().map(|name| (name, self.name));
        let shared = self.shared_files.split_whitespace().map(|name| (name, ""));
        own.chain(shared)
            .filter_map(|(name, root)| Some(documents::entries(name, &read(name)?, root)))
            .flatten()
            .collect()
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
        own_files: ".coveragerc",
        shared_files: ".coveragerc.toml pyproject.toml setup.cfg tox.ini pytest.ini",
        keys: &[
            key("coverage.omit", Omit, CoveragePy),
            key("coverage.include", Include, CoveragePy),
            key("coverage.run.source", Include, PythonPackage),
            key("coverage.run.source_pkgs", Include, PythonPackage),
            key("coverage.run.source_dirs", Include, PythonPackage),
            key("pytest.addopts", Include, PytestOptions),
            key("coverage.report.exclude_lines", ExcludeLines, Regex),
            key("coverage.report.exclude_also", ExcludeLines, Regex),
        ],
    },
    // https://jestjs.io/docs/configuration
    Tool {
        name: "jest",
        family: Some(Language::JavaScript),
        own_files: "jest.config.js jest.config.ts jest.config.cjs jest.config.mjs jest.config.cts jest.config.json",
        shared_files: "package.json",
        keys: &[key("jest.collectCoverageFrom", Include, Glob), key("jest.coveragePathIgnorePatterns", Omit, Regex)],
    },
    // https://vitest.dev/config/coverage
    Tool {
        name: "vitest",
        family: Some(Language::JavaScript),
        own_files: "vitest.config.ts vitest.config.mts vitest.config.js vitest.config.mjs \
                    vite.config.ts vite.config.mts vite.config.js vite.config.mjs",
        shared_files: "",
        keys: &[key("coverage.include", Include, Glob), key("coverage.exclude", Omit, Glob)],
    },
    // https://github.com/istanbuljs/nyc#configuration-files
    Tool {
        name: "nyc",
        family: Some(Language::JavaScript),
        own_files: ".nycrc .nycrc.json .nycrc.yml .nycrc.yaml nyc.config.js nyc.config.cjs .c8rc .c8rc.json",
        shared_files: "package.json",
        keys: &[
            key("nyc.include", Include, Glob),
            key("nyc.exclude", Omit, Glob),
            key("c8.include", Include, Glob),
            key("c8.exclude", Omit, Glob),
        ],
    },
    // https://github.com/simplecov-ruby/simplecov#filters
    Tool {
        name: "simplecov",
        family: Some(Language::Ruby),
        own_files: ".simplecov spec/spec_helper.rb spec/rails_helper.rb test/test_helper.rb",
        shared_files: "",
        keys: &[key("simplecov.text", Omit, Substring), key("simplecov.regex", Omit, Regex)],
    },
    // https://docs.phpunit.de/en/12.0/configuration.html#the-source-element
    Tool {
        name: "phpunit",
        family: Some(Language::Php),
        own_files: "phpunit.xml phpunit.xml.dist phpunit.dist.xml",
        shared_files: "",
        keys: &[
            key("exclude.directory", Omit, Glob),
            key("exclude.file", Omit, Glob),
            key("include.directory", Include, Glob),
            key("include.file", Include, Glob),
        ],
    },
    // https://www.jacoco.org/jacoco/trunk/doc/report-mojo.html
    Tool {
        name: "jacoco",
        family: Some(Language::Java),
        own_files: "build.gradle build.gradle.kts",
        shared_files: "pom.xml",
        keys: &[key("jacoco-maven-plugin.excludes.exclude", Omit, ClassGlob), key("jacoco.exclude", Omit, ClassGlob)],
    },
    // https://github.com/coverlet-coverage/coverlet/blob/master/Documentation/VSTestIntegration.md
    Tool {
        name: "coverlet",
        family: Some(Language::CSharp),
        own_files: "coverlet.runsettings .runsettings Directory.Build.props",
        shared_files: "",
        keys: &[key("ExcludeByFile", Omit, Glob)],
    },
    // https://github.com/xd009642/tarpaulin#config-file
    Tool {
        name: "tarpaulin",
        family: Some(Language::Rust),
        own_files: "tarpaulin.toml .tarpaulin.toml",
        shared_files: "",
        keys: &[key("exclude-files", Omit, CoveragePy)],
    },
    // https://github.com/vladopajic/go-test-coverage#config
    Tool {
        name: "go-test-coverage",
        family: Some(Language::Go),
        own_files: ".testcoverage.yml .testcoverage.yaml",
        shared_files: "",
        keys: &[key("exclude.paths", Omit, Dialect::RelativeRegex)],
    },
    // https://gcovr.com/en/stable/guide/configuration.html
    Tool {
        name: "gcovr",
        family: Some(Language::C),
        own_files: "gcovr.cfg gcovr.toml",
        shared_files: "",
        keys: &[key("gcovr.exclude", Omit, Dialect::LeadingRegex), key("gcovr.filter", Include, Dialect::LeadingRegex)],
    },
    // https://docs.codecov.com/docs/ignoring-paths
    Tool {
        name: "codecov",
        family: None,
        own_files: "codecov.yml .codecov.yml codecov.yaml .codecov.yaml .github/codecov.yml .github/.codecov.yml",
        shared_files: "",
        keys: &[key("codecov.ignore", Omit, Glob)],
    },
    // https://docs.sonarsource.com/sonarqube-server/latest/project-administration/analysis-scope/
    Tool {
        name: "sonar",
        family: None,
        own_files: "",
        shared_files: "sonar-project.properties",
        keys: &[key("sonar.coverage.exclusions", Omit, Glob)],
    },
];
