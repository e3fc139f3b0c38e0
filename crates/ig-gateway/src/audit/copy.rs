//! Copies the audit to standard output.
//!
//! The records are read back from the store, so the copy also has those that the command line and a
//! separate console wrote. Gateways that share an audit share one cursor, and print each record once.

use std::fmt::Write as _;
use std::io::{self, Write};

use ig_core::Printable;
use ig_store::Records;
use ig_store_traits::{Order, StoreError};
use tokio::sync::Mutex;

use super::chain::{Audit, BATCH, event_of};
use crate::{disk, time};

const CURSOR: &str = "stdout";

pub(crate) struct StdoutCopy {
    audit: Audit,
    /// The position of the last record that a gateway has taken to print.
    cursors: Records<u64>,
    /// Held while printing, so that the lines are in order.
    printing: Mutex<()>,
}

impl StdoutCopy {
    /// If the log has never been copied, copying starts with the next record.
    pub(crate) async fn start(audit: Audit) -> Result<Self, StoreError> {
        let cursors = audit.records.records("audit-cursor");
        let place_cursor = async {
            let head = audit.store.audit_head().await?.position;
            cursors.insert(CURSOR, &head, None, time::now()).await
        };
        match place_cursor.await {
            // The gateway starts all the same, and waits for a recovery.
            Err(error) if error.is_loss() => {}
            placed => drop(placed?),
        }
        Ok(Self { audit, cursors, printing: Mutex::new(()) })
    }

    /// Prints the records that no gateway has printed yet. A slow reader blocks only the printing.
    pub(crate) async fn print_new_records(&self) -> Result<(), StoreError> {
        let _turn = self.printing.lock().await;
        loop {
            let now = time::now();
            let Some(cursor) = self.cursors.get(CURSOR, now).await? else {
                // A recovery has emptied the store, and the chain begins again.
                return self.cursors.insert(CURSOR, &0, None, now).await.map(drop);
            };
            let rest = cursor.value.saturating_add(1)..=u64::MAX;
            let records = self.audit.store.audit_records(rest, Order::OldestFirst, BATCH).await?;
            let Some(newest) = records.last() else { return Ok(()) };
            if !self.cursors.replace(CURSOR, &cursor, &newest.position, None, now).await? {
                continue;
            }
            let mut lines = String::new();
            for record in &records {
                let _ = writeln!(lines, "{}", Printable(event_of(record).to_json()));
            }
            let print = move || io::stdout().write_all(lines.as_bytes());
            disk::blocking(print).await.map_err(StoreError::new)?;
            if records.len() < BATCH as usize {
                return Ok(());
            }
        }
    }
}
