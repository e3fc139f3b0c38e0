//! Each official client, in each era, through one gateway to every server.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::client::{Client, Era, Script};
use super::peers::{EVERYTHING_SERVER, FILESYSTEM_SERVER, Peers};
use super::process::{Igctl, Server};
use super::rust_sdk::RustSdk;
use super::steps::{self, Step};
use super::story::CONTACT;
use super::{Tally, no_faults};

/// Of each server's tools, this leaves out at least one.
const ALLOWED: &str = "fs.read_*,everything.echo,everything.get-structured-content,\
    everything.trigger-*,py*.route,py*.customer,py*.test_*,*.resources/read,*.prompts/get";

struct Upstream {
    name: &'static str,
    /// Its entry in `mcpServers`.
    entry: Value,
    steps: Vec<Step>,
}

pub(super) async fn run(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let files = tempfile::tempdir()?;
    let contact = files.path().canonicalize()?.join("contact.txt");
    fs::write(&contact, CONTACT)?;
    let python = || peers.python("mcp_server");
    let both_eras = Server::start(&mut python())?;
    let modern_only = Server::start(python().arg("--modern-only"))?;

    let fixtures = |name, entry| Upstream { name, entry, steps: steps::python(name) };
    let upstreams = [
        Upstream {
            name: "fs",
            entry: stdio(peers.node(FILESYSTEM_SERVER).arg(files.path())),
            steps: steps::filesystem("fs", &contact),
        },
        // Never over HTTP, where it listens on every interface.
        Upstream {
            name: "everything",
            entry: stdio(peers.node(EVERYTHING_SERVER).arg("stdio")),
            steps: steps::everything("everything"),
        },
        fixtures("py-http", json!({"url": both_eras.mcp_url()})),
        fixtures("py-stdio", stdio(python().arg("--stdio"))),
        fixtures("py-modern", json!({"url": modern_only.mcp_url()})),
    ];
    over_http(program, peers, &upstreams, tally).await?;
    let outcome = over_stdio(program, peers, &upstreams).await;
    tally.record("TypeScript client, igctl serve --stdio", outcome);
    Ok(())
}

async fn over_http(
    program: &Path,
    peers: &Peers,
    upstreams: &[Upstream],
    tally: &mut Tally,
) -> Result<()> {
    let igctl = Igctl::new(program)?;
    let servers = igctl.file("servers.json", &servers_json(upstreams))?;
    let gateway = Server::start(igctl.serve().arg("--servers").arg(servers))?;
    let url = gateway.mcp_url();
    let mint = || igctl.mint(&["--tools", ALLOWED]);

    for era in [Era::Legacy, Era::Modern] {
        let scripts =
            [("Python", peers.python("mcp_client")), ("TypeScript", peers.typescript_client())];
        for (language, mut script) in scripts {
            script.arg(Script::settings(Some(&url), era));
            let outcome = run_script(&mut script, &mint()?, era, upstreams).await;
            tally.record(&format!("{language} client, {}", era.version()), outcome);
        }
        let outcome = async {
            let mut client = RustSdk::connect(&url, &mint()?, era).await?;
            take_steps(&mut client, era, upstreams).await.and(client.close().await)
        };
        tally.record(&format!("Rust client, {}", era.version()), outcome.await);
    }
    Ok(())
}

async fn over_stdio(program: &Path, peers: &Peers, upstreams: &[Upstream]) -> Result<()> {
    let igctl = Igctl::new(program)?;
    let servers = igctl.file("servers.json", &servers_json(upstreams))?;
    let mut script = peers.typescript_client();
    igctl.configure(&mut script);
    script.arg(Script::settings(None, Era::Legacy));
    script.arg(program).args(["serve", "--stdio", "--servers"]).arg(servers);
    run_script(&mut script, &igctl.mint(&["--tools", ALLOWED])?, Era::Legacy, upstreams).await
}

async fn run_script(
    script: &mut Command,
    token: &str,
    era: Era,
    upstreams: &[Upstream],
) -> Result<()> {
    let mut client = Script::start(script, token)?;
    take_steps(&mut client, era, upstreams).await.and(client.close().await)
}

async fn take_steps(client: &mut impl Client, era: Era, upstreams: &[Upstream]) -> Result<()> {
    let steps = || upstreams.iter().flat_map(|upstream| &upstream.steps);
    // Servers start in the background, and the first list must wait for them.
    let listing = client.request("tools/list", &json!({})).await?;
    ensure!(listing.version == era.version(), "the client settled on {}", listing.version);
    let listing = listing.result;
    ensure!(!steps().any(|step| step.is_missing_from(&listing)), "the first list lacks a tool");

    let mut faults = Vec::new();
    for step in steps() {
        let reply = client.request(step.method, &step.params).await;
        if let Err(fault) = reply.and_then(|reply| step.judge(&reply, &listing)) {
            faults.push(format!("{} {}: {fault:#}", step.method, step.params));
        }
    }
    no_faults(&faults)
}

fn servers_json(upstreams: &[Upstream]) -> String {
    let entries = upstreams.iter().map(|upstream| (upstream.name.into(), upstream.entry.clone()));
    json!({"mcpServers": entries.collect::<Map<_, _>>()}).to_string()
}

/// The entry in `mcpServers` that runs `command`.
pub(super) fn stdio(command: &Command) -> Value {
    let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
    let env = command.get_envs().filter_map(|(name, value)| {
        Some((name.to_string_lossy().into(), value?.to_string_lossy().into()))
    });
    let program = command.get_program().to_string_lossy();
    json!({"command": program, "args": args, "env": env.collect::<Map<_, _>>()})
}
