//! Servers as people deploy them, and clients of every age, with one gateway between.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{io, net, thread};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Tally;
use super::certificates::Certificates;
use super::client::{Client, Era, FORM_ANSWER, Script};
use super::peers::{FIRST_SDK, LAST_SDK_OF_1, Peers};
use super::process::{Igctl, Server};

const TOOLS: [&str; 9] = [
    "mounted__ask",
    "mounted__revision",
    "python__ask",
    "python__revision",
    "typescript__any",
    "typescript__dangling",
    "typescript__header",
    "typescript__nulls",
    "typescript__sound",
];

pub(super) async fn run(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let python = Server::start(&mut peers.python("hosted_server"))?;
    let typescript = Server::start(&mut peers.node_script("sse_server.mjs"))?;
    let igctl = Igctl::new(program)?;
    let config = format!(
        "[servers]\nmounted.url = '{0}/mcp'\npython.url = '{0}/old/sse'\ntypescript.url = '{1}/sse'",
        python.url, typescript.url
    );
    let gateway =
        Server::start(igctl.serve().arg("--config").arg(igctl.file("config.toml", &config)?))?;
    let token = igctl.mint(&["--tools", "*"])?;

    for (sdk, revision) in [(FIRST_SDK, "2024-11-05"), (LAST_SDK_OF_1, "2025-11-25")] {
        let mut script = peers.node_script("sse_client.mjs");
        script.arg(sdk).arg(format!("{}/sse", gateway.url));
        let calls = [("mounted__revision", "called in 2026-07-28")];
        let outcome = use_servers(&mut script, &token, revision, &calls).await;
        tally.record(&format!("hosted servers, a client of {revision} on HTTP+SSE"), outcome);
    }
    for era in [Era::Legacy, Era::Modern] {
        let mut script = peers.typescript_client();
        script.arg(Script::settings(Some(&format!("{}/mcp/", gateway.url)), era));
        let calls = match era {
            Era::Legacy => [("mounted__ask", FORM_ANSWER), ("python__ask", FORM_ANSWER)],
            Era::Modern => [("mounted__revision", era.version()), ("python__ask", FORM_ANSWER)],
        };
        let outcome = use_servers(&mut script, &token, era.version(), &calls).await;
        tally.record(&format!("hosted servers, a client of {}", era.version()), outcome);
    }
    tally.record("a private authority, and a proxy", behind_tls(program, peers));
    Ok(())
}

/// Lists once, and then calls each tool for a result that has the text beside it.
async fn use_servers(
    script: &mut Command,
    token: &str,
    revision: &str,
    calls: &[(&str, &str)],
) -> Result<()> {
    let mut client = Script::start(script, token)?;
    let listing = client.request("tools/list", &json!({})).await?;
    ensure!(listing.version == revision, "the client speaks {}", listing.version);
    let tools = listing.result.get("tools").and_then(|it| it.as_array()).context("no tools")?;
    let mut names: Vec<_> = tools.iter().filter_map(|tool| tool.get("name")?.as_str()).collect();
    names.sort_unstable();
    ensure!(names == TOOLS, "the client got {names:?}");

    for (tool, text) in calls.iter().chain(&[("typescript__nulls", "file:///report")]) {
        let reply = client.request("tools/call", &json!({"name": tool, "arguments": {}})).await?;
        ensure!(reply.result.to_string().contains(text), "{tool} gave {}", reply.result);
    }
    client.close().await
}

/// A gateway with one server starts only if it has listed that server's tools.
fn behind_tls(program: &Path, peers: &Peers) -> Result<()> {
    let certificates = Certificates::new()?;
    let mut python = peers.python("hosted_server");
    let server = Server::start(python.arg(certificates.certificate()).arg(certificates.key()))?;
    let tunnels = Arc::new(AtomicUsize::new(0));
    let proxy = start_proxy(server.url.trim_start_matches("https://"), Arc::clone(&tunnels))?;

    let igctl = Igctl::new(program)?;
    igctl.file("ca.pem", &std::fs::read_to_string(certificates.authority())?)?;
    let start = |settings: &str, no_proxy: &str| {
        let config = format!("[upstream]\nurl = {:?}\n{settings}", server.mcp_url());
        let mut serve = igctl.serve();
        serve.arg("--config").arg(igctl.file("config.toml", &config)?);
        Server::start_quietly(serve.env("HTTPS_PROXY", &proxy).env("NO_PROXY", no_proxy))
    };

    let refusal = start("", "127.0.0.1").err().context("an unknown authority was trusted")?;
    ensure!(refusal.to_string().contains("`ca_file`"), "{refusal}");
    start("ca_file = 'ca.pem'", "127.0.0.1")?;
    ensure!(tunnels.load(Relaxed) == 0, "NO_PROXY was ignored");
    start("ca_file = 'ca.pem'", "")?;
    ensure!(tunnels.load(Relaxed) > 0, "HTTPS_PROXY was ignored");
    Ok(())
}

/// Returns the URL of a proxy that opens tunnels to `server` alone, and counts them.
fn start_proxy(server: &str, tunnels: Arc<AtomicUsize>) -> Result<String> {
    let listener = net::TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = server.to_owned();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            if tunnel(client, &server).is_ok() {
                tunnels.fetch_add(1, Relaxed);
            }
        }
    });
    Ok(url)
}

fn tunnel(mut client: net::TcpStream, server: &str) -> Result<()> {
    use io::{BufRead, Write};

    let lines = io::BufReader::new(&client).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    ensure!(head.first() == Some(&format!("CONNECT {server} HTTP/1.1")), "{head:?}");
    let server = net::TcpStream::connect(server)?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
        thread::spawn(move || io::copy(&mut from, &mut to));
    }
    Ok(())
}
