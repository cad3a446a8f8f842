//! The whole state, for operators and researchers.

use std::{cmp::Reverse, collections::HashSet};

use super::{
    chart::{Axis, Chart},
    figures::{count, percent},
    items,
    options::PageOptions,
};
use crate::{
    curriculum::Curriculum,
    engine::{Change, ChangeKind, Cursor, Engine, Status},
    evaluation::{CurvePoint, Scorecard, Scores},
    study::TextTable,
    types::{Activity, Error, Result},
};

/// Learning curves are drawn for this many skills, the most practised.
const MAX_CURVES: usize = 120;
/// A curve ends where fewer students than this remain.
const MIN_STUDENTS: u32 = 5;
/// The latest switches are sought among this many changes.
const RECENT_CHANGES: u64 = 2_000;
const SWITCHES_SHOWN: usize = 8;

pub(super) struct Overview {
    /// Each figure with what it counts.
    pub figures: Vec<(String, &'static str)>,
    pub halted: Option<String>,
    pub charts: Vec<Chart>,
    pub levels: TextTable,
    pub switches: TextTable,
    pub items: [TextTable; 2],
    pub curves: Vec<Chart>,
}

impl Overview {
    pub fn new(engine: &Engine, status: &Status, everyone: &[String], options: &PageOptions) -> Result<Self> {
        let (scores, curves) = engine.with_population(|_, curriculum, card| (card.scores(), curves(curriculum, card)));
        let charts = if status.responses == 0 { Vec::new() } else { vec![census(engine), calibration(&scores)] };
        Ok(Self {
            figures: figures(status, options.live),
            halted: status.halted.clone(),
            charts,
            levels: levels(status),
            switches: switches(engine, status.cursor, options)?,
            items: items::tables(engine, everyone, status.responses)?,
            curves: curves.iter().map(|(skill, points)| curve(skill, points)).collect(),
        })
    }
}

fn figures(status: &Status, live: Option<Activity>) -> Vec<(String, &'static str)> {
    let mut figures = vec![
        (count(status.students), "students"),
        (count(status.responses), "responses"),
        (count(status.switches), "switches"),
    ];
    figures.extend(status.log_loss.map(|loss| (format!("{loss:.4}"), "log loss")));
    figures.extend(status.auc.map(|auc| (format!("{auc:.3}"), "AUC")));
    if let Some(Activity { rate, queued, unread_bytes, rejected, conflicts, .. }) = live {
        let rate = if rate < 10.0 { format!("{rate:.1}") } else { count(rate as u64) };
        figures.extend([
            (rate, "responses a second"),
            (count(queued), "backlog"),
            (count(rejected + conflicts), "rejects"),
        ]);
        figures.extend((unread_bytes > 0).then(|| (count(unread_bytes), "bytes unread in the inbox")));
    }
    figures
}

fn levels(status: &Status) -> TextTable {
    let rows = status.levels.iter().map(|level| {
        let loss = level.log_loss.map(|loss| format!("{loss:.4}")).unwrap_or_default();
        vec![level.name.clone(), count(level.nodes), count(level.students), loss]
    });
    TextTable::new("Levels", ["level", "nodes", "students", "log loss"], rows)
        .captioned("What the log loss would be with everybody at that level. Lower is better.")
}

/// A page about a class or a student names nobody else.
fn switches(engine: &Engine, head: Cursor, options: &PageOptions) -> Result<TextTable> {
    let from = Cursor { sequence: head.sequence.saturating_sub(RECENT_CHANGES), ..head };
    let changes = match engine.changes(from, RECENT_CHANGES as usize) {
        // History was rewritten a moment ago.
        Err(Error::StaleCursor) => Vec::new(),
        page => page?.changes,
    };
    let named: HashSet<&String> = options.class.iter().flatten().chain(&options.student).collect();
    let is_shown = |change: &Change| (options.class.is_none() && named.is_empty()) || named.contains(&change.student);
    let rows = changes.into_iter().rev().filter(is_shown).filter_map(|change| {
        let ChangeKind::Switch { from, to, p_to, .. } = change.kind else { return None };
        let when = change.time.map_or_else(|| format!("answer {}", change.responses), |time| time.date());
        Some(vec![change.student, when, from, format!("{to} ({})", percent(p_to))])
    });
    Ok(TextTable::new("Latest switches", ["student", "when", "from", "to"], rows.take(SWITCHES_SHOWN))
        .captioned(format!("Among the last {} changes of level or mastery.", count(RECENT_CHANGES))))
}

fn census(engine: &Engine) -> Chart {
    let timeline = engine.timeline();
    let (time, places) = Axis::history(timeline.iter().map(|point| (point.time, point.responses)));
    let parts: Vec<Vec<f64>> =
        timeline.iter().map(|point| point.students.iter().map(|&students| students as f64).collect()).collect();
    let students = Axis::over("students", parts.iter().map(|parts| parts.iter().sum()).chain([0.0]), 1.0);
    let mut chart = Chart::new("Students per level", "Each student is tracked at one level at a time.", time, students);
    chart.stack(&places, &parts);
    chart.with_legend(&engine.levels())
}

fn calibration(scores: &Scores) -> Chart {
    let caption = format!(
        "Honest predictions lie on the dashed line. The mean gap is {:.1} points.",
        100.0 * scores.calibration_error
    );
    let mut chart = Chart::new("Calibration", &caption, Axis::share("predicted"), Axis::share("right"));
    let points = || scores.calibration.iter().map(|bin| (bin.predicted, bin.observed));
    chart.guide((0.0, 0.0), (1.0, 1.0));
    chart.line(0, points());
    chart.scatter("dots", 0, points());
    chart
}

/// The most practised skills' curves, in the curriculum's order.
fn curves(curriculum: &Curriculum, scorecard: &Scorecard) -> Vec<(String, Vec<CurvePoint>)> {
    let skills = curriculum.nodes_at(curriculum.finest()).iter();
    let mut curves: Vec<_> =
        skills.map(|&skill| (skill, scorecard.curve(skill))).filter(|(_, points)| !points.is_empty()).collect();
    curves.sort_by_cached_key(|(_, points)| Reverse(responses(points)));
    curves.truncate(MAX_CURVES);
    curves.sort_by_key(|&(skill, _)| skill);
    curves.into_iter().map(|(skill, points)| (curriculum.node_name(skill).into(), points)).collect()
}

fn responses(points: &[CurvePoint]) -> u64 {
    points.iter().map(|point| u64::from(point.responses)).sum()
}

/// `points` are at least one.
fn curve(skill: &str, points: &[CurvePoint]) -> Chart {
    let enough = MIN_STUDENTS.min(points[0].responses);
    let points = &points[..points.iter().take_while(|point| point.responses >= enough).count()];
    let (first, last) = (points[0], points[points.len() - 1]);
    let (at_first, at_last) = (count(first.responses.into()), count(last.responses.into()));
    let caption = format!("Students: {at_first} at try {}, {at_last} at try {}.", first.opportunity, last.opportunity);
    let tries = Axis::over("try", [1.0, last.opportunity.into()], 1.0);
    let mut chart = Chart::new(skill, &caption, tries, Axis::share("right"));
    let staying =
        |point: &CurvePoint| (point.opportunity.into(), [0.0, f64::from(point.responses) / f64::from(first.responses)]);
    chart.fill("band", 7, &points.iter().map(staying).collect::<Vec<_>>());
    chart.line(
        0,
        points.iter().map(|point| (point.opportunity.into(), f64::from(point.right) / f64::from(point.responses))),
    );
    chart
}
