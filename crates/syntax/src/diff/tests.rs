use proptest::prelude::*;

use super::*;

fn changed(path: &str, old: &str, new: &str) -> ChangedLines {
    changed_lines(&[Versions { path, old: old.as_bytes(), new: new.as_bytes() }]).remove(0)
}

#[track_caller]
fn same(path: &str, old: &str, new: &str) {
    assert_eq!(changed(path, old, new), ChangedLines::default(), "{new}");
    assert_eq!(changed(path, new, old), ChangedLines::default(), "back to {old}");
}

#[track_caller]
fn differs(path: &str, old: &str, new: &str, new_lines: &[u32]) {
    assert_eq!(changed(path, old, new).new, new_lines, "{new}");
}

#[test]
fn formatting_and_comments_change_nothing() {
    same("a.py", "x = f(a, 'b')\n", "# Why.\nx = f(\n    a,  # first\n    \"b\",\n)\r\n");
    same(
        "a.py",
        "def f():\n  return a + \\\n    b\n",
        "def f():\n    '''Adds.'''\n    return (\n        a\n        + b\n    )\n",
    );
    same("a.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n");
    same("a.js", "const f = x => x + 1\nf('a')\n", "/** Adds. */\nconst f = (x) =>\n  x + 1;\nf(\"a\");\n");
    same("a.go", "x := T{a: 1, b: 2}\n", "x := T{\n\ta: 1, // first\n\tb: 2,\n}\n");
    same(
        "a.c",
        "int f(int n) { return n*2; }\n",
        "int\nf(int n)\n{\n  /* Twice.\n   * Always. */\n  return n * 2;\n}\n",
    );
    same("a.sh", "a=1\n", "# Why.\n\na=1\n");
}

#[test]
fn what_only_looks_like_formatting_is_a_change() {
    differs("a.py", "for a in b:\n    f()\n    g()\n", "for a in b:\n    f()\ng()\n", &[3]);
    differs("a.py", "x = (a,)\n", "x = (a)\n", &[1]);
    differs("a.py", "x = (a + b) * c\n", "x = a + b * c\n", &[1]);
    differs("a.py", "assert a, b\n", "assert (a, b)\n", &[1]);
    differs("a.py", "x = 'a b'\n", "x = 'a  b'\n", &[1]);
    differs("a.py", "x = '''\n a\n'''\n", "x = '''\n  a\n'''\n", &[2]);
    differs("a.py", "f(\n    '''a'''\n)\n", "f(\n    '''b'''\n)\n", &[2]);
    differs("a.py", "x = a\n", "x = 'a'\n", &[1]);
    differs("a.py", "x = (\n    n\n    * rate\n)\n", "x = (\n    n\n    * rate * 2\n)\n", &[3]);
    differs("a.js", "x = `${a}`\n", "x = '${a}'\n", &[1]);
    differs("a.js", "function f() {\n  return a\n}\n", "function f() {\n  return\n  a\n}\n", &[3]);
    differs("a.rs", "fn f() {\n    g();\n}\n", "fn f() {\n    g()\n}\n", &[2]);
    differs("a.c", "f('a');\n", "f(\"a\");\n", &[1]);
    differs("a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n", &[1]);
    differs("a.sh", "a=1\n", "a = 1\n", &[1]);
    differs("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n", &[2]);
}

#[test]
fn a_line_that_lost_tokens_changed_and_a_deleted_line_leaves_none() {
    assert_eq!(changed("a.py", "f(a, b)\n", "f(a)\n"), ChangedLines { old: vec![1], new: vec![1] });
    assert_eq!(changed("a.py", "f()\ng()\nh()\n", "f()\nh()\n"), ChangedLines { old: vec![2], new: vec![] });
    assert_eq!(changed("a.py", "", "# New.\nf()\n"), ChangedLines { old: vec![], new: vec![2] });
    differs("a.py", "x = f(a, b, c)\n", "x = f(\n    a,\n    b + 1,\n    c,\n)\n", &[3]);
}

