//! Runs of `wrk`, a second each, on the tool server's core.

use std::{fs, net::SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::process::{Core, output};

pub struct Wrk {
    pub scheme: &'static str,
    address: SocketAddr,
    folder: TempDir,
}

pub struct Run {
    pub replies: u64,
    pub seconds: f64,
    pub median_micros: f64,
}

impl Wrk {
    /// It sends `requests` in turn.
    pub fn new(address: SocketAddr, requests: impl Iterator<Item = String>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let requests: String = requests.map(|request| request + "\0").collect();
        fs::write(folder.path().join("requests"), requests)?;
        fs::write(folder.path().join("script.lua"), include_str!("wrk.lua"))?;
        Ok(Self { scheme: "http", address, folder })
    }

    /// Fails on any HTTP or socket error. Looking for `expected` in each reply slows `wrk`.
    pub fn run(&self, connections: u64, expected: Option<&str>) -> Result<Run> {
        let mut wrk = Core::Other.command("wrk")?;
        wrk.current_dir(&self.folder).args(["--threads=1", "--timeout=10", "--script=script.lua"]);
        wrk.args([format!("--connections={connections}"), "--duration=1".into()]);
        wrk.arg(format!("{}://{}", self.scheme, self.address))
            .args(["--", "requests"])
            .args(expected);
        let printed = output(&mut wrk)?;
        ensure!(!printed.contains("fault: "), "calls failed:\n{printed}");

        let figures = printed.split_once("figures: ").context("wrk gave no figures")?.1;
        let figures =
            figures.split_whitespace().map(str::parse).collect::<Result<Vec<u64>, _>>()?;
        let &[replies @ (1..), micros, median] = &figures[..] else {
            bail!("no call was answered:\n{printed}");
        };
        Ok(Run { replies, seconds: micros as f64 / 1e6, median_micros: median as f64 })
    }
}
