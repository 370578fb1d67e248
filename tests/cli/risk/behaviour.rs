//! Only what can change behaviour counts, in the features and in the labels.

use serde_json::{Value, json};

use super::past::Past;
use super::{functions, risk};
use crate::support::Project;

/// The files that add to the risk of turning each file's first text into its second.
fn risky_files(files: &[(&str, &str, &str)]) -> Vec<String> {
    let project = Project::new();
    files.iter().for_each(|(path, before, _)| _ = project.write(path, before));
    project.commit("Start");
    project.branch("feature");
    files.iter().for_each(|(path, _, after)| _ = project.write(path, after));
    project.commit("Edit");
    let path = |file: &Value| file["path"].as_str().unwrap().to_owned();
    risk(&project)["files"].as_array().unwrap().iter().map(path).collect()
}

#[track_caller]
fn counts(expected: bool, path: &str, before: &str, after: &str) {
    assert_eq!(!risky_files(&[(path, before, after)]).is_empty(), expected, "{after}");
}

#[test]
fn a_renamed_parameter_counts_for_nothing() {
    for (path, code) in [
        ("pay.py", functions("pay", 60)),
        (
            "pay.py",
            "class A:\n    def f(self, order):\n        '''Pays.'''\n        return f'{order}' + g(order)\n".into(),
        ),
        ("pay.js", "module.exports = {\n  set type (order) {\n    if (order) this.set(order)\n  }\n}\n".into()),
        ("pay.go", "func (s *Shop) Pay(order int) int {\n\treturn order * 2\n}\n".into()),
        ("Pay.java", "class Pay {\n  int twice(int order) {\n    return order * 2;\n  }\n}\n".into()),
    ] {
        counts(false, path, &code, &code.replace("order", "basket"));
    }
}

#[test]
fn a_rename_may_span_files_and_tests() {
    let files = [
        ("shop/fees.py", "def fee(n):\n    return n\n"),
        ("shop/cart.py", "from fees import fee\n\ndef total(n):\n    return fee(n)\n"),
        ("tests/test_fees.py", "from fees import fee\n\ndef test_one():\n    assert fee(1) == 1\n"),
    ];
    let renamed = files.map(|(_, code)| code.replace("fee(", "charge(").replace("fee\n", "charge\n"));
    let edits = [0, 1, 2].map(|at| (files[at].0, files[at].1, renamed[at].as_str()));
    assert_eq!(risky_files(&edits), [""; 0]);
}

#[test]
fn swapped_names_a_half_done_rename_and_a_slip_among_renames_count() {
    let code = "def net(gross, tax):\n    log(gross)\n    log(tax)\n    return gross - tax\n";
    counts(true, "pay.py", code, "def net(tax, gross):\n    log(gross)\n    log(tax)\n    return gross - tax\n");
    counts(true, "pay.py", code, &code.replacen("gross", "total", 2));
    counts(true, "pay.py", code, &code.replace("gross", "total").replace(" - ", " + "));
    let far_apart =
        format!("def fee(n):\n    pass\n\ndef one():\n    fee(1)\n\n{}\ndef two():\n    fee(2)\n", functions("pay", 9));
    counts(false, "pay.py", &far_apart, &far_apart.replace("fee", "charge"));
    counts(true, "pay.py", &far_apart, &far_apart.replacen("fee", "charge", 2));
}

#[test]
fn types_count_only_where_they_have_an_effect() {
    let method = "class Cart:\n    size: int = 0\n\n    def add(self, item):\n        return item\n";
    counts(false, "cart.py", method, &method.replace("(self, item)", "(\n        self, item: Item\n    ) -> Item"));
    counts(true, "cart.py", method, &method.replace("int", "str"));
    let route = "@app.get('/')\ndef page(n: int):\n    return n\n";
    counts(true, "web.py", route, &route.replace("int", "str"));
    let typed = "interface Item {\n  id: number\n}\nfunction add(item: Item) {\n  return item\n}\n";
    counts(false, "cart.ts", typed, &typed.replace("number", "string").replace("Item) ", "Item | null) "));
    counts(false, "cart.d.ts", "export function a(): 1\n", "export function b(n: number): 2\n");
    counts(true, "cart.rs", "fn add(n: u64) -> u64 {\n    n\n}\n", "fn add(n: u32) -> u32 {\n    n\n}\n");
}

#[test]
fn a_moved_function_counts_for_nothing() {
    let (one, other) = (functions("pay", 2), "def ship(to):\n    pack(to)\n    label(to)\n    send(to)\n");
    counts(false, "pay.py", &format!("{one}\n{other}"), &format!("{other}\n{one}"));
}

#[test]
fn patchgates_own_files_count_for_nothing() {
    let project = Project::new();
    project.write("shop/pay.py", functions("pay", 2)).commit("Start");
    project.branch("feature").run(&["train", "--output", "risk-model.json"]).exits(0);
    project
        .write(".patchgate.yml", "version: 1\nrules: []\n")
        .write(".patchgate.test.yml", "cases: []\n")
        .commit("Gate");
    assert_eq!(risk(&project)["files"], json!([]));
}

#[test]
fn a_fix_is_traced_past_a_rename() {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    let code = "def net(gross, tax):\n    return gross + tax\n";
    let bug = project.write("pay.py", code).commit("Add payment");
    project.write("pay.py", code.replace("gross", "total")).commit("Say total");
    project.write("pay.py", code.replace("gross", "total").replace('+', "-")).commit("Fix the sign");
    assert_eq!(project.run(&["trace", "HEAD", "--format", "json"]).exits(0).json()["introduced_by"], json!([bug]));
}

#[test]
fn only_a_fix_that_changes_the_product_marks_a_change_as_buggy() {
    let (code, test) = ("def net(gross):\n    return gross + 1\n", "def test_net():\n    assert net(1) == 2\n");
    for (path, fixed, expected) in [
        ("pay.py", code.replace('+', "-"), 1),
        ("pay.py", code.replace("(gross)", "(gross: int) -> int"), 0),
        ("pay.py", code.replace("+ 1", "+ 1  # The fee."), 0),
        ("test_pay.py", test.replace('2', "3"), 0),
    ] {
        let project = Past::new().project();
        project.write("pay.py", code).write("test_pay.py", test).commit("Add payment");
        project.write(path, &fixed).commit("Fix payment");
        let replay = project.run(&["backtest", "--settle-days", "0", "--format", "json"]).exits(0).json();
        assert_eq!(replay["fixed"], expected, "{fixed}");
    }
}