#[test]
fn annotations_without_effect_change_nothing() {
    same(
        "a.py",
        "def f(a, *b, c=1):\n    d = []\n    self.e = 0\n",
        "from typing import Any\nif TYPE_CHECKING:\n    from x import Y\n\
         def f(a: dict[str, Y], *b: Any, c: int = 1) -> None:\n    d: list[int] = []\n    self.e: int = 0\n",
    );
    same(
        "a.ts",
        "export function f(a, b = c ? 1 : 2, g) {\n  const d = { e: a }\n  return d\n}\nclass A {\n  n = 1\n}\n",
        "import type { T } from './t'\nexport interface U {\n  a: 1\n}\ntype V =\n  | 1\n  | 2\n\
         export function f<K>(a: Map<K, T[]>, b: number = c ? 1 : 2, g?: () => void): { e: T } | null {\n  \
         const d: U = { e: a as T }\n  return d\n}\nclass A {\n  n: number = 1\n}\n",
    );
    same("A.java", "void f() {}\n", "@Override\n@SuppressWarnings(\"all\")\nvoid f() {}\n");
    same("a.rs", "fn f() {}\n", "#![allow(unused)]\n#[inline]\nfn f() {}\n");
    same("a.d.ts", "declare const a: 1\n", "export function b(): 2\n");
}

#[test]
fn types_that_have_an_effect_are_changes() {
    differs("a.rs", "fn f(n: u64) -> u64 {\n    n as u64\n}\n", "fn f(n: u32) -> u32 {\n    n as u32\n}\n", &[1, 2]);
    differs("A.java", "long a = 1;\nlong b = a;\n", "int a = 1;\nint b = a;\n", &[1, 2]);
    differs("a.go", "func f(n int64) int64 {\n\treturn n\n}\n", "func f(n int32) int32 {\n\treturn n\n}\n", &[1]);
    let wide = "func f() (int64, error) {\n\tvar n int64 = 1\n}\n";
    differs("a.go", wide, &wide.replace("int64", "int32"), &[1, 2]);
    differs("a.rs", "let a: u64 = 1;\nlet b: u64 = 2;\n", "let a: u32 = 1;\nlet b: u32 = 2;\n", &[1, 2]);
    differs("a.py", "class A:\n    n: int = 1\n", "class A:\n    n: str = 1\n", &[2]);
    differs("a.py", "@app.get('/')\ndef f(n: int): pass\n", "@app.get('/')\ndef f(n: str): pass\n", &[2]);
    differs("a.ts", "f(a ? g(b) : c, { d: 1 })\n", "f(a ? g(b) : e, { d: 1 })\n", &[1]);
    differs("a.ts", "switch (a) {\n  case f(1): g()\n}\n", "switch (a) {\n  case f(1): h()\n}\n", &[2]);
    differs("a.ts", "import { a as b } from 'c'\n", "import { a as d } from 'c'\n", &[1]);
}

#[test]
fn a_consistent_rename_changes_nothing() {
    let rename = |path, old: &str| same(path, old, &old.replacen("val", "amount", 2));
    rename("a.py", "def f(val):\n    return f'{val}'\n\ndef g(val):\n    return val\n");
    rename("a.py", "def f():\n    for key, val in g():\n        h(val, key.val)\n");
    rename("a.js", "function f(val) {\n  return `${val}`\n}\nconst val = 1\n");
    rename("a.ts", "class A {\n  f(val: N) {\n    return val\n  }\n  g(val: N) {}\n}\n");
    rename("a.go", "func (s *S) F() {\n\tval, err := g()\n\th(val)\n}\nvar val = 1\n");
    rename("a.rs", "pub fn f<T>(val: T) -> T {\n    val\n}\nfn val() {}\n");
    rename("A.java", "class A {\n  int f(int val) {\n    return val;\n  }\n  int val;\n}\n");
    rename("a.rb", "def f\n  a.each { |val| g(val) }\nend\nval = 1\n");
    rename("a.py", "class A:\n    def f(self):\n        self.val = 1\n    def g(self):\n        return self.val\n");
}

#[test]
fn a_name_that_is_swapped_or_half_renamed_is_a_change() {
    differs("a.py", "def f(a, b):\n    return a - b\n", "def f(b, a):\n    return a - b\n", &[1]);
    differs("a.py", "def f(a, b):\n    g(a)\n    h(b)\n", "def f(a, b):\n    g(b)\n    h(a)\n", &[2, 3]);
    differs("a.py", "x = min(a)\ny = min(b)\n", "x = max(a)\ny = max(b)\n", &[1, 2]);
    differs("a.py", "def f(a):\n    g(a)\n    h(a)\n", "def f(b):\n    g(b)\n    h(a)\n", &[1, 2]);
    differs("a.py", "def on_open():\n    pass\n", "def on_close():\n    pass\n", &[1]);
    differs("a.py", "f(start=1)\ng(start=2)\n", "f(stop=1)\ng(stop=2)\n", &[1, 2]);
    differs("a.py", "from a import b\nb()\n", "from a import c\nc()\n", &[1, 2]);
    let object = |name| format!("function f({name}) {{\n  g({name})\n  return {{ {name} }}\n}}\nconst a = 1\n");
    differs("a.js", &object("a"), &object("b"), &[3]);
}

