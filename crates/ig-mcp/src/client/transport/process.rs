//! A tool server's process, and all that it starts.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::{env, io, time::Duration};

use ig_core::Printable;
use ig_sandbox::Confinement;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{self, Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::{runtime::Handle, task::JoinHandle, time::timeout};

use super::endpoint::Command;
use crate::client::observer::Observer;

/// How long each step of a graceful stop is given.
const GRACE: Duration = Duration::from_secs(1);

const MAX_LOG_LINE: u64 = 16 << 10;

/// Dropping it kills the whole process group: launchers such as `npx` leave grandchildren.
pub(super) struct Process {
    child: Child,
    group: Option<u32>,
    log: JoinHandle<io::Result<()>>,
    _watchdog: Option<Child>,
    /// It owns the temporary folder of a sandboxed child.
    _confinement: Option<Confinement>,
}

/// A process that has just been started, with the pipes that carry its messages.
pub(super) struct Spawned {
    pub(super) process: Process,
    pub(super) stdin: ChildStdin,
    pub(super) stdout: ChildStdout,
}

enum Stop {
    Ask,
    Force,
}

impl Process {
    pub(super) async fn spawn(
        command: &Command,
        observer: &Arc<dyn Observer>,
    ) -> io::Result<Spawned> {
        if command.sandbox.is_none() {
            return Self::start_shielded(command, observer);
        }
        // Preparing a sandbox may copy a package, which takes long enough to hold up other calls.
        let command = command.clone();
        let observer = Arc::clone(observer);
        tokio::task::spawn_blocking(move || Self::start_shielded(&command, &observer)).await?
    }

    fn start_shielded(command: &Command, observer: &Arc<dyn Observer>) -> io::Result<Spawned> {
        let start = || Self::start(command, observer);
        #[cfg(target_os = "linux")]
        return super::privileges::shielded(command.keep_capabilities, start);
        #[cfg(not(target_os = "linux"))]
        start()
    }

    fn start(command: &Command, observer: &Arc<dyn Observer>) -> io::Result<Spawned> {
        if let Some(folder) = command.folder.as_ref().filter(|folder| !folder.is_dir()) {
            // The system's own error would seem to be about the program.
            return Err(io::Error::other(format!("there is no folder {folder:?} to run it in")));
        }
        let mut prepared = prepare(command);
        let confinement = command.sandbox.as_ref().map(|it| it.prepare(prepared.as_std_mut()));
        let confinement = confinement.transpose().map_err(io::Error::other)?;
        let mut child = match &confinement {
            Some(confinement) => {
                let runtime = Handle::current();
                confinement.run(|| {
                    let _in_runtime = runtime.enter();
                    prepared.spawn()
                })?
            }
            None => prepared.spawn()?,
        };
        let stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let process = Self {
            group: child.id(),
            log: tokio::spawn(relay_log(stderr, Arc::clone(observer))),
            _watchdog: child.id().and_then(|group| watchdog(group, confinement.as_ref())),
            _confinement: confinement,
            child,
        };
        Ok(Spawned { process, stdin, stdout })
    }

    pub(super) async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Stops a process whose input is closed. It waits for it to exit, then asks it to terminate,
    /// and finally kills it.
    pub(super) async fn stop(mut self) {
        match timeout(GRACE, self.child.wait()).await {
            Ok(Ok(status)) if !status.success() => {
                tracing::warn!("the tool server ended with {status}")
            }
            Ok(_) => {}
            Err(_) => {
                self.signal(Stop::Ask);
                let _ = timeout(GRACE, self.exited()).await;
            }
        }
        self.signal(Stop::Force);
        // The id may be reused from here on.
        self.group = None;
        let _ = timeout(GRACE, &mut self.log).await;
    }

    #[cfg(unix)]
    fn signal(&mut self, stop: Stop) {
        use rustix::process::{Pid, Signal, kill_process_group};

        let signal = match stop {
            Stop::Ask => Signal::TERM,
            Stop::Force => Signal::KILL,
        };
        if let Some(group) = self.group.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // It fails only when nothing is left to stop.
            let _ = kill_process_group(group, signal);
        }
    }

    #[cfg(not(unix))]
    fn signal(&mut self, _: Stop) {
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Stop::Force);
    }
}

/// Decides all that the child gets: its arguments, environment, folder and process group.
fn prepare(command: &Command) -> process::Command {
    let mut prepared = process::Command::new(program(command));
    prepared.args(&command.arguments).kill_on_drop(true);
    prepared.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    prepared.env_clear();
    prepared.envs(env::vars_os().filter(|(name, value)| command.inherit.includes(name, value)));
    prepared.envs(command.env.iter().map(|(name, value)| (name, value.expose())));
    if let Some(folder) = &command.folder {
        prepared.current_dir(folder);
    }
    #[cfg(unix)]
    prepared.process_group(0);
    prepared
}

/// Windows looks only for an `.exe` by itself, and launchers such as `npx` are `.cmd` files there.
fn program(command: &Command) -> PathBuf {
    let found = if cfg!(windows) { find_program(command) } else { None };
    found.unwrap_or_else(|| PathBuf::from(&command.program))
}

/// Searches the child's own `PATH`, with each extension in `PATHEXT` where there is one.
fn find_program(command: &Command) -> Option<PathBuf> {
    let own_path = command.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path = own_path.map(|(_, value)| value.expose().into()).or_else(|| env::var_os("PATH"));
    let folder = std::path::absolute(command.folder.as_deref().unwrap_or(".".as_ref())).ok()?;
    which::which_in(&command.program, path, folder).ok()
}

/// Starts a shell that kills `group` when its input closes, which happens even if this process is
/// killed. The shell then deletes a sandbox's temporary folder.
#[cfg(unix)]
fn watchdog(group: u32, confinement: Option<&Confinement>) -> Option<Child> {
    let mut shell = process::Command::new("/bin/sh");
    shell
        .args(["-c", r#"read _; kill -9 -$0; command -p rm -rf -- "$@""#, &group.to_string()])
        .args(confinement.map(Confinement::temporary_folder))
        .env_clear()
        .process_group(0)
        .kill_on_drop(true);
    let spawned = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    spawned
        .inspect_err(|error| {
            tracing::warn!(
                "cannot start /bin/sh, so a tool server may keep running if this process is \
                 killed: {error}"
            )
        })
        .ok()
}

#[cfg(not(unix))]
fn watchdog(_: u32, _: Option<&Confinement>) -> Option<Child> {
    None
}

/// Copies the server's log to standard error. It may quote whatever the server was sent.
async fn relay_log(log: ChildStderr, observer: Arc<dyn Observer>) -> io::Result<()> {
    let mut log = BufReader::new(log);
    let mut stderr = tokio::io::stderr();
    let mut line = Vec::new();
    while (&mut log).take(MAX_LOG_LINE).read_until(b'\n', &mut line).await? > 0 {
        let redacted = observer.redact(String::from_utf8_lossy(&line).trim_end());
        let text = format!("tool server: {}\n", Printable(redacted));
        // Reading goes on even if nobody listens, or the server would block.
        let _ = stderr.write_all(text.as_bytes()).await;
        let _ = stderr.flush().await;
        line.clear();
    }
    Ok(())
}
