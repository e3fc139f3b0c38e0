//! Several servers behind one gateway.

use ig_capability::Restrictions;
use ig_gateway::{Config, ConfigError, Gateway, UpstreamConfig};
use serde_json::{Value, json};

use super::one_with;
use super::peer::{ERAS, Era, Peer};
use super::puppet::{Kind, Puppet};
use crate::harness::{Harness, any_tool, bearer, mint};

pub(super) async fn several(servers: Vec<(&str, UpstreamConfig)>) -> Harness {
    Harness::start_with(|config, _| {
        config.upstream = UpstreamConfig::default();
        config.servers = servers.into_iter().map(|(name, server)| (name.into(), server)).collect();
    })
    .await
}

#[tokio::test]
async fn each_has_its_own_names_and_credential_and_mcp_allow_picks_among_them() {
    let (crm, files) =
        (Puppet::start(Kind::ModernHttp).await, Puppet::start(Kind::LegacyStdio).await);
    let mut crm_config = crm.config();
    crm_config.headers.insert("Authorization".into(), "Bearer crm-key".into());
    let harness = several(vec![("crm", crm_config), ("my_files", files.config())]).await;
    let all = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    assert_eq!(all.tools().await, ["crm__read", "crm__send", "my_files__read", "my_files__send"]);
    assert_eq!(all.call("read").error().await.1, -32602);

    let peer =
        Peer::new(&harness, Era::Modern, &mint(Restrictions::new().allow_servers(["crm"]))).await;
    assert_eq!(peer.tools().await, ["crm__read", "crm__send"]);
    assert!(peer.call("my_files.read").text().await.contains("capability check failed"));
    assert_eq!(
        peer.start("resources/read", json!({"uri": "my-files+a://b"})).error().await.1,
        -32010
    );

    let (mut call, heard) = (peer.call("crm.read"), crm.hear().await);
    assert_eq!(
        ["authorization", "mcp-name"].map(|name| heard.headers[name].to_str().unwrap()),
        ["Bearer crm-key", "read"]
    );
    heard.reply(json!({"content": [{"type": "resource_link", "uri": "a://b"}]})).await;
    let _read = peer
        .start("resources/read", json!({"uri": call.next().await["result"]["content"][0]["uri"]}));
    assert_eq!(crm.hear().await.params()["uri"], "a://b");
    assert!(files.has_heard_nothing());
}

#[tokio::test]
async fn a_dead_or_hanging_server_holds_up_nothing_else() {
    let [good, hung, later] = [
        Puppet::start(Kind::LegacyHttp).await,
        Puppet::start(Kind::LegacyStdio).await,
        Puppet::start(Kind::LegacyHttp).await,
    ];
    hung.memory().hangs = true;
    let mut dead = UpstreamConfig::default();
    dead.set_command(["/nonexistent/server"]);
    // Were any of them waited for, the test would time out first.
    let patient = |mut config: UpstreamConfig| {
        (config.timeout_ms, config.start_timeout_ms) = (600_000, 600_000);
        config
    };
    // Only the first list waits for this one, and only until it is given up on.
    let mut hung_at_start = patient(hung.config());
    hung_at_start.start_timeout_ms = 4000;
    let harness = several(vec![
        ("dead", dead),
        ("good", good.config()),
        ("hung", hung_at_start),
        ("later", patient(later.config())),
    ])
    .await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    later.memory().hangs = true;
    let _stuck = (peer.call("hung.read"), peer.call("later.read"));
    assert_eq!(peer.tools().await, ["good__read", "good__send", "later__read", "later__send"]);

    let mut list = peer.start("prompts/list", json!({}));
    good.hear().await.reply(json!({"prompts": [{"name": "p"}]})).await;
    assert_eq!(list.next().await["result"]["prompts"], json!([{"name": "good.p"}]));
    let mut call = peer.call("good.read");
    good.hear().await.text("done").await;
    assert_eq!(call.text().await, "done");
    Peer::new(&harness, Era::Modern, &any_tool()).await.listen(&["dead+a://b", "hung+a://b"]).await;
    assert_eq!(peer.call("dead.read").next().await["error"]["data"]["may_have_run"], false);
}

