//! How well the model predicts, and at which levels it tracks the students.

use askama::Template;

use super::{
    chart::{Axis, Chart},
    context::Context,
    figures::{count, percent, thin},
    links::Link,
    table::Table,
};
use crate::{
    engine::{ChangeKind, Cursor, Engine, LevelStatus, Status},
    evaluation::{Scorecard, Scores},
    types::{Error, Result, Time},
};

/// The latest switches are sought among this many changes.
const RECENT_CHANGES: u64 = 2_000;
const SWITCHES_SHOWN: usize = 8;
const MAX_DAYS: usize = 300;

#[derive(Template)]
#[template(path = "model.html")]
pub(super) struct ModelSection {
    /// Each figure with what it counts.
    figures: Vec<(String, &'static str)>,
    charts: [Chart; 2],
    tables: Vec<Table>,
}

impl ModelSection {
    pub fn new(context: &Context, status: &Status) -> Result<Self> {
        let (scores, levels) = context.engine.with_population(|_, card| (card.scores(), levels(status, card)));
        let figures = [
            status.log_loss.map(|loss| (format!("{loss:.4}"), "Log loss")),
            status.auc.map(|auc| (format!("{auc:.3}"), "AUC")),
            Some((count(status.switches), "Switches")),
        ];
        Ok(Self {
            figures: figures.into_iter().flatten().collect(),
            charts: [census(context.engine), calibration(&scores)],
            tables: [levels].into_iter().chain(switches(context, status.cursor)?).collect(),
        })
    }
}

fn levels(status: &Status, scorecard: &Scorecard) -> Table {
    let row = |(depth, level): (u8, &LevelStatus)| -> [Link; 6] {
        let interval = scorecard.loss_over_blend(depth);
        let verdict = match interval {
            None => "too few students",
            Some([low, _]) if low > 0.0 => "worse",
            Some([_, high]) if high < 0.0 => "better",
            Some(_) => "no clear difference",
        };
        let margin = interval
            .map_or("–".into(), |[low, high]| format!("{:+.4} ± {:.4}", low.midpoint(high), (high - low) / 2.0));
        let loss = level.log_loss.map_or("–".into(), |loss| format!("{loss:.4}"));
        [level.name.clone(), count(level.nodes), count(level.students), loss, margin, verdict.into()].map(Into::into)
    };
    let caption = "The log loss with everybody at one level, and how far it is over that of the blend of levels, with a 95% margin over students.";
    let columns = ["level", "nodes", "students", "log loss", "over the blend", "beside the blend"];
    Table::new("Levels", caption, columns, (0..).zip(&status.levels).map(row))
}

fn switches(context: &Context, head: Cursor) -> Result<Option<Table>> {
    let from = Cursor { sequence: head.sequence.saturating_sub(RECENT_CHANGES), ..head };
    let changes = match context.engine.changes(from, RECENT_CHANGES as usize) {
        // History was rewritten a moment ago.
        Err(Error::StaleCursor) => Vec::new(),
        page => page?.changes,
    };
    let rows = changes.into_iter().rev().filter_map(|change| {
        let ChangeKind::Switch { from, to, p_to, .. } = change.kind else { return None };
        let when = change.time.map_or_else(|| format!("answer {}", change.responses), |time| time.date());
        Some([
            context.address.to("student", &change.student),
            when.into(),
            from.into(),
            format!("{to} ({})", percent(p_to)).into(),
        ])
    });
    let caption = format!("Among the last {} changes of level or mastery.", count(RECENT_CHANGES));
    let table = Table::new("Latest switches", caption, ["student", "when", "from", "to"], rows.take(SWITCHES_SHOWN));
    Ok((!table.rows.is_empty()).then_some(table))
}

/// By date if it can be, and else in the order in which the responses were learned.
fn census(engine: &Engine) -> Chart {
    let days = engine.levels_by_date();
    let points: Vec<(Option<Time>, u64, Vec<u64>)> = match (days.first(), days.last()) {
        (Some((first, _)), Some((last, _))) if last.0 - first.0 > 3 * Time::DAY => {
            thin(&days, MAX_DAYS).map(|(day, students)| (Some(*day), 0, students.clone())).collect()
        }
        _ => engine.timeline().into_iter().map(|point| (None, point.responses, point.students)).collect(),
    };
    let (time, places) = Axis::history(points.iter().map(|&(time, responses, _)| (time, responses)));
    let parts: Vec<Vec<f64>> =
        points.iter().map(|(.., students)| students.iter().map(|&count| count as f64).collect()).collect();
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
