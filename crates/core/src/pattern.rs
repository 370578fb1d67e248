//! Regular expressions that are written in the code.

/// A regular expression, which is compiled when it is first used.
///
/// `pattern!(TEXT)` is a `&'static regex::Regex`. `pattern!(NAME, TEXT…)` declares a static from the parts of its text.
#[macro_export]
macro_rules! pattern {
    ($text:literal) => {{
        $crate::pattern!(PATTERN, $text);
        &*PATTERN
    }};
    ($name:ident, $($part:literal),+) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("the pattern is valid"));
    };
}
