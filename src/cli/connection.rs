//! How a command reaches a state.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::control::{call, has_daemon, other_release};
use crate::{
    api::{Envelope, Request, answer_as_owner, in_course},
    engine::Engine,
    types::{Error, Result},
};

/// How long a command waits for a state that is held by a starting daemon or by another command.
const PATIENCE: Duration = Duration::from_secs(30);

/// The way to a state: through the daemon if one holds it, or else in this process.
pub(super) enum Connection {
    /// The state, and the course.
    Daemon(PathBuf, Option<String>),
    Local(Engine),
}

impl Connection {
    pub fn open(directory: &Path, course: Option<String>, open: impl Fn() -> Result<Engine>) -> Result<Self> {
        if !has_daemon(directory) {
            match when_free(directory, open) {
                Err(Error::Locked(_)) if has_daemon(directory) => {}
                opened => return in_course(&opened?, course.as_deref()).map(Self::Local),
            }
        }
        Ok(Self::Daemon(directory.into(), course))
    }

    pub fn ask<R: Request + Into<Envelope>>(&self, request: R) -> Result<R::Reply> {
        self.stream(request, &mut io::sink())
    }

    pub fn stream<R: Request + Into<Envelope>>(&self, request: R, out: &mut dyn Write) -> Result<R::Reply> {
        match self {
            Self::Local(engine) => answer_as_owner(request, engine, out),
            Self::Daemon(directory, course) => {
                let reply = call(directory, &(course.clone(), request.into()), out)
                    .map_err(Error::cannot("get the daemon's whole answer"))?;
                serde_json::from_slice(&reply).map_err(other_release)?
            }
        }
    }
}

/// Opens a state, waiting while a command holds it. One that a daemon holds is refused at once.
pub(super) fn when_free(directory: &Path, open: impl Fn() -> Result<Engine>) -> Result<Engine> {
    let began = Instant::now();
    loop {
        match open() {
            Err(Error::Locked(_)) if began.elapsed() < PATIENCE && !has_daemon(directory) => {}
            opened => return opened,
        }
    }
}
