//! `grainwise status`, `show` and `export`

use std::io::Write;

use super::{
    answers::print_mastery,
    context::{Context, StateArg},
    print::{self, figure},
};
use crate::{
    api::{ExportTable, GetProfile, GetStatus},
    engine::{Export, LevelStatus, ReplicaStatus, Status},
    model::{Profile, SkillFeedback},
    types::{Result, Time},
};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  grainwise status --state state --json")]
pub(super) struct StatusArgs {
    #[command(flatten)]
    state: StateArg,
}

impl StatusArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        print::either(out, context.json, &context.connect(&self.state)?.ask(GetStatus)?, print_status)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  grainwise show s001 --state state")]
pub(super) struct ShowArgs {
    /// The student
    student: String,
    #[command(flatten)]
    state: StateArg,
    /// The date to report on [default: the student's last response]
    #[arg(long, value_name = "DATE")]
    at: Option<Time>,
}

impl ShowArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let profile = context.connect(&self.state)?.ask(GetProfile { student: self.student, at: self.at })?;
        print::either(out, context.json, &profile, print_profile)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise export students --state state > students.csv
  grainwise export mastery --at 2025-01-31 --state state
  grainwise export items --state state --json
  grainwise export responses --student s001 --state state")]
pub(super) struct ExportArgs {
    /// What to export
    table: Export,
    #[command(flatten)]
    state: StateArg,
    /// Only this student's rows
    #[arg(long)]
    student: Option<String>,
    /// The students or their mastery as of this date
    #[arg(long, value_name = "DATE")]
    at: Option<Time>,
}

impl ExportArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let request = ExportTable { table: self.table, student: self.student, at: self.at, json: context.json };
        context.connect(&self.state)?.stream(request, out)
    }
}

fn print_status(out: &mut dyn Write, status: &Status) -> Result<()> {
    let Status { responses, students, items, switches, mastery_gained, mastery_lost, untagged, .. } = status;
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    print::line(
        out,
        format_args!("{responses} responses from {students} students on {items} items; {untagged} untagged"),
    )?;
    print::line(
        out,
        format_args!("{switches} switches; mastery gained {mastery_gained} times and lost {mastery_lost}"),
    )?;
    let parameters = if status.frozen { "frozen" } else { "being learned" };
    print::line(
        out,
        format_args!(
            "log loss {}, AUC {}; parameters are {parameters}",
            figure(status.log_loss, 4),
            figure(status.auc, 4)
        ),
    )?;
    print::line(
        out,
        format_args!("journal {}, estimates {}", mebibytes(status.journal_bytes), mebibytes(status.estimates_bytes)),
    )?;
    if let Some(ReplicaStatus { topic, partition, partitions, offset, lag, .. }) = &status.replica {
        let lag = lag.map(|lag| format!(", {lag} behind")).unwrap_or_default();
        print::line(
            out,
            format_args!("a replica of topic {topic}, partition {partition} of {partitions}, at offset {offset}{lag}"),
        )?;
    }
    status.halted.iter().try_for_each(|cause| print::line(out, format_args!("NOT ACCEPTING RESPONSES: {cause}")))?;
    let row = |level: &LevelStatus| {
        [level.name.clone(), level.nodes.to_string(), level.students.to_string(), figure(level.log_loss, 4)]
    };
    print::table(out, &["level", "nodes", "students", "log loss"], status.levels.iter().map(row))
}

fn print_profile(out: &mut dyn Write, profile: &Profile) -> Result<()> {
    let Profile { student, responses, level, level_probability, reason, ability, .. } = profile;
    let last = profile.last_response.map(|time| format!(", the last at {time}")).unwrap_or_default();
    let fit: Vec<String> = profile.fit.iter().map(|fit| format!("{} {:.2}", fit.level, fit.probability)).collect();
    print::line(out, format_args!("{student}: {responses} responses{last}"))?;
    print::line(out, format_args!("level    {level} (p {level_probability:.2}): {reason}"))?;
    print::line(out, format_args!("fit      {}", fit.join(", ")))?;
    print::line(out, format_args!("ability  {:+.2} (sd {:.2})", ability.mean, ability.sd))?;
    print::line(out, format_args!("growth   {:+.3} a month (sd {:.3})", ability.growth, ability.growth_sd))?;
    print_mastery(out, &profile.tracked)?;
    let untracked: Vec<_> = profile.overrides.iter().filter(|node| node.level != *level).cloned().collect();
    untracked.chunk_by(|one, other| one.level == other.level).try_for_each(|nodes| print_mastery(out, nodes))?;
    let weak = |skill: &SkillFeedback| {
        let why = if skill.behind { "behind the others" } else { "" };
        [skill.skill.clone(), format!("{:.2}", skill.p), format!("{:.2}", skill.p_others), why.into()]
    };
    print::table(out, &["weakest skill", "p", "others' p", ""], profile.weakest.iter().map(weak))
}
