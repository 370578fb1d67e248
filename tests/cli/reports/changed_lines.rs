//! Coverage of the lines that a change wrote.

use super::GREEN;
use crate::support::Project;

fn changed() -> Project {
    let project = Project::new();
    project.write("src/a.py", "old = 1\n").write(".gitignore", "*.info\n*.xml\n").commit("Start");
    project.branch("feature").write("src/a.py", "old = 1\nran = 2\nmissed = 3\n\nmissed = 5\nran = 6\nmissed = 7\n");
    project.write("src/new.py", "# A note\nnever = 2\n").write("tests/test_a.py", "assert 1\n");
    project.write("README.md", "Words\n").write("deploy.sh", "make\n").write("lint.js", "lint();\n").commit("Change");
    project.write("junit.xml", GREEN);
    project
}

#[test]
fn uncovered_ranges_are_shown_and_an_unlisted_file_is_not_covered() {
    let project = changed();
    project.write("lcov.info", "SF:src/a.py\nDA:1,0\nDA:2,1\nDA:3,0\nDA:5,0\nDA:6,1\nDA:7,0\nend_of_record\n");
    insta::assert_snapshot!(project.run(&["reports"]).exits(0).stdout, @r"
    read: 2 files
        junit.xml (JUnit, found among untracked files)
        lcov.info (LCOV, found among untracked files)
    tests: 1 passed
    coverage: 33.3%, 2 of 6 lines, in 1 file
    per test: none; to rank lines by the tests that ran them, run the tests under `patchgate collect`
    changed lines: 28.5%, 2 of 7 lines
        not covered: lint.js: 1 (no report measures javascript)
        not covered: src/a.py: 3-5, 7
        not covered: src/new.py: 2 (no report lists this file)
    ");
}

#[test]
fn data_that_lists_only_lines_that_ran_gives_no_percentage() {
    let project = changed();
    project.write("lcov.info", "TN:c::adds\nSF:src/a.py\nDA:2,1\nend_of_record\n");
    project
        .run(&["reports"])
        .exits(0)
        .prints("but no total")
        .prints("changed lines: unknown: the coverage of src/a.py");
}

/// `covered/coverable` and the ranges that were missed, for a change from `before` to `after` with this LCOV.
fn patch(before: &[(&str, &str)], after: &[(&str, &str)], lcov: &str) -> String {
    let project = Project::new();
    project.write(".gitignore", "*.info\n");
    before.iter().for_each(|(path, text)| _ = project.write(path, text));
    project.commit("Start");
    project.branch("feature");
    after.iter().for_each(|(path, text)| _ = project.write(path, text));
    project.commit("Change");
    project.write("lcov.info", lcov);
    let changed = &super::reports(&project, &["--coverage", "lcov.info"]).exits(0).json()["coverage"]["changed"];
    let missed = changed["uncovered"].as_array().unwrap().iter().map(|file| format!(" {}", file["ranges"]));
    format!("{}/{}{}", changed["lines"]["covered"], changed["lines"]["coverable"], missed.collect::<String>())
}

/// One file's record. A negative number is a line that did not run.
fn lcov(path: &str, lines: &[i32]) -> String {
    let lines = lines.iter().map(|line| format!("DA:{},{}\n", line.abs(), u8::from(*line > 0)));
    format!("SF:{path}\n{}end_of_record\n", lines.collect::<String>())
}

/// A new file that a report lists.
fn listed(path: &str, text: &str, lines: &[i32]) -> String {
    patch(&[], &[(path, text)], &lcov(path, lines))
}

/// A new file that no report lists, beside a measured one in the folder `measured`.
fn unlisted(settings: &[(&str, &str)], path: &str, text: &str) -> String {
    let measured = format!("measured/old.{}", path.rsplit('.').next().unwrap());
    patch(&[settings, &[(&measured, "x\n")]].concat(), &[(path, text)], &lcov(&measured, &[1]))
}

#[test]
fn a_later_line_of_a_statement_counts_as_the_statement() {
    let python = "def pay(\n    amount,\n):\n    return dict(\n        cents=amount * 100,\n    )\n";
    assert_eq!(listed("pay.py", python, &[1, -4]), "1/3 [[4,5]]");
    let javascript = "function pay(a) {\n  send(() => {\n    log(a);\n  },\n  a * 100);\n}\n";
    assert_eq!(listed("pay.js", javascript, &[2, -3]), "2/3 [[3,3]]");
    let swift = "func pay() {\n  send(\n    100\n  )\n  rest\n}\n";
    assert_eq!(listed("pay.swift", swift, &[1, -2]), "1/3 [[2,3]]");
}

#[test]
fn comments_types_and_inline_tests_do_not_count_even_if_listed() {
    let typescript = "/**\n * Note\n */\nimport type { A } from './a';\nexport interface B {\n  a: A;\n}\npay();\n";
    assert_eq!(listed("pay.ts", typescript, &[1, 2, 3, 4, 5, 6, 7, -8]), "0/1 [[8,8]]");
    let rust = "fn pay() {\n    charge();\n}\n#[test]\nfn pays() {\n    assert!(true);\n}\n";
    assert_eq!(listed("pay.rs", rust, &[-1, -2, -3, 5, 6, 7]), "0/3 [[1,3]]");
    assert_eq!(listed("pay.py", "if TYPE_CHECKING:\n    import a\nelse:\n    a = 1\n", &[1, -2, 4]), "2/2");
    assert_eq!(listed("pay.c", "void f(int *p) {\n  // note\n  *p = 1;\n}\n", &[1, -2, -3]), "1/2 [[3,3]]");
}

#[test]
fn a_template_that_nothing_uses_is_not_covered() {
    let header = "int one() { return 1; }\ntemplate <class T>\nT twice(T n) {\n  return 2 * n;\n}\n";
    assert_eq!(listed("pay.hpp", header, &[1]), "1/2 [[4,4]]");
}

#[test]
fn in_an_unlisted_file_only_what_can_run_counts() {
    for (path, text, expected) in [
        ("a.ts", "export type { A } from './a';\nexport * from './b';\nexport type C = {\n  c: 1;\n};\n", "0/0"),
        ("a.ts", "export const twice = (n: number) =>\n  2 * n;\n", "0/2 [[1,2]]"),
        ("a.go", "package a\n\nconst Rate = 5\n\ntype Cart struct {\n\tN int\n}\n", "0/0"),
        ("a.go", "package a\n\nfunc Rate() int {\n\treturn 5\n}\n", "0/2 [[3,4]]"),
        ("a.rs", "pub mod b;\n#[derive(Debug)]\npub struct A {\n    n: u32,\n}\nconst N: u32 = 1;\n", "0/0"),
        ("a.h", "#pragma once\n#define RATE 5\nint rate(void);\n", "0/0"),
        ("A.java", "interface A {\n  int RATE = 5;\n  int rate();\n}\n", "0/0"),
        ("A.java", "class A {\n  static {\n    run();\n  }\n}\n", "0/1 [[3,3]]"),
        ("A.cs", "namespace S;\ninterface A\n{\n    int Rate();\n}\nenum B { C }\n", "0/0"),
        ("A.cs", "class A\n{\n    int Rate => 5;\n}\n", "0/1 [[3,3]]"),
        ("A.kt", "const val RATE = 5\ninterface A {\n    fun rate(): Int\n}\nfun rate() = 5\n", "0/1 [[5,5]]"),
        ("a.py", "\"\"\"About.\"\"\"\nfrom .b import (\n    c,\n)\n", "0/0"),
        ("a.vue", "<template>\n  <b>Hi</b>\n</template>\n<script>\npay();\n</script>\n", "0/1 [[5,5]]"),
    ] {
        assert_eq!(unlisted(&[], path, text), expected, "{text}");
    }
}

#[test]
fn a_tools_settings_do_not_count_but_a_namesake_in_the_product_does() {
    let manifests = [("package.json", "{}"), ("pyproject.toml", ""), ("Cargo.toml", ""), ("shop/__init__.py", "")];
    for path in ["web/jest.config.js", "next.config.mjs", ".eslintrc.cjs", "setup.py", "noxfile.py"] {
        assert_eq!(unlisted(&manifests, path, "run()\n"), "0/0", "{path}");
    }
    assert_eq!(unlisted(&manifests, "build.rs", "fn main() { run(); }\n"), "0/0");
    for path in ["src/app.config.ts", "shop/setup.py"] {
        assert_eq!(unlisted(&manifests, path, "run()\n"), "0/1 [[1,1]]", "{path}");
    }
}

#[test]
fn examples_do_not_count_once_the_default_branch_has_their_folder() {
    assert_eq!(unlisted(&[("examples/old.py", "")], "examples/new.py", "run()\n"), "0/0");
    assert_eq!(unlisted(&[], "examples/new.py", "run()\n"), "0/1 [[1,1]]");
    assert_eq!(unlisted(&[("com/example/old.py", "")], "com/example/new.py", "run()\n"), "0/1 [[1,1]]");
}

#[test]
fn a_bundlers_query_is_no_part_of_a_path() {
    let component = "<script>\npay();\n</script>\n";
    assert_eq!(patch(&[], &[("A.vue", component)], &lcov("/ci/A.vue?vue&type=script", &[2])), "1/1");
}

#[test]
fn what_the_trusted_settings_omit_does_not_count() {
    let pom = "<project><plugin><artifactId>jacoco-maven-plugin</artifactId><configuration><excludes>\
               <exclude>**/old/*.class</exclude></excludes></configuration></plugin></project>";
    let gradle = "jacocoTestReport { classDirectories.setFrom(fileTree(dir: it, exclude: ['**/old/**'])) }";
    let phpunit = "<phpunit><source><exclude><directory>./app/old</directory></exclude></source></phpunit>";
    for (name, settings, ending) in [
        (".coveragerc", "[run]\nomit =\n    # Why\n    */old/*\n", "py"),
        ("setup.cfg", "[coverage:report]\nomit = x.py, app/old/*\n", "py"),
        ("pyproject.toml", "[tool.coverage.run]\nsource = ['measured', 'app.new']\n", "py"),
        ("pytest.ini", "[pytest]\naddopts = -q --cov=measured --cov=app/new\n", "py"),
        ("package.json", r#"{"jest": {"coveragePathIgnorePatterns": ["<rootDir>/app/old/.*\\.js"]}}"#, "js"),
        ("jest.config.js", "module.exports = { collectCoverageFrom: ['**/*.(t|j)s', '!**/old/**'] };", "js"),
        ("vitest.config.ts", "f({ test: { exclude: ['app'], coverage: { exclude: [...usual, 'app/old'] } } })", "ts"),
        (".nycrc", r#"{"include": ["measured/**", "app/new/*.js"]}"#, "js"),
        (".simplecov", "SimpleCov.start do\n  add_filter '/old/'\nend\n", "rb"),
        ("phpunit.xml.dist", phpunit, "php"),
        ("pom.xml", pom, "java"),
        ("build.gradle", gradle, "java"),
        ("tarpaulin.toml", "[all]\nexclude-files = ['app/old/*']\n", "rs"),
        (".testcoverage.yml", "exclude:\n  paths:\n    - ^app/old\n", "go"),
        ("gcovr.cfg", "exclude = app/old/\n", "c"),
        (".github/codecov.yml", "ignore:\n  - app/old\n", "go"),
        ("sonar-project.properties", "sonar.coverage.exclusions=x/**,\\\n  **/old/**\n", "py"),
    ] {
        let code = match ending {
            "php" => "<?php run();\n",
            "java" => "class A { void f() { run(); } }\n",
            "rs" => "fn f() { run(); }\n",
            "go" => "func f() { run() }\n",
            "c" => "void f() { run(); }\n",
            _ => "run()\n",
        };
        let count = |folder| unlisted(&[(name, settings)], &format!("app/{folder}/a.{ending}"), code);
        assert_eq!((count("old").as_str(), count("new").as_str()), ("0/0", "0/1 [[1,1]]"), "{name}");
    }
}

#[test]
fn a_list_of_build_output_or_of_another_project_omits_no_source() {
    assert_eq!(unlisted(&[(".nycrc", r#"{"include": ["dist/**"]}"#)], "src/a.ts", "run()\n"), "0/1 [[1,1]]");
    let two_projects = [(".nycrc", r#"{"include": ["measured/**"]}"#), ("web/package.json", "{}")];
    assert_eq!(unlisted(&two_projects, "web/a.js", "run()\n"), "0/1 [[1,1]]");
}

#[test]
fn a_changes_own_settings_omit_nothing() {
    let settings = (".coveragerc", "[run]\nomit = b.py\n[report]\nexclude_also = def pay\n");
    let code = ("a.py", "rate = 5\ndef pay():\n    charge()\n");
    assert_eq!(patch(&[], &[settings, code, ("b.py", "run()\n")], &lcov("a.py", &[1])), "1/4 [[2,3]] [[1,1]]");
    assert_eq!(patch(&[settings], &[code, ("b.py", "run()\n")], &lcov("a.py", &[1])), "1/1");
}
