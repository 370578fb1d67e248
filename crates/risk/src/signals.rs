//! Named numbers for a linear model, which serve both as its inputs and as its weights.

/// Declares a struct of `f64` fields. A weight that its JSON leaves out is 0.
macro_rules! signals {
    ($(#[$doc:meta])+ struct $name:ident { $($(#[$field_doc:meta])+ $field:ident,)+ }) => {
        $(#[$doc])+
        #[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$field_doc])+ pub $field: f64,)+ }

        impl $name {
            /// The sum of each value times its weight.
            pub fn weighed_by(&self, weights: &Self) -> f64 {
                0.0 $(+ self.$field * weights.$field)+
            }
        }
    };
}

pub(crate) use signals;
