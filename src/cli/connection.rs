//! How a command reaches a state.

use std::{
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    control::{answer_as_owner, call, has_daemon, other_release},
    print,
};
use crate::{
    api::{Envelope, Request},
    engine::{Engine, Options},
    types::{Error, Result},
};

/// How long a command waits for a state that is held by a starting daemon or by another command.
const PATIENCE: Duration = Duration::from_secs(30);

/// The way to a state: through the daemon if one holds it, or else in this process.
pub(super) enum Connection {
    Daemon(PathBuf),
    Local(Engine),
}

impl Connection {
    pub fn open(directory: &Path, options: &Options) -> Result<Self> {
        if !has_daemon(directory) {
            match when_free(directory, || Engine::open_existing(directory, options)) {
                Err(Error::Locked(_)) if has_daemon(directory) => {}
                opened => return opened.map(Self::Local),
            }
        }
        Ok(Self::Daemon(directory.into()))
    }

    pub fn ask<R: Request + Into<Envelope>>(&self, request: R) -> Result<R::Reply> {
        self.exchange(request, &mut io::sink())
    }

    /// A slow reader must not keep a daemon from starting, so a state is let go before anything is passed on.
    pub fn stream<R: Request + Into<Envelope>>(self, request: R, out: &mut dyn Write) -> Result<R::Reply> {
        if let Self::Daemon(_) = self {
            return self.exchange(request, out);
        }
        let mut spool = tempfile::tempfile().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let reply = self.exchange(request, &mut spool)?;
        drop(self);
        spool.rewind().and_then(|()| io::copy(&mut spool, out)).map_err(print::failed)?;
        Ok(reply)
    }

    fn exchange<R: Request + Into<Envelope>>(&self, request: R, out: &mut dyn Write) -> Result<R::Reply> {
        match self {
            Self::Local(engine) => answer_as_owner(request, engine, out),
            Self::Daemon(directory) => {
                let reply =
                    call(directory, &request.into(), out).map_err(Error::cannot("get the daemon's whole answer"))?;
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
