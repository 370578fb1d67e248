//! The evidence about one statement as numbers, and the weights that turn it into a probability.

use serde::{Deserialize, Serialize};

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        /// The evidence about one statement, or the weight of each piece.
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
    /// 1 / its rank, if the failures took different paths and all of them ran it.
    agreed,
    not_run,
    /// Grows with the number of statements that use it, if it takes the score of the most suspicious one.
    widely_used,

    /// For a changed statement, the logarithm of how far the diff narrows the search to it.
    changed,
    /// The change wrote it or deleted code beside it, rather than only moving it.
    rewritten,
    near_change,
    /// It is changed, and a test that the change left alone fails.
    breaks_old_test,

    /// The share of the failures that have it as their innermost frame.
    innermost,
    /// The same for a `throw` directly under it.
    guards_throw,
    /// 1 / its depth on the stack, averaged over the failures.
    on_stack,
    /// 1 / the least depth of a frame in its function.
    function_on_stack,
    /// It shares rare identifiers with an innermost frame.
    innermost_names,

    /// Minus the logarithm of the number of dependences between it and the failure.
    slice,

    /// Words of the tests' names, within a few lines.
    name_nearby,
    /// The same, anywhere in its function.
    name_in_function,
    /// Words of the tests' names, classes and files, in the names of its function, class and file.
    title_in_scope,
    /// Words of the checks that failed, in the statement itself.
    check_words,

    /// The logarithm of its number of tokens.
    size,
    /// It decides what runs next.
    branch,
    /// It throws on purpose, which is more often the report of a fault than the fault.
    raises,
    /// It computes nothing: a signature, an import, a bare declaration or an `else`.
    inert,
    describes,
}

/// What each piece of evidence is worth. `benches/fit_locate.py` fits the default ones.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    per_test: Signals,
    whole_run: Signals,
}

impl Default for Weights {
    fn default() -> Self {
        serde_json::from_str(include_str!("weights.json")).expect("the weights are valid")
    }
}

impl Weights {
    /// The chance that each statement is the faulty one, if one of them is.
    pub(crate) fn probabilities(&self, signals: &[Signals], per_test: bool) -> Vec<f64> {
        let weights = if per_test { &self.per_test } else { &self.whole_run };
        let odds: Vec<f64> = signals.iter().map(|signals| signals.weighed(weights).exp()).collect();
        let all: f64 = odds.iter().sum();
        odds.into_iter().map(|odds| odds / all).collect()
    }
}
