//! This program as a tool server, on HTTP or on stdio. It must cost less than what is timed.

mod answers;
mod results;
mod transports;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{env, fs, net::SocketAddr};

use anyhow::{Context, Result};
pub use results::{INVOICE, result};
use tempfile::TempDir;
pub use transports::serve;

use super::http;
use crate::process::{Core, Process};

/// The argument that makes this program a tool server.
pub const FLAG: &str = "--tool-server";

/// How many tools a server lists, unless their number is what is measured.
const USUAL_TOOL_COUNT: usize = 20;

pub struct ToolServer {
    address: SocketAddr,
    folder: TempDir,
    _process: Process,
}

impl ToolServer {
    pub fn start() -> Result<Self> {
        Self::listing(USUAL_TOOL_COUNT)
    }

    pub fn listing(tool_count: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = command("http", tool_count)?;
        let mut process = Process::spawn(command.current_dir(&folder).stdout(Stdio::piped()))?;
        let mut address = String::new();
        BufReader::new(process.0.stdout.take().context("no output")?).read_line(&mut address)?;
        let address = address.trim().parse().context("the tool server did not start")?;
        Ok(Self { address, folder, _process: process })
    }

    /// The command for a gateway to start.
    pub fn on_stdio() -> Result<Command> {
        command("stdio", USUAL_TOOL_COUNT)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sets the text that `read_file` returns.
    pub fn set_file(&self, text: &str) -> Result<()> {
        Ok(fs::write(self.folder.path().join(answers::FILE), format!("{}}}", result(text)))?)
    }

    /// How many calls it has had.
    pub fn calls(&self) -> Result<u64> {
        Ok(http::send(self.address, &format!("GET {}", transports::CALLS), &[], "")?.parse()?)
    }
}

fn command(transport: &str, tool_count: usize) -> Result<Command> {
    let mut command = Core::Other.command(env::current_exe()?)?;
    command.args([FLAG, transport, &tool_count.to_string()]);
    Ok(command)
}
