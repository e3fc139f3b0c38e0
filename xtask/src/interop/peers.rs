//! Installs the pinned Python and Node packages beside this program, and says how to start them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Result, anyhow};

use crate::{output, root, run};

pub(super) const CONFORMANCE: &str = "conformance";
pub(super) const EVERYTHING_SERVER: &str = "mcp-server-everything";
pub(super) const FILESYSTEM_SERVER: &str = "mcp-server-filesystem";
pub(super) const MEMORY_SERVER: &str = "mcp-server-memory";
/// The TypeScript SDK as it was when 2024-11-05 was the only revision.
pub(super) const FIRST_SDK: &str = "first-mcp-sdk";
pub(super) const LAST_SDK_OF_1: &str = "@modelcontextprotocol/sdk";

const NPM_PACKAGES: [&str; 10] = [
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "eventsource@3.0.7",
    "first-mcp-sdk@npm:@modelcontextprotocol/sdk@1.0.4",
    "oidc-provider@9.16.1",
    "playwright-core@1.66.1",
];
/// The oldest Node that the conformance suite runs on, and what to install in place of an older one.
const NODE_MAJOR: u32 = 22;
const NODE_PACKAGE: &str = "node@22.24.0";
const TYPESCRIPT_CLIENT: &str = "mcp_client.mjs";

pub(super) struct Peers {
    pub(super) node: PathBuf,
    npm_prefix: PathBuf,
    pub(super) python: PathBuf,
}

impl Peers {
    pub(super) fn install() -> Result<Self> {
        let npm_prefix = env::current_exe()?.with_file_name("interop-node");
        let (node, python) = thread::scope(|scope| {
            let python = scope.spawn(install_python);
            (install_node(&npm_prefix), python.join())
        });
        let python = python.map_err(|_| anyhow!("installing Python packages panicked"))??;
        Ok(Self { node: node?, npm_prefix, python })
    }

    /// Runs a module of `xtask/interop`.
    pub(super) fn python(&self, module: &str) -> Command {
        python_module(&self.python, module)
    }

    /// Runs a program of the npm packages.
    pub(super) fn node(&self, program: &str) -> Command {
        self.node_on(&self.script(program))
    }

    pub(super) fn script(&self, program: &str) -> PathBuf {
        installed(&self.npm_prefix, program)
    }

    /// The folders that the packages were installed in.
    pub(super) fn package_folders(&self) -> Vec<PathBuf> {
        let environment = self.python.ancestors().nth(2).unwrap_or(&self.python);
        vec![self.npm_prefix.join("node_modules"), environment.join("lib")]
    }

    pub(super) fn typescript_client(&self) -> Command {
        self.node_script(TYPESCRIPT_CLIENT)
    }

    /// Runs a `.mjs` file of `xtask/interop`, which can import the others and the npm packages.
    pub(super) fn node_script(&self, name: &str) -> Command {
        self.node_on(&self.npm_prefix.join(name))
    }

    fn node_on(&self, script: &Path) -> Command {
        let mut node = Command::new(&self.node);
        node.arg(script);
        node
    }
}

/// Runs a module of `xtask/interop` with this Python.
pub(super) fn python_module(python: &Path, module: &str) -> Command {
    let mut python = Command::new(python);
    python.args(["-m", module]).env("PYTHONPATH", sources());
    python
}

fn sources() -> PathBuf {
    root().join("xtask/interop")
}

fn installed(npm_prefix: &Path, program: &str) -> PathBuf {
    npm_prefix.join("node_modules/.bin").join(program)
}

/// Returns a Python that has the pinned packages.
pub(crate) fn install_python() -> Result<PathBuf> {
    install_environment("interop-python", "requirements.txt")
}

/// Returns the program of the SQLite server.
pub(super) fn install_sqlite_server() -> Result<PathBuf> {
    let python = install_environment("interop-sqlite", "requirements-sqlite.txt")?;
    Ok(python.with_file_name("mcp-server-sqlite"))
}

fn install_environment(name: &str, requirements: &str) -> Result<PathBuf> {
    let environment = env::current_exe()?.with_file_name(name);
    let python = environment.join("bin/python");
    run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"];
    run(Command::new(&python).args(install).arg(sources().join(requirements)))?;
    Ok(python)
}

/// Returns a Node that is new enough.
fn install_node(prefix: &Path) -> Result<PathBuf> {
    let major = output(Command::new("node").args(["-p", "process.versions.node.split('.')[0]"]))?;
    let is_too_old = major.parse::<u32>()? < NODE_MAJOR;

    fs::create_dir_all(prefix)?;
    // Node looks for a script's imports beside the script.
    for source in fs::read_dir(sources())? {
        let source = source?;
        if source.path().extension().is_some_and(|extension| extension == "mjs") {
            fs::copy(source.path(), prefix.join(source.file_name()))?;
        }
    }
    let mut npm = Command::new("npm");
    npm.args(["install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix"]).arg(prefix);
    run(npm.args(NPM_PACKAGES).args(is_too_old.then_some(NODE_PACKAGE)))?;
    Ok(if is_too_old { installed(prefix, "node") } else { "node".into() })
}
