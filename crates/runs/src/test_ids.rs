//! Matches the test ids in coverage to JUnit's cases.
//!
//! An id is a scope (file, class or package), a separator and a name. Names must be equal. Scopes are
//! compared as words, since `tests/test_a.py::TestB` and `tests.test_a.TestB` mean the same.

use std::borrow::Cow;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{TestCase, TestStatus};

/// Classnames drop these from a file's name, or keep them.
const EXTENSIONS: &[&str] = &["py", "rb", "php", "js", "jsx", "ts", "tsx", "mjs", "cjs", "mts"];
/// Each separator in an id's start is tried as the end of its scope.
const MAX_SCOPE_BYTES: usize = 1000;

/// Cases by name, then by the last word of their scope, which is empty if they have none.
type Index<'a> = FxHashMap<Cow<'a, str>, Vec<(&'a str, usize)>>;

pub struct TestMatcher<'a> {
    cases: &'a [TestCase],
    /// Tests whose names are shared, by the id that their own report gives them.
    namesakes: FxHashMap<&'a str, Option<usize>>,
    /// Built only if an id needs them.
    exact: OnceLock<FxHashMap<(&'a str, &'a str), Option<usize>>>,
    by_name: OnceLock<Index<'a>>,
    by_alias: OnceLock<Index<'a>>,
    by_words: OnceLock<FxHashMap<String, Option<usize>>>,
}

impl<'a> TestMatcher<'a> {
    pub fn new(cases: &'a [TestCase], namesakes: &'a [(String, usize)]) -> Self {
        Self {
            cases,
            namesakes: unique(namesakes.iter().map(|(id, at)| (id.as_str(), *at))),
            exact: OnceLock::new(),
            by_name: OnceLock::new(),
            by_alias: OnceLock::new(),
            by_words: OnceLock::new(),
        }
    }

    /// The position of the one case that `id` means.
    pub fn find(&self, id: &str) -> Option<usize> {
        let id = &*from_junit_platform(id.trim());
        let namesake = self.namesakes.get(id).copied().flatten();
        namesake
            .or_else(|| self.find_exact(id))
            .or_else(|| self.find_named(id))
            .or_else(|| self.find_aliased(id))
            .or_else(|| self.find_mangled(id))
    }

    fn find_exact(&self, id: &str) -> Option<usize> {
        let exact = self.exact.get_or_init(|| {
            unique(
                self.cases.iter().enumerate().map(|(at, case)| ((case.id.classname.trim(), case.id.name.trim()), at)),
            )
        });
        let cuts = id.match_indices("::").take_while(|(at, _)| *at < MAX_SCOPE_BYTES);
        cuts.into_iter().find_map(|(at, _)| *exact.get(&(id[..at].trim(), id[at + 2..].trim()))?)
    }

    fn find_named(&self, id: &str) -> Option<usize> {
        let index = self.by_name.get_or_init(|| self.index(|name| vec![name.into()]));
        self.candidates(index, id).into_iter().exactly_one().ok()
    }

    /// An id without parameters stands for all the rows of a test. Its lines go to one that failed, if any did.
    fn find_aliased(&self, id: &str) -> Option<usize> {
        let found = self.candidates(self.by_alias.get_or_init(|| self.index(aliases)), id);
        if !found.iter().map(|&at| &self.cases[at].id.classname).all_equal() {
            return None;
        }
        let with = |status| found.iter().copied().find(|&at| self.cases[at].status == status);
        with(TestStatus::Failed).or_else(|| with(TestStatus::Passed)).or(found.first().copied())
    }

    /// `lcov -t` and file names replace punctuation with `_`.
    fn find_mangled(&self, id: &str) -> Option<usize> {
        let by_words = self.by_words.get_or_init(|| {
            unique(self.cases.iter().enumerate().flat_map(|(at, case)| {
                let full = words(&case.id.classname).chain(words(&case.id.name)).join(" ");
                [(words(&case.id.name).join(" "), at), (full, at)]
            }))
        });
        let find = |text: &str| *by_words.get(&words(text).join(" ")).filter(|_| words(text).next().is_some())?;
        find(id).or_else(|| find(id.rsplit_once('/').filter(|_| !id.contains("::"))?.1))
    }

    fn index(&self, names: fn(&'a str) -> Vec<Cow<'a, str>>) -> Index<'a> {
        let mut index = Index::default();
        for (at, case) in self.cases.iter().enumerate() {
            let last_word = scopes(case).map(|scope| words(scope).next_back().unwrap_or_default());
            let last_words: Vec<&str> = last_word.pad_using(1, |_| "").dedup().collect();
            for name in names(case.id.name.trim()) {
                index.entry(name).or_default().extend(last_words.iter().map(|&word| (word, at)));
            }
        }
        index.values_mut().for_each(|cases| cases.sort_unstable());
        index
    }