#[test]
fn a_slip_stands_out_among_renames() {
    let old = "def bill(sub, pct):\n    off = sub * pct\n    net = sub - off\n    return net + off\n";
    let new = old.replace("sub", "total").replace("pct", "share").replace("off", "cut").replace("net", "due");
    same("a.py", old, &new);
    differs("a.py", old, &new.replace("total - cut", "total + cut"), &[3]);
    differs("a.py", old, &new.replace("due + cut", "due + share"), &[4]);
}

#[test]
fn a_rename_and_a_move_may_span_files() {
    let lines = |files: &[(&str, &str)]| {
        let versions =
            files.iter().map(|(old, new)| Versions { path: "a.py", old: old.as_bytes(), new: new.as_bytes() });
        changed_lines(&versions.collect_vec()).into_iter().map(|changed| changed.new).collect_vec()
    };
    let caller = ("from a import fee\nx = fee(1)\n", "from a import charge\nx = charge(2)\n");
    assert_eq!(lines(&[("def fee(n):\n    pass\n", "def charge(n):\n    pass\n"), caller]), [vec![], vec![2]]);
    assert_eq!(lines(&[caller]), [vec![1, 2]]);
    let function = "def f():\n    return 1\n";
    assert_eq!(lines(&[(function, "from b import f\n"), ("", function)]), [vec![1], vec![]]);
}

#[test]
fn a_moved_definition_changes_nothing_and_moved_statements_do() {
    let swapped = |path, start: &str, one: &str, other: &str, end: &str| {
        changed(path, &format!("{start}{one}{other}{end}"), &format!("{start}{other}{one}{end}")).is_empty()
    };
    assert!(swapped(
        "a.py",
        "class A:\n",
        "    @property\n    def f(s):\n        a()\n",
        "    def g(s):\n        b()\n",
        ""
    ));
    assert!(swapped("a.go", "", "func (s S) F() {\n\ta()\n}\n", "func (s S) G(\n\tn int,\n) {\n\tb()\n}\n", ""));
    assert!(swapped(
        "a.rs",
        "impl A {\n",
        "    #[cfg(unix)]\n    fn f() {}\n",
        "    pub fn g() {\n        b()\n    }\n",
        "}\n"
    ));
    assert!(swapped(
        "A.java",
        "class A {\n",
        "  int f() {\n    a();\n  }\n",
        "  void g()\n  {\n    b();\n  }\n",
        "}\n"
    ));
    assert!(swapped("a.js", "", "const f = () => {\n  a()\n}\n", "export function g() {\n  b()\n}\n", ""));
    assert!(!swapped("a.py", "def f():\n", "    a()\n", "    b()\n", ""));
    assert!(!swapped("a.py", "", "@route('/a')\ndef f():\n    a()\n", "@route('/<b>')\ndef g():\n    b()\n", ""));
    assert!(!swapped("a.py", "", "def f():\n    a()\n", "def f():\n    b()\n", ""));
    assert!(!swapped("a.js", "", "use(() => {\n  a()\n})\n", "use(() => {\n  b()\n})\n", ""));
    assert!(!swapped("a.js", "", "a({\n  n: 1\n})\n", "b({\n  n: 2\n})\n", ""));
    let method = "    def f(s):\n        a()\n";
    let (in_a, in_b) =
        (format!("class A:\n{method}class B:\n    pass\n"), format!("class A:\n    pass\nclass B:\n{method}"));
    assert!(!changed("a.py", &in_a, &in_b).is_empty());
}

const PIECES: &str = r#"(def |class |fn |function |type |as |let |for |in |a|b|c| |\n|\n  |[(){}\[\],;:?<>=@#.*|\\]|=>|'|"|"""|`|//|/\*|1){0,40}"#;
const PATHS: &[&str] = &["a.py", "a.ts", "a.js", "a.rs", "a.go", "a.java", "a.rb", "a.c", "a.php", "a.txt"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_texts_give_lines_that_exist_and_equal_texts_give_none(old in PIECES, new in PIECES) {
        for path in PATHS {
            let found = changed(path, &old, &new);
            prop_assert!(found.old.iter().all(|&line| line as usize <= old.split('\n').count()));
            prop_assert!(found.new.iter().all(|&line| line as usize <= new.split('\n').count()));
            prop_assert!(changed(path, &old, &old).is_empty());
            changed(path, &old, &old.replace('a', "z"));
        }
    }
}
