//! Child processes: which core they run on, and how much of it and of memory they take. This needs Linux.

use std::process::{Child, Command};
use std::{ffi::OsStr, fs};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub enum Core {
    /// For the gateway, or the proxy in its place.
    Measured,
    /// For the callers and the tool server.
    Other,
    /// For a gateway on two cores. On a machine with only two, it shares one with the callers.
    FirstTwo,
}

impl Core {
    /// `taskset` becomes the program, so the child's id is the program's.
    pub fn command(self, program: impl AsRef<OsStr>) -> Result<Command> {
        let allowed = status(std::process::id(), "Cpus_allowed_list")?;
        let mut cores = Vec::<usize>::new();
        for range in allowed.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            cores.extend(first.parse::<usize>()?..=last.parse()?);
        }
        ensure!(cores.len() > 1, "this section needs two cores");
        let list = match self {
            Self::Measured => cores[0].to_string(),
            Self::Other => cores[cores.len() - 1].to_string(),
            Self::FirstTwo => format!("{},{}", cores[0], cores[1]),
        };
        let mut taskset = Command::new("taskset");
        taskset.args(["--cpu-list", &list]).arg(program);
        Ok(taskset)
    }
}

/// A child that ends with its handle.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        command.spawn().map(Self).with_context(|| format!("cannot run {:?}", command.get_program()))
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.mib("VmRSS")
    }

    pub fn peak_mib(&self) -> Result<f64> {
        self.mib("VmHWM")
    }

    /// Of all its threads, in user and kernel mode.
    pub fn cpu_seconds(&self) -> Result<f64> {
        const TICKS_A_SECOND: f64 = 100.0;
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let after_name = stat.rsplit_once(')').context("no name")?.1;
        let ticks = after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }

    fn mib(&self, field: &str) -> Result<f64> {
        Ok(status(self.0.id(), field)?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs `command` to its end, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.output().with_context(|| format!("cannot run {program:?}"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program:?} failed: {log}");
    Ok(String::from_utf8(output.stdout)?)
}

fn status(process: u32, field: &str) -> Result<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    Ok(value.with_context(|| format!("process {process} has no {field}"))?.trim().into())
}
