//! nginx on loopback, as a proxy with no checks.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::{fs, thread, time::Duration};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::tool_server::ToolServer;
use crate::process::{Core, Process};

pub struct Nginx {
    pub address: SocketAddr,
    pub process: Process,
    _folder: TempDir,
}

impl Nginx {
    /// It runs on the core that the gateway gets.
    pub fn start(tool_server: &ToolServer) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let settings = include_str!("nginx.conf")
            .replace("{address}", &address.to_string())
            .replace("{upstream}", &tool_server.address().to_string());
        fs::write(folder.path().join("nginx.conf"), settings)?;

        let mut nginx = Core::Measured.command("nginx")?;
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let mut process = Process::spawn(&mut nginx)?;
        while TcpStream::connect(address).is_err() {
            ensure!(process.0.try_wait()?.is_none(), "nginx did not start");
            thread::sleep(Duration::from_millis(10));
        }
        Ok(Self { address, process, _folder: folder })
    }
}
