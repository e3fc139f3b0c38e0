//! A tool server's process, and all that it starts.

use std::process::Stdio;
use std::{env, io, time::Duration};

use ig_core::Printable;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::{task::JoinHandle, time::timeout};

use crate::config::is_our_variable;
use crate::privacy::Redactor;

/// How long each polite way of stopping the process is given.
const GRACE: Duration = Duration::from_secs(1);

const MAX_LOG_LINE: u64 = 16 << 10;

/// Dropping it kills the whole process group: launchers such as `npx` leave grandchildren.
pub(super) struct Process {
    child: Child,
    group: Option<u32>,
    log: JoinHandle<io::Result<()>>,
}

enum Stop {
    Ask,
    Force,
}

impl Process {
    pub(super) fn spawn(
        program: &str,
        arguments: &[String],
        log_redactor: Redactor,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let mut command = Command::new(program);
        command.args(arguments).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in env::vars_os().filter(|(name, _)| is_our_variable(name)) {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);

        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((
            Self { group: child.id(), child, log: tokio::spawn(relay_log(stderr, log_redactor)) },
            stdin,
            stdout,
        ))
    }

    pub(super) async fn exited(&mut self) {
        let _ = self.child.wait().await;
    }

    /// Ends a process whose input is closed: by waiting, then by asking, then by force.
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

/// Copies the server's log to standard error. It may quote an agent or a restored value.
async fn relay_log(log: ChildStderr, redactor: Redactor) -> io::Result<()> {
    let (mut log, mut stderr, mut line) = (BufReader::new(log), tokio::io::stderr(), Vec::new());
    while (&mut log).take(MAX_LOG_LINE).read_until(b'\n', &mut line).await? > 0 {
        let text = format!(
            "tool server: {}\n",
            Printable(redactor.redact(String::from_utf8_lossy(&line).trim_end()))
        );
        // Reading goes on even if nobody listens, or the server would block.
        let _ = stderr.write_all(text.as_bytes()).await;
        let _ = stderr.flush().await;
        line.clear();
    }
    Ok(())
}
