//! `grainwise simulate`

use std::{io::Write, path::PathBuf};

use serde::Serialize;

use super::{context::Context, print};
use crate::{
    simulate::{Learning, Options, Simulation},
    types::{Result, Time},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise simulate --students 200 --responses 1000 --out simulated
  grainwise simulate --students 30 --responses 600 --learning --out learners
  grainwise simulate --students 495 --responses 300 --paper-shaped --out paper")]
pub(super) struct SimulateArgs {
    /// How many students
    #[arg(long, value_name = "N", default_value_t = Options::default().students)]
    students: u32,
    /// How many responses each student gives
    #[arg(long, value_name = "N", default_value_t = Options::default().responses)]
    responses: u32,
    /// The same seed gives the same files
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// The share of students whose true level changes along the way
    #[arg(long, value_name = "SHARE", default_value_t = Options::default().changing)]
    changing: f64,
    /// Add scaffolds and items with two skills, as in the paper's tutor
    #[arg(long)]
    paper_shaped: bool,
    /// Make the students learn by practice, and go through the skills in order
    #[arg(long, conflicts_with = "paper_shaped")]
    learning: bool,
    /// The folder for events.csv, skills.csv, students.csv and exam.csv
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Serialize)]
struct Written {
    students: u32,
    responses: u64,
    exam_time: Time,
}

impl SimulateArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let Self { students, responses, seed, changing, paper_shaped, learning, out: folder } = self;
        let learning = learning.then(Learning::default);
        let simulation = Simulation::new(&Options { students, responses, seed, changing, paper_shaped, learning })?;
        simulation.write_to(&folder)?;
        let responses = u64::from(students) * u64::from(responses);
        let written = Written { students, responses, exam_time: simulation.exam_time() };
        print::either(out, context.json, &written, |out, Written { exam_time, .. }| {
            let folder = folder.display();
            print::line(out, format_args!("wrote {responses} responses of {students} simulated students to {folder}"))?;
            print::line(out, format_args!("their exam scores are of {exam_time}"))
        })
    }
}
