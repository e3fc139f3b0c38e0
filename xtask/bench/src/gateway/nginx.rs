//! nginx on loopback, as the tool server and as the plain proxy.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::{fs, path::Path, process::Command, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{http, tools};
use crate::process::{Core, Process};

pub struct ToolServer(Nginx);

impl ToolServer {
    pub fn start() -> Result<Self> {
        Self::listing(tools::USUAL_COUNT)
    }

    pub fn listing(tool_count: usize) -> Result<Self> {
        let role = include_str!("tool_server.conf")
            .replace("{invoice}", &tools::result(tools::INVOICE).to_string())
            .replace("{contact}", &tools::result(tools::CONTACT).to_string())
            .replace("{handshake}", &tools::handshake().to_string())
            .replace("{unknown}", &tools::unknown_method().to_string());
        let nginx = Nginx::start(Core::Other, &load_echo_module()?, &role)?;
        fs::write(nginx.folder.path().join("list.json"), tools::list(tool_count).to_string())?;
        Ok(Self(nginx))
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// Sets the text that `read_file` returns.
    pub fn set_file(&self, text: &str) -> Result<()> {
        Ok(fs::write(self.0.folder.path().join("file.json"), tools::result(text).to_string())?)
    }

    /// How many requests it has had.
    pub fn requests(&self) -> Result<u64> {
        let status = http::send(self.address(), "GET /status", &[], "")?;
        let count = status.lines().nth(2).and_then(|counts| counts.split_whitespace().nth(2));
        Ok(count.context("nginx gave no count")?.parse()?)
    }

    /// A proxy with no checks, on the core that the gateway gets.
    pub fn proxy(&self) -> Result<Nginx> {
        let role = include_str!("proxy.conf").replace("{upstream}", &self.address().to_string());
        Nginx::start(Core::Measured, "", &role)
    }
}

pub struct Nginx {
    pub address: SocketAddr,
    pub process: Process,
    folder: TempDir,
}

impl Nginx {
    fn start(core: Core, modules: &str, role: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let write = |name, text: String| fs::write(folder.path().join(name), text);
        write("nginx.conf", format!("{modules}\n{}", include_str!("nginx.conf")))?;
        write("role.conf", role.replace("{address}", &address.to_string()))?;

        let mut nginx = core.command("nginx")?;
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let mut process = Process::spawn(&mut nginx)?;
        while TcpStream::connect(address).is_err() {
            ensure!(process.0.try_wait()?.is_none(), "nginx did not start");
            thread::sleep(Duration::from_millis(10));
        }
        Ok(Self { address, process, folder })
    }
}

/// The directive that loads it. It is empty if there is no such file, as when it is built in.
fn load_echo_module() -> Result<String> {
    let build = Command::new("nginx").arg("-V").output().context("cannot run nginx")?.stderr;
    let module = String::from_utf8(build)?
        .split_whitespace()
        .find_map(|flag| flag.strip_prefix("--modules-path="))
        .map(|folder| format!("{folder}/ngx_http_echo_module.so"))
        .filter(|file| Path::new(file).exists());
    Ok(module.map(|file| format!("load_module {file};")).unwrap_or_default())
}
