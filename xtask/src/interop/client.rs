//! One face for the official clients, so that the same steps judge them all.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::process::KillOnDrop;

pub(super) const DENIAL: &str = "dev.intentgate/denial";
/// What every client enters in a form, and what its model says.
pub(super) const FORM_ANSWER: &str = "the night shift";
pub(super) const MODEL_ANSWER: &str = "a considered reply";
pub(super) const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub(super) fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

pub(super) trait Client {
    /// Makes the request through the SDK's own method for it, answering any questions on the way.
    async fn request(&mut self, method: &str, params: &Value) -> Result<Reply>;
}

#[derive(Deserialize)]
pub(super) struct Reply {
    pub(super) result: Value,
    /// How many reports of progress came first.
    pub(super) progress: usize,
    /// The revision that the client settled on.
    pub(super) version: String,
}

pub(super) fn elicited() -> Value {
    json!({"action": "accept", "content": {"name": FORM_ANSWER}})
}

pub(super) fn sampled() -> Value {
    json!({"role": "assistant", "model": "stub", "content": {"type": "text", "text": MODEL_ANSWER}})
}

/// A client in another language. For each line `{"method", "params"}` it writes one line, which is
/// `{"Ok": reply}` or `{"Err": text}`.
pub(super) struct Script {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    process: KillOnDrop,
}

impl Script {
    /// The script's first argument. One that starts its own gateway needs no URL.
    pub(super) fn settings(url: Option<&str>, era: Era) -> String {
        let modern = era == Era::Modern;
        json!({"url": url, "modern": modern, "elicited": elicited(), "sampled": sampled()})
            .to_string()
    }

    pub(super) fn start(command: &mut Command, token: &str) -> Result<Self> {
        command.env("INTENTGATE_TOKEN", token).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = KillOnDrop(command.spawn()?);
        let replies = BufReader::new(process.0.stdout.take().context("no output")?);
        let requests = process.0.stdin.take().context("no input")?;
        Ok(Self { requests, replies, process })
    }

    /// Lets the client end its session, which must also go well.
    pub(super) async fn close(mut self) -> Result<()> {
        drop(self.requests);
        let started = Instant::now();
        loop {
            if let Some(status) = self.process.0.try_wait()? {
                ensure!(status.success(), "the client ended with {status}");
                return Ok(());
            }
            ensure!(started.elapsed() < TIMEOUT, "the client does not end");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

impl Client for Script {
    async fn request(&mut self, method: &str, params: &Value) -> Result<Reply> {
        writeln!(self.requests, "{}", json!({"method": method, "params": params}))?;
        let mut line = String::new();
        ensure!(self.replies.read_line(&mut line)? > 0, "the client ended");
        serde_json::from_str::<Result<Reply, String>>(&line)?.map_err(|error| anyhow!(error))
    }
}
