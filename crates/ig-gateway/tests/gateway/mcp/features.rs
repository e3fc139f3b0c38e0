//! Resources, prompts and completions.

use ig_capability::{ArgumentRule, Restrictions};
use serde_json::{Value, json};

use super::peer::{ERAS, Era, Peer};
use super::puppet::{Kind, Puppet};
use super::{INES, one};
use crate::harness::{any_tool, mint};
use crate::privacy::email_in;

async fn relayed(
    peer: &Peer,
    server: &Puppet,
    method: &str,
    params: Value,
    result: Value,
) -> Value {
    let mut request = peer.start(method, params);
    server.hear().await.reply(result).await;
    request.next().await["result"].take()
}

#[tokio::test]
async fn a_token_for_some_tools_gets_no_resource_or_prompt() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    for era in ERAS {
        let peer =
            Peer::new(&harness, era, &mint(Restrictions::new().allow_tools(["r*", "p*"]))).await;
        for (method, params) in [
            ("resources/read", json!({"uri": "a://b"})),
            ("prompts/get", json!({"name": "p"})),
            ("completion/complete", json!({"ref": {"type": "ref/prompt", "name": "p"}})),
        ] {
            assert_eq!(peer.start(method, params).error().await, (200, -32010));
        }
        for (method, key) in [
            ("resources/list", "resources"),
            ("resources/templates/list", "resourceTemplates"),
            ("prompts/list", "prompts"),
        ] {
            assert_eq!(peer.ask(method, json!({})).await["result"][key], json!([]));
        }
    }
    let reader = Peer::new(
        &harness,
        Era::Legacy,
        &mint(Restrictions::new().allow_tools(["resources/read"])),
    )
    .await;
    assert_eq!(reader.call("resources/read").error().await.1, -32602);
    assert!(server.has_heard_nothing());
    assert_eq!(harness.audit().await[0].tool, "resources/read");
}

#[tokio::test]
async fn all_that_they_bring_is_protected() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    let peer =
        Peer::new(&harness, Era::Legacy, &mint(Restrictions::new().allow_tools(["*"]))).await;
    let uri = format!("crm://people/?mail={INES}");
    for (method, params, result) in [
        (
            "resources/read",
            json!({"uri": "a://b"}),
            json!({"contents": [{"uri": uri, "text": INES, "_meta": {"by": INES}}]}),
        ),
        (
            "resources/list",
            json!({}),
            json!({"resources": [{"uri": uri, "name": INES, "title": INES, "description": INES}]}),
        ),
        (
            "resources/templates/list",
            json!({}),
            json!({"resourceTemplates": [{"uriTemplate": "a://b/{id}", "name": INES}]}),
        ),
        (
            "prompts/list",
            json!({}),
            json!({"prompts": [{"name": "p", "arguments": [{"name": "email", "description": INES}]}]}),
        ),
        (
            "prompts/get",
            json!({"name": "p"}),
            json!({"description": INES, "messages": [{"role": "user", "content": {"type": "text", "text": INES}}]}),
        ),
        (
            "completion/complete",
            json!({"ref": {"type": "ref/prompt", "name": "p"}}),
            json!({"completion": {"values": [INES], "total": 1}}),
        ),
    ] {
        let sent = result.to_string();
        let seen = relayed(&peer, &server, method, params, result).await.to_string();
        assert_eq!(seen, sent.replace(INES, &email_in(&seen)));
    }
}

#[tokio::test]
async fn a_read_is_charged_and_held_to_argument_caveats_and_a_completion_is_free() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    let token =
        mint(Restrictions::new().max_calls(1).argument(ArgumentRule::equals("uri", "a://open")));
    let (peer, read) = (Peer::new(&harness, Era::Legacy, &token).await, |uri| json!({"uri": uri}));
    let listed = relayed(
        &peer,
        &server,
        "resources/list",
        json!({}),
        json!({"resources": [read("a://open"), read("a://shut")]}),
    )
    .await;
    assert_eq!(listed["resources"], json!([{"uri": "a://open", "name": "a://open"}]));
    assert_eq!(peer.start("resources/read", read("a://shut")).error().await.1, -32010);

    let completion = json!({"ref": {"type": "ref/resource", "uri": "a://open"}, "argument": {"name": "n", "value": ""}});
    let _completion = peer.start("completion/complete", completion.clone());
    assert_eq!(*server.hear().await.params(), completion);
    assert_eq!(
        relayed(&peer, &server, "resources/read", read("a://open"), json!({"contents": []})).await,
        json!({"contents": []})
    );
    assert_eq!(peer.start("resources/read", read("a://open")).error().await.1, -32013);
}

#[tokio::test]
async fn a_missing_resource_has_each_eras_own_code() {
    let (harness, server) = one(Kind::LegacyStdio).await;
    for (era, code) in [(Era::Legacy, -32002), (Era::Modern, -32602)] {
        let mut read = Peer::new(&harness, era, &any_tool())
            .await
            .start("resources/read", json!({"uri": "a://b"}));
        let heard = server.hear().await;
        heard
            .say(json!({"id": heard.message["id"], "error": {"code": -32002, "message": INES}}))
            .await;
        let error = read.next().await["error"].take();
        assert_eq!(error, json!({"code": code, "message": email_in(&error)}));
    }
}
