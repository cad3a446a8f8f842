//! Accepting connections, within the limits on their number and on slow clients.

use std::{io, sync::Arc, time::Duration};

use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::SockRef;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};

use super::{app::App, body::Unread, courses, routes::routers, socket::Socket};
use crate::config::seconds;

const HEADER_BYTES: usize = 64 << 10;
const BACKLOG: i32 = 1024;
/// Connections over the limit that get one reply at one time: to a probe, or that there are too many. Any more are just closed.
const TURNED_AWAY: usize = 64;
const LINGER: Duration = Duration::from_secs(2);
const DRAIN: Duration = Duration::from_secs(10);

pub(super) fn listen(listener: std::net::TcpListener) -> io::Result<TcpListener> {
    SockRef::from(&listener).listen(BACKLOG)?;
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

/// Serves until told to stop, then lets the requests in hand finish.
pub(super) async fn serve(listener: TcpListener, app: Arc<App>) {
    let most = app.settings.max_connections.min(1 << 20);
    let (places, turning_away) = (Arc::new(Semaphore::new(most)), Arc::new(Semaphore::new(TURNED_AWAY)));
    let ((routes, when_full), mut stopping) = (routers(&app), app.stopping.clone());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = stopping.changed() => break,
        };
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely, which passes as connections end.
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        let admitted = Arc::clone(&places).try_acquire_owned().map(|place| (place, routes.clone(), false));
        if let Ok((place, routes, is_full)) = admitted
            .or_else(|_| Arc::clone(&turning_away).try_acquire_owned().map(|place| (place, when_full.clone(), true)))
        {
            let (socket, app) = (Socket(Arc::new(stream)), Arc::clone(&app));
            tokio::spawn(async move {
                if converse(&socket, routes, is_full, &app).await {
                    linger(socket).await;
                }
                drop(place);
            });
        }
    }
    drop(listener);
    let _ = timeout(DRAIN, places.acquire_many(most as u32)).await;
}

/// Serves one connection. Returns false if it was ended by the server's stopping.
async fn converse(socket: &Socket, routes: axum::Router, is_full: bool, app: &App) -> bool {
    let (stream, patience) = (&socket.0, if is_full { LINGER } else { seconds(app.settings.timeout_seconds) });
    // These fail only on a connection that is gone, which the first read reports.
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = SockRef::from(&**stream).set_tcp_user_timeout(Some(patience));
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_header_size(HEADER_BYTES)
        .max_buf_size(HEADER_BYTES)
        .half_close(true)
        .keep_alive(!is_full);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|mut request: hyper::Request<_>| {
        request.extensions_mut().insert(socket.clone());
        courses::take_prefix(&mut request);
        let (unread, reply) = (Unread::follow(&mut request), routes.call(request));
        async { reply.await.map(|response| unread.announce(response)) }
    });
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(socket.clone()), service));
    let mut stopping = app.stopping.clone();
    tokio::select! {
        _ = connection.as_mut() => return true,
        _ = async { stopping.wait_for(|&is_stopping| is_stopping).await.is_ok() } => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = connection.await;
    false
}

/// Closing with a body unread resets the connection, and a client that is still sending would never see its refusal.
async fn linger(mut stream: Socket) {
    let _ = stream.shutdown().await;
    let mut discarded = vec![0; 16 << 10];
    let _ = timeout(LINGER, async { while matches!(stream.read(&mut discarded).await, Ok(1..)) {} }).await;
}
