//! Stands between the gateway and a store, and counts round trips whatever the protocol.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::{sync::Arc, thread};

use anyhow::{Context, Result};

const HOST: &str = "127.0.0.1:";

pub struct Relay {
    /// The store's URL, with the relay's port.
    pub url: String,
    round_trips: Arc<AtomicU64>,
}

impl Relay {
    /// It runs until the program ends.
    pub fn start(url: &str) -> Result<Self> {
        let (before, rest) = url.split_once(HOST).context("the store must be on 127.0.0.1")?;
        let (port, after) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (store, listener) = (format!("{HOST}{port}"), TcpListener::bind(format!("{HOST}0"))?);
        let url = format!("{before}{}{after}", listener.local_addr()?);

        let round_trips = Arc::new(AtomicU64::new(0));
        let count = round_trips.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (store, count) = (store.clone(), count.clone());
                thread::spawn(move || relay(&client, &TcpStream::connect(store)?, &count));
            }
        });
        Ok(Self { url, round_trips })
    }

    pub fn round_trips(&self) -> u64 {
        self.round_trips.load(SeqCst)
    }
}

/// A round trip ends when the store first answers what it was sent, so a pipeline is one.
fn relay(client: &TcpStream, store: &TcpStream, round_trips: &AtomicU64) -> io::Result<()> {
    let is_asked = AtomicBool::new(false);
    let count = || {
        round_trips.fetch_add(is_asked.swap(false, SeqCst).into(), SeqCst);
    };
    thread::scope(|scope| {
        scope.spawn(|| copy(client, store, || is_asked.store(true, SeqCst)));
        copy(store, client, count)
    })
}

fn copy(mut from: &TcpStream, mut to: &TcpStream, on_bytes: impl Fn()) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = [0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        on_bytes();
        to.write_all(&buffer[..length])?;
    }
    to.shutdown(Shutdown::Both)
}
