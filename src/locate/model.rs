//! The evidence about one statement as numbers, and the weights that turn it into a probability.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        /// The evidence about one statement, or the weight of each piece.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Signals { $($(#[$doc])* pub(super) $name: f64,)+ }

        impl Signals {
            fn weighed(&self, weights: &Self) -> f64 {
                0.0 $(+ self.$name * weights.$name)+
            }
        }
    };
}

signals! {
    spectrum_rank, spectrum, spectrum_log, failing_share, likelihood, guard, not_run, unseen, used, opens,
    changed, changed_rank, written, deletion, changed_function, breaks_old_test, recent, recent_old,
    in_slice, in_data, data_near, slice_near, slice_rank, slice_log,
    on_stack, stack_depth, throws, stack_function, throw_names,
    own_name, near_name, scope_name, heads_name, function_name, path_title, scope_title, scope_body, own_body, heads_body, near_body, function_body, own_message,
    size, size_code, condition, looping, throw, definition, inert, call, returns, handler, top_level,
}

/// Written by `benches/fit_locate.py`.
#[derive(Deserialize)]
struct Weights {
    per_test: Signals,
    whole_run: Signals,
}

static WEIGHTS: LazyLock<Weights> =
    LazyLock::new(|| serde_json::from_str(include_str!("weights.json")).expect("the weights are valid"));

/// The chance that each statement is the faulty one, if one of them is.
pub(super) fn probabilities(signals: &[Signals], per_test: bool) -> Vec<f64> {
    let weights = if per_test { &WEIGHTS.per_test } else { &WEIGHTS.whole_run };
    let odds: Vec<f64> = signals.iter().map(|signals| signals.weighed(weights).exp()).collect();
    let all: f64 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / all).collect()
}
