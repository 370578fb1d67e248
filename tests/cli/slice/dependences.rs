//! One kind of dependence at a time.

use super::project::Project;

const TEST: &str = "--- tests/test_a.py\ndef test_total():\n    assert total(1) == 2 @@ fails\n";

#[track_caller]
fn expect(source: &str) -> Project {
    let project = Project::new(&format!("--- a.py{source}{TEST}"));
    project.expect(&project.slice());
    project
}

#[test]
fn distances_count_dependences_from_the_throwing_line() {
    let project = expect(
        "
def total(n):
    base = n - 1          @@ slice
    divisor = base * 2    @@ slice
    other = 3             @@ ran
    if n:                 @@ slice
        n = 1 / divisor   @@ throws
",
    );
    let slice = project.slice();
    let distances: Vec<_> = slice.lines.iter().map(|line| line.1.distance).collect();
    assert_eq!(distances, [2, 1, 1, 0].map(Some));
}

#[test]
fn the_condition_that_skipped_an_assignment_counts() {
    expect(
        "
def total(n):
    rate = 1              @@ slice
    if n > 5:             @@ slice
        rate = 2          @@ skipped
    if n > 6:             @@ ran
        other = 2         @@ skipped
    return rate           @@ slice
",
    );
}

#[test]
fn a_later_assignment_comes_round_in_a_loop() {
    expect(
        "
def total(n):
    step = 0              @@ slice
    for _ in range(n):    @@ slice
        last = step       @@ slice
        step = 5          @@ slice
    step = 9              @@ ran
    return last           @@ slice
",
    );
}

#[test]
fn a_handler_depends_on_what_threw() {
    expect(
        "
def check(n):
    if n < 5:             @@ slice
        raise Small()     @@ slice
def total(n):
    other = 1             @@ ran
    try:                  @@ slice
        library(check)    @@ slice
    except Small:         @@ slice
        return 0          @@ slice
",
    );
}

#[test]
fn a_function_is_left_by_the_call_that_entered_it() {
    expect(
        "
def double(n):
    return 2 * n          @@ slice
def total(n):
    other = double(7)     @@ ran
    return double(n)      @@ slice
",
    );
}

#[test]
fn defaults_attributes_and_what_builds_a_table_are_followed_to_import_time() {
    expect(
        "
def build():
    return {1: 2}         @@ early
TABLE = build()           @@ early
class Rates:
    base = 3              @@ early
    other = 4             @@ loaded
def total(n, extra=5):    @@ early
    return TABLE[n] + Rates.base + extra @@ slice
",
    );
}

#[test]
fn a_computed_call_leads_to_functions_that_nothing_names() {
    expect(
        "
def visit_one():
    return 1              @@ slice
def total(n):
    visit = globals()[n]  @@ slice
    return visit()        @@ slice
",
    );
}

#[test]
fn fixtures_and_helpers_without_coverage_are_followed() {
    let project = Project::new(
        "--- a.py
def make():
    return 1              @@ slice
def total(n):
    return n              @@ slice
def other():
    return 2              @@ ran
--- tests/conftest.py
def cart():
    return make()
--- tests/test_a.py
def helper(cart):
    return total(cart)
def test_other():
    assert other()
def test_total(cart):
    assert helper(cart)   @@ fails
    assert other()
",
    );
    project.expect(&project.slice());
}

#[test]
fn executed_lines_stand_in_for_other_languages_and_for_a_missing_seed() {
    let project = Project::new(&format!(
        "--- a.lua\na = 1 @@ ran\n--- a.py\ndef total(n):\n  n = 1 @@ ran\n  return 2 @@ slice\n{TEST}"
    ));
    let found = |slice: patchgate_locate::slice::Slice| {
        (slice.seeded, slice.lines.iter().map(|line| (line.0, line.1.distance)).collect::<Vec<_>>())
    };
    assert_eq!(found(project.slice()), (true, vec![(0, None), (2, Some(1))]));
    let unseeded = project.slice_from(&[("gone.py", 1), ("a.py", 99)], None);
    assert_eq!(found(unseeded), (false, vec![(0, None), (1, None), (2, None)]));
}

#[test]
fn a_change_through_an_alias_counts_and_one_to_a_copy_does_not() {
    expect(
        "
class Sheet:
    def fill(self):
        rows = self.rows      @@ slice
        for row in rows:      @@ slice
            row.append(1)     @@ slice
def total(sheet):
    table = {}                @@ slice
    cell = table.setdefault(1, []) @@ slice
    cell.append(2)            @@ slice
    copy = table.copy()       @@ ran
    copy.clear()              @@ ran
    cell = [table]            @@ ran
    cell.append(3)            @@ ran
    return table, sheet.rows  @@ slice
",
    );
}

#[test]
fn a_write_through_a_pointer_counts() {
    for text in [
        "--- a.rs\nfn f() {\n let mut n = 1; @@ slice\n let r = &mut n; @@ slice\n *r = 4; @@ slice\n fail(n); @@ throws\n}",
        "--- a.go\nfunc f() {\n n := 1 @@ slice\n r := &n @@ slice\n *r = 4 @@ slice\n fail(n) @@ throws\n}",
        "--- a.c\nvoid f() {\n int n = 1; @@ slice\n int *r = &n; @@ slice\n *r = 4; @@ slice\n fail(n); @@ throws\n}",
    ] {
        let project = Project::new(text);
        project.expect(&project.slice());
    }
}

#[test]
fn a_php_match_sets_its_third_argument() {
    let project = Project::new(
        "--- a.php
<?php
function year($text) {
    $pattern = '/(....)/';                       @@ slice
    $other = preg_match('/a/', $text);           @@ ran
    $found = preg_match($pattern, $text, $parts); @@ slice
    return 1 / $parts[1] . $text;                @@ throws
}
",
    );
    project.expect(&project.slice());
}

#[test]
fn a_chain_of_thousands_of_assignments_is_followed_to_its_start() {
    expect(&format!("\ndef total(n):\n{}    return n @@ slice\n", "    n += 1 @@ slice\n".repeat(3000)));
}
