use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use ig_client::{Client, Error, ToolCall, ToolResult};
use serde_json::json;
use tempfile::TempDir;

pub(crate) const IGCTL: &str = env!("CARGO_BIN_EXE_igctl");

/// A user with a state folder of their own.
pub(crate) struct User {
    pub(crate) home: TempDir,
    pub(crate) env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl User {
    pub(crate) fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let state = home.path().join("state").display().to_string();
        Self { home, env: vec![("INTENTGATE_STATE_DIR", state)] }
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.into()));
        self
    }

    pub(crate) fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(self.env.clone()).env("HOME", self.home.path());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(IGCTL, arguments).spawn().unwrap()
    }

    pub(crate) fn run_with_input(&self, arguments: &[&str], input: &str) -> Outcome {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs a command that must succeed, and returns its trimmed output.
    #[track_caller]
    pub(crate) fn ok(&self, arguments: &[&str]) -> String {
        let outcome = self.run_with_input(arguments, "");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout.trim().into()
    }

    /// Runs a command that must exit with `code`, print no data, and give `reason`.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &[&str], code: i32, reason: &str) {
        let outcome = self.run_with_input(arguments, "");
        assert!(outcome.code == code && outcome.stdout.is_empty(), "{arguments:?}: {outcome:?}");
        assert!(outcome.stderr.contains(reason), "{arguments:?}: {outcome:?}");
    }

    pub(crate) fn decode(&self, token: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&["decode", token])).unwrap()
    }

    /// Starts a gateway in front of `command`, and reads all that it says at start-up.
    pub(crate) fn serve(&self, command: &[&str]) -> Server {
        self.serve_with(&[], command)
    }

    pub(crate) fn serve_with(&self, flags: &[&str], command: &[&str]) -> Server {
        self.start(&[&["serve", "--listen", "127.0.0.1:0"], flags, &["--"], command].concat())
    }

    pub(crate) fn start(&self, arguments: &[&str]) -> Server {
        let mut child = self.spawn(arguments);
        let mut log = BufReader::new(child.stderr.as_mut().unwrap());
        let mut banner = String::new();
        while !banner.contains("igctl mint") {
            assert_ne!(log.read_line(&mut banner).unwrap(), 0, "{banner}");
        }
        let url = banner.split_whitespace().find(|word| word.starts_with("http")).unwrap().into();
        Server { child, url, banner }
    }
}

/// Dropping it kills the gateway without warning.
pub(crate) struct Server {
    pub(crate) child: Child,
    pub(crate) url: String,
    pub(crate) banner: String,
}

impl Server {
    pub(crate) async fn call(&self, token: &str, tool: &str) -> Result<ToolResult, Error> {
        self.call_with(token, tool, json!({"id": "1", "url": "u", "body": "b", "eur": 900})).await
    }

    pub(crate) async fn call_with(
        &self,
        token: &str,
        tool: &str,
        arguments: serde_json::Value,
    ) -> Result<ToolResult, Error> {
        let call = ToolCall::new(tool).arguments(&arguments);
        Client::new(&self.url)?.with_token(token)?.tool_call(call).await
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
