//! New tests that look like a deleted one and are not it, beside those that are.

use serde_json::json;

use super::removed::{State, removed};

fn python(name: &str, body: &str) -> String {
    format!("def {name}():\n    {body}\n\n\n")
}

fn spec(group: &str, tests: &str) -> String {
    format!("describe('{group}', () => {{\n{tests}}});\n")
}

#[test]
fn a_name_that_two_different_tests_have_is_no_move() {
    let (cart, user) = (python("test_init", "assert Cart().total == 0"), python("test_init", "User('ann').greet()"));
    let both = || ["tests.test_cart::test_init", "tests.test_user::test_init"];
    let found = removed(
        State(&[("tests/test_cart.py", &cart)], &both()[..1]),
        State(&[("tests/test_user.py", &user)], &both()[1..]),
    );
    assert_eq!(found, json!(["tests.test_cart::test_init"]));

    let moved = format!("import people\nimport os\nimport sys\nfrom people import User\n\n\n{user}");
    let found = removed(
        State(&[("tests/test_cart.py", &cart), ("tests/test_user.py", &user)], &both()),
        State(&[("tests/test_people.py", &moved)], &["tests.test_people::test_init"]),
    );
    assert_eq!(found, json!(["tests.test_cart::test_init"]));
}

#[test]
fn namesakes_of_one_shape_are_told_apart_by_what_their_files_test() {
    let test = |what: &str| python("test_renders", &format!("page = render({what}())\n    assert page.status == OK"));
    let found = removed(
        State(&[("tests/test_cart.py", &test("Cart"))], &["tests.test_cart::test_renders"]),
        State(&[("tests/test_menu.py", &test("Menu"))], &["tests.test_menu::test_renders"]),
    );
    assert_eq!(found, json!(["tests.test_cart::test_renders"]));
}

#[test]
fn a_test_may_be_reworked_as_it_moves() {
    let class = |name: &str, body: &str| format!("class {name}:\n    def test_full(self):\n        {body}\n");
    let old = class("TestStore", "store = Store(size=0)\n        assert store.get(1) is None");
    for (name, body) in [
        ("TestStore", "check_that_nothing_is_kept(self.make())"),
        ("TestSized", "store = self.make(size=0)\n        assert store.get(1) is MISSING"),
    ] {
        let found = removed(
            State(&[("tests/test_a.py", &old)], &["tests.test_a.TestStore::test_full"]),
            State(&[("tests/test_b.py", &class(name, body))], &[&format!("tests.test_b.{name}::test_full")]),
        );
        assert_eq!(found, json!([]), "{name}");
    }
}

#[test]
fn a_test_of_something_else_in_the_same_shape_is_no_rename() {
    let kept = python("test_zero", "assert total([]) == 0");
    for (old_name, old_body, new_name, new_body) in [
        ("test_add", "assert add(2, 2) == 4", "test_mul", "assert mul(2, 2) == 4"),
        ("test_small", "assert total([1]) == 1", "test_large", "assert total([900]) == 900"),
        ("test_returns_404", "assert get('/a').status == 404", "test_returns_200", "assert get('/a').status == 200"),
    ] {
        let found = removed(
            State(&[("tests/test_a.py", &(kept.clone() + &python(old_name, old_body)))], &[&format!("t::{old_name}")]),
            State(&[("tests/test_a.py", &(kept.clone() + &python(new_name, new_body)))], &[&format!("t::{new_name}")]),
        );
        assert_eq!(found, json!([format!("t::{old_name}")]));
    }
}

#[test]
fn a_test_may_be_renamed_with_the_function_that_it_calls() {
    let files = |name: &str| {
        [
            format!("def {name}(a, b):\n    return a + b\n"),
            python(&format!("test_{name}"), &format!("assert {name}(2, 2) == 4")),
        ]
    };
    let ([old_code, old_test], [new_code, new_test]) = (files("add"), files("plus"));
    let found = removed(
        State(&[("app/sums.py", &old_code), ("tests/test_a.py", &old_test)], &["t::test_add"]),
        State(&[("app/sums.py", &new_code), ("tests/test_a.py", &new_test)], &["t::test_plus"]),
    );
    assert_eq!(found, json!([]));
}