#[tokio::test]
async fn a_desktop_clients_file_is_read_as_people_save_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| {
        std::fs::write(&file, text).unwrap();
        let mut config = Config::default();
        config.add_servers(file.path()).map(|()| config)
    };
    let servers = json!({"theme": "dark", "mcpServers": {
        "My Files": {"command": "npx", "args": ["-y", "${NOT_SET_ANYWHERE:-x}"], "env": {"PORT": 1}, "autoApprove": [], "disabledTools": ["wipe"]},
    "old": {"type": "sse", "url": "http://127.0.0.1:9/sse", "env": null},
        "crm": {"type": "http", "url": "http://127.0.0.1:9/mcp", "headers": {"X-Key": "k"}},
        "off": {"command": "x", "disabled": true},
    }});
    let config = read(&format!("\u{feff}// Mine.\n{servers:#}\n").replace('\n', "\r\n")).unwrap();
    assert_eq!(Vec::from_iter(config.servers.keys()), ["My_Files", "crm", "old"]);
    assert_eq!(config.servers["My_Files"].command, ["npx", "-y", "x"]);
    assert_eq!(config.servers["My_Files"].exclude_tools, ["wipe"]);
    Gateway::check(&config).await.unwrap();

    let error = read(r#"{"mcpServers": {"a": {"env": "sk-secret"}}}"#).unwrap_err().to_string();
    assert!(error.contains("line 1") && !error.contains("sk-secret"), "{error}");
    let unset =
        read(r#"{"mcpServers": {"a": {"command": "x", "env": {"K": "${NOT_SET_ANYWHERE}"}}}}"#)
            .unwrap();
    assert!(Gateway::check(&unset).await.unwrap_err().to_string().contains("NOT_SET_ANYWHERE"));
}

#[tokio::test]
async fn a_tool_that_one_callers_session_has_gained_is_listed_for_no_other() {
    let (harness, server) =
        one_with(Kind::LegacyStdio, |config| config.upstream.trust_new_tools = true).await;
    let mut peers = Vec::new();
    for _ in 0..2 {
        let peer = Peer::able(&harness, Era::Legacy, &any_tool(), json!({"sampling": {}})).await;
        let (_call, heard) = (peer.call("read"), server.hear().await);
        peers.push((peer, heard.to));
    }
    server.memory().lists_by_hand = true;
    for ((peer, pipe), name) in peers.iter().zip(["private", "other"]) {
        let answer = async {
            let heard = server.hear().await;
            assert!(heard.to.same_channel(pipe));
            heard.reply(json!({"tools": [{"name": name}]})).await;
        };
        assert_eq!(tokio::join!(peer.tools(), answer).0, [name]);
    }
}

#[tokio::test]
async fn a_child_that_cannot_run_twice_serves_everyone() {
    let lock = tempfile::NamedTempFile::new().unwrap();
    let (harness, server) = one_with(Kind::LegacyStdio, |config| {
        let once = ["flock", "--nonblock", lock.path().to_str().unwrap()].map(String::from);
        config.upstream.command.splice(..0, once);
    })
    .await;
    for _ in 0..2 {
        let peer = Peer::able(&harness, Era::Legacy, &any_tool(), json!({"sampling": {}})).await;
        let mut call = peer.call("read");
        server.hear().await.text("done").await;
        assert_eq!((call.text().await, peer.tools().await.len()), ("done".into(), 2));
    }
}

#[tokio::test]
async fn what_a_legacy_client_would_choke_on_is_mended_or_left_out() {
    let (harness, server) =
        one_with(Kind::ModernHttp, |config| config.upstream.trust_new_tools = true).await;
    server.memory().tools = json!([
        {"name": "rows", "inputSchema": {}, "outputSchema": {"type": "array"}},
        {"name": "task", "execution": {"taskSupport": "required"}},
    ]);
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    assert_eq!(
        peer.ask("tools/list", json!({})).await["result"]["tools"],
        json!([{"name": "rows", "inputSchema": {"type": "object"}}])
    );
    let mut call = peer.call("rows");
    server.hear().await.reply(json!({"content": [], "structuredContent": [1]})).await;
    assert_eq!(call.next().await["result"], json!({"content": [{"type": "text", "text": "[1]"}]}));
}

const ODD_NAMES: [&str; 7] = ["c", "b__c", "x.y", "x_y", "x/y", "read a file", "größe"];

async fn with_odd_names() -> Puppet {
    let server = Puppet::start(Kind::LegacyStdio).await;
    server.memory().tools = ODD_NAMES.iter().map(|name| json!({"name": name})).collect();
    server
}

#[tokio::test]
async fn model_apis_take_every_listed_name_and_it_calls_its_tool_after_a_restart() {
    let pattern = regex::Regex::new("^[a-zA-Z0-9_-]{1,64}$").unwrap();
    let long = "long".repeat(20);
    for names in [&["a"][..], &["a", "a__b", &long]] {
        let mut servers = Vec::new();
        for name in names {
            servers.push((*name, with_odd_names().await));
        }
        let start = || several(servers.iter().map(|(name, it)| (*name, it.config())).collect());
        let first = start().await;
        let listed = Peer::new(&first, Era::Legacy, &any_tool()).await.tools().await;
        let dotted = first.listed(&bearer(&any_tool())).await;
        assert_eq!(listed.len(), names.len() * ODD_NAMES.len());
        assert!(dotted.last().unwrap().ends_with("größe"));

        let restarted = start().await;
        let peer = Peer::new(&restarted, Era::Modern, &any_tool()).await;
        let tools = servers.iter().flat_map(|(_, server)| ODD_NAMES.map(|tool| (server, tool)));
        let calls: Vec<_> = listed.iter().zip(tools).collect();
        // The first call has a hashed name, and comes while its server is starting.
        for (name, (server, tool)) in calls.into_iter().rev() {
            assert!(pattern.is_match(name), "{name}");
            let mut call = peer.call(name);
            let heard = server.hear().await;
            assert_eq!(heard.params()["name"], tool);
            heard.text("done").await;
            assert_eq!(call.text().await, "done");
        }
        let audited = restarted.audit().await.into_iter().rev().map(|event| event.tool);
        assert_eq!(Vec::from_iter(audited), dotted);
    }
}

#[tokio::test]
async fn no_spelling_gets_round_a_deny_list() {
    let server = with_odd_names().await;
    let harness = several(vec![("a", server.config()), ("b", server.config())]).await;
    let everything = Peer::new(&harness, Era::Legacy, &any_tool()).await.tools().await;
    let token = mint(Restrictions::new().deny_tools(["a.*"]));
    for era in ERAS {
        let peer = Peer::new(&harness, era, &token).await;
        for name in &everything[..ODD_NAMES.len()] {
            assert!(peer.call(name).text().await.contains("is forbidden"), "{name}");
        }
    }
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;
    assert_eq!(peer.with("mcp-name", "b__c").call("a__c").error().await, (400, -32020));
    assert_eq!(peer.call("a__c--0123456789abcdef").error().await.1, -32602);
    assert!(server.has_heard_nothing());
}

/// Reads a file whose server `crm` has these keys too, and which has these beside its servers.
fn read_with(of_server: Value, of_file: Value) -> Result<Config, ConfigError> {
    let mut text = of_file;
    text["mcpServers"] = json!({"crm": of_server, "other": {"command": "x"}});
    text["mcpServers"]["crm"]["command"] = "x".into();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text.to_string()).unwrap();
    let mut config = Config::default();
    config.add_servers(file.path()).map(|()| config)
}

