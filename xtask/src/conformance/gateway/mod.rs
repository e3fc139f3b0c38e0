//! The suite of `ig-gateway`: recorded requests to `POST /v1/mcp`, replayed over HTTP.

mod deployment;
mod stand_ins;

use std::collections::{BTreeMap, btree_map::Entry};

use anyhow::{Context, Result};
use ig_core::{ErrorCode, KeyRing, MasterKey};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::case::{Case, Comparison, number_after};
use deployment::Deployment;

/// One gateway for each config, which keeps its state from case to case.
pub(super) struct Replay<'a> {
    description: &'a str,
    deployments: BTreeMap<Vec<String>, Deployment>,
}

/// What came of one request.
#[derive(Deserialize)]
struct Exchange {
    status: u16,
    response: Value,
    tool_server_received: Vec<String>,
    /// Whether a prompt that the config makes optional was demanded.
    #[serde(skip)]
    needed_prompt: bool,
}

impl<'a> Replay<'a> {
    /// The suite's description holds its master key.
    pub(super) fn new(description: &'a str) -> Self {
        Self { description, deployments: BTreeMap::new() }
    }

    pub(super) async fn mcp_http(&mut self, case: Case<'_>) -> Result<Comparison> {
        let deployment = match self.deployments.entry(case.read("config")?) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(slot) => {
                let started = Deployment::start(slot.key(), &keys(self.description)?).await?;
                slot.insert(started)
            }
        };
        compare(&case.read("expected")?, &deployment.send(case).await?)
    }
}

fn keys(description: &str) -> Result<KeyRing> {
    let (_, rest) =
        description.split_once("master key hex ").context("the description has no master key")?;
    let digits: String = rest.chars().take_while(char::is_ascii_hexdigit).collect();
    Ok(KeyRing::new(MasterKey::from_weak_bytes(&hex::decode(digits)?)?))
}

/// Details are compared only where the outcomes agree, so that a divergence states just the outcome.
fn compare(recorded: &Exchange, ours: &Exchange) -> Result<Comparison> {
    let (their_calls, our_calls) = (&recorded.tool_server_received, &ours.tool_server_received);
    let (their_reply, our_reply) = (Case(&recorded.response), Case(&ours.response));
    let (their_error, our_error) = (their_reply.get("error"), our_reply.get("error"));
    let (their_code, our_code) =
        (their_error.read::<Option<i64>>("code")?, our_error.read::<Option<i64>>("code")?);

    let mut comparison = Comparison::of("status", recorded.status, ours.status)
        .and("code", their_code, our_code)
        .and("id", their_reply.get("id").0.clone(), our_reply.get("id").0.clone())
        .and("forwarded", their_calls.len(), our_calls.len())
        .and_if_stated("needs_prompt", recorded.needed_prompt, ours.needed_prompt);
    if their_calls.len() == our_calls.len() {
        comparison = comparison.and("received", requests(their_calls)?, requests(our_calls)?);
    }
    Ok(match their_code {
        _ if their_code != our_code => comparison,
        None => comparison.and("result", result(their_reply), result(our_reply)),
        Some(code) => and_error(comparison, code, [their_error, our_error]),
    })
}

/// Each message's method and parameters. Objects stay text, so that a rounded number shows.
/// The id is left out, as the tool server gets one of the gateway's own.
fn requests(messages: &[String]) -> Result<Vec<Value>> {
    #[derive(Deserialize)]
    struct Message<'a> {
        method: String,
        #[serde(borrow)]
        params: Option<BTreeMap<String, &'a RawValue>>,
    }

    let read = |text: &String| {
        let Message { method, params } = serde_json::from_str(text)?;
        let unquoted =
            |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.to_string());
        let params: BTreeMap<_, String> =
            params.into_iter().flatten().map(|(key, raw)| (key, unquoted(raw))).collect();
        Ok(json!({"method": method, "params": params}))
    };
    messages.iter().map(read).collect()
}

/// The result, with what varies from run to run or release to release blanked.
fn result(reply: Case<'_>) -> Value {
    let mut result = reply.get("result").0.clone();
    for varying in ["/_intentgate/latency_ms", "/serverInfo/version"] {
        result.pointer_mut(varying).into_iter().for_each(|value| *value = "any".into());
    }
    result
}

/// What a program may rely on in two errors of one code.
fn and_error(comparison: Comparison, code: i64, errors: [Case<'_>; 2]) -> Comparison {
    // These name the stage that refused. Other messages are free text.
    let [their_message, our_message] = errors.map(|error| error.text("message").ok());
    let stage = their_message.filter(|message| message.ends_with("check failed"));
    let comparison = comparison.and_if_recorded("message", stage, our_message);

    let [theirs, ours] = errors.map(|error| error.text("data").unwrap_or_default());
    let culprit = match code {
        _ if code == ErrorCode::Capability.code() => "caveat",
        _ if code == ErrorCode::Provenance.code() => "entry",
        // The stand-in policy gives its input as the reason for refusing one tool.
        _ => {
            let [theirs, ours] = [theirs, ours].map(|reason| reason.parse::<Value>().ok());
            return comparison.and_if_recorded("policy_input", theirs, ours);
        }
    };
    comparison.and_if_recorded(culprit, number_after(culprit, theirs), number_after(culprit, ours))
}
