use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// A load balancer on loopback: each connection goes to the next backend that takes it.
pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    backends: Arc<Mutex<Vec<SocketAddr>>>,
    cuts: watch::Sender<()>,
    _runtime: Runtime,
}

impl Relay {
    pub(crate) fn to(backends: Vec<SocketAddr>) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let (backends, cuts) = (Arc::new(Mutex::new(backends)), watch::Sender::new(()));
        runtime.spawn(accept(listener, backends.clone(), cuts.clone()));
        Self { address, backends, cuts, _runtime: runtime }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(crate) fn point_at(&self, backends: Vec<SocketAddr>) {
        *self.backends.lock().unwrap() = backends;
    }

    /// The open connections fall silent without closing, as when a cable is pulled. New ones work.
    pub(crate) fn cut(&self) {
        self.cuts.send_replace(());
    }
}

async fn accept(listener: TcpListener, backends: Arc<Mutex<Vec<SocketAddr>>>, cuts: watch::Sender<()>) {
    for turn in 0.. {
        let (client, _) = listener.accept().await.unwrap();
        let mut backends = backends.lock().unwrap().clone();
        let first = turn % backends.len().max(1);
        backends.rotate_left(first);
        tokio::spawn(relay(client, backends, cuts.subscribe()));
    }
}

async fn relay(mut client: TcpStream, backends: Vec<SocketAddr>, mut cuts: watch::Receiver<()>) {
    let Ok(mut backend) = TcpStream::connect(backends.as_slice()).await else { return };
    let _ = (client.set_nodelay(true), backend.set_nodelay(true));
    tokio::select! {
        _ = copy_bidirectional(&mut client, &mut backend) => {}
        _ = cuts.changed() => std::future::pending().await,
    }
}
