//! A running `igctl serve`, with its defaults and an admin token.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{net::SocketAddr, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{credentials, http, tool_server::ToolServer};
use crate::igctl::Igctl;
use crate::process::{Core, Process};

const ADMIN_TOKEN: &str = "the-admin-token-of-a-benchmark-on-loopback";

pub struct Gateway<'a> {
    pub address: SocketAddr,
    /// `None` if the tool server is on stdio.
    pub tool_server: Option<&'a ToolServer>,
    pub process: Process,
    /// It is kept for a restart.
    serve: Command,
    state: Igctl,
}

impl<'a> Gateway<'a> {
    pub fn start(tool_server: &'a ToolServer) -> Result<Self> {
        Self::start_with(tool_server, |serve| serve)
    }

    pub fn start_with(
        tool_server: &'a ToolServer,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        Self::launch(Core::Measured, Some(tool_server), configure)
    }

    pub fn start_on_two_cores(tool_server: &'a ToolServer) -> Result<Self> {
        Self::launch(Core::FirstTwo, Some(tool_server), |serve| serve)
    }

    pub fn on_stdio() -> Result<Self> {
        let child = ToolServer::on_stdio()?;
        Self::launch(Core::Measured, None, |serve| {
            serve.arg("--").arg(child.get_program()).args(child.get_args())
        })
    }

    fn launch(
        core: Core,
        tool_server: Option<&'a ToolServer>,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let igctl = Igctl::new()?;
        let mut serve = igctl.pinned(core, &["serve", "--listen", "127.0.0.1:0"])?;
        if let Some(tool_server) = tool_server {
            serve.args(["--upstream", &format!("http://{}/mcp", tool_server.address())]);
        }
        serve.env("INTENTGATE_MASTER_KEY", credentials::master_key()?.to_base64().expose());
        serve.env("INTENTGATE_ADMIN_TOKEN", ADMIN_TOKEN).stderr(Stdio::piped());
        configure(&mut serve);
        Self::spawn(serve, tool_server, igctl)
    }

    /// Ends it, and starts it again on the same state.
    pub fn restart(self) -> Result<Self> {
        drop(self.process);
        Self::spawn(self.serve, self.tool_server, self.state)
    }

    fn spawn(
        mut serve: Command,
        tool_server: Option<&'a ToolServer>,
        state: Igctl,
    ) -> Result<Self> {
        let mut process = Process::spawn(&mut serve)?;
        let mut log = BufReader::new(process.0.stderr.take().context("no log")?);
        let mut opening = String::new();
        let address = loop {
            ensure!(log.read_line(&mut opening)? > 0, "igctl did not start:\n{opening}");
            if let Some((_, rest)) = opening.split_once("Listening on ") {
                let url = rest.split_whitespace().next().context("no URL")?;
                break url.split_once("://").context("no address")?.1.parse()?;
            }
        };
        // The rest of its greeting would break up the tables.
        let is_trouble = |line: &String| {
            ["warn", "error", "panic"].iter().any(|word| line.to_lowercase().contains(word))
        };
        let troubles = log.lines().map_while(Result::ok).filter(is_trouble);
        thread::spawn(move || troubles.for_each(|line| eprintln!("{line}")));
        Ok(Self { address, tool_server, process, serve, state })
    }

    /// How many records the audit has.
    pub fn records(&self) -> Result<u64> {
        let newest = self.admin("GET", "audit?limit=1", "")?;
        Ok(newest["events"][0]["id"].as_u64().unwrap_or(0))
    }

    /// How many of the records after the first `records` allow a call.
    pub fn allowed_after(&self, records: u64) -> Result<u64> {
        let query = format!("audit?decision=allow&after_id={records}&count=true&limit=1");
        self.admin("GET", &query, "")?["total"].as_u64().context("no total")
    }

    pub fn revoke(&self, jti: &str) -> Result<()> {
        self.admin("POST", "revoke", &json!({"jti": jti, "reason": "unused"}).to_string()).map(drop)
    }

    fn admin(&self, method: &str, route: &str, body: &str) -> Result<Value> {
        let target = format!("{method} /v1/admin/{route}");
        let reply = http::send(self.address, &target, &[http::bearer(ADMIN_TOKEN)], body)?;
        Ok(serde_json::from_str(&reply)?)
    }
}
