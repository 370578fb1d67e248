//! Regular expressions that are written in the code.

/// A `&'static regex::Regex`, which is compiled when it is first used.
#[macro_export]
macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}
