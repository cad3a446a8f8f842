//! The data of one fit, laid out for passes over one student at a time.

use nalgebra::{Matrix2, Vector2};
use serde::Serialize;

/// A skill with fewer points than this is barely seen.
const FEW_POINTS: usize = 10;
/// So is one whose times have a smaller sum of squares than this: its slope would rest on a single sitting.
const NARROW_TIMES: f64 = 0.01;
/// The precision of the normal prior that keeps a doubtful skill finite, on standardised times: an sd of 20.
const PRIOR_PRECISION: f64 = 1.0 / 400.0;

/// One outcome on one skill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub time: f64,
    pub skill: u32,
    pub correct: bool,
}

/// Points, one student after another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Points {
    pub all: Vec<Point>,
    /// Where each student's points end. Every student has some.
    pub ends: Vec<usize>,
    /// Skills are numbered below this. Every skill has some points.
    pub skill_count: usize,
}

/// What one skill's points can tell.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    /// Points that are wrong, and right.
    pub outcomes: [usize; 2],
    earliest: [f64; 2],
    latest: [f64; 2],
    sum: f64,
    squares: f64,
}

impl Counts {
    const EMPTY: Self =
        Self { outcomes: [0; 2], earliest: [f64::INFINITY; 2], latest: [f64::NEG_INFINITY; 2], sum: 0.0, squares: 0.0 };

    fn add(&mut self, point: &Point) {
        let side = usize::from(point.correct);
        self.outcomes[side] += 1;
        self.earliest[side] = self.earliest[side].min(point.time);
        self.latest[side] = self.latest[side].max(point.time);
        self.sum += point.time;
        self.squares += point.time * point.time;
    }

    pub fn count(&self) -> usize {
        self.outcomes[0] + self.outcomes[1]
    }

    /// The likelihood has no finite maximum exactly when some moment divides the wrong answers from the right ones.
    pub fn doubt(&self) -> Option<Doubt> {
        let spread = self.squares - self.sum * self.sum / self.count() as f64;
        let divided = self.latest[0] <= self.earliest[1] || self.latest[1] <= self.earliest[0];
        if self.count() < FEW_POINTS {
            Some(Doubt::BarelySeen)
        } else if self.outcomes.contains(&0) {
            Some(Doubt::Separated)
        } else if spread < NARROW_TIMES {
            Some(Doubt::OneSitting)
        } else {
            divided.then_some(Doubt::Separated)
        }
    }
}

/// Points sorted by skill within each student, with times standardised so that no unit or origin upsets the search.
pub(super) struct Design {
    points: Points,
    pub tallies: Vec<Counts>,
    /// Each skill's prior precision; zero unless it is doubtful.
    pub precisions: Vec<f64>,
    /// Turns an intercept and slope on standardised times into those on the given times.
    pub to_given: Matrix2<f64>,
    pub times_vary: bool,
}

impl Design {
    pub fn new(mut points: Points) -> Self {
        let count = points.all.len() as f64;
        let times_vary = points.all.iter().any(|point| point.time != points.all[0].time);
        let mean = points.all.iter().map(|point| point.time).sum::<f64>() / count;
        let variance = points.all.iter().map(|point| (point.time - mean).powi(2)).sum::<f64>() / count;
        let (centre, scale) = if times_vary { (mean, variance.sqrt()) } else { (0.0, 1.0) };
        let mut tallies = vec![Counts::EMPTY; points.skill_count];
        for point in &mut points.all {
            point.time = if times_vary { (point.time - centre) / scale } else { 0.0 };
            tallies[point.skill as usize].add(point);
        }
        let mut start = 0;
        for &end in &points.ends {
            points.all[start..end].sort_by_key(|point| point.skill);
            start = end;
        }
        let precisions = tallies.iter().map(|tally| tally.doubt().map_or(0.0, |_| PRIOR_PRECISION)).collect();
        let to_given = Matrix2::new(1.0, -centre / scale, 0.0, 1.0 / scale);
        Self { points, tallies, precisions, to_given, times_vary }
    }

    pub fn students(&self) -> impl ExactSizeIterator<Item = &[Point]> {
        let ends = &self.points.ends;
        (0..ends.len())
            .map(|index| &self.points.all[index.checked_sub(1).map_or(0, |before| ends[before])..ends[index]])
    }

    /// Each skill's smoothed log odds, with no slope.
    pub fn first_guess(&self) -> impl Iterator<Item = Vector2<f64>> {
        let log_odds = |[wrong, right]: [usize; 2]| ((right as f64 + 0.5) / (wrong as f64 + 0.5)).ln();
        self.tallies.iter().map(move |tally| Vector2::new(log_odds(tally.outcomes), 0.0))
    }
}

/// Why an estimate should not be taken at face value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// A skill with fewer than 10 points.
    BarelySeen,
    /// A skill whose answers are all right, all wrong, or divided into right and wrong by one moment.
    Separated,
    /// A skill whose points lie too close in time to show a slope.
    OneSitting,
    /// A student with no wrong answer.
    AlwaysRight,
    /// A student with no right answer.
    AlwaysWrong,
}
