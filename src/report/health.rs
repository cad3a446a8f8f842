//! For the operator: whether all is well, and then what was left out.

use askama::Template;

use super::{
    context::Context,
    figures::{count, counted, percent},
    left_out,
    table::Table,
};
use crate::{
    engine::Status,
    types::{Activity, Outcome, Result, Time},
};

#[derive(Template)]
#[template(path = "health.html")]
pub(super) struct HealthSection {
    /// What is losing or holding up responses now.
    alarms: Vec<String>,
    notices: Vec<String>,
    /// Each figure with what it counts.
    figures: Vec<(String, &'static str)>,
    is_empty: bool,
    inbox: Option<String>,
    topic: Option<String>,
    left_out: Vec<Table>,
}

impl HealthSection {
    pub fn new(context: &Context, status: &Status) -> Result<Self> {
        let intake = context.engine.intake_status();
        let omitted = intake.omissions.list(context.now);
        let source = if status.replica.is_some() { "topic" } else { "inbox" };
        let (rejects, rows, files) = left_out::rejects(context, source)?;
        let refused_today =
            omitted.iter().any(|one| one.outcome != Outcome::Skipped && context.now.0 - one.last.0 < Time::DAY);
        let untagged = status.untagged as f64 / status.scored.max(1) as f64;
        let halted = status.halted.iter().map(|cause| format!("No responses are being accepted: {cause}"));
        let alarms: Vec<String> = halted.chain(intake.faults.into_values().flatten()).collect();
        let notices = [
            (status.frozen, "Items and skills are frozen, and learn nothing from new responses. To end that, run: grainwise freeze --release".into()),
            (files > 0 && alarms.is_empty(), format!("{} could not be read at all; see below.", counted(files, "inbox file"))),
            (rows > 0, format!("{} of the {source} could not be used; see below.", counted(rows, "row"))),
            (refused_today, "Some responses that were sent live in the last day were refused; see below.".into()),
            (
                status.untagged > 0,
                format!("No skill is known for {} ({}). Add the items to the skills table.", counted(status.untagged, "response"), percent(untagged)),
            ),
            (status.unfinished_erasures > 0, format!("The files still hold {}.", counted(status.unfinished_erasures, "erased student"))),
        ];

        let untagged = (status.untagged > 0).then(|| left_out::untagged(context));
        Ok(Self {
            alarms,
            notices: notices.into_iter().filter_map(|(applies, notice)| applies.then_some(notice)).collect(),
            figures: figures(status, context.options.live),
            is_empty: status.responses == 0,
            inbox: intake.inbox.map(|path| path.display().to_string()),
            topic: status.replica.as_ref().map(|replica| replica.topic.clone()),
            left_out: [rejects, left_out::omitted(&omitted), untagged].into_iter().flatten().collect(),
        })
    }
}

/// For those who cannot mend it. Why a file is not being read is no business of a class's.
pub(super) fn is_held_up(context: &Context) -> bool {
    let has_faults = || context.engine.intake_status().faults.values().any(|faults| !faults.is_empty());
    context.engine.halted().is_some() || (!context.options.class_only && has_faults())
}

fn figures(status: &Status, live: Option<Activity>) -> Vec<(String, &'static str)> {
    let mut figures = vec![(count(status.students), "Students"), (count(status.responses), "Responses")];
    if let Some(Activity { rate, queued, unread_bytes, duplicates, .. }) = live {
        let rate = if rate < 10.0 { format!("{rate:.1}") } else { count(rate as u64) };
        figures.extend([(rate, "Responses a second"), (count(queued), "Backlog")]);
        figures.extend((unread_bytes > 0).then(|| (count(unread_bytes), "Bytes unread in the inbox")));
        figures.extend((duplicates > 0).then(|| (count(duplicates), "Duplicates since the start")));
    }
    figures
}
