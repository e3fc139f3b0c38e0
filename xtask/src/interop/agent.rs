//! A stock agent framework behind `igctl serve --servers`, with real servers and default settings,
//! across a token's renewal and a restore from backup.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ig_client::{Client, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::client::TIMEOUT;
use super::matrix::stdio;
use super::peers::{EVERYTHING_SERVER, FILESYSTEM_SERVER, MEMORY_SERVER, Peers};
use super::process::{Igctl, Server};
use crate::output;

const FIRST_CUSTOMER: &str = "ines.okafor@fernmail.net";
const SECOND_CUSTOMER: &str = "jo.baker@example.com";
const MEMORY_TOOL: &str = "memory.read_graph";

/// An agent, its model, and the folder that its file server serves.
struct Job<'a> {
    peers: &'a Peers,
    model: Server,
    files: PathBuf,
}

pub(super) async fn run(program: &Path, peers: &Peers) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let job = Job {
        peers,
        model: Server::start(&mut peers.python("model_api"))?,
        files: folder.path().canonicalize()?,
    };
    let igctl = Igctl::new(program)?;
    let servers = igctl.file("servers.json", &job.servers_json())?;
    let start = || {
        let grant = ["--grant", "filesystem.write_file=EMAIL"];
        Server::start(igctl.serve().arg("--servers").arg(&servers).args(grant))
    };

    let mut gateway = start()?;
    let token = igctl.mint(&["--ttl", "1h"])?;
    wait_for_servers(&gateway, &token).await?;
    let first = job.read_customer(&gateway, &token, FIRST_CUSTOMER)?;
    let renewed = output(igctl.command().args(["mint", "--renew", &token, "--ttl", "2h"]))?;
    let other_token = igctl.mint(&["--ttl", "1h"])?;
    let second = job.read_customer(&gateway, &other_token, SECOND_CUSTOMER)?;
    ensure!(first != second, "both customers are {first}");

    let written = job.write_letter(&gateway, &renewed, &first)?;
    ensure!(written.as_deref() == Some(FIRST_CUSTOMER), "after the renewal it wrote {written:?}");
    let written = job.write_letter(&gateway, &other_token, &first)?;
    ensure!(written.is_none(), "with another token it wrote {written:?}");

    let backup = tempfile::tempdir()?;
    output(igctl.command().arg("backup").arg(backup.path()))?;
    gateway.terminate()?;
    gateway.wait()?;
    for file in fs::read_dir(backup.path())? {
        let file = file?;
        fs::copy(file.path(), servers.with_file_name(file.file_name()))?;
    }
    let gateway = start()?;
    expect_refusal(&gateway, &renewed, "igctl recover").await?;
    output(igctl.command().arg("recover"))?;
    expect_refusal(&gateway, &renewed, "capability check failed").await?;

    let token = igctl.mint(&["--ttl", "1h"])?;
    wait_for_servers(&gateway, &token).await?;
    let customer = job.read_customer(&gateway, &token, FIRST_CUSTOMER)?;
    let written = job.write_letter(&gateway, &token, &customer)?;
    ensure!(written.as_deref() == Some(FIRST_CUSTOMER), "after recovery it wrote {written:?}");
    Ok(())
}

/// Servers start in the background, and the agent lists their tools only once.
async fn wait_for_servers(gateway: &Server, token: &str) -> Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    for tool in ["filesystem.list_allowed_directories", "everything.get-tiny-image", MEMORY_TOOL] {
        while let Err(error) = call(gateway, token, tool).await {
            ensure!(Instant::now() < deadline, "{tool}: {error}");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
    Ok(())
}

async fn expect_refusal(gateway: &Server, token: &str, words: &str) -> Result<()> {
    let outcome = call(gateway, token, MEMORY_TOOL).await;
    let is_refused = outcome.as_ref().is_err_and(|error| error.to_string().contains(words));
    ensure!(is_refused, "no {words:?} in {outcome:?}");
    Ok(())
}

async fn call(gateway: &Server, token: &str, tool: &str) -> Result<ToolResult> {
    let client = Client::new(&gateway.url)?.with_token(token)?;
    Ok(client.tool_call(ToolCall::new(tool).arguments(&json!({}))).await?)
}

impl Job<'_> {
    fn servers_json(&self) -> String {
        let node = |server| self.peers.node(server);
        let memory_file = self.files.join("memory.jsonl");
        let servers = json!({
            "filesystem": stdio(node(FILESYSTEM_SERVER).arg(&self.files)),
            "everything": stdio(node(EVERYTHING_SERVER).arg("stdio")),
            "memory": stdio(node(MEMORY_SERVER).env("MEMORY_FILE_PATH", memory_file)),
        });
        json!({"mcpServers": servers}).to_string()
    }

    /// Has the agent read a customer's file, and use the other servers. Returns the placeholder.
    fn read_customer(&self, gateway: &Server, token: &str, address: &str) -> Result<String> {
        let path = self.files.join("customer.txt");
        fs::write(&path, format!("Write to {address} today.\n"))?;
        let calls = json!([
            {"name": "filesystem__read_text_file", "arguments": {"path": path}},
            {"name": "memory__read_graph", "arguments": {}},
            {"name": "everything__get-sum", "arguments": {"a": 40, "b": 2}},
        ]);
        let seen = self.run_agent(gateway, token, &calls)?;
        let is_right =
            !seen.contains(address) && seen.contains("entities") && seen.contains("is 42");
        ensure!(is_right, "the model saw {seen}");
        let rest = seen.split_once("[EMAIL_").and_then(|(_, rest)| rest.split_once(']'));
        let (id, _) = rest.with_context(|| format!("no placeholder in {seen}"))?;
        Ok(format!("[EMAIL_{id}]"))
    }

    /// Has the agent give a placeholder to the granted tool. Returns what reached the file.
    fn write_letter(&self, gateway: &Server, token: &str, to: &str) -> Result<Option<String>> {
        let folder = tempfile::tempdir_in(&self.files)?;
        let path = folder.path().join("letter.txt");
        let arguments = json!({"path": path, "content": to});
        let calls = json!([{"name": "filesystem__write_file", "arguments": arguments}]);
        self.run_agent(gateway, token, &calls)?;
        Ok(fs::read_to_string(path).ok())
    }

    /// Returns all that the model was shown of the calls' results.
    fn run_agent(&self, gateway: &Server, token: &str, calls: &Value) -> Result<String> {
        output(&mut stock_agent(self.peers, &self.model, gateway, token, calls))
    }
}

/// An agent whose model makes these calls, and then prints all that it was shown of their results.
pub(super) fn stock_agent(
    peers: &Peers,
    model: &Server,
    gateway: &Server,
    token: &str,
    calls: &Value,
) -> Command {
    let mut agent = peers.python("stock_agent");
    agent.arg(gateway.mcp_url()).arg(calls.to_string());
    agent.env("INTENTGATE_TOKEN", token);
    agent.env("OPENAI_BASE_URL", format!("{}/v1", model.url));
    agent.env("OPENAI_API_KEY", "unused");
    agent
}
