//! Self-contained pages: no script, and nothing loaded from anywhere. The templates escape all text.

mod backtest;
mod chart;
mod decision;
mod excerpts;
mod health;
mod paper;
mod quality;

pub use backtest::backtest;
pub use decision::{outcome, ranking};
pub use health::health;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
pub use paper::experiment;
use patchgate_core::terminal::inert_lines;
use patchgate_core::{Context, Result};
pub use quality::training;
use serde_json::Value;

macro_rules! templates {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("templates/", $name)))),+] };
}

fn page(template: &str, values: &Value) -> Result<String> {
    let render = || {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.add_filter("decimals", |number: f64, places: usize| format!("{number:.places$}"));
        for (name, source) in templates![
            "page.html",
            "style.css",
            "parts.html",
            "check.html",
            "locate.html",
            "tests.html",
            "train.html",
            "backtest.html",
            "paper.html"
        ] {
            environment.add_template(name, source)?;
        }
        environment.get_template(template)?.render(Serde(values))
    };
    Ok(inert_lines(&render().context("cannot draw the page")?) + "\n")
}
