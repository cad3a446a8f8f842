//! The command line: arguments and printing.

mod advice;
mod amend;
mod analysis;
mod answers;
mod classes;
mod connection;
mod context;
mod control;
mod courses;
mod decisions;
#[cfg(feature = "http")]
mod demo;
mod destination;
mod erase;
mod evaluation;
mod fit;
mod forecast;
mod health;
mod input;
mod inspect;
mod lists;
mod logger;
mod memory;
mod print;
mod progress;
mod rebuild;
mod replay;
mod replica;
mod report;
mod resumption;
mod run;
mod setup;
mod show;
mod simulate;
mod startup;
mod study;
mod validation;

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
};

use clap::{CommandFactory, Parser, Subcommand};

use self::{context::Context, progress::Bars};
use crate::{
    config::Config,
    types::{Error, Result, on_one_line, progress::Watch},
};

/// A live student model for tutoring systems, which tracks each student at the grain size that fits them
#[derive(Parser)]
#[command(
    name = "grainwise",
    version,
    max_term_width = 120,
    after_help = "\
Examples:
  grainwise demo
  grainwise replay events.csv --skills skills.csv --state state
  grainwise run --state state --watch inbox --listen 8080
  grainwise show s001 --state state

Exit status: 0 for success, 2 for bad usage or input, 1 for any other failure."
)]
struct Cli {
    /// A TOML file of settings; `grainwise config` prints them all
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    config: Option<PathBuf>,
    /// Print results as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// The course of the state to work on [default: its default course]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    course: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a simulated class feed a real daemon, with no files of your own
    #[cfg(feature = "http")]
    Demo(demo::DemoArgs),
    /// Show how files would be read, and apply nothing
    Inspect(inspect::InspectArgs),
    /// Learn from log files, and report how well each response was predicted
    Replay(replay::ReplayArgs),
    /// Run the daemon: a watched directory or Kafka, HTTP and a status log
    Run(run::RunArgs),
    /// Count a state's responses, students and levels
    Status(show::StatusArgs),
    /// Show one student: their level and why, ability, tracked nodes and weakest skills
    Show(show::ShowArgs),
    #[command(flatten)]
    Advice(advice::AdviceCommand),
    /// Forecast each student's exam score, with a 90% interval, as CSV
    Forecast(forecast::ForecastArgs),
    /// Write a state's students, switches, mastery and its history, responses, items, parameters or skills as CSV or JSON
    Export(show::ExportArgs),
    /// Write an HTML page about a class, a student or the whole state
    Report(report::ReportArgs),
    /// Fit the paper's mixed-effects model at one level, as glmer would
    Fit(fit::FitArgs),
    /// Run the paper's whole analysis: fits by level and group, exam errors, tests and trees
    Study(study::StudyArgs),
    /// Score predictions on students whom the model has not learned from, fold by fold
    CrossValidate(validation::CrossValidateArgs),
    /// Cross-validate rival models of the skills, each by itself, and say which predicts best
    Compare(validation::CompareArgs),
    /// Write the log, skills, students and exam of simulated students of known grain
    Simulate(simulate::SimulateArgs),
    #[command(flatten)]
    Lists(lists::ListCommand),
    /// List, make and load classes, and replace or revoke their tokens
    Classes(classes::ClassesArgs),
    /// List the courses beside the default one, or add one
    Courses(courses::CoursesArgs),
    #[command(flatten)]
    Decision(decisions::DecisionCommand),
    /// Hold a student at a level, or release them
    Pin(amend::PinArgs),
    /// Take a response back, and recompute its student without it
    Void(amend::VoidArgs),
    /// Stop or resume the learning of item and skill parameters
    Freeze(amend::FreezeArgs),
    /// Go on from another deployment's `export parameters`, even while the daemon runs
    ImportParameters(amend::ImportArgs),
    /// Copy a state, even while the daemon runs
    Backup(amend::BackupArgs),
    /// Read a whole state, to see that nothing is damaged
    Check(health::CheckArgs),
    /// Save all that can be read of a damaged state into a new one
    Repair(health::RepairArgs),
    /// Remove students from every course and file of a state
    Erase(erase::EraseArgs),
    /// Make the estimates again from the journal, with new skills or settings if given
    Rebuild(rebuild::RebuildArgs),
    /// Make a replica of a Kafka topic a state of its own
    LeaveTopic(replica::LeaveTopicArgs),
    /// Print every setting with its default, as a commented TOML file
    #[command(after_help = "Example:\n  grainwise config > grainwise.toml")]
    Config,
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  grainwise completions bash > ~/.local/share/bash-completion/completions/grainwise"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        match self {
            #[cfg(feature = "http")]
            Self::Demo(args) => args.run(context, out),
            Self::Inspect(args) => args.run(context, out),
            Self::Replay(args) => args.run(context, out),
            Self::Run(args) => args.run(context),
            Self::Status(args) => args.run(context, out),
            Self::Show(args) => args.run(context, out),
            Self::Advice(command) => command.run(context, out),
            Self::Forecast(args) => args.run(context, out),
            Self::Simulate(args) => args.run(context, out),
            Self::Export(args) => args.run(context, out),
            Self::Report(args) => args.run(context, out),
            Self::Fit(args) => args.run(context, out),
            Self::Study(args) => args.run(context, out),
            Self::CrossValidate(args) => args.run(context, out),
            Self::Compare(args) => args.run(context, out),
            Self::Lists(command) => command.run(context, out),
            Self::Classes(args) => args.run(context, out),
            Self::Courses(args) => args.run(context, out),
            Self::Decision(command) => command.run(context, out),
            Self::Pin(args) => args.run(context, out),
            Self::Void(args) => args.run(context, out),
            Self::Freeze(args) => args.run(context, out),
            Self::ImportParameters(args) => args.run(context, out),
            Self::LeaveTopic(args) => args.run(context, out),
            Self::Backup(args) => args.run(context, out),
            Self::Check(args) => args.run(context, out),
            Self::Repair(args) => args.run(context, out),
            Self::Erase(args) => args.run(context, out),
            Self::Rebuild(args) => args.run(context, out),
            Self::Config => out.write_all(Config::TEMPLATE.as_bytes()).map_err(print::failed),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "grainwise", &mut script);
                out.write_all(&script).map_err(print::failed)
            }
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    memory::limit_c_heaps();
    let cli = Cli::parse();
    logger::install();
    let mut out = BufWriter::new(io::stdout());
    let outcome = Context::new(cli.config.as_deref(), cli.json, cli.course.as_deref())
        .and_then(|context| Watch::by(Arc::new(Bars::default())).over(|| cli.command.run(&context, &mut out)));
    let flushed = out.flush().map_err(print::failed);
    match outcome.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, `head` say, has had enough.
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            let lines: Vec<String> = error.to_string().lines().map(on_one_line).collect();
            let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}
