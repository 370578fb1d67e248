//! The evidence about one statement as numbers, and the weights that turn it into a probability.

use serde::{Deserialize, Serialize};

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        /// The evidence about one statement, or the weight of each piece. A yes is 1 and a no is 0.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Signals { $($(#[$doc])* pub $name: f64,)+ }

        impl Signals {
            fn weighed(&self, weights: &Self) -> f64 {
                0.0 $(+ self.$name * weights.$name)+
            }
        }
    };
}

signals! {
    /// The logarithm of its CGAN4FL score, as a share of the best.
    spectrum,
    /// Minus the logarithm of its rank by that score, so that a wide tie is worth less.
    spectrum_rank,
    /// Only some of the failures ran it, so the others would need a second fault.
    partial,
    /// 1 / its rank by that score, if the failures took different paths and all of them ran it.
    agreed,
    /// For a condition, by how much `spectrum` is higher for a statement directly under it.
    guards_rarer,
    /// The same for the tests that passed it by.
    skips_rarer,
    /// It is a condition that no test passed by: all that reached it went in.
    never_skipped,
    /// It is a condition or a loop that no test went into.
    never_entered,
    /// It is source that coverage cannot see, and nothing that ran uses it by name.
    unseen,

    /// The change really wrote it, and coverage does not clear it.
    written,
    /// 1 for a really changed statement, less the further it is from one, and 0 if coverage clears it.
    near_change,
    /// It is really changed, and a test that the change left alone fails.
    breaks_old_test,
    /// It only gained tokens, or was edited just as other lines were.
    routine_edit,
    /// One of its tokens took the place of another, as on no other line.
    one_token,
    /// It is really changed, and decides what runs next.
    changed_branch,
    /// It is really changed, and sets a variable to a bare number or boolean.
    changed_constant,
    /// It is really changed, and has one of the marks of a slip that `oddities` knows.
    odd,

    /// The share of the failures that have it as their innermost frame.
    innermost,
    /// The same for a `throw` directly under it.
    guards_throw,
    /// 1 / its depth on the stack, averaged over the failures.
    on_stack,

    /// Minus the logarithm of the number of dependences between it and the failure.
    slice,
    /// The same for the nearest statement of its function.
    function_slice,

    /// Words of the tests' names, in the statement itself.
    name_in_statement,
    /// The same, anywhere in its function.
    name_in_function,
    /// Words of the tests' names, classes and files, in the names of its function, class and file.
    title_in_scope,
    /// How rare the rarest name is that it shares with a failure's message.
    name_in_message,
    /// The share of the failures whose message holds one of its strings.
    string_in_message,

    /// The logarithm of its number of tokens.
    size,
    /// The logarithm of the number of candidates with the same first line, up to a bound. What is common is seldom wrong.
    repeated,
    /// Another candidate in its file differs from it in one token.
    has_twin,
    /// It holds a regular expression.
    pattern,
    /// It is the head of a loop.
    loops,
    /// It throws or returns an error, or prepares to. That is more often the report of a fault than the fault.
    raises,
    /// It computes nothing, as a signature or an import, or it only serves the tests, as `toString` or a helper.
    bystander,
}

/// What each piece of evidence is worth. `benches/fit_locate.py` fits the default ones.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    per_test: Model,
    whole_run: Model,
}

/// The weights for one kind of coverage.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// Suspects are annotated if the best few together are this likely to hold the fault.
    pub enough_to_annotate: f64,
    weights: Signals,
}

impl Default for Weights {
    fn default() -> Self {
        serde_json::from_str(include_str!("weights.json")).expect("the weights are valid")
    }
}

impl Weights {
    /// The model for failures that have coverage of their own, or the one for those that have none.
    pub(crate) fn model(&self, is_traced: bool) -> &Model {
        if is_traced { &self.per_test } else { &self.whole_run }
    }
}

impl Model {
    /// The chance that each statement is the faulty one, if one of them is.
    pub fn probabilities(&self, signals: &[Signals]) -> Vec<f64> {
        let odds: Vec<f64> = signals.iter().map(|signals| signals.weighed(&self.weights).exp()).collect();
        let all: f64 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / all).collect()
    }
}
