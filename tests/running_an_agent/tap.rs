//! A relay on loopback that keeps every byte that passes.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

type Bytes = Arc<Mutex<Vec<u8>>>;

pub(super) struct Tap {
    /// With no path.
    pub(super) url: String,
    /// What each connection has carried there, and back.
    connections: Arc<Mutex<Vec<(Bytes, Bytes)>>>,
}

impl Tap {
    /// `target` gives the URL that a new connection goes to.
    pub(super) fn to(target: impl Fn() -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let connections = Arc::<Mutex<Vec<_>>>::default();
        let kept = connections.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let address = url::Url::parse(&target()).unwrap().socket_addrs(|| None).unwrap();
                let Ok(server) = TcpStream::connect(&*address) else { continue };
                kept.lock().unwrap().push((carry(&client, &server), carry(&server, &client)));
            }
        });
        Self { url, connections }
    }

    /// The bodies of the requests that have one, sorted.
    pub(super) fn bodies(&self) -> Vec<Vec<u8>> {
        let connections = self.connections.lock().unwrap();
        let mut bodies =
            Vec::from_iter(connections.iter().flat_map(|(sent, _)| bodies_in(&sent.lock().unwrap())));
        bodies.sort();
        bodies
    }

    /// All that has come back.
    pub(super) fn answers(&self) -> String {
        let connections = self.connections.lock().unwrap();
        connections
            .iter()
            .map(|(_, back)| String::from_utf8_lossy(&back.lock().unwrap()).into_owned())
            .collect()
    }
}

fn carry(from: &TcpStream, to: &TcpStream) -> Bytes {
    let (mut from, mut to, carried) = (from.try_clone().unwrap(), to.try_clone().unwrap(), Bytes::default());
    let kept = carried.clone();
    thread::spawn(move || -> io::Result<()> {
        to.set_nodelay(true)?;
        let mut chunk = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut chunk) {
            kept.lock().unwrap().extend_from_slice(&chunk[..length]);
            to.write_all(&chunk[..length])?;
        }
        to.shutdown(Shutdown::Write)
    });
    carried
}

fn bodies_in(mut sent: &[u8]) -> Vec<Vec<u8>> {
    let mut bodies = Vec::new();
    while !sent.is_empty() {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let head = request.parse(sent).unwrap().unwrap();
        let length = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        let length = length.map_or(0, |header| str::from_utf8(header.value).unwrap().parse().unwrap());
        bodies.extend((length > 0).then(|| sent[head..head + length].to_vec()));
        sent = &sent[head + length..];
    }
    bodies
}
