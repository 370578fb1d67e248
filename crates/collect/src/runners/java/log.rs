//! What Maven and Gradle print, in one form.

/// What the log of a failed build says.
pub struct Failures {
    /// How many goals or tasks failed only because tests did.
    pub by_tests: usize,
    /// Some other step failed, or the log does not say.
    pub has_others: bool,
    /// The part that tells of errors.
    pub text: String,
}
