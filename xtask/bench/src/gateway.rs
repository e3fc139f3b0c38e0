//! `igctl` as a process, and calls through `igctl serve` beside the same calls made directly.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use axum::{Router, routing::post};
use ig_client::{Client, ToolCall};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};

use crate::igctl::Igctl;
use crate::timing::{median_micros, median_of_each};

const LOAD_TIME: Duration = Duration::from_secs(3);

pub async fn run(program: &Path) -> Result<()> {
    let igctl = Igctl::new(program)?;
    let mint = ["mint", "--subject", "bot", "--tools", "read_*", "--max-calls", "1000000000"];
    let token = String::from_utf8(igctl.command(&mint).output()?.stdout)?;

    let direct = serve_tool().await?;
    let serve = ["serve", "--listen", "127.0.0.1:0", "--upstream", &format!("{direct}/v1/mcp")];
    let mut gateway = igctl.command(&serve).stderr(Stdio::piped()).spawn()?;
    let log = BufReader::new(gateway.stderr.take().context("no log")?);
    let banner =
        tokio::task::spawn_blocking(move || log.lines().next()).await?.context("no banner")??;
    let guarded =
        banner.split(' ').find(|word| word.starts_with("http")).context(banner.clone())?;
    let compared = compare(&direct, guarded, &token).await;
    gateway.kill()?;
    gateway.wait()?;
    compared?;

    println!("\nOne igctl process (ms)");
    for arguments in [&mint[..], &["attenuate", &token, "--max-calls", "1"], &["verify", &token]] {
        let micros = median_of_each(0..51, |_| {
            ensure!(igctl.command(arguments).output()?.status.success());
            Ok(())
        })?;
        println!("{:>10}{:>7.1}", arguments[0], micros / 1e3);
    }
    Ok(())
}

async fn compare(direct: &str, guarded: &str, token: &str) -> Result<()> {
    println!("\nCalls from ig-client, direct and through igctl serve with a stored budget");
    println!("result bytes  callers  direct calls/s  median µs  guarded calls/s  median µs");
    for (bytes, callers) in [(10, 1), (10, 32), (10_000_000, 1)] {
        print!("{bytes:>12}{callers:>9}");
        for url in [direct, guarded] {
            let client = Client::new(url)?.with_token(token)?;
            let started = Instant::now();
            let tasks: JoinSet<_> =
                (0..callers).map(|_| keep_calling(client.clone(), bytes)).collect();
            let times = tasks.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat();
            print!(
                "{:>16.0}{:>11.0}",
                times.len() as f64 / started.elapsed().as_secs_f64(),
                median_micros(times)
            );
        }
        println!();
    }
    Ok(())
}

async fn keep_calling(client: Client, bytes: usize) -> Result<Vec<Duration>> {
    let (end, mut times) = (Instant::now() + LOAD_TIME, Vec::new());
    while let started = Instant::now()
        && started < end
    {
        let result = client
            .tool_call(ToolCall::new("read_text").arguments(&json!({"bytes": bytes})))
            .await?;
        ensure!(result.content[0].text.as_ref().is_some_and(|text| text.len() == bytes));
        times.push(started.elapsed());
    }
    Ok(times)
}

/// An MCP server whose one tool returns as many bytes as it is asked for.
async fn serve_tool() -> Result<String> {
    let text: Arc<str> = "0123456789".repeat(1_000_000).into();
    let answer = async move |body: String| {
        let request: Value = serde_json::from_str(&body).unwrap_or_default();
        let (id, bytes) = (&request["id"], request["params"]["arguments"]["bytes"].as_u64());
        let result = match bytes {
            Some(bytes) => {
                format!(r#"{{"content":[{{"type":"text","text":"{}"}}]}}"#, &text[..bytes as usize])
            }
            None => r#"{"protocolVersion":"2025-06-18","tools":[]}"#.into(),
        };
        (
            [("content-type", "application/json")],
            format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        )
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener =
        axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/mcp", post(answer))).into_future());
    Ok(url)
}
