//! The gateway as an OAuth client: of the conformance suite's servers, and of a real provider.

mod conformance;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::Tally;
use super::peers::Peers;
use super::process::Server;
use super::provider::{Provider, free_port};
use super::redis::Redis;
use crate::output;

/// A hosted MCP server, and the provider whose tokens it takes.
struct Hosted {
    provider: Provider,
    server: Server,
}

pub(super) fn run(igctl: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let igctl = &igctl.canonicalize()?;
    conformance::run(igctl, peers, tally)?;
    shared_login(igctl, peers, tally)?;
    own_accounts(igctl, peers, tally)
}

fn shared_login(igctl: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let robot = json!({
        "client_id": "robot",
        "client_secret": "robot-secret",
        "grant_types": ["client_credentials"],
        "response_types": [],
        "redirect_uris": [],
    });
    let settings = json!({
        "clients": [robot],
        "people": {"ada": {}, "bo": {}},
        "ttl": {"AccessToken": 3, "ClientCredentials": 3},
    });
    let hosted = Hosted::start(peers, settings)?;
    let redis = Redis::start()?;
    let settings = json!({
        "igctl": igctl,
        "issuer": hosted.provider.issuer,
        "hosted": hosted.server.url,
        "variables": {
            "INTENTGATE_MASTER_KEY": output(Command::new(igctl).arg("gen-key"))?,
            "INTENTGATE_REDIS_URL": redis.url(),
        },
    });
    run_script(peers, "oauth_shared.mjs", &settings, tally)
}

fn own_accounts(igctl: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let hosted = Hosted::start(peers, json!({"people": {"ada-at-wiki": {}, "bo-at-wiki": {}}}))?;
    let port = free_port()?;
    let gateway = json!({
        "client_id": "gateway",
        "client_secret": "gateway-secret",
        "redirect_uris": [format!("http://127.0.0.1:{port}/oauth/callback")],
    });
    let people = json!({"ada": {}, "bo": {}, "cy": {}, "guest": {}});
    let company = Provider::start(peers, &json!({"clients": [gateway], "people": people}))?;
    let settings = json!({
        "igctl": igctl,
        "port": port,
        "hosted": hosted.server.url,
        "company": company.issuer,
    });
    run_script(peers, "oauth_people.mjs", &settings, tally)
}

impl Hosted {
    /// `settings` are the provider's, less its resources.
    fn start(peers: &Peers, mut settings: Value) -> Result<Self> {
        let port = free_port()?;
        let resource = format!("http://127.0.0.1:{port}/mcp");
        if let Some(settings) = settings.as_object_mut() {
            settings.insert("resources".into(), json!({resource: "read write"}));
        }
        let provider = Provider::start(peers, &settings)?;
        let mut server = peers.node_script("oauth_server.mjs");
        let server = Server::start_quietly(server.arg(port.to_string()).arg(&provider.issuer))?;
        Ok(Self { provider, server })
    }
}

fn run_script(peers: &Peers, script: &str, settings: &Value, tally: &mut Tally) -> Result<()> {
    tally.record_script("OAuth", peers.node_script(script).arg(settings.to_string()))
}
