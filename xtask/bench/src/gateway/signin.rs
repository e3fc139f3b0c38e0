//! A signed-in call beside one with a minted token.

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use super::load::{Load, take_turns};
use super::{call::Call, credentials, http, served::Gateway, tool_server::ToolServer};
use crate::{report::Report, setup::Setup, table};

/// The two do the same work, so this allows only for the noise between runs.
const TARGET: f64 = 0.97;

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let tool_server = ToolServer::start()?;
    let (jwt, key) = credentials::jwt_and_key()?;
    let folder = tempfile::tempdir()?;
    let config = folder.path().join("signin.toml");
    // No person signs in, so any server on loopback can stand for the provider.
    let issuer = format!("http://{}", tool_server.address());
    fs::write(&config, include_str!("signin.toml").replace("http://127.0.0.1:1", &issuer))?;
    fs::write(folder.path().join("key.pem"), key)?;
    let gateway = Gateway::start_with(&tool_server, |serve| serve.arg("--config").arg(&config))?;

    let loads = [
        Load::guarded(&gateway, Call::MCP, &[credentials::token()?])?,
        Load::guarded(&gateway, Call::MCP, &[exchange(&gateway, &jwt)?])?,
    ];
    let [minted, signed_in] = take_turns(loads, setup.rounds(9))?;
    let ratio = signed_in.per_second / minted.per_second;
    table::start("Signing in, in calls a second", "A minted token | A signed-in token | Ratio");
    println!("| {:.0} | {:.0} | {ratio:.2} |", minted.per_second, signed_in.per_second);
    report.at_least("A signed-in call / one with a minted token", ratio, TARGET, "x");
    Ok(())
}

/// An exchange gives the same kind of token as a browser does.
fn exchange(gateway: &Gateway, jwt: &str) -> Result<String> {
    let form = format!(
        "grant_type=urn:ietf:params:oauth:grant-type:token-exchange\
         &subject_token_type=urn:ietf:params:oauth:token-type:jwt&subject_token={jwt}"
    );
    let answer = http::send(gateway.address, "POST /oauth/token", &[], &form)?;
    let answer: Value = serde_json::from_str(&answer)?;
    answer["access_token"].as_str().map(String::from).context("no access token")
}