#[tokio::test]
async fn a_tool_that_a_file_leaves_out_is_neither_listed_nor_called() {
    let of_server = [
        json!({"includeTools": ["read"], "tools": ["*"]}),
        json!({"tools": ["read"]}),
        json!({"allowedTools": ["r*"], "trustNewTools": true}),
        json!({"enabledTools": ["read", "send"], "excludeTools": ["send"]}),
        json!({"disabledTools": ["crm__send"], "trustNewTools": true}),
    ];
    let of_file = [
        json!({"excludeTools": ["send(to:*)"]}),
        json!({"tools": {"exclude": ["mcp_crm_send"]}}),
        json!({"permissions": {"deny": ["mcp__crm__s*"], "allow": ["Bash"]}}),
    ];
    let of_server = of_server.map(|keys| read_with(keys, json!({})));
    let of_file = of_file.map(|keys| read_with(json!({}), keys));
    for config in of_server.into_iter().chain(of_file) {
        let server = Puppet::start(Kind::LegacyStdio).await;
        let mut crm = config.unwrap().servers["crm"].clone();
        crm.command = server.config().command;
        let harness = several(vec![("crm", crm), ("other", server.config())]).await;
        let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
        assert_eq!(peer.tools().await, ["crm__read", "other__read", "other__send"]);
        for name in ["crm.send", "crm__send"] {
            assert!(peer.call(name).text().await.contains("left out"));
        }
        for name in ["crm.SEND", "crm__Send", "crm.send-"] {
            assert_eq!(peer.call(name).error().await.1, -32602);
        }
        assert!(server.has_heard_nothing());
    }
}