#[test]
fn the_setup_that_a_files_tests_share_makes_no_rename() {
    let test = |name: &str, argument: &str, output: &str| {
        let setup = "runner = Runner(isolated=True)\n    runner.login(ADMIN)\n    result = runner.invoke(cli,";
        python(
            name,
            &format!("{setup} '{argument}')\n    assert result.exit_code == 0\n    assert '{output}' in result.text"),
        )
    };
    let kept = test("test_help", "-h", "Usage") + &test("test_list", "ls", "total") + &test("test_who", "id", "ann");
    let found = removed(
        State(&[("tests/test_a.py", &(test("test_cleanup", "rm", "gone") + &kept))], &["t::test_cleanup"]),
        State(&[("tests/test_a.py", &(kept.clone() + &test("test_release", "-V", "1.0")))], &["t::test_release"]),
    );
    assert_eq!(found, json!(["t::test_cleanup"]));

    let found = removed(
        State(
            &[("tests/test_a.py", &(test("test_cleanup_option", "rm", "gone") + &kept))],
            &["t::test_cleanup_option"],
        ),
        State(&[("tests/test_a.py", &(test("test_cleanup_flag", "-r", "done") + &kept))], &["t::test_cleanup_flag"]),
    );
    assert_eq!(found, json!([]));
}

#[test]
fn titles_that_differ_in_a_number_or_end_alike_can_be_different_tests() {
    let it = |title: &str, body: &str| spec("api", &format!("  {title}, (n) => {{\n    {body}\n  }});\n"));
    for (old_title, old_name, new_title, new_name) in [
        ("it('returns 404'", "c::api returns 404", "it('returns 200'", "c::api returns 200"),
        (
            "it.each([1])('adds %i items'",
            "c::api adds 1 items",
            "it.each([1])('ships %i items'",
            "c::api ships 1 items",
        ),
    ] {
        let found = removed(
            State(&[("api.test.js", &it(old_title, "expect(find(n)).toThrow(Missing);"))], &[old_name]),
            State(&[("api.test.js", &it(new_title, "assert.ok(send({ to: home }));"))], &[new_name]),
        );
        assert_eq!(found, json!([old_name]));
    }
}

#[test]
fn a_title_with_placeholders_or_on_a_line_of_its_own_can_be_renamed() {
    let table = |title: &str| format!("  it.each([1, 2])('{title}', (n) => {{\n    expect(add(n)).toBe(n);\n  }});\n");
    let found = removed(
        State(&[("a.test.js", &spec("cart", &table("adds %i")))], &["c::cart adds 1", "c::cart adds 2"]),
        State(&[("a.test.js", &spec("bag", &table("takes %i more")))], &["c::bag takes 1 more", "c::bag takes 2 more"]),
    );
    assert_eq!(found, json!([]));

    let wrapped =
        |title: &str| format!("  it(\n    '{title}',\n    () => {{\n      expect(add(1)).toBe(1);\n    }},\n  );\n");
    let found = removed(
        State(&[("a.test.js", &spec("cart", &wrapped("adds one")))], &["c::cart adds one"]),
        State(&[("a.test.js", &spec("cart", &wrapped("can grow")))], &["c::cart can grow"]),
    );
    assert_eq!(found, json!([]));
}

#[test]
fn a_subtest_with_code_of_its_own_is_no_mere_row() {
    let file = |title: &str, body: &str| {
        format!("func TestCart(t *testing.T) {{\n\tt.Run(\"{title}\", func(t *testing.T) {{\n\t\t{body}\n\t}})\n}}\n")
    };
    let empty = "require.Zero(t, New().Total())";
    for (body, expected) in [(empty, json!([])), ("assert.Error(t, Pay(-1))", json!(["shop::TestCart/is_empty"]))] {
        let found = removed(
            State(&[("shop/cart_test.go", &file("is empty", empty))], &["shop::TestCart/is_empty"]),
            State(&[("shop/cart_test.go", &file("starts well", body))], &["shop::TestCart/starts_well"]),
        );
        assert_eq!(found, expected);
    }
}

#[test]
fn the_row_that_a_renamed_test_lost_is_the_one_named() {
    let body = "assert price(kind) > 0";
    let found = removed(
        State(&[("tests/test_a.py", &python("test_old", body))], &["t::test_old[a]", "t::test_old[b]"]),
        State(&[("tests/test_a.py", &python("test_new", body))], &["t::test_new[b]"]),
    );
    assert_eq!(found, json!(["t::test_old[a]"]));
}
