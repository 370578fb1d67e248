//! Works out GitHub's `${{ }}` as far as it can be before the run:
//! <https://docs.github.com/en/actions/reference/workflows-and-actions/expressions>

use std::iter::Peekable;
use std::vec::IntoIter;

use patchgate_core::pattern;
use regex::Captures;
use serde_json::Value;

use crate::scaffold::init::yaml::{self, Table};

pattern!(EXPRESSION, r"(?s)\$\{\{(.*?)\}\}");
pattern!(TOKEN, r"'(?:[^']|'')*'|-?\d[\d.]*|[A-Za-z_][\w.*-]*|&&|\|\||[=!<>]=|\S");

/// Bounds the recursion.
const MAX_TOKENS: usize = 400;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 4] = [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="]];

/// What is known before the run.
#[derive(Clone, Default)]
pub struct Known {
    /// Values by their names in lower case, such as `matrix.os`.
    values: Table,
    /// The keys of the matrix that stay, and so are not known.
    varying: Vec<String>,
}

/// None for what only the run can tell.
type Outcome = Option<Value>;

impl Known {
    pub fn with(&self, context: &str, values: &Table) -> Self {
        let mut known = self.clone();
        known
            .values
            .extend(values.iter().map(|(key, value)| (format!("{context}.{key}").to_lowercase(), value.clone())));
        known
    }

    pub fn except_matrix_keys(mut self, keys: &[String]) -> Self {
        self.varying = keys.iter().map(|key| format!("matrix.{key}").to_lowercase()).collect();
        self
    }

    /// Whether a step with this `if` runs.
    pub fn holds(&self, condition: &Value) -> Option<bool> {
        if condition.is_null() {
            return Some(true);
        }
        self.evaluate(&EXPRESSION.replace_all(&yaml::text(condition), "$1")).as_ref().map(is_true)
    }

    /// An `if` with the known values put in.
    pub fn fill_condition(&self, condition: &Value) -> Value {
        format!("${{{{ {} }}}}", self.with_literals(EXPRESSION.replace_all(&yaml::text(condition), "$1").trim())).into()
    }

    /// With each expression worked out, or else with the known values put into it.
    pub fn fill(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(table) => table.iter().map(|(key, value)| (key.clone(), self.fill(value))).collect(),
            Value::String(text) => self.fill_text(text),
            other => other.clone(),
        }
    }

    fn fill_text(&self, text: &str) -> Value {
        let alone = EXPRESSION.captures(text).filter(|found| &found[0] == text);
        if let Some(value) = alone.and_then(|found| self.evaluate(&found[1])) {
            return if value.is_null() { "".into() } else { value };
        }
        let fill = |found: &Captures| match self.evaluate(&found[1]) {
            Some(value) => yaml::text(&value),
            None => format!("${{{{{}}}}}", self.with_literals(&found[1])),
        };
        EXPRESSION.replace_all(text, fill).into_owned().into()
    }

    fn with_literals(&self, expression: &str) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let literal = |found: &Captures| match self.look_up(&found[0]) {
            Some(Value::String(text)) => quoted(&text),

            Some(whole @ (Value::Array(_) | Value::Object(_))) => format!("fromJSON({})", quoted(&whole.to_string())),
            Some(plain) => plain.to_string(),
            None => found[0].to_owned(),
        };
        TOKEN.replace_all(expression, literal).into_owned()
    }

    fn look_up(&self, name: &str) -> Outcome {
        let name = name.to_lowercase();
        let mut parts = name.split('.');
        let (context, key) = (parts.next()?, parts.next()?);
        let start = format!("{context}.{key}");
        if self.varying.contains(&start) || name.contains('*') {
            return None;
        }
        let mut value = self.values.get(&start).or(["matrix", "inputs"].contains(&context).then_some(&Value::Null))?;
        for part in parts {
            value =
                yaml::entries(value).find(|(key, _)| key.eq_ignore_ascii_case(part)).map_or(&Value::Null, |it| it.1);
        }
        Some(value.clone())
    }

    fn evaluate(&self, expression: &str) -> Outcome {
        // `matrix['os']` is `matrix.os`.
        pattern!(INDEX, r"\['([\w-]+)'\]");
        let expression = INDEX.replace_all(expression, ".$1");
        let tokens: Vec<&str> = TOKEN.find_iter(&expression).map(|token| token.as_str()).collect();
        if tokens.len() > MAX_TOKENS {
            return None;
        }
        let mut parser = Parser { known: self, tokens: tokens.into_iter().peekable() };
        parser.binary(0).filter(|_| parser.tokens.next().is_none())
    }
}

struct Parser<'a> {
    known: &'a Known,
    tokens: Peekable<IntoIter<&'a str>>,
}