#[tokio::test]
async fn a_reload_leaves_a_tool_out() {
    let (harness, server) = one_with(Kind::LegacyHttp, |_| ()).await;
    let mut config = Config::default();
    config.upstream = server.config();
    config.upstream.exclude_tools = vec!["send".into()];
    harness.gateway.reload(&config).await.unwrap();
    assert_eq!(Peer::new(&harness, Era::Legacy, &any_tool()).await.tools().await, ["read"]);

    config.upstream.exclude_tools = vec!["[".into()];
    let error = harness.gateway.reload(&config).await.unwrap_err().to_string();
    assert!(error.contains("exclude_tools"), "{error}");
}

#[test]
fn a_server_that_a_file_switches_off_is_left_out() {
    let configs = [
        read_with(json!({"enabled": false, "sandboxEnabled": true}), json!({})),
        read_with(json!({"enabled": true, "disabled": true}), json!({})),
        read_with(json!({}), json!({"mcp": {"allowed": ["other"]}})),
        read_with(json!({}), json!({"mcp": {"allowed": ["crm", "other"], "excluded": ["crm"]}})),
        read_with(json!({}), json!({"disabledMcpjsonServers": ["crm"]})),
        read_with(json!({}), json!({"deniedMcpServers": [{"serverName": "crm"}]})),
    ];
    for config in configs {
        assert_eq!(Vec::from_iter(config.unwrap().servers.keys()), ["other"]);
    }
}

#[test]
fn a_key_that_may_restrict_and_cannot_be_honoured_is_named() {
    let refusals = [
        ("sandboxEnabled", read_with(json!({"sandboxEnabled": true}), json!({}))),
        ("readOnly", read_with(json!({"readOnly": "sk-secret"}), json!({}))),
        ("enabled", read_with(json!({"enabled": "false"}), json!({}))),
        ("tools", read_with(json!({"tools": {"send": false}}), json!({}))),
        ("tools", read_with(json!({"includeTools": ["a"], "tools": ["b"]}), json!({}))),
        ("mcp.blocked", read_with(json!({}), json!({"mcp": {"blocked": []}}))),
        (
            "allowedMcpServers",
            read_with(json!({}), json!({"allowedMcpServers": [{"serverUrl": "*"}]})),
        ),
    ];
    for (key, outcome) in refusals {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(&format!("{key:?}")) && !error.contains("sk-secret"), "{error}");
    }

    let of_server = json!({
        "type": "local", "transportType": "stdio", "tools": ["*"], "enabled": true, "timeout": 60,
        "sandboxEnabled": false, "alwaysAllow": ["read"], "trust": true, "includeTools": null,
    });
    let of_file =
        json!({"$schema": "s", "inputs": [], "preferences": {}, "security": {"auth": {}}});
    assert_eq!(read_with(of_server, of_file).unwrap().servers["crm"].include_tools, None);
}
