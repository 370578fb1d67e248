//! The two ways of having no answer: bad input, and a fact that could not be had.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A result whose failure stops the command with exit status 2.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input or a broken environment: what is at fault, the cause, and what to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
    details: Option<String>,
    help: Option<String>,
}

impl Error {
    /// An error whose one-line message names the thing at fault and the cause.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), details: None, help: None }
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Adds lines to show under the message, such as source excerpts.
    #[must_use]
    pub fn with_details(mut self, details: impl Display) -> Self {
        self.details = Some(details.to_string());
        self
    }

    /// The thing at fault and the cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Lines to show under the message.
    pub fn details(&self) -> Option<&str> {
        self.details.as_deref()
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "git2")]
impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::new(format!("cannot read the repository: {}", error.message()))
            .with_help("run `git fsck` to see whether the clone is whole")
    }
}

/// Puts a subject, usually a file, in front of another library's error.
pub trait Context<T> {
    /// Turns the error into `"{subject}: {cause}"`.
    fn context(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, subject: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{subject}: {cause}")))
    }
}

/// A fact, or the reason why it could not be had.
pub type Known<T> = Result<T, Unknown>;

/// Why a fact could not be had, and how to supply it. It stops only the rules that need the fact.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unknown(pub String);

impl Unknown {
    /// An unknown with this reason.
    pub fn because(reason: impl Display) -> Self {
        Self(reason.to_string())
    }
}

impl Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Error> for Unknown {
    fn from(error: Error) -> Self {
        Self::because(error)
    }
}
