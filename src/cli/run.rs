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
    replica::KafkaArgs,
    resumption::Resumptions,
    setup::{ParameterArgs, SetupArgs},
    startup::Startup,
};
use crate::{
    config::{CourseConfig, LogFormat},
    daemon::{CourseSources, Daemon, DaemonOptions, StatusLog},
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
  grainwise run --state state --listen 8080 --kafka kafka-1:9092 --topic responses --partition 0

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
    #[command(flatten)]
    kafka: KafkaArgs,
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
        let kafka = self.kafka.over(&config.kafka)?;
        let status_log = self.status_log(context, directory, &inboxes)?;
        logger::send_to(status_log.clone());
        let mut signals = stop_signals()?;
        let startup = Startup { setup: &self.setup, parameters: &self.parameters, context, directory };
        suit_allocator_to(courses.len());
        let mut engine = when_free(directory, || startup.open())?;
        suit_allocator_to(engine.courses()?.len());
        let unnamed = if self.no_later_erasures { LaterErasures::None } else { LaterErasures::AtOrigin };
        engine.take_later_erasures(&self.erasures.clone().map_or(unnamed, LaterErasures::In))?;
        // The socket outlasts a reopening, so that clients wait meanwhile instead of being refused.
        let listener = listen.map(|address| serving::bind(address, directory)).transpose()?;
        let (mut resumptions, mut has_sent_settings) = (Resumptions::default(), false);
        loop {
            let control = Control::serve(engine.clone(), directory)?;
            let skills = self.setup.skills_path(context).map(Into::into);
            let (status_log, settings) = (Some(status_log.clone()), config.daemon.clone());
            let daemon = Daemon::start(
                engine,
                DaemonOptions {
                    watch: watch.cloned(),
                    skills,
                    status_log,
                    settings,
                    courses: courses.clone(),
                    kafka: kafka.clone(),
                },
            )?;
            let server = listener.as_ref().map(|listener| serving::start(&daemon, listener, &config)).transpose()?;
            let mut is_catching_up = kafka.is_some();
            match inboxes[..] {
                _ if is_catching_up => {}
                [inbox] => log::info!("ready; watching {}", inbox.display()),
                [_, ..] => log::info!("ready; watching {} inboxes", inboxes.len()),
                [] if server.is_some() => log::info!("ready"),
                [] => log::warn!("ready, but no responses can arrive without --watch, --listen or --kafka"),
            }
            while !resumptions.is_any_due(daemon.engine()) {
                if is_catching_up && daemon.engine().status().replica.is_some_and(|replica| replica.ready) {
                    has_sent_settings = has_sent_settings || send_settings(&startup, daemon.engine());
                    if has_sent_settings {
                        log::info!("ready; caught up with the topic");
                        is_catching_up = false;
                    }
                }
                if daemon.failure().is_some() || signals.pending().any(|signal| [SIGTERM, SIGINT].contains(&signal)) {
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

/// False if it is worth trying again. Whatever is wrong with them, the replica has its topic's.
fn send_settings(startup: &Startup, engine: &Engine) -> bool {
    let sent = startup
        .send_to_topic(engine)
        .inspect_err(|error| log::error!("this daemon's settings were not taken in: {error}"));
    !matches!(sent, Err(Error::Halted(_) | Error::Busy))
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
