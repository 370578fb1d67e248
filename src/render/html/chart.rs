//! Line charts, laid out for the `chart` macro to draw as SVG.

use itertools::Itertools;
use serde_json::{Value, json};

/// The plot's corners in a picture of 400 by 260.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 374.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 216.0;

pub struct Chart {
    title: &'static str,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    pub marker: Option<Marker>,
}

/// One point to call out.
pub struct Marker {
    pub name: &'static str,
    pub x: f64,
    pub y: f64,
}

pub struct Series {
    name: &'static str,
    points: Vec<(f64, f64)>,
    is_baseline: bool,
}

impl Series {
    pub fn solid(name: &'static str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name, points: points.into_iter().collect(), is_baseline: false }
    }

    /// What the others are compared with.
    pub fn dashed(name: &'static str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { is_baseline: true, ..Self::solid(name, points) }
    }
}

pub struct Axis {
    label: &'static str,
    /// Ascending; the first and the last bound the axis.
    ticks: Vec<(f64, String)>,
    scale: fn(f64) -> f64,
}

impl Axis {
    /// Shares from 0 to a round number that is at least `most`, shown as percentages.
    pub fn shares(label: &'static str, most: f64) -> Self {
        let end = [0.2, 0.4, 0.6, 0.8].into_iter().find(|&end| most <= end).unwrap_or(1.0);
        let ticks =
            (0..=4).map(|step| end * f64::from(step) / 4.0).map(|share| (share, format!("{:.0}%", 100.0 * share)));
        Self { label, ticks: ticks.collect(), scale: |share| share }
    }

    /// From 0 to at least `most`, in four round steps.
    pub fn amounts(label: &'static str, most: f64) -> Self {
        let power = 10_f64.powf((most / 4.0).max(1.0).log10().floor());
        let steps = [1.0, 2.0, 2.5, 5.0].map(|times| times * power).into_iter().filter(|step| step.fract() == 0.0);
        let step = steps.into_iter().find(|step| 4.0 * step >= most).unwrap_or(10.0 * power);
        let ticks = (0..=4).map(|at| f64::from(at) * step).map(|amount| (amount, amount.to_string()));
        Self { label, ticks: ticks.collect(), scale: |amount| amount }
    }

    /// From 1 to at least `most`, on a logarithmic scale.
    pub fn counts(label: &'static str, most: usize) -> Self {
        let step: usize = if most > 64 { 10 } else { 2 };
        let powers = (0..).map(|power| step.pow(power)).take_while_inclusive(|&count| count < most.max(2));
        Self { label, ticks: powers.map(|count| (count as f64, count.to_string())).collect(), scale: f64::ln }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let [low, high] = [0, self.ticks.len() - 1].map(|at| (self.scale)(self.ticks[at].0));
        let place = from + (to - from) * (((self.scale)(value) - low) / (high - low)).clamp(0.0, 1.0);
        (place * 10.0).round() / 10.0
    }

    fn layout(&self, from: f64, to: f64) -> Value {
        let ticks = self.ticks.iter().map(|(value, text)| json!({ "at": self.place(*value, from, to), "text": text }));
        json!({ "label": self.label, "from": from, "to": to, "ticks": ticks.collect_vec() })
    }
}

impl Chart {
    pub fn new(title: &'static str, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { title, x, y, series, marker: None }
    }

    pub fn layout(&self) -> Value {
        let place = |&(x, y): &(f64, f64)| (self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP));
        let series = self.series.iter().map(|series| {
            let points = series.points.iter().filter(|(x, y)| x.is_finite() && y.is_finite()).map(place);
            let points = points.map(|(x, y)| format!("{x},{y}")).dedup().join(" ");
            json!({ "name": series.name, "points": points, "is_baseline": series.is_baseline })
        });
        let marker = self.marker.as_ref().map(|marker| {
            let (x, y) = place(&(marker.x, marker.y));
            json!({ "name": marker.name, "x": x, "y": y })
        });
        json!({
            "title": self.title,
            "x": self.x.layout(LEFT, RIGHT),
            "y": self.y.layout(BOTTOM, TOP),
            "series": series.collect_vec(),
            "marker": marker,
        })
    }
}
