//! Learning curves: the share right at each try of a skill, beside what the model expected.

use std::cmp::Reverse;

use askama::Template;

use super::{
    chart::{Axis, Chart},
    context::Context,
    figures::{count, counted},
    links::Link,
    options::PageView,
    paging::Paging,
};
use crate::{
    curriculum::{Curriculum, Node},
    evaluation::{CurvePoint, Scorecard},
};

/// So many to a page; more in a saved one, which has no next.
const SERVED: usize = 24;
const SAVED: usize = 120;
/// A curve ends where fewer students than this remain.
const MIN_STUDENTS: u32 = 5;

#[derive(Template)]
#[template(path = "curves.html")]
pub(super) struct Curves {
    charts: Vec<Chart>,
    paging: Paging,
}

impl askama::filters::HtmlSafe for Curves {}

impl Curves {
    /// From the most practised of a unit's skills.
    pub fn new(context: &Context, curriculum: &Curriculum, scorecard: &Scorecard, unit: Node) -> Self {
        let responses = |skill| scorecard.curve(skill).iter().map(|point| u64::from(point.responses)).sum::<u64>();
        let skills = curriculum.skills_of(unit).map(|skill| (Reverse(responses(skill)), skill));
        let mut skills: Vec<_> = skills.filter(|(responses, _)| responses.0 > 0).collect();
        skills.sort_unstable();
        let size = if context.address.is_served { SERVED } else { SAVED };
        let here = context.address.view(PageView::Skills);
        let paging = Paging::new(skills.len(), size, context.options.page, &here);
        let chart = |&(_, skill): &(_, Node)| {
            curve(context.address.to("skill", curriculum.node_name(skill)), scorecard.curve(skill))
        };
        Self { charts: skills[paging.range.clone()].iter().map(chart).collect(), paging }
    }
}

/// Some point has responses.
fn curve(skill: Link, points: &[CurvePoint]) -> Chart {
    let most = points.iter().map(|point| point.responses).max().unwrap_or_default();
    let points: Vec<(f64, &CurvePoint)> =
        (1..).map(f64::from).zip(points).filter(|(_, point)| point.responses >= MIN_STUDENTS.min(most)).collect();
    let ((first_try, first), (last_try, last)) = (points[0], points[points.len() - 1]);
    let mut caption = format!("{} at try {first_try}", counted(first.responses, "answer"));
    caption += &if points.len() > 1 { format!(", {} at try {last_try}.", count(last.responses)) } else { ".".into() };
    let mut chart = Chart::new(skill, &caption, Axis::over("try", [1.0, last_try], 1.0), Axis::share("right"));
    let staying = points.iter().map(|&(x, point)| (x, [0.0, f64::from(point.responses) / f64::from(most)]));
    chart.fill("band", 7, &staying.collect::<Vec<_>>());
    let predicted = || points.iter().map(|&(x, point)| (x, point.predicted()));
    chart.dashed(1, predicted());
    chart.scatter("specks", 1, predicted());
    chart.scatter("dots", 0, points.iter().map(|&(x, point)| (x, point.observed())));
    chart.with_legend(&["observed".into(), "model".into()])
}
