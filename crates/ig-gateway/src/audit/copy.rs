//! Copies records to standard output, which nobody may be reading.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

/// How many records may wait for the reader.
const QUEUE_LEN: usize = 10_000;

#[derive(Clone)]
pub(crate) struct StdoutCopy(SyncSender<String>);

impl StdoutCopy {
    pub(crate) fn start() -> io::Result<Self> {
        let (queue, lines) = sync_channel::<String>(QUEUE_LEN);
        let write = move || lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"));
        thread::Builder::new().name("ig-audit-copy".into()).spawn(write)?;
        Ok(Self(queue))
    }

    pub(super) fn send(&self, line: String) {
        if self.0.try_send(line).is_err() {
            tracing::error!("standard output is not being read, so a record is in the store alone");
        }
    }
}
