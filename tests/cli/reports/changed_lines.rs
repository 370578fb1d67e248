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
    let project = measured_change(before, after, lcov);
    let changed = &super::reports(&project, &["--coverage", "lcov.info"]).exits(0).json()["coverage"]["changed"];
    let missed = changed["uncovered"].as_array().unwrap().iter().map(|file| format!(" {}", file["ranges"]));
    format!("{}/{}{}", changed["lines"]["covered"], changed["lines"]["coverable"], missed.collect::<String>())
}

fn measured_change(before: &[(&str, &str)], after: &[(&str, &str)], lcov: &str) -> Project {
    let project = Project::new();
    project.write(".gitignore", "*.info\n");
    before.iter().for_each(|(path, text)| _ = project.write(path, text));
    project.commit("Start");
    project.branch("feature");
    after.iter().for_each(|(path, text)| _ = project.write(path, text));
    project.commit("Change");
    project.write("lcov.info", lcov);
    project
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
    assert_eq!(listed("pay.ex", "total =\n  cart\n  # Why\n  |> sum()\nrest\n", &[-1]), "0/3 [[1,4]]");
    assert_eq!(listed("pay.dart", "cart\n  .sum();\nrest();\n", &[1]), "2/2");
}

#[test]
fn comments_types_and_inline_tests_do_not_count_even_if_listed() {
    let typescript = "/**\n * Note\n */\nimport type { A } from './a';\nexport interface B {\n  a: A;\n}\npay();\n";
    assert_eq!(listed("pay.ts", typescript, &[1, 2, 3, 4, 5, 6, 7, -8]), "0/1 [[8,8]]");
    let rust = "fn pay() {\n    charge();\n}\n#[test]\nfn pays() {\n    assert!(true);\n}\n";
    assert_eq!(listed("pay.rs", rust, &[-1, -2, -3, 5, 6, 7]), "0/3 [[1,3]]");
    let vitest = "if (import.meta.vitest) {\n  it('pays', () => {\n    f();\n  });\n}\ncharge();\n";
    assert_eq!(listed("pay.js", vitest, &[1, 2, 3, -6]), "0/1 [[6,6]]");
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
        ("a.ts", "declare global {\n  interface W { a: 1 }\n}\nexport {};\n", "0/0"),
        ("a.php", "<?php\ndeclare(strict_types=1);\ninterface A {\n  const B = 1;\n  function c();\n}\n", "0/0"),
        ("a.php", "<?php\nclass A {\n  public $b = 1;\n}\n$c = 1;\n", "0/1 [[5,5]]"),
        ("a.dart", "library a;\nexport 'b.dart';\nfinal c = d();\n", "0/1 [[3,3]]"),
        ("a.swift", "protocol A {\n  func b()\n}\nstruct C {\n  let d: Int\n  func e() { f() }\n}\n", "0/1 [[6,6]]"),
        ("A.stories.tsx", "show();\n", "0/0"),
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
        (".coveragerc", "[run]\n  branch = true\n  omit = app/old/*\n", "py"),
        ("pytest.ini", "[pytest]\naddopts = --cov=measured --cov app/new\n", "py"),
        ("pyproject.toml", "[tool.pytest]\naddopts = ['--cov=measured', '--cov', 'app/new']\n", "py"),
        ("jest.config.json", r#"{"collectCoverageFrom": ["**", "!app/**", "app/new/a.js"]}"#, "js"),
        ("package.json", r#"{"jest": {"rootDir": "app", "collectCoverageFrom": ["**", "!old/*"]}}"#, "js"),
        (".simplecov", "SimpleCov.start do\n  add_filter '/old/' # unlike /new/\nend\n", "rb"),
        (".simplecov", "SimpleCov.add_filter %w[x/new/ app/old/]\n", "rb"),
        (".simplecov", "SimpleCov.start do\n  skip [\n    'ne',\n    %r{\\Aapp/old},\n  ]\nend\n", "rb"),
        (".simplecov", "SimpleCov.start { cover '{measured,app/new}/**/*.rb' }\n", "rb"),
        ("test/test_helper.rb", "SimpleCov.start do\n  skip 'old'\nend\ndef f\n  skip 'new'\nend\n", "rb"),
        ("phpunit.xml", "<whitelist><directory>measured</directory><file>app/new/a.php</file></whitelist>", "php"),
        ("gcovr.cfg", "exclude = app/old/  # Why\n", "c"),
        ("codecov.yml", "ignore: ['app/*', 'app/o.*']\n", "py"),
        ("sonar-project.properties", "sonar.exclusions=app/*,\\\napp/old/**\nsonar.cpd.exclusions=**\n", "py"),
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

#[test]
fn settings_omit_no_more_than_their_tool_does() {
    let jacoco = |settings| format!("<plugin><artifactId>jacoco-maven-plugin</artifactId>{settings}</plugin>");
    let of_packages = jacoco("<excludes><exclude>java/**</exclude><exclude>shop/old/*</exclude></excludes>");
    let of_a_rule = jacoco("<rule><excludes><exclude>**/*</exclude></excludes></rule>");
    let suffix = r#"<exclude><directory suffix="Provider.php">src</directory></exclude>"#;
    let projects = "f({ projects: [{ coveragePathIgnorePatterns: ['/src/'] }, {}] })";
    let two_files = [(".coveragerc", ""), ("setup.cfg", "[coverage:run]\nomit = src/*\n")];
    let (java, php) = ("class A { void f() { run(); } }\n", "<?php run();\n");
    for (settings, path, code, counts) in [
        (&[("pom.xml", of_packages.as_str())][..], "src/main/java/shop/A.java", java, true),
        (&[("pom.xml", &of_packages)], "src/main/java/shop/old/A.java", java, false),
        (&[("pom.xml", &of_a_rule)], "src/main/java/A.java", java, true),
        (&[("phpunit.xml", suffix)], "src/a/Pay.php", php, true),
        (&[("phpunit.xml", suffix)], "src/a/PayProvider.php", php, false),
        (&[("jest.config.js", projects)], "src/a.js", "run()\n", true),
        (&two_files, "src/a.py", "run()\n", true),
        (&[(".simplecov", "SimpleCov.start 'rails'\n")], "db/seeds.rb", "run()\n", false),
        (&[(".simplecov", "SimpleCov.start 'rails'\n")], "app/db/a.rb", "run()\n", true),
        (&[(".simplecov", "SimpleCov.cover 'measured/*', more\n")], "app/a.rb", "run()\n", true),
    ] {
        assert_eq!(unlisted(settings, path, code) != "0/0", counts, "{path} with {settings:?}");
    }
}

#[test]
fn a_report_overrules_only_the_settings_that_shape_it() {
    let with = |settings| patch(&[settings], &[("a.py", "run()\n")], &lcov("a.py", &[-1]));
    assert_eq!(with((".coveragerc", "[run]\nomit = a.py\n")), "0/1 [[1,1]]");
    assert_eq!(with(("codecov.yml", "ignore: [a.py]\n")), "0/0");
}

#[test]
fn settings_that_are_not_understood_are_named() {
    for (settings, said) in [
        (("codecov.yml", "ignore: [a.js\n"), "codecov.yml cannot be read"),
        (("jest.config.json", r#"{"coveragePathIgnorePatterns": ["(?!b)"]}"#), "pattern (?!b) is not understood"),
    ] {
        let project = measured_change(&[settings], &[("a.js", "run()\n")], &lcov("a.js", &[-1]));
        project.run(&["reports", "--coverage", "lcov.info"]).prints(said);
    }
}

#[test]
fn a_new_place_exempts_nothing_that_the_product_imports() {
    let with = |imports, path| {
        let before = [(".coveragerc", "[run]\nsource = app\n"), ("app/a.py", imports), ("lib/old.py", "")];
        patch(&before, &[(path, "run()\n")], &lcov("app/a.py", &[1]))
    };
    assert_eq!(with("import billing.pay\n", "billing/pay.py"), "0/1 [[1,1]]");
    assert_eq!(with("import pay\n", "pay.py"), "0/1 [[1,1]]");
    assert_eq!(with("import os\n", "billing/pay.py"), "0/0");
    assert_eq!(with("import lib.pay\n", "lib/pay.py"), "0/0");
    let before = [("package.json", "{}"), ("a.js", "require('./db.config');\n")];
    assert_eq!(patch(&before, &[("db.config.js", "run()\n")], &lcov("a.js", &[1])), "0/1 [[1,1]]");
}

#[test]
fn a_changes_own_comment_leaves_out_a_branch_or_a_stub_but_no_function() {
    let function = "a = 1\ndef pay():  # pragma: no cover\n    charge()\n";
    for (path, text, expected) in [
        ("a.py", function, "1/3 [[2,3]]"),
        ("a.py", "a = 1\nclass A:  # pragma: no cover\n    def pay(self):\n        charge()\n", "1/3 [[3,4]]"),
        ("a.js", "a();\n/* istanbul ignore next */\nfunction pay() {\n  charge();\n}\n", "1/3 [[3,4]]"),
        ("a.py", "a = 1\nif b:  # pragma: no cover\n    def pay():\n        charge()\n", "1/1"),
        ("a.py", "a = 1\ndef pay():  # pragma: no cover\n    raise NotImplementedError\n", "1/1"),
    ] {
        assert_eq!(listed(path, text, &[1]), expected, "{text}");
    }
    let report = lcov("a.py", &[1]);
    assert_eq!(patch(&[("a.py", function)], &[("a.py", &function.replace("()", "(b)"))], &report), "0/0");
    measured_change(&[], &[("a.py", function)], &report).run(&["reports"]).prints("the change itself takes lines out");
}

#[test]
fn a_report_that_only_names_a_file_covers_none_of_its_functions() {
    let report = lcov("a.js", &[1]) + &lcov("pay.js", &[]);
    let with = |text| patch(&[("a.js", "a();\n")], &[("pay.js", text)], &report);
    assert_eq!(with("function pay() {\n  charge();\n}\n"), "0/2 [[1,2]]");
    assert_eq!(with("export default { rate: 5 };\n"), "0/0");
}

#[test]
fn a_rust_module_that_only_tests_compile_does_not_count() {
    let with = |root, path| {
        let before = [("src/lib.rs", root), ("src/checks/mod.rs", "mod deep;\n")];
        patch(&before, &[(path, "fn f() { run(); }\n")], &lcov(path, &[1]))
    };
    assert_eq!(with("#[cfg(test)]\nmod own;\n", "src/own.rs"), "0/0");
    assert_eq!(with("#[cfg(test)]\nmod checks;\n", "src/checks/deep.rs"), "0/0");
    assert_eq!(with("mod checks;\n", "src/checks/deep.rs"), "1/1");
    assert_eq!(with("#[cfg(test)]\nmod own;\n#[cfg(not(test))]\nmod own;\n", "src/own.rs"), "1/1");
}

#[test]
fn a_script_without_an_ending_counts_in_its_interpreters_language() {
    for (path, text, expected) in [
        ("bin/pay", "#!/usr/bin/env python3\nimport os\nrun()\n", "0/1 [[3,3]]"),
        ("cli/pay", "#!/usr/bin/ruby\nrun\n", "0/1 [[2,2]]"),
        ("bin/pay", "#!/bin/sh\nrun\n", "0/0"),
        ("bin/rails", "#!/usr/bin/env ruby\nrun\n", "0/0"),
    ] {
        assert_eq!(
            patch(&[("a.py", "a\n"), ("Gemfile", "")], &[(path, text)], &lcov("a.py", &[1])),
            expected,
            "{text}"
        );
    }
}
