//! What real clients and servers do, beyond the letter of MCP.

use ig_gateway::UpstreamConfig;
use serde_json::{Value, json};

use super::one;
use super::peer::{ERAS, Era, Peer};
use super::puppet::{Kind, Puppet};
use super::servers::several;
use crate::harness::{any_tool, bearer};

#[tokio::test]
async fn a_final_slash_and_a_scheme_in_any_case_are_taken() {
    let (harness, _server) = one(Kind::LegacyHttp).await;
    let token = any_tool();
    for era in ERAS {
        let mut peer = Peer::new(&harness, era, &token).await;
        peer.url.push('/');
        for scheme in ["bearer", "BEARER"] {
            let header = bearer(&token).replacen("Bearer", scheme, 1);
            assert_eq!(peer.with("authorization", &header).tools().await, ["read", "send"]);
        }
    }
}

#[tokio::test]
async fn the_first_list_waits_for_a_server_that_starts_long_after_another() {
    let quick = Puppet::start(Kind::LegacyStdio).await;
    let slow = Puppet::start(Kind::LegacyStdio).await;
    let mut slow_config = slow.config();
    slow_config.command[2].insert_str(0, "sleep 7; ");
    let harness = several(vec![("quick", quick.config()), ("slow", slow_config)]).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    assert_eq!(peer.tools().await, ["quick__read", "quick__send", "slow__read", "slow__send"]);
}

#[tokio::test]
async fn a_tools_app_is_named_as_its_resource_is() {
    let maps = Puppet::start(Kind::LegacyHttp).await;
    let other = Puppet::start(Kind::LegacyHttp).await;
    let meta = |uri: &str| json!({"ui": {"resourceUri": uri, "visibility": ["app"]}, "ui/resourceUri": uri});
    maps.memory().tools = json!([{"name": "show", "_meta": meta("ui://maps/view")}]);
    let harness = several(vec![("maps", maps.config()), ("other", other.config())]).await;
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;

    let listed = peer.ask("tools/list", json!({})).await["result"]["tools"][0]["_meta"].take();
    assert_eq!(listed, meta("maps+ui://maps/view"));
    let _read = peer.start("resources/read", json!({"uri": listed["ui"]["resourceUri"]}));
    assert_eq!(maps.hear().await.params()["uri"], "ui://maps/view");

    let mut call = peer.call("maps__show");
    maps.hear().await.reply(json!({"content": [], "_meta": meta("ui://maps/view")})).await;
    assert_eq!(call.next().await["result"]["_meta"]["ui"], listed["ui"]);
}

#[tokio::test]
async fn a_null_reaches_no_client_in_any_list() {
    let server = Puppet::start(Kind::LegacyHttp).await;
    server.memory().tools = json!([{"name": "read", "description": null}]);
    let harness = several(vec![("only", server.config())]).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    let tools = peer.ask("tools/list", json!({})).await["result"]["tools"].take();
    assert_eq!(tools, json!([{"name": "read", "inputSchema": {"type": "object"}}]));

    let mut list = peer.start("prompts/list", json!({}));
    let arguments = json!([{"name": "a", "required": null}, {"description": "Has no name."}]);
    let prompts = json!([{"name": "p", "title": null, "arguments": arguments}]);
    server.hear().await.reply(json!({"prompts": prompts})).await;
    let repaired = json!([{"name": "p", "arguments": [{"name": "a"}]}]);
    assert_eq!(list.next().await["result"]["prompts"], repaired);
}

#[tokio::test]
async fn an_outage_tells_the_model_what_failed_and_what_to_do() {
    let server = Puppet::start(Kind::LegacyStdio).await;
    let mut missing = UpstreamConfig::default();
    missing.set_command(["/nonexistent/server"]);
    let harness = several(vec![("gone", missing), ("files", server.config())]).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    let message = |reply: Value| reply["error"]["message"].as_str().unwrap().to_owned();

    let not_started = message(peer.call("gone.read").next().await);
    assert!(not_started.starts_with("the tool server is unavailable: cannot run"), "{not_started}");
    assert!(not_started.contains("The request did not run. Try again shortly"), "{not_started}");

    let mut call = peer.call("files.read");
    server.hear().await;
    server.crash().await;
    assert_eq!(
        message(call.next().await),
        "the tool server stopped before it replied: its process ended. The request may have run, \
         so check its effect before you repeat it. Try again shortly, and tell the user if it keeps \
         failing."
    );
}