    /// The cases that fit the longest name that `id` can end in, and share the most scope with it.
    fn candidates(&self, index: &Index, id: &str) -> Vec<usize> {
        let cuts = id.match_indices([':', '.', '/', '#', ' ']).map(|(at, _)| at + 1);
        for cut in [0].into_iter().chain(cuts.take_while(|&cut| cut < MAX_SCOPE_BYTES)) {
            let Some(named) = index.get(&id[cut..]) else { continue };
            let scope = &id[..cut];
            let ending_in = |word: &str| {
                let from = named.partition_point(|entry| entry.0 < word);
                &named[from..named.partition_point(|entry| entry.0 <= word)]
            };
            let found = match words(scope).next_back() {
                None => named.iter().map(|entry| entry.1).sorted_unstable().dedup().collect(),
                Some(word) => {
                    let fits = ending_in(word).iter().filter_map(|&(_, at)| {
                        Some((at, scopes(&self.cases[at]).filter_map(|own| shared_words(own, scope)).max()?))
                    });
                    // A name alone may be the last words of a longer one.
                    let unscoped = ending_in("").iter().filter(|_| !scope.ends_with(' ')).map(|entry| (entry.1, 0));
                    fits.chain(unscoped).max_set_by_key(|fit| fit.1).into_iter().map(|fit| fit.0).collect::<Vec<_>>()
                }
            };
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}

fn unique<K: std::hash::Hash + Eq>(entries: impl Iterator<Item = (K, usize)>) -> FxHashMap<K, Option<usize>> {
    let mut map = FxHashMap::default();
    for (key, at) in entries {
        let slot = map.entry(key).or_insert(Some(at));
        *slot = slot.filter(|&first| first == at);
    }
    map
}

/// Jest, Mocha and CTest repeat the name as the class, which then says nothing.
fn scopes(case: &TestCase) -> impl Iterator<Item = &str> {
    let class =
        Some(case.id.classname.trim()).filter(|class| !class.is_empty() && !case.id.name.trim().ends_with(class));
    class.into_iter().chain(case.file.as_deref())
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty() && !EXTENSIONS.contains(word))
}

/// How many words two scopes have in common, if one is the end of the other.
fn shared_words(a: &str, b: &str) -> Option<usize> {
    words(a).rev().zip(words(b).rev()).try_fold(0, |shared, (a, b)| (a == b).then_some(shared + 1))
}

/// Other spellings of a case's name.
fn aliases(name: &str) -> Vec<Cow<'_, str>> {
    // PHPUnit 10 writes `testSum#big` in coverage for `testSum with data set "big"`.
    if let Some((method, row)) = name.split_once(" with data set ") {
        let row = row.strip_prefix('"').and_then(|row| row.strip_suffix('"')).unwrap_or(row.trim_start_matches('#'));
        return vec![format!("{method}#{row}").into(), method.into()];
    }
    let Some(cut) = name.find(['(', '{', '[']).filter(|&cut| cut > 0) else { return Vec::new() };
    // Surefire writes `sum{int, int}[2]` or `sum(int, int)[2]`, at times with a title after it.
    let rows = name[cut..].split('[').skip(1).filter_map(|part| part.split_once(']')?.0.parse::<u32>().ok());
    let rows: String = rows.map(|row| format!("[{row}]")).collect();
    let method = &name[..cut];
    if rows.is_empty() { vec![method.into()] } else { vec![format!("{method}{rows}").into(), method.into()] }
}

/// `[engine:e]/[class:a.B]/[nested-class:C]/[test-template:sum(int)]/[test-template-invocation:#2]` as
/// `a.B$C::sum[2]`.
fn from_junit_platform(id: &str) -> Cow<'_, str> {
    let Some(segments) = id.strip_prefix("[engine:").and_then(|rest| rest.strip_suffix(']')) else { return id.into() };
    let (mut class, mut name) = (String::new(), String::new());
    for (kind, value) in segments.split("]/[").filter_map(|segment| segment.split_once(':')) {
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
        match (kind, value.strip_prefix('#')) {
            ("class" | "runner" | "class-template", _) => class = value.into_owned(),
            ("nested-class", _) => class.extend(["$", &value]),
            (_, Some(row)) => name.extend(["[", row, "]"]),
            _ => name = value.split('(').next().unwrap_or_default().to_owned(),
        }
    }
    format!("{class}::{name}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(classname: &str, name: &str) -> TestCase {
        TestCase { id: crate::TestId::new(classname, name), status: TestStatus::Passed, ..TestCase::default() }
    }

    #[test]
    fn ids_find_their_case_and_no_other() {
        let cases = [
            case("tests.a.test_x", "test_op[+]"),
            case("tests.a.test_x", "test_op[-]"),
            case("tests.b.test_x", "test_op[+]"),
            case("App.SumTest", "testSum with data set \"big\""),
            case("App.SumTest", "testSum with data set #0"),
            case("a.B$C", "sum(int[])[2] 1, 2"),
            case("a.OldTest", "adds"),
            case("cart adds", "cart adds"),
            case("adds up", "adds up"),
            case("tests.test_y", "test_rows[1]"),
            TestCase { status: TestStatus::Failed, ..case("tests.test_y", "test_rows[2]") },
        ];
        let matcher = TestMatcher::new(&cases, &[]);
        for (id, found) in [
            ("tests/a/test_x.py::test_op[-]", Some(1)),
            ("backend/tests/b/test_x.py::test_op[+]", Some(2)),
            ("test_x.py::test_op[+]", None),
            ("tests/c/test_x.py::test_op[+]", None),
            (r"App\SumTest::testSum#big", Some(3)),
            (r"App\SumTest::testSum#0", Some(4)),
            (
                "[engine:j]/[class:a.B]/[nested-class:C]/[test-template:sum(%5BI)]/[test-template-invocation:#2]",
                Some(5),
            ),
            ("[engine:junit-vintage]/[runner:a.OldTest]/[test:adds(a.OldTest)]", Some(6)),
            ("test/cart.test.js::cart adds", Some(7)),
            ("test/cart.test.js::it never adds up", None),
            ("test_y.test_rows", Some(10)),
        ] {
            assert_eq!(matcher.find(id), found, "{id}");
        }
    }
}
