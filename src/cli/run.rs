//! `grainwise run`

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    iterator::Signals,
};

use super::{
    connection::when_free,
    context::{Context, StateArg},
    control::Control,
    logger,
    memory::suit_allocator_to,
    resumption::Resumptions,
    setup::{ParameterArgs, SetupArgs},
};
use crate::{
    api::Setup,
    config::{Config, CourseConfig, LogFormat},
    daemon::{CourseSources, Daemon, DaemonOptions, StatusLog, is_to_be_taken, note_as_taken},
    engine::{Engine, LaterErasures},
    store::{create_private, is_inside},
    types::{Error, Invalid, Result, release_memory},
};

const SIGNAL_CHECK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise run --state state --skills skills.csv --watch inbox
  grainwise run --state state --listen 8080 --log status.log --log-format json

SIGTERM or Ctrl-C drains the queue and checkpoints. The HTTP token is GRAINWISE_TOKEN, or else in DIR/token.")]
pub(super) struct RunArgs {
    #[command(flatten)]
    state: StateArg,
    /// A directory whose files are read as they appear and grow
    #[arg(long, value_name = "DIR")]
    watch: Option<PathBuf>,
    /// Serve HTTP at HOST:PORT; a bare port means loopback
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Let pages of this site send responses, with the write-only token; repeatable
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Append the status log to a file, instead of standard error
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// How the status log is written; --json means json
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// For a restored backup: the file `erasures` of the state that it came from [default: from where that state was]
    #[arg(long, value_name = "FILE")]
    erasures: Option<PathBuf>,
    /// For a restored backup: start without that file
    #[arg(long, conflicts_with = "erasures")]
    no_later_erasures: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
    #[command(flatten)]
    setup: SetupArgs,
}

impl RunArgs {
    pub fn run(self, context: &Context) -> Result<()> {
        let (mut config, directory) = (context.config.clone(), context.require_state(&self.state)?);
        if context.course.is_some() {
            return Err(Invalid::Argument.error("a daemon serves every course; leave out --course, and give a course's files under [courses.NAME] of --config"));
        }
        config.http.allowed_origins.extend_from_slice(&self.allow_origin);
        let (watch, listen) =
            (self.watch.as_ref().or(config.watch.as_ref()), self.listen.as_ref().or(config.listen.as_ref()));
        let sources = |(name, course): (&String, &CourseConfig)| {
            (name.clone(), CourseSources { watch: course.watch.clone(), skills: course.skills.clone() })
        };
        let courses: BTreeMap<_, _> = config.courses.iter().map(sources).collect();
        let inboxes: Vec<&PathBuf> =
            watch.into_iter().chain(courses.values().filter_map(|course| course.watch.as_ref())).collect();
        let status_log = self.status_log(context, directory, &inboxes)?;
        logger::send_to(status_log.clone());
        let mut signals = stop_signals()?;
        let mut engine = when_free(directory, || prepare(&self.setup, context, (None, directory), &self.parameters))?;
        suit_allocator_to(engine.courses()?.len().max(courses.len()));
        for name in courses.keys() {
            match prepare(
                &SetupArgs::default(),
                &context.of_course(name),
                (Some(&engine), directory),
                &ParameterArgs::default(),
            ) {
                Err(error) if error.is_bad_input() => return Err(error),
                Err(error) => log::error!("the settings of the course {name:?} were not taken in: {error}"),
                Ok(_) => {}
            }
        }
        let unnamed = if self.no_later_erasures { LaterErasures::None } else { LaterErasures::AtOrigin };
        engine.take_later_erasures(&self.erasures.clone().map_or(unnamed, LaterErasures::In))?;
        // The socket outlasts a reopening, so that clients wait meanwhile instead of being refused.
        let listener = listen.map(|address| serving::bind(address, directory)).transpose()?;
        let mut resumptions = Resumptions::default();
        loop {
            let control = Control::serve(engine.clone(), directory)?;
            let skills = self.setup.skills_path(context).map(Into::into);
            let (status_log, settings) = (Some(status_log.clone()), config.daemon.clone());
            let daemon = Daemon::start(
                engine,
                DaemonOptions { watch: watch.cloned(), skills, status_log, settings, courses: courses.clone() },
            )?;
            let server = listener.as_ref().map(|listener| serving::start(&daemon, listener, &config)).transpose()?;
            match inboxes[..] {
                [inbox] => log::info!("ready; watching {}", inbox.display()),
                [_, ..] => log::info!("ready; watching {} inboxes", inboxes.len()),
                [] if server.is_some() => log::info!("ready"),
                [] => log::warn!("ready, but no responses can arrive without --watch or --listen"),
            }
            while !resumptions.is_any_due(daemon.engine()) {
                if signals.pending().any(|signal| [SIGTERM, SIGINT].contains(&signal)) {
                    log::info!("stopping");
                    drop(server);
                    return daemon.stop().inspect(|()| log::info!("stopped, with everything checkpointed"));
                }
                suit_allocator_to(daemon.engine().open_course_count());
                release_memory();
                std::thread::sleep(SIGNAL_CHECK);
            }
            log::info!("opening the state again, to go on accepting responses");
            drop((server, control, daemon));
            engine = when_free(directory, || Engine::open_existing(directory, &context.store_options()))?;
        }
    }

