//! Exam forecasts from the paper's fits, and how far they miss.

use serde::Serialize;

use super::{fit::Fit, groups::Members, roll::Roll, sample::Sample, significance::PairedTest};
use crate::{
    curriculum::Nodes,
    engine::Engine,
    types::{ExamItem, Invalid, Result, Time},
};

/// An exam with the study's students.
pub(super) struct Sitting {
    /// Each question's nodes and points.
    questions: Vec<(Nodes, f64)>,
    pub date: Option<Time>,
    candidates: Vec<Candidate>,
}

struct Candidate {
    /// The clock's reading at the exam.
    time: f64,
    score: Option<f64>,
    live_forecast: f64,
}

impl Sitting {
    pub fn new(
        engine: &Engine,
        sample: &Sample,
        roll: &Roll,
        (items, at): (&[ExamItem], Option<Time>),
    ) -> Result<Self> {
        let date = at.or(sample.span.map(|(_, last)| last)).filter(|_| sample.is_timed());
        let names: Vec<String> = roll.students.iter().map(|&student| sample.name(student).into()).collect();
        let live = engine.forecast(&names, items, date)?;
        let candidates = roll.students.iter().zip(&roll.rows).zip(live).map(|((&student, row), live)| Candidate {
            time: sample.reading(date, sample.rows(student).len()),
            score: row.and_then(|row| row.score),
            live_forecast: live.expected,
        });
        let questions = items.iter().map(|item| (sample.curriculum().look_up(&item.item, &item.tags).1, item.points));
        let sitting = Self { questions: questions.collect(), date, candidates: candidates.collect() };
        if sitting.total() == 0.0 {
            return Err(Invalid::Exam.error("the exam is worth no points; give its items some"));
        }
        Ok(sitting)
    }

    pub fn total(&self) -> f64 {
        self.questions.iter().map(|(_, points)| points).sum()
    }

    /// `fits` are the group's own, coarsest first.
    pub fn forecasts(&self, members: &Members, fits: &[Fit]) -> Vec<StudentForecasts> {
        let forecasts = |(student, &index): (usize, &usize)| {
            let Candidate { time, score, live_forecast } = self.candidates[index];
            let expected = |depth: usize| -> f64 {
                let odds_against = |nodes| (-logit(&fits[..=depth], nodes, student, time)).exp();
                self.questions.iter().map(|(nodes, points)| points / (1.0 + odds_against(nodes))).sum()
            };
            let expected = (0..fits.len()).map(expected).chain([live_forecast]).collect();
            StudentForecasts { student: fits[0].students[student].student.clone(), score, expected }
        };
        members.indices.iter().enumerate().map(forecasts).collect()
    }
}

/// What the exam and its scores leave out, or make doubtful.
pub(super) fn notes(sitting: Option<&Sitting>) -> Vec<String> {
    let Some(sitting) = sitting else {
        return vec!["No exam was given, so there are no forecasts or exam errors.".into()];
    };
    let scores = || sitting.candidates.iter().filter_map(|candidate| candidate.score);
    let (total, unscored) = (sitting.total(), sitting.candidates.len() - scores().count());
    let beyond = scores().filter(|&score| score > total + 1e-6).count();
    let untagged = sitting.questions.iter().filter(|(nodes, _)| nodes.len() == 1).count();
    let notes = [
        (unscored, format!("Forecast, but with no `score` in the students table to compare: {unscored} students.")),
        (
            beyond,
            format!("{beyond} scores exceed the exam's {total} points. Errors mean little unless both share a scale."),
        ),
        (untagged, format!("Exam items with no known node, forecast from `overall`: {untagged}.")),
    ];
    notes.into_iter().filter_map(|(count, note)| (count > 0).then_some(note)).collect()
}

/// A question is as hard as its hardest skill. If the fit has none of them, or only in doubt, a coarser fit stands in.
fn logit(fits: &[Fit], nodes: &Nodes, student: usize, time: f64) -> f64 {
    let hardest = |(depth, fit): (usize, &Fit)| {
        let skills = nodes.iter().filter(|node| usize::from(node.depth) == depth).filter_map(|&node| fit.trusted(node));
        Some((depth, skills.map(|skill| skill.at(time)).reduce(f64::min)?))
    };
    let overall = || (0, fits[0].skills[0].effects.at(time));
    let (depth, skill) = fits.iter().enumerate().rev().find_map(hardest).unwrap_or_else(overall);
    skill + fits[depth].students[student].effects.at(time)
}

/// One student's exam.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StudentForecasts {
    /// The student.
    pub student: String,
    /// Their real score, if known.
    pub score: Option<f64>,
    /// The score expected by each model: the levels, coarsest first, then the live engine.
    pub expected: Vec<f64>,
}

impl StudentForecasts {
    /// The real score less a model's forecast.
    pub(super) fn miss(&self, model: usize) -> Option<f64> {
        Some(self.score? - self.expected[model])
    }
}

/// How far one model's forecasts miss, over the students with a score.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExamError {
    /// A level, or `live engine`.
    pub model: String,
    /// The students with a score.
    pub students: usize,
    /// The mean absolute difference between score and forecast.
    pub mad: f64,
    /// The mean of score less forecast: negative for an overestimate.
    pub md: f64,
    /// MAD as a percentage of the exam's points.
    pub percent_error: f64,
}

/// A paired t-test of two models' absolute errors. A negative difference favours the first.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// One model.
    pub first: String,
    /// The other.
    pub second: String,
    /// The test.
    #[serde(flatten)]
    pub test: PairedTest,
}

/// Empty if nobody has a score.
pub(super) fn errors(models: &[String], forecasts: &[StudentForecasts], total: f64) -> Vec<ExamError> {
    let error = |(index, model): (usize, &String)| {
        let misses: Vec<f64> = forecasts.iter().filter_map(|student| student.miss(index)).collect();
        let students = Some(misses.len()).filter(|&count| count > 0)?;
        let mad = misses.iter().map(|miss| miss.abs()).sum::<f64>() / students as f64;
        let md = misses.iter().sum::<f64>() / students as f64;
        Some(ExamError { model: model.clone(), students, mad, md, percent_error: 100.0 * mad / total })
    };
    models.iter().enumerate().filter_map(error).collect()
}

/// Every pair of models that can be tested.
pub(super) fn comparisons(models: &[String], forecasts: &[StudentForecasts]) -> Vec<Comparison> {
    let compare = |(first, second): (usize, usize)| {
        let pairs =
            forecasts.iter().filter_map(|student| Some((student.miss(first)?.abs(), student.miss(second)?.abs())));
        Some(Comparison { first: models[first].clone(), second: models[second].clone(), test: PairedTest::of(pairs)? })
    };
    let pairs = (0..models.len()).flat_map(|first| (first + 1..models.len()).map(move |second| (first, second)));
    pairs.filter_map(compare).collect()
}
