//! The anchor: a reference to a recent audit record, kept outside the database.
//!
//! It reveals a chain that was emptied together with its head, or restored from an older copy.

use std::io::{self, ErrorKind};
use std::{fs, path::Path};

use ig_store_traits::AuditRecord;

use crate::disk;

const FORMAT: &str = "intentgate-audit-anchor 1";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Anchor {
    pub(super) position: u64,
    seal: String,
}

impl Anchor {
    pub(super) fn of(record: &AuditRecord) -> Self {
        Self { position: record.position, seal: hex::encode(&record.seal) }
    }

    pub(super) fn read(path: &Path) -> io::Result<Option<Self>> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let anchor = text.strip_prefix(FORMAT).and_then(|rest| {
            let (position, seal) = rest.trim().split_once(' ')?;
            Some(Self { position: position.parse().ok()?, seal: seal.into() })
        });
        anchor.map(Some).ok_or(io::Error::other("it is damaged, or of a newer format"))
    }

    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        disk::replace(path, &format!("{FORMAT}\n{} {}\n", self.position, self.seal))
    }
}
