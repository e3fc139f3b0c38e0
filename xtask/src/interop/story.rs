//! The README's story, live: two clients, `igctl serve` with one grant, and the filesystem server.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ig_client::{Client, Error, Restrictions, Token, ToolCall};
use serde_json::json;

use super::peers::{FILESYSTEM_SERVER, Peers};
use super::process::{Igctl, Server};

const NOTE: &str = "Grüße, 世界\nsecond line\n";
pub(super) const CONTACT: &str = "Write to jo.baker@example.com today.\n";

pub(super) async fn run(program: &Path, peers: &Peers) -> Result<()> {
    let (igctl, files) = (Igctl::new(program)?, tempfile::tempdir()?);
    let note = files.path().canonicalize()?.join("note.txt");
    let contact = note.with_file_name("contact.txt");
    fs::write(&note, NOTE)?;
    fs::write(&contact, CONTACT)?;

    let mut serve = igctl.serve();
    serve.args(["--grant", "write_file=EMAIL", "--"]);
    serve.arg(&peers.node).arg(peers.script(FILESYSTEM_SERVER)).arg(files.path());
    // The tests run with the `otlp` feature, so this is the one build that must warn of its lack.
    let unused_collector = TcpListener::bind("127.0.0.1:0")?;
    serve.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", unused_collector.local_addr()?));
    let gateway = Server::start(&mut serve)?;
    let warnings = gateway.opening_log.matches("--features otlp").count();
    ensure!(warnings == 1, "not one warning that traces are off");
    let reader = || igctl.mint(&["--tools", "read_*", "--max-calls", "4"]);

    rust_client(&gateway.url, &reader()?, &note).await.context("ig-client")?;
    println!("ig-client: ok");
    let run_python = |module: &str, file: &Path, token: String| {
        let mut python = peers.python(module);
        crate::run(python.arg(&gateway.url).arg(file).env("INTENTGATE_TOKEN", token))
    };
    run_python("python_sdk", &note, reader()?)?;
    println!("Python SDK: ok");
    run_python("placeholders", &contact, igctl.mint(&[])?)?;
    println!("Python SDK, placeholders: ok");

    ensure!(fs::read_to_string(&note)? == NOTE, "a refused write reached the file");
    Ok(())
}

/// The same steps as `python_sdk.py`.
async fn rust_client(url: &str, token: &str, note: &Path) -> Result<()> {
    let call =
        |tool| ToolCall::new(tool).arguments(&json!({"path": note, "content": "overwritten"}));
    let reads = async |client: &Client| {
        let result = client.tool_call(call("read_text_file").intent_prompt(NOTE)).await?;
        ensure!(result.text() == NOTE && result.intentgate.is_some(), "wrong result: {result:?}");
        Ok(())
    };
    let refusal = async |client: &Client, tool| client.tool_call(call(tool)).await.err();

    let parent = Client::new(url)?.with_token(token)?;
    reads(&parent).await?;
    ensure!(matches!(refusal(&parent, "write_file").await, Some(Error::Capability(_))));

    let narrower = Restrictions::new().allow_tools(["read_text_file"]).max_calls(1);
    let child = parent.clone().with_token(Token::decode(token)?.attenuate(narrower)?.encode())?;
    ensure!(matches!(refusal(&child, "read_file").await, Some(Error::Capability(_))));
    reads(&child).await?;
    ensure!(matches!(refusal(&child, "read_text_file").await, Some(Error::Budget(_))));

    reads(&parent).await?;
    reads(&parent).await?;
    ensure!(matches!(refusal(&parent, "read_text_file").await, Some(Error::Budget(_))));
    Ok(())
}
