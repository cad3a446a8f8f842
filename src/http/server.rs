//! Starting and stopping the server.

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread::JoinHandle,
};

use tokio::sync::watch;

use super::{app::App, connections, tokens::Tokens};
use crate::{
    config::HttpSettings,
    daemon::Daemon,
    types::{CORES, Error, Invalid, Result, spawn},
};

/// Threads for queries, which may read the disk. More would only contend for the cores.
const QUERY_THREADS: usize = 16;

/// The HTTP server. Dropping it stops it, once the requests in hand are answered.
pub struct HttpServer {
    address: SocketAddr,
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl HttpServer {
    /// Binds an address such as `0.0.0.0:8080`. A bare port means loopback.
    pub fn bind(address: &str) -> Result<TcpListener> {
        let port = address.trim_start_matches(':').parse::<u16>();
        let bound = port.map_or_else(|_| TcpListener::bind(address), |port| TcpListener::bind(("127.0.0.1", port)));
        bound.map_err(|source| match source.kind() {
            std::io::ErrorKind::InvalidInput => Invalid::setting("listen")
                .error(format!("{address:?} is not an address to listen on; write a port, or HOST:PORT")),
            _ => Error::cannot(format_args!("listen on {address}"))(source),
        })
    }

    /// Serves a daemon on a bound socket, from threads of its own.
    pub fn start(daemon: &Daemon, listener: TcpListener, tokens: Tokens, settings: &HttpSettings) -> Result<Self> {
        settings.check()?;
        let failed = Error::cannot("start the HTTP server");
        let address = listener.local_addr().map_err(&failed)?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(CORES.min(8)).max_blocking_threads(QUERY_THREADS).thread_name("http").enable_all();
        let runtime = runtime.build().map_err(&failed)?;
        let listener = runtime.block_on(async { connections::listen(listener) }).map_err(&failed)?;

        let (stop, stopping) = watch::channel(false);
        let app = App::new(daemon, tokens, settings, stopping);
        let thread = spawn("http", move || {
            let _ = runtime.block_on(runtime.spawn(connections::serve(listener, Arc::clone(&app))));
            drop(runtime);
            app.join_relays();
        })?;
        Ok(Self { address, stop, thread: Some(thread) })
    }

    /// The address bound, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