    fn status_log(&self, context: &Context, state: &Path, inboxes: &[&PathBuf]) -> Result<StatusLog> {
        let format =
            self.log_format.or(context.json.then_some(LogFormat::Json)).unwrap_or(context.config.daemon.log_format);
        let Some(path) = self.log.as_ref().or(context.config.log.as_ref()) else {
            return Ok(StatusLog::new(std::io::stderr(), format));
        };
        let is_under = |folder: &Path| is_inside(path, folder);
        if is_under(state) || inboxes.iter().any(|inbox| is_under(inbox)) {
            return Err(
                Invalid::path(path).error("the status log names students, so keep it outside the state and the inbox")
            );
        }
        Ok(StatusLog::new(create_private().append(true).open(path).map_err(Error::io("open", path))?, format))
    }
}

/// Brings a course to its settings, in a state that may be open already. A skills file that broke while the daemon was
/// down must not keep it down: the course has the last good one.
fn prepare(
    args: &SetupArgs,
    context: &Context,
    (state, directory): (Option<&Engine>, &Path),
    parameters: &ParameterArgs,
) -> Result<Engine> {
    let read = |args: &SetupArgs, context| match state {
        Some(state) => args.prepare_in(context, (Some(state.clone()), Some(directory)), parameters),
        None => args.prepare(context, Some(directory), parameters),
    };
    let start = |mut setup: Setup| {
        if let (Some(engine), Some(table), Some(path)) =
            (&setup.existing, &setup.options.skills, args.skills_path(context))
            && !is_to_be_taken(engine, table, path)?
        {
            setup.options.skills = None;
        }
        let table = setup.options.skills.clone();
        let engine = setup.start()?;
        // It fails only on a halted engine, which goes on to answer reads.
        table.iter().for_each(|table| drop(note_as_taken(&engine, table)));
        Ok::<_, Error>(engine)
    };
    match read(args, context).and_then(start) {
        Err(error) if error.is_bad_input() && args.skills_path(context).is_some_and(Path::exists) => {
            let context = Context { config: Config { skills: None, ..context.config.clone() }, ..context.clone() };
            let setup = read(&SetupArgs { skills: None, ..args.clone() }, &context)?;
            if setup.existing.as_ref().is_none_or(|engine| engine.skills().rows.is_empty()) {
                return Err(error);
            }
            log::error!("the skills file was not taken in, and the last good one stays: {error}");
            start(setup)
        }
        other => other,
    }
}

/// The signals that stop a daemon, and two that would otherwise kill it: a closed terminal, and a limit on file size.
pub(super) fn stop_signals() -> Result<Signals> {
    Signals::new([SIGTERM, SIGINT, SIGHUP, SIGXFSZ]).map_err(Error::cannot("catch signals"))
}

#[cfg(feature = "http")]
mod serving {
    use std::{net::TcpListener, path::Path};

    use crate::{
        config::Config,
        daemon::Daemon,
        http::{HttpServer, Tokens},
        types::{Error, Result},
    };

    pub fn bind(address: &str, directory: &Path) -> Result<(TcpListener, Tokens)> {
        Ok((HttpServer::bind(address)?, Tokens::load(directory)?))
    }

    pub fn start(daemon: &Daemon, (listener, tokens): &(TcpListener, Tokens), config: &Config) -> Result<HttpServer> {
        let listener = listener.try_clone().map_err(Error::cannot("start the HTTP server"))?;
        HttpServer::start(daemon, listener, tokens.clone(), &config.http)
            .inspect(|server| log::info!("listening on http://{}", server.address()))
    }
}

#[cfg(not(feature = "http"))]
mod serving {
    use crate::{
        config::Config,
        daemon::Daemon,
        types::{Invalid, Result},
    };

    pub enum Never {}

    pub fn bind(_: &str, _: &std::path::Path) -> Result<Never> {
        Err(Invalid::setting("listen").error("this build has no HTTP server; build it with the `http` feature"))
    }

    pub fn start(_: &Daemon, never: &Never, _: &Config) -> Result<Box<Never>> {
        match *never {}
    }
}
