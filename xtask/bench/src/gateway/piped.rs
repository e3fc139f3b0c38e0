//! `igctl serve --stdio`, with a client on its pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::load::CONNECTIONS;
use super::{call::Call, credentials, tool_server::ToolServer};
use crate::{igctl::Igctl, process::Core, process::Process};

const ROUND: Duration = Duration::from_secs(1);

pub struct PipedGateway {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    _process: Process,
    _state: Igctl,
}

impl PipedGateway {
    pub fn start(tool_server: &ToolServer) -> Result<Self> {
        let igctl = Igctl::new()?;
        let url = format!("http://{}/mcp", tool_server.address());
        let mut serve = igctl.pinned(Core::Measured, &["serve", "--stdio", "--upstream", &url])?;
        serve.env("INTENTGATE_MASTER_KEY", credentials::master_key()?.to_base64().expose());
        serve.env("INTENTGATE_TOKEN", credentials::token()?);
        let mut process = Process::spawn(serve.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let input = process.0.stdin.take().context("no input")?;
        let output =
            BufReader::with_capacity(1 << 16, process.0.stdout.take().context("no output")?);
        Ok(Self { input, output, last_id: 0, _process: process, _state: igctl })
    }

    /// Calls a second, with as many in flight as the HTTP loads have. Every reply is checked.
    pub fn time(&mut self, call: Call) -> Result<f64> {
        let template = call.body(u64::MAX);
        let (head, tail) = template.split_once(&u64::MAX.to_string()).context("no id")?;
        let started = Instant::now();
        let mut in_flight = 0;
        let mut replies = 0.0;
        let mut line = String::new();
        loop {
            let mut requests = String::new();
            while in_flight < CONNECTIONS && started.elapsed() < ROUND {
                self.last_id += 1;
                requests.extend([head, &self.last_id.to_string(), tail, "\n"]);
                in_flight += 1;
            }
            if in_flight == 0 {
                return Ok(replies / started.elapsed().as_secs_f64());
            }
            self.input.write_all(requests.as_bytes())?;
            line.clear();
            self.output.read_line(&mut line)?;
            ensure!(line.contains(call.expected), "a call failed: {line:.500}");
            in_flight -= 1;
            replies += 1.0;
        }
    }
}
