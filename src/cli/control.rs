//! The owner-only socket in a state directory, by which commands reach the daemon that holds it.
//!
//! A request is a [`Job`] as one JSON text. The reply is its output in chunks, each after its length, then a length of
//! zero, and then the failure, if any, as JSON.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufReader, BufWriter, Read, Write},
    net::Shutdown,
    os::{
        fd::AsRawFd,
        unix::{
            fs::PermissionsExt,
            net::{UnixListener, UnixStream},
        },
    },
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::job::Job;
use crate::{
    engine::{Engine, Options},
    types::{Error, Result, Unreadable, spawn},
};

/// Only its owner can enter the socket's own folder, so the socket is private from its first moment.
const FOLDER: &str = "control";
const SOCKET: &str = "socket";
/// How long a command waits for a state that is held by a starting daemon or by another command.
const PATIENCE: Duration = Duration::from_secs(30);

/// Runs a job on a state directory: in the daemon if one holds it, or else here.
pub(super) fn run_on_state(directory: &Path, options: &Options, job: Job, out: &mut dyn Write) -> Result<()> {
    let began = Instant::now();
    loop {
        if let Ok(stream) = at_socket(directory, |path| UnixStream::connect(path)) {
            return call(stream, &job, out);
        }
        match Engine::open_existing(directory, options) {
            Err(Error::Locked(_)) if began.elapsed() < PATIENCE => {}
            engine => return engine.and_then(|engine| job.run(&engine, out)),
        }
    }
}

/// Serves jobs until it is dropped.
pub(super) struct Control(PathBuf);

impl Control {
    pub fn serve(engine: Engine, directory: &Path) -> Result<Self> {
        let folder = directory.join(FOLDER);
        let listen = || {
            // The engine's lock is held, so any socket here is a dead process's.
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir(&folder)?;
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            let listener = at_socket(directory, |path| UnixListener::bind(path))?;
            fs::set_permissions(folder.join(SOCKET), Permissions::from_mode(0o600)).map(|()| listener)
        };
        let listener = listen().map_err(Error::io("listen in", &folder))?;
        spawn("control", move || {
            for stream in listener.incoming() {
                let engine = engine.clone();
                // A client that has gone needs no answer. Running out of descriptors passes.
                match stream {
                    Ok(stream) => drop(spawn("command", move || answer(&engine, &stream))),
                    Err(_) => std::thread::sleep(Duration::from_millis(50)),
                }
            }
        })?;
        Ok(Self(folder))
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// A socket's path must be under about a hundred bytes, so a longer one goes by way of an open directory.
fn at_socket<T>(directory: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = directory.join(FOLDER).join(SOCKET);
    if path.as_os_str().len() < 100 {
        return open(&path);
    }
    let folder = File::open(directory.join(FOLDER))?;
    open(Path::new(&format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd())))
}

fn answer(engine: &Engine, mut stream: &UnixStream) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Chunks(stream));
    let outcome = match serde_json::from_reader::<_, Job>(BufReader::new(stream)) {
        Ok(job) => job.run(engine, &mut out),
        Err(cause) => {
            Err(Unreadable::OtherRelease.error(format!("the daemon is of another release ({cause}); restart it")))
        }
    };
    out.flush()?;
    stream.write_all(&0_u32.to_le_bytes())?;

    stream.write_all(&serde_json::to_vec(&outcome)?)
}

struct Chunks<'a>(&'a UnixStream);

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(1 << 20)];
        if !chunk.is_empty() {
            self.0.write_all(&[&(chunk.len() as u32).to_le_bytes(), chunk].concat())?;
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn call(mut stream: UnixStream, job: &Job, out: &mut dyn Write) -> Result<()> {
    let mut exchange = || -> io::Result<Result<()>> {
        stream.write_all(&serde_json::to_vec(job)?)?;
        stream.shutdown(Shutdown::Write)?;
        loop {
            let mut length = [0; 4];
            stream.read_exact(&mut length)?;
            match u32::from_le_bytes(length) {
                0 => return Ok(serde_json::from_reader(BufReader::new(&stream))?),
                length => io::copy(&mut (&stream).take(length.into()), out)?,
            };
        }
    };
    exchange().map_err(Error::cannot("get the daemon's whole answer"))?
}
