//! The listening socket, its connections, and an orderly end.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use desk::Desk;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::app::App;
use crate::{Error, Result, Token, background};

/// Further clients wait in the system's queue.
const MAX_CONNECTIONS: usize = 4096;
const MAX_HEADER_BYTES: usize = 32 << 10;
/// Each may hold a database connection with its cache.
const DESK_THREADS: usize = 16;
/// How long the requests in hand may take, once the server is told to stop.
const REQUEST_GRACE: Duration = Duration::from_secs(60);
/// A collection may be waiting on a silent source, and loses nothing by being cut off.
const TASK_GRACE: Duration = Duration::from_secs(5);

/// How to serve.
#[derive(Clone, Debug)]
pub struct Options {
    /// Where to listen. Port 0 takes a free one.
    pub listen: SocketAddr,
    /// The names by which clients reach the server, beside loopback and its own address.
    pub hosts: Vec<String>,
    /// How long a client may take over its headers, and again over its body.
    pub timeout: Duration,
    /// Whether to collect and send alerts on a schedule.
    pub collects: bool,
    /// Receives a line for each thing that an operator should know. None holds a secret.
    pub log: fn(&str),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            hosts: Vec::new(),
            timeout: Duration::from_secs(15),
            collects: true,
            log: |_| (),
        }
    }
}

/// A server that has its socket and its models, and is ready to run.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    stop_signal: Pin<Box<dyn Future<Output = ()>>>,
    runtime: Runtime,
}

impl Server {
    /// Takes the address and opens the models.
    pub fn bind(desk: Desk, token: Token, mut options: Options) -> Result<Self> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(rayon::current_num_threads().div_ceil(2))
            .max_blocking_threads(DESK_THREADS)
            .enable_all()
            .build()?;
        let address = options.listen;
        let listener = runtime.block_on(async { listen(address) });
        let listener = listener.map_err(|cause| Error::Listen { address, cause })?;
        options.listen = listener.local_addr()?;
        let stop_signal = Box::pin(runtime.block_on(async { stop_signal() })?);
        Ok(Self { app: Arc::new(App::new(desk, token, options)?), listener, stop_signal, runtime })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.app.options.listen
    }

    /// Answers until SIGTERM or Ctrl-C, then finishes the work in hand. A second signal ends it at once.
    pub fn run(self) {
        let Self { app, listener, stop_signal: first_signal, runtime } = self;
        runtime.block_on(async {
            let tasks = background::start(&app);
            let connections = GracefulShutdown::new();
            tokio::select! {
                () = serve(&app, listener, &connections) => {}
                () = first_signal => {}
            }
            app.log("Stopping: the work in hand is finished first.");
            app.background.stop();
            let finished = async {
                tokio::join!(
                    timeout(REQUEST_GRACE, connections.shutdown()),
                    timeout(TASK_GRACE, tasks.join_all())
                )
            };
            let second_signal = async {
                stop_signal()?.await;
                io::Result::Ok(())
            };
            tokio::select! {
                _ = finished => {}
                Ok(()) = second_signal => {}
            }
        });
        runtime.shutdown_background();
    }
}

/// Like `TcpListener::bind`, with a queue that takes a burst of clients.
fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(MAX_CONNECTIONS as u32)
}

async fn serve(app: &Arc<App>, listener: TcpListener, connections: &GracefulShutdown) {
    let service = TowerToHyperService::new(app.router());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(app.options.timeout).max_buf_size(MAX_HEADER_BYTES);
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        match accept(&listener, &places, app.options.timeout).await {
            Ok((stream, place)) => {
                let connection =
                    connections.watch(http.serve_connection(TokioIo::new(stream), service.clone()));
                tokio::spawn(async move { drop((connection.await, place)) });
            }
            // The process is out of file descriptors, or the client has already left.
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

async fn accept(
    listener: &TcpListener,
    places: &Arc<Semaphore>,
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))] patience: Duration,
) -> io::Result<(TcpStream, OwnedSemaphorePermit)> {
    let place = places.clone().acquire_owned().await.map_err(io::Error::other)?;
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true)?;
    // Drops a client that does not read its answer.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience))?;
    Ok((stream, place))
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