impl Parser<'_> {
    fn binary(&mut self, level: usize) -> Outcome {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1);
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            left = apply(operator, left, self.binary(level + 1));
        }
        left
    }

    fn operand(&mut self) -> Outcome {
        match self.tokens.next()? {
            "!" => self.operand().map(|value| (!is_true(&value)).into()),
            "(" => self.arguments().pop()?,
            name if self.tokens.next_if_eq(&"(").is_some() => {
                call(&name.to_lowercase(), &self.arguments().into_iter().collect::<Option<Vec<_>>>()?)
            }
            text if text.len() > 1 && text.starts_with('\'') => Some(text[1..text.len() - 1].replace("''", "'").into()),
            word => serde_json::from_str(word).ok().or_else(|| self.known.look_up(word)),
        }
    }

    /// Up to the closing bracket.
    fn arguments(&mut self) -> Vec<Outcome> {
        let mut arguments = Vec::new();
        while self.tokens.next_if_eq(&")").is_none() {
            arguments.push(self.binary(0));
            if self.tokens.next_if_eq(&",").is_none() && self.tokens.peek() != Some(&")") {
                return vec![None];
            }
        }
        arguments
    }
}

fn apply(operator: &str, left: Outcome, right: Outcome) -> Outcome {
    match operator {
        "&&" if left.is_none() => right.filter(|right| !is_true(right)),
        "&&" => left.and_then(|left| if is_true(&left) { right } else { Some(left) }),
        "||" => left.and_then(|left| if is_true(&left) { Some(left) } else { right }),
        _ => {
            let order = match (left?, right?) {
                (Value::String(left), Value::String(right)) => Some(left.to_lowercase().cmp(&right.to_lowercase())),
                (left, right) => number(&left).partial_cmp(&number(&right)),
            };
            let holds = order.map_or(operator == "!=", |order| match operator {
                "==" => order.is_eq(),
                "!=" => order.is_ne(),
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                _ => order.is_ge(),
            });
            Some(holds.into())
        }
    }
}

fn call(function: &str, arguments: &[Value]) -> Outcome {
    let lower = |value| yaml::text(value).to_lowercase();
    Some(match (function, arguments) {
        // The steps that are taken come before any failure.
        ("success" | "always", []) => true.into(),
        ("failure" | "cancelled", []) => false.into(),
        ("contains", [Value::Array(items), item]) => items.iter().any(|it| lower(it) == lower(item)).into(),
        ("contains", [text, part]) => lower(text).contains(&lower(part)).into(),
        ("startswith", [text, part]) => lower(text).starts_with(&lower(part)).into(),
        ("endswith", [text, part]) => lower(text).ends_with(&lower(part)).into(),
        ("fromjson", [text]) => serde_json::from_str(&yaml::text(text)).ok()?,
        ("format", [text, values @ ..]) => {
            let put = |text: String, (at, value)| text.replace(&format!("{{{at}}}"), &yaml::text(value));
            values.iter().enumerate().fold(yaml::text(text), put).into()
        }
        _ => return None,
    })
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        other => number(other) != 0.0,
    }
}

/// Values of two types are compared as numbers.
fn number(value: &Value) -> f64 {
    match value {
        Value::Bool(value) => f64::from(*value),
        other if yaml::text(other).is_empty() => 0.0,
        other => yaml::text(other).parse().unwrap_or(f64::NAN),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn known() -> Known {
        let leg = json!({"Python": "3.13", "node": 22, "db": {"Name": "it's"}, "part": "a"});
        Known::default().with("matrix", leg.as_object().unwrap()).except_matrix_keys(&["part".into()])
    }

    #[test]
    fn fills_in_what_is_known_and_keeps_the_rest() {
        for (text, filled) in [
            ("-e ${{ matrix.tox || format('py{0}', matrix.python) }}", json!("-e py3.13")),
            ("${{matrix['node']}}", json!(22)),
            ("${{ matrix.node >= '20' && !contains(matrix.python, 'DEV') && 'new' || 'old' }}", json!("new")),
            ("${{ matrix.absent }}", json!("")),
            ("${{ hashFiles(matrix.db.name, matrix.part) }}", json!("${{ hashFiles('it''s', matrix.part) }}")),
            ("${{ env.A || matrix.node }}", json!("${{ env.A || 22 }}")),
        ] {
            assert_eq!(known().fill(&text.into()), filled, "{text}");
        }
    }

    #[test]
    fn a_condition_is_unknown_only_if_it_hangs_on_the_run() {
        for (condition, holds) in [
            ("matrix.absent != ''", Some(false)),
            ("${{ startsWith(matrix.python, '3') == false }}", Some(false)),
            ("env.A && matrix.node == 20", Some(false)),
            ("(matrix.node == 22 || env.A) && !cancelled()", Some(true)),
            ("matrix.part == 'a'", None),
            ("contains(", None),
        ] {
            assert_eq!(known().holds(&condition.into()), holds, "{condition}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn putting_values_in_changes_no_answer(
            condition in r"(!?(matrix\.(node|python|absent|part)|'3.13'|22|null|env\.A)( == | < | && | \|\| )){0,4}matrix\.node"
        ) {
            let condition = Value::from(condition);
            prop_assert_eq!(known().holds(&known().fill_condition(&condition)), known().holds(&condition));
        }
    }
}
