//! Two replicas must behave as one.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::Request;
use ig_capability::{Restrictions, Token};
use ig_client::transport::{HttpTransport, Transport};
use ig_client::{Client, Decision, DecisionRequest, ToolCall};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::cluster::{Cluster, Pair, admin, call, client};
use super::tool::address;
use crate::interop::process::Server;
use crate::output;

pub(super) async fn budget(cluster: &Cluster, pair: &Pair) -> Result<()> {
    let parent = cluster.mint(Restrictions::new().max_calls(100))?;
    let child = parent.attenuate(Restrictions::new().max_calls(90))?;
    let family = [child.attenuate(Restrictions::new().allow_tools(["say"]))?, child, parent];
    let mut calls = JoinSet::new();
    for (gateway, token) in pair.iter().cycle().zip(family.iter().cycle()).take(400) {
        calls.spawn(call(client(gateway, token)?, "say", json!({})));
    }
    let outcomes = calls.join_all().await;
    let count = |code| {
        outcomes
            .iter()
            .filter(|outcome| outcome.as_ref().err().map(|error| error.code()) == code)
            .count()
    };
    let counts = (count(None), count(Some(Some(-32013))), cluster.tool.take_calls().len());
    ensure!(counts == (100, 300, 100), "allowed, refused, forwarded: {counts:?}");
    Ok(())
}

pub(super) async fn vault(cluster: &Cluster, pair @ [first, second]: &Pair) -> Result<()> {
    let (token, mut calls) = (cluster.mint(Restrictions::new())?, JoinSet::new());
    // Each value comes up on both replicas, in opposite orders.
    for (gateway, number) in (0..60).flat_map(|number| [(first, number), (second, 59 - number)]) {
        let said = call(client(gateway, &token)?, "say", json!({"say": address(number)}));
        calls.spawn(async move { said.await.map(|result| (result.text(), number)) });
    }
    let issued = calls.join_all().await.into_iter().collect::<Result<HashSet<_>, _>>()?;
    ensure!(issued.len() == 60, "60 values have {} placeholders", issued.len());
    for gateway in pair {
        expect_restored(cluster, client(gateway, &token)?, &Vec::from_iter(issued.clone())).await?;
    }
    Ok(())
}

/// `issued` are placeholders, each with the number of its address.
pub(super) async fn expect_restored(
    cluster: &Cluster,
    client: Client,
    issued: &[(String, usize)],
) -> Result<()> {
    let (placeholders, addresses): (Vec<_>, Vec<_>) =
        issued.iter().map(|(placeholder, number)| (placeholder, address(*number))).unzip();
    ensure!(
        placeholders.iter().all(|it| it.starts_with("[EMAIL_")),
        "an address was not protected"
    );
    call(client, "mail", json!({"to": placeholders})).await?;
    ensure!(
        cluster.tool.take_calls().pop() == Some(json!({"to": addresses})),
        "a placeholder gave another value"
    );
    Ok(())
}

pub(super) async fn approval(cluster: &Cluster, pair @ [first, second]: &Pair) -> Result<()> {
    let token = cluster.mint(Restrictions::new())?;
    let pending = client(first, &token)?
        .tool_call(ToolCall::new("pay"))
        .await
        .err()
        .context("it needed no approval")?;
    let id = pending.pending_id().context("it was refused")?;
    let repeated = client(second, &token)?.tool_call(ToolCall::new("pay")).await.err();
    let found = repeated.as_ref().and_then(|error| error.pending_id());
    ensure!(found == Some(id), "on the other replica, a repeat got {repeated:?}");
    let yes = DecisionRequest {
        decision: Decision::Approve,
        decided_by: "ada".into(),
        note: String::new(),
    };
    admin(second)?.decide(id, &yes).await?;
    let mut calls = JoinSet::new();
    for gateway in pair.iter().cycle().take(20) {
        let (client, id) = (client(gateway, &token)?, id.to_owned());
        calls.spawn(
            async move { client.tool_call(ToolCall::new("pay").approval(&id)).await.is_ok() },
        );
    }
    let counts = (
        calls.join_all().await.into_iter().filter(|is_ok| *is_ok).count(),
        cluster.tool.take_calls().len(),
    );
    ensure!(counts == (1, 1), "allowed, forwarded: {counts:?}");
    Ok(())
}

pub(super) async fn revocation(cluster: &Cluster, pair @ [first, _]: &Pair) -> Result<()> {
    let tokens @ [by_api, by_command] =
        &[cluster.mint(Restrictions::new())?, cluster.mint(Restrictions::new())?];
    let expect = async |code| {
        for (gateway, token) in
            pair.iter().flat_map(|gateway| tokens.iter().map(move |token| (gateway, token)))
        {
            let error = call(client(gateway, token)?, "say", json!({})).await.err();
            ensure!(error.as_ref().and_then(ig_client::Error::code) == code, "{error:?}");
        }
        Ok(())
    };
    expect(None).await?;
    admin(first)?.revoke(&by_api.header().id, "").await?;
    output(cluster.igctl(0)?.args(["revoke", "--jti", &by_command.header().id]))?;
    // This is a guarantee and not a speed: a replica whose copy is older than this does not use it.
    tokio::time::sleep(Duration::from_secs(1)).await;
    cluster.tool.take_calls();
    expect(Some(-32010)).await
}

pub(super) async fn routing(cluster: &Cluster, [first, second]: &Pair) -> Result<()> {
    let token = &cluster.mint(Restrictions::new().max_calls(1))?;
    let modern =
        [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", "say")];
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let leg = |state: Option<&Value>| json!({"name": "say", "arguments": {"ask": true}, "requestState": state, "_meta": meta});
    let (_, _, asked) = post(first, token, &modern, "tools/call", leg(None)).await?;
    let state = asked.pointer("/result/requestState");
    let (_, _, done) = post(second, token, &modern, "tools/call", leg(state)).await?;
    ensure!(
        done.pointer("/result/content/0/text") == Some(&json!("done")),
        "the second leg got {done}"
    );
    let (_, _, again) = post(first, token, &modern, "tools/call", leg(state)).await?;
    ensure!(
        again.get("error").is_some() && cluster.tool.take_calls().len() == 1,
        "a repeated leg got {again}"
    );

    let (_, session, _) = post(first, token, &[], "initialize", json!({})).await?;
    let ping = async |gateway| {
        post(gateway, token, &[("mcp-session-id", &session)], "ping", json!({})).await
    };
    let statuses = (ping(first).await?.0, ping(second).await?.0);
    ensure!(statuses == (200, 404), "a legacy session got {statuses:?}");
    Ok(())
}

/// The status, the session's id and the reply.
async fn post(
    gateway: &Server,
    token: &Token,
    headers: &[(&str, &str)],
    method: &str,
    params: Value,
) -> Result<(u16, String, Value)> {
    let request = Request::post(gateway.mcp_url())
        .header("authorization", format!("Bearer {}", token.encode().expose()));
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let request = request.body(
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string().into(),
    )?;
    let response = HttpTransport::for_url(request.uri())?
        .send(request)
        .await
        .map_err(anyhow::Error::from_boxed)?;
    let session = response
        .headers()
        .get("mcp-session-id")
        .and_then(|id| id.to_str().ok())
        .unwrap_or_default();
    Ok((response.status().as_u16(), session.into(), serde_json::from_slice(response.body())?))
}
