//! The owner-only socket in a state directory, by which commands reach the daemon that holds it.
//!
//! A request is an [`Envelope`] after its course, as one JSON text. What it streams comes back in chunks, each after its
//! length, then a length of zero, and then its reply or its error as JSON.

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
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::JoinHandle,
    time::Duration,
};

use crate::{
    api::{Envelope, answer_as_owner, in_course},
    engine::Engine,
    types::{Error, Result, Unreadable, spawn},
};

/// Only its owner can enter the socket's own folder, so the socket is private from its first moment.
const FOLDER: &str = "control";
const SOCKET: &str = "socket";

pub(super) fn other_release(cause: serde_json::Error) -> Error {
    Unreadable::OtherRelease.error(format!("the daemon is of another release ({cause}); restart it"))
}

/// Serves requests until it is dropped.
pub(super) struct Control {
    directory: PathBuf,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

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
        let is_over = Arc::<AtomicBool>::default();
        let is_told = Arc::clone(&is_over);
        let thread = spawn("control", move || {
            for stream in listener.incoming().take_while(|_| !is_told.load(SeqCst)) {
                let engine = engine.clone();
                // A client that has gone needs no answer. Running out of descriptors passes.
                match stream {
                    Ok(stream) => drop(spawn("command", move || serve_one(&engine, &stream))),
                    Err(_) => std::thread::sleep(Duration::from_millis(50)),
                }
            }
        })?;
        Ok(Self { directory: directory.into(), is_over, thread: Some(thread) })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        // This wakes the thread, so that it lets go of the engine.
        if has_daemon(&self.directory) {
            self.thread.take().map(JoinHandle::join);
        }
        let _ = fs::remove_dir_all(self.directory.join(FOLDER));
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

fn serve_one(engine: &Engine, mut stream: &UnixStream) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, Chunks(stream));
    let outcome =
        serde_json::from_reader::<_, (Option<String>, Envelope)>(BufReader::new(stream)).map_err(other_release);
    // A replica that is behind answers from what it has.
    _ = engine
        .followed_topic()
        .filter(|topic| outcome.is_ok() && topic.progress().is_ready)
        .map(|topic| topic.catch_up());
    let outcome = outcome
        .and_then(|(course, request)| answer_as_owner(request, &in_course(engine, course.as_deref())?, &mut out));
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

/// Returns the JSON that follows the chunks.
pub(super) fn call(directory: &Path, request: &(Option<String>, Envelope), out: &mut dyn Write) -> io::Result<Vec<u8>> {
    let mut stream = at_socket(directory, |path| UnixStream::connect(path))?;
    stream.write_all(&serde_json::to_vec(request)?)?;
    stream.shutdown(Shutdown::Write)?;
    let (mut length, mut reply) = ([0; 4], Vec::new());
    while let bytes @ 1.. = stream.read_exact(&mut length).map(|()| u32::from_le_bytes(length))? {
        io::copy(&mut (&stream).take(bytes.into()), out)?;
    }
    stream.read_to_end(&mut reply).map(|_| reply)
}

pub(super) fn has_daemon(directory: &Path) -> bool {
    at_socket(directory, |path| UnixStream::connect(path)).is_ok()
}
