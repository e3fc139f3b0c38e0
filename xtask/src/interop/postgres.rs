//! A real Postgres on loopback, in a temporary folder.

pub(super) mod checks;
mod openssl;
mod outages;
mod pgbouncer;
mod security;

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use super::certificates::Certificates;
use crate::output;

const PASSWORD: &str = "only-for-tests";
const PATIENCE: Duration = Duration::from_secs(60);

const ACCESS_RULES: &str = "
    hostssl all certified 127.0.0.1/32 password clientcert=verify-ca
    host all certified 127.0.0.1/32 reject
    host all challenged 127.0.0.1/32 scram-sha-256
    host all all 127.0.0.1/32 password
";

/// It offers TLS, and ends when it is dropped.
pub(crate) struct Postgres {
    process: Option<Child>,
    port: u16,
    databases: AtomicU32,
    programs: PathBuf,
    /// The user and group to run as, since the server refuses to be root.
    account: Option<(u32, u32)>,
    certificates: Certificates,
    folder: TempDir,
}

impl Postgres {
    pub(crate) fn start() -> Result<Self> {
        let id = |flag| anyhow::Ok(output(Command::new("id").args([flag, "nobody"]))?.parse()?);
        let mut postgres = Self {
            process: None,
            port: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port(),
            databases: AtomicU32::new(0),
            programs: find_programs()?,
            account: if geteuid().is_root() { Some((id("-u")?, id("-g")?)) } else { None },
            certificates: Certificates::new()?,
            folder: tempfile::tempdir()?,
        };
        postgres.create_cluster()?;
        postgres.restart()?;
        Ok(postgres)
    }

    pub(crate) fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Returns the URL of an empty database.
    pub(super) fn new_database(&self) -> Result<String> {
        let name = format!("test_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.sql(&self.url(), &format!("CREATE DATABASE {name}"))?;
        Ok(self.url_of(&name))
    }

    /// Runs statements, and returns what they print.
    pub(super) fn sql(&self, url: &str, statements: &str) -> Result<String> {
        output(self.psql(url).args(["--command", statements]))
    }

    pub(super) fn dump(&self, url: &str) -> Result<()> {
        output(self.program("pg_dump").args(["--format=custom", "--file=dump", url])).map(drop)
    }

    /// Puts the last [`dump`](Self::dump) back.
    pub(super) fn restore(&self, url: &str) -> Result<()> {
        output(self.program("pg_restore").args(["--clean", "--dbname", url, "dump"])).map(drop)
    }

    /// Freezes the server. Its connections stay open.
    pub(super) fn pause(&self) -> Result<()> {
        self.signal_all(Signal::STOP).map(drop)
    }

    pub(super) fn resume(&self) -> Result<()> {
        self.signal_all(Signal::CONT).map(drop)
    }

    /// Ends it as a crash would.
    pub(super) fn kill(&mut self) -> Result<()> {
        // A server that is paused starts no process that the next step could miss.
        self.pause()?;
        let children = self.signal_all(Signal::KILL)?;
        self.process.take().context("Postgres is not running")?.wait()?;
        // The next server refuses to start while they hold the shared memory.
        wait_until(|| Ok(children.iter().all(|child| parent_if_alive(*child).is_none())))
    }

    /// Starts it on the same port and folder, after a crash if it is still running.
    pub(super) fn restart(&mut self) -> Result<()> {
        if self.process.is_some() {
            self.kill()?;
        }
        let log = self.folder.path().join("log");
        let mut server = self.program("postgres");
        server.args(["-D", "data"]).stdin(Stdio::null()).stderr(fs::File::create(&log)?);
        let mut probe = self.program("pg_isready");
        probe.args(["--quiet", "--dbname", &self.url()]);
        let process = self.process.insert(server.spawn()?);
        wait_until(|| {
            ensure!(process.try_wait()?.is_none(), "Postgres ended: {}", fs::read_to_string(&log)?);
            Ok(probe.status()?.success())
        })
    }

    fn create_cluster(&self) -> Result<()> {
        self.hand_over(self.folder.path(), 0o700)?;
        self.write("password", PASSWORD)?;
        output(self.program("initdb").args([
            "--pgdata=data",
            "--username=postgres",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-locale",
            "--no-sync",
        ]))?;
        self.write("data/pg_hba.conf", ACCESS_RULES)?;
        self.write("data/server.crt", fs::read(self.certificates.certificate())?)?;
        self.write("data/server.key", fs::read(self.certificates.key())?)?;
        self.write("data/root.crt", fs::read(self.certificates.authority())?)?;
        let settings = format!(
            "listen_addresses = '127.0.0.1'
             port = {}
             unix_socket_directories = ''
             max_connections = 200
             dynamic_shared_memory_type = mmap
             ssl = on
             ssl_ca_file = 'root.crt'\n",
            self.port
        );
        self.write("data/postgresql.auto.conf", settings)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.path().join(name);
        fs::write(&path, content)?;
        self.hand_over(&path, 0o600)
    }

    fn hand_over(&self, path: &Path, mode: u32) -> Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
        let (user, group) = self.account.unzip();
        Ok(chown(path, user, group)?)
    }

    fn url_of(&self, database: &str) -> String {
        format!("postgres://postgres:{PASSWORD}@127.0.0.1:{}/{database}", self.port)
    }

    fn psql(&self, url: &str) -> Command {
        let mut psql = self.program("psql");
        psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", url]);
        psql
    }

    /// One of Postgres's programs, or one at an absolute path, with none of the user's settings.
    fn program(&self, name: impl AsRef<Path>) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command.current_dir(self.folder.path()).env_clear().env("LC_ALL", "C");
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        command
    }

    /// Signals the server and its children, which each lead a group of their own. Returns those.
    fn signal_all(&self, signal: Signal) -> Result<Vec<Pid>> {
        let server = Pid::from_child(self.process.as_ref().context("Postgres is not running")?);
        kill_process(server, Signal::STOP)?;
        let children: Vec<_> = fs::read_dir("/proc")?
            .filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .filter(|process| parent_if_alive(*process) == Some(server))
            .collect();
        children.iter().chain([&server]).try_for_each(|process| kill_process(*process, signal))?;
        Ok(children)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.resume();
        if let Some(mut process) = self.process.take() {
            // This ends its children too, and frees the shared memory.
            let _ = kill_process(Pid::from_child(&process), Signal::QUIT);
            let _ = process.wait();
        }
    }
}

/// The folder of Debian's newest version, or else of the server on the `PATH`.
fn find_programs() -> Result<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|it| it.path().join("bin/postgres")).filter(|it| it.is_file()).max();
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = || env::split_paths(&path).map(|it| it.join("postgres")).find(|it| it.is_file());
    let server = newest.or_else(on_path).context("the Postgres server is not installed")?;
    Ok(server.canonicalize()?.with_file_name(""))
}

fn parent_if_alive(process: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    Pid::from_raw(fields.next()?.parse().ok()?)
}

fn wait_until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        ensure!(started.elapsed() < PATIENCE, "Postgres took more than {PATIENCE:?}");
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
