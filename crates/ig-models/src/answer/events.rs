//! Reads and writes server-sent events.

use std::mem;

use crate::error::Error;

/// One event. Its other fields are for reconnecting, which these APIs do not do.
#[derive(Default)]
pub(super) struct Event {
    pub(super) name: String,
    /// It is empty for a comment, which only keeps the connection alive.
    pub(super) data: String,
}

/// Takes a stream's bytes in any pieces.
#[derive(Default)]
pub(super) struct EventReader {
    line: Vec<u8>,
    is_after_return: bool,
    event: Event,
}

impl EventReader {
    /// Takes bytes from the start of `bytes` until an event is whole, or they run out.
    pub(super) fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<Event>, Error> {
        while !bytes.is_empty() {
            if mem::take(&mut self.is_after_return) {
                *bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
            let (line, rest) = bytes.split_at(end);
            self.line.extend_from_slice(line);
            *bytes = rest;
            let Some(line_break) = bytes.split_off_first() else { break };
            self.is_after_return = *line_break == b'\r';
            if self.line.is_empty() {
                return Ok(Some(mem::take(&mut self.event)));
            }
            self.read_line()?;
        }
        Ok(None)
    }

    fn read_line(&mut self) -> Result<(), Error> {
        let line = str::from_utf8(&self.line).map_err(|_| Error::Answer("it is not UTF-8"))?;
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field.trim_start_matches('\u{feff}') {
            "event" => self.event.name = value.into(),
            "data" if self.event.data.is_empty() => self.event.data.push_str(value),
            "data" => self.event.data.extend(["\n", value]),
            _ => {}
        }
        self.line.clear();
        Ok(())
    }
}

pub(super) fn write(out: &mut String, name: &str, data: &str) {
    if !name.is_empty() {
        out.extend(["event: ", name, "\n"]);
    }
    for line in data.split('\n') {
        out.extend(["data: ", line, "\n"]);
    }
    out.push('\n');
}
