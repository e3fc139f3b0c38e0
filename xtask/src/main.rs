//! `cargo xtask`: the checks that go beyond `cargo test`.

mod accuracy;
mod bench;
mod check;
mod conformance;
mod interop;
mod package;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the formatting, and lint and test the crates that you have changed
    Check {
        /// Take the changes since this commit, and not only those that are uncommitted
        #[arg(long, value_name = "COMMIT", default_value = "HEAD")]
        since: String,
    },
    /// Compare the crates with outputs recorded from the Go, Python, TypeScript and aihu implementations
    Conformance {
        /// A folder of `<implementation>/<suite>.json` files [default: fixtures]
        dir: Option<PathBuf>,
    },
    /// Run real clients, servers and MCP's conformance suite through igctl (needs Node and Python)
    Interop {
        /// Test this binary instead of building one
        #[arg(long, value_name = "FILE")]
        igctl: Option<PathBuf>,
        /// Run only this group
        #[arg(long, value_name = "GROUP")]
        only: Option<interop::Group>,
        /// Give the coding agent up to 4,000 files from these folders
        #[arg(long, value_name = "DIR", num_args = 1..)]
        files: Vec<PathBuf>,
    },
    /// Connect to Redis and end: how `interop` tries a set of trusted roots
    #[command(hide = true)]
    ConnectRedis { url: String },
    /// Score the detection of personal data against labelled texts
    Accuracy {
        /// A folder of `*.jsonl` files, each line `{"text", "spans": [{"start", "end", "type"}]}`
        /// with UTF-8 byte offsets
        dir: PathBuf,
    },
    /// Count the detections per MB in code and logs
    Alarms {
        /// Files, or folders to walk
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Also print each one: file, byte offset, type and value
        #[arg(long)]
        list: bool,
    },
    /// Package the crates, build each alone, and install and run igctl as a user would
    Package {
        /// Build nothing: check only the packages' files, metadata and dependencies
        #[arg(long)]
        quick: bool,
    },
    /// Time the crates and igctl beside their limits and peers
    Bench(bench::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Check { since } => check::run(&since),
        Task::Conformance { dir } => {
            conformance::run(&dir.unwrap_or(root().join("fixtures"))).await
        }
        Task::Interop { igctl, only, files } => interop::run(igctl, only, &files),
        Task::ConnectRedis { url } => {
            ig_store::RedisStore::connect(&url).await.map(drop).map_err(Into::into)
        }
        Task::Accuracy { dir } => accuracy::score(&dir),
        Task::Alarms { paths, list } => accuracy::count_alarms(&paths, list),
        Task::Package { quick } => package::run(quick).await,
        Task::Bench(options) => bench::run(options),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// Builds `igctl`, and returns where cargo put it.
fn build_igctl(profile: &str) -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let messages = output(cargo().args(["build", "--bin", "igctl", "--profile", profile, format]))?;
    let executable = messages.lines().rev().find_map(|line| {
        Some(
            serde_json::from_str::<serde_json::Value>(line)
                .ok()?
                .get("executable")?
                .as_str()?
                .into(),
        )
    });
    executable.context("cargo named no executable")
}

fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program:?}"))?;
    ensure!(output.status.success(), "{program:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
