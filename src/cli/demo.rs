//! `grainwise demo`

use std::{
    collections::VecDeque,
    io::Write,
    time::{Duration, Instant},
};

use signal_hook::consts::SIGXFSZ;

use super::{context::Context, control::Control, logger, print, run::stop_signals};
use crate::{
    config::{DaemonSettings, LogFormat},
    daemon::{Daemon, DaemonOptions, StatusLog},
    engine::{Engine, Focus, Options},
    http::{HttpServer, Tokens},
    model::NextOptions,
    simulate::{self, Learner, Learning, Simulation},
    types::{Error, Response, Result},
};

const STEP: Duration = Duration::from_millis(50);
const MOST_PER_STEP: usize = 2_000;
const SCROLLED_AWAY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  grainwise demo\n  grainwise demo --students 100 --rate 2000 --seconds 10")]
pub(super) struct DemoArgs {
    /// The size of the class
    #[arg(long, default_value_t = 24, value_name = "N")]
    students: u32,
    /// The most responses that a student gives
    #[arg(long, default_value_t = 1000, value_name = "N")]
    responses: u32,
    /// Responses a second
    #[arg(long, default_value_t = 400, value_name = "N")]
    rate: u32,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    seconds: Option<u64>,
    /// Where to serve the page [default: a free port on loopback]
    #[arg(long, default_value = "0", hide_default_value = true, value_name = "ADDR")]
    listen: String,
}

impl DemoArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let simulation = Simulation::new(&simulate::Options {
            students: self.students,
            responses: self.responses,
            changing: 0.0,
            learning: Some(Learning::default()),
            ..Default::default()
        })?;
        let directory = tempfile::Builder::new()
            .prefix("grainwise-demo-")
            .tempdir()
            .map_err(Error::io("create", &std::env::temp_dir()))?;
        let state = directory.path();
        let status_log =
            StatusLog::new(std::io::stderr(), if context.json { LogFormat::Json } else { LogFormat::Text });
        logger::send_to(status_log.clone());
        let mut signals = stop_signals()?;

        let engine = Engine::open(state, &Options::with_skills(simulation.skills()))?;
        let _control = Control::serve(engine.clone(), state)?;
        // The page's token is printed, so it is never one that a real daemon uses.
        let (listener, read_token) = (HttpServer::bind(&self.listen)?, Tokens::generate()?);
        let tokens = Tokens::new(&Tokens::generate()?, &read_token)?;
        let address = listener.local_addr().map_err(print::failed)?;
        print::line(
            out,
            format_args!(
                "A simulated class of {} is practising what grainwise tells it to. Ctrl-C stops it and deletes its state.",
                self.students
            ),
        )?;
        print::line(out, format_args!("In another shell, try: grainwise show s001 --state {}", state.display()))?;
        let mut point_to_page = || {
            print::line(out, format_args!("The class page: http://demo:{read_token}@{address}/"))?;
            out.flush().map_err(print::failed).map(|()| Instant::now())
        };
        let mut pointed = point_to_page()?;

        let settings = DaemonSettings { summary_seconds: 5.0, lines_per_second: 3, ..DaemonSettings::default() };
        let daemon = Daemon::start(
            engine,
            DaemonOptions { status_log: Some(status_log), settings, ..DaemonOptions::default() },
        )?;
        let server = HttpServer::start(&daemon, listener, tokens, &context.config.http)?;
        let (began, mut sent) = (Instant::now(), 0);
        let mut class = Class { turns: simulation.learners().collect(), most: self.responses };
        while signals.pending().all(|signal| signal == SIGXFSZ)
            && self.seconds.is_none_or(|limit| began.elapsed().as_secs() < limit)
        {
            std::thread::sleep(STEP);
            let due = ((began.elapsed().as_secs_f64() * f64::from(self.rate)) as usize).min(sent + MOST_PER_STEP);
            if class.turns.is_empty() {
                continue;
            }
            while sent < due && !class.turns.is_empty() {
                let responses = class.answer(daemon.engine(), due - sent)?;
                sent += responses.len();
                daemon.sender().send(responses)?.wait()?;
            }
            if class.turns.is_empty() {
                log::info!("the course is over; the page stays up until Ctrl-C");
            }
            if pointed.elapsed() >= SCROLLED_AWAY || class.turns.is_empty() {
                pointed = point_to_page()?;
            }
        }
        drop(server);
        daemon.stop()
    }
}

/// A tutor that obeys `next`, and its students.
struct Class<'a> {
    /// Those still at work, in turn.
    turns: VecDeque<Learner<'a>>,
    most: u32,
}

impl Class<'_> {
    /// One answer each, from up to `students` students.
    fn answer(&mut self, engine: &Engine, students: usize) -> Result<Vec<Response>> {
        let (options, mut responses) = (NextOptions { skills: 1, items: 1, ..NextOptions::default() }, Vec::new());
        for mut learner in self.turns.drain(..students.min(self.turns.len())).collect::<Vec<_>>() {
            let given = learner.responses();
            let next = engine.next(learner.name(), &Focus::default(), &options)?;
            if let Some(first) = next.items.first().filter(|_| given < self.most) {
                responses.push(learner.answer(&first.item, Simulation::daily_time(given))?);
                self.turns.push_back(learner);
            } else {
                let (name, level) = (learner.name(), next.advice.level);
                let (mastered, excused) = (next.advice.mastered.len(), next.advice.excused.len());
                log::info!(
                    "{name}, tracked by {level}, mastered {mastered} skills in {given} problems and was excused {excused}"
                );
            }
        }
        Ok(responses)
    }
}
