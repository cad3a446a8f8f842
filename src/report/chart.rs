//! Charts as shapes in a fixed frame, for the template to write as SVG. Colours are left to the style sheet.

use std::fmt::Write;

use askama::Template;

use super::{figures::percent, links::Link};
use crate::types::Time;

const WIDTH: f64 = 360.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 18.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 170.0;

/// A range with labelled ticks.
#[derive(Clone)]
pub(super) struct Axis {
    title: String,
    range: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Covers the values, with ticks at round numbers no closer than `least_step`.
    pub fn over(title: &str, values: impl IntoIterator<Item = f64>, least_step: f64) -> Self {
        let [low, high] = bounds(values, least_step);
        let rough = ((high - low) / 5.0).max(least_step);
        let unit = 10_f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|times| times * unit >= rough * 0.999).unwrap_or(10.0);
        let places = (-step.log10().floor()).max(0.0) as usize;
        let label = |value: f64| match step {
            _ if value == 0.0 => "0".into(),
            1e6.. => format!("{}M", value / 1e6),
            1e3.. => format!("{}k", value / 1e3),
            _ => format!("{value:.places$}"),
        };
        let ticks = ((low / step).ceil() as i64..=(high / step + 1e-9).floor() as i64).map(|index| index as f64 * step);
        Self { title: title.into(), range: [low, high], ticks: ticks.map(|value| (value, label(value))).collect() }
    }

    /// From 0 to 1, in per cent.
    pub fn share(title: &str) -> Self {
        let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (share, percent(share))).into();
        Self { title: title.into(), range: [0.0, 1.0], ticks }
    }

    /// Where points in a history lie: by date if all have one and they span days, or else by responses so far.
    pub fn history(points: impl Iterator<Item = (Option<Time>, u64)> + Clone) -> (Self, Vec<f64>) {
        let times: Option<Vec<f64>> = points.clone().map(|(time, _)| Some(time?.0 as f64)).collect();
        let range = bounds(times.iter().flatten().copied(), 1.0);
        if let Some(times) = times.filter(|_| range[1] - range[0] > 3.0 * Time::DAY as f64) {
            let ticks = [0.1, 0.5, 0.9].map(|share| range[0] + share * (range[1] - range[0]));
            return (
                Self { title: "date".into(), range, ticks: ticks.map(|at| (at, Time(at as i64).date())).into() },
                times,
            );
        }
        let counts: Vec<f64> = points.map(|(_, responses)| responses as f64).collect();
        (Self::over("answers", counts.iter().copied().chain([0.0]), 1.0), counts)
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let share = ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0);
        ((from + share * (to - from)) * 10.0).round() / 10.0
    }
}

/// The least and greatest of the values, at least `width` apart.
fn bounds(values: impl IntoIterator<Item = f64>, width: f64) -> [f64; 2] {
    let spans = values.into_iter().map(|value| [value, value]);
    let [low, high] = spans.reduce(|all, one| [all[0].min(one[0]), all[1].max(one[1])]).unwrap_or_default();
    [low, high.max(low + width)]
}

/// `class` names its look in the style sheet.
struct ChartShape {
    class: String,
    path: String,
}

/// A figure with its caption and legend.
#[derive(Template)]
#[template(path = "chart.html")]
pub(super) struct Chart {
    title: Link,
    caption: String,
    x: Axis,
    y: Axis,
    shapes: Vec<ChartShape>,
    /// The names of colours 0, 1 and so on.
    legend: Vec<String>,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    pub fn new(title: impl Into<Link>, caption: &str, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), caption: caption.into(), x, y, shapes: Vec::new(), legend: Vec::new() }
    }

    pub fn with_legend(self, names: &[String]) -> Self {
        Self { legend: names.into(), ..self }
    }

    fn across(&self, x: f64) -> f64 {
        self.x.place(x, LEFT, RIGHT)
    }

    fn up(&self, y: f64) -> f64 {
        self.y.place(y, BOTTOM, TOP)
    }

    fn x_ticks(&self) -> impl Iterator<Item = (f64, &str)> {
        self.x.ticks.iter().map(|(value, label)| (self.across(*value), label.as_str()))
    }

    fn y_ticks(&self) -> impl Iterator<Item = (f64, &str)> {
        self.y.ticks.iter().map(|(value, label)| (self.up(*value), label.as_str()))
    }

    /// The path visits the points, joined by a line or each as a round cap of its own.
    fn add(&mut self, class: String, joined: bool, points: impl IntoIterator<Item = (f64, f64)>) {
        let mut path = String::new();
        for (x, y) in points {
            let command = if joined && !path.is_empty() { 'L' } else { 'M' };
            _ = write!(path, "{command}{} {}h0", self.across(x), self.up(y));
        }
        self.shapes.push(ChartShape { class, path });
    }

    pub fn line(&mut self, colour: usize, points: impl IntoIterator<Item = (f64, f64)>) {
        self.add(format!("line c{colour}"), true, points);
    }

    /// `look` is `dots`, or `specks` for many.
    pub fn scatter(&mut self, look: &str, colour: usize, points: impl IntoIterator<Item = (f64, f64)>) {
        self.add(format!("{look} c{colour}"), false, points);
    }

    /// A line that tells from a solid one without its colour.
    pub fn dashed(&mut self, colour: usize, points: impl IntoIterator<Item = (f64, f64)>) {
        self.add(format!("line dashed c{colour}"), true, points);
    }

    /// A dashed line to compare against.
    pub fn guide(&mut self, from: (f64, f64), to: (f64, f64)) {
        self.add("guide".into(), true, [from, to]);
    }

    /// The region between two heights at each `x`. `look` is `area`, or `band` for a faint one.
    pub fn fill(&mut self, look: &str, colour: usize, points: &[(f64, [f64; 2])]) {
        let (along, back) = (points.iter().map(|&(x, y)| (x, y[1])), points.iter().rev().map(|&(x, y)| (x, y[0])));
        self.add(format!("{look} c{colour}"), true, along.chain(back));
    }

    /// Areas one on another, each as high as its part at that `x`.
    pub fn stack(&mut self, places: &[f64], parts: &[Vec<f64>]) {
        for layer in 0..parts.first().map_or(0, Vec::len) {
            let edges =
                |(&x, parts): (&f64, &Vec<f64>)| (x, [parts[..layer].iter().sum(), parts[..=layer].iter().sum()]);
            self.fill("area", layer, &places.iter().zip(parts).map(edges).collect::<Vec<_>>());
        }
    }
}
