//! What is known of each line of a file.

use patchgate_syntax::dependence::{StatementKind as Kind, analyse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn lines_belong_to_statements_and_functions() {
    let text = "import os\ndef f(a):\n    \"\"\"Doc.\"\"\"\n    b = g(\n        a)\n    # note\n    while b:\n        h(b)\n    raise E\n";
    let outline = analyse("a.py", text).unwrap();
    let found: Vec<_> = (1..=9).map(|line| outline.statement_at(line).map(|s| (s.first_line, s.kind))).collect();
    let [import, head, assignment, repeat, call, throw] = [
        (1, Kind::Import),
        (2, Kind::Definition),
        (4, Kind::Assignment),
        (7, Kind::Loop),
        (8, Kind::Call),
        (9, Kind::Throw),
    ]
    .map(Some);
    assert_eq!(found, [import, head, None, assignment, assignment, None, repeat, call, throw]);
    assert!(outline.function_at(1).is_none());
    let function = outline.function_at(8).unwrap();
    assert_eq!((function.name.as_str(), function.first_line, function.last_line), ("f", 2, 9));
}

#[test]
fn rust_test_modules_are_test_code_and_braces_are_no_statements() {
    let text = "#[cfg(not(test))]\nfn f() -> u8 {\n    1\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\nfn g() {}\n";
    let outline = analyse("a.rs", text).unwrap();
    assert_eq!((1..=10).filter(|&line| outline.is_test_code(line)).collect::<Vec<_>>(), [5, 6, 7, 8, 9]);
    assert_eq!(outline.statement_at(3).unwrap().kind, Kind::Return);
    assert!(outline.statement_at(4).is_none());
}

#[test]
fn tsx_and_headers_have_grammars() {
    for (path, text) in [("a.tsx", "function f() {\n  return <b>{a}</b>;\n}"), ("a.h", "int A::f() {\n  return 1;\n}")]
    {
        let outline = analyse(path, text).unwrap();
        assert_eq!(outline.statement_at(2).unwrap().kind, Kind::Return, "{path}");
        assert_eq!(outline.function_at(2).unwrap().name, "f", "{path}");
    }
}

const SAMPLES: &[(&str, &str)] = &[
    ("a.py", "python"),
    ("a.js", "javascript"),
    ("a.rs", "rust"),
    ("a.rb", "ruby"),
    ("a.cc", "cpp"),
    ("a.c", "c"),
    ("a.go", "go"),
    ("A.java", "java"),
    ("A.cs", "csharp"),
    ("A.kt", "kotlin"),
    ("a.php", "php"),
    ("a.ts", "typescript"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn broken_code_gives_a_consistent_outline(sample in 0..SAMPLES.len(), at in 0..900_usize, cut in 0..60_usize, noise in "[é{}()\"\n ]{0,4}") {
        let (path, language) = SAMPLES[sample];
        let mut text = super::fixture("throws", language).lines().map(|line| line.split("@@").next().unwrap().trim_end()).collect::<Vec<_>>().join("\n");
        text.replace_range(at.min(text.len())..(at + cut).min(text.len()), &noise);
        let outline = analyse(path, &text).unwrap();
        for (id, statement) in outline.statements().iter().enumerate() {
            prop_assert!(statement.first_line <= statement.last_line && id <= statement.end);
            prop_assert!(statement.parent.is_none_or(|parent| parent < id && outline.statements()[parent].end >= statement.end));
        }
        for line in 1..=text.lines().count() as u32 {
            prop_assert!(outline.statement_at(line).is_none_or(|statement| statement.first_line <= line));
        }
    }
}
