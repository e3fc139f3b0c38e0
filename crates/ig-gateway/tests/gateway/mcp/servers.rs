//! Several servers behind one gateway.

use ig_capability::Restrictions;
use ig_gateway::{Config, Gateway, UpstreamConfig};
use serde_json::json;

use super::peer::{Era, Peer};
use super::puppet::{Kind, Puppet};
use super::{one, one_with};
use crate::harness::{Harness, any_tool, mint};

async fn several(servers: Vec<(&str, UpstreamConfig)>) -> Harness {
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
    assert_eq!(all.tools().await, ["crm.read", "crm.send", "my_files.read", "my_files.send"]);
    assert_eq!(all.call("read").error().await.1, -32602);

    let peer =
        Peer::new(&harness, Era::Modern, &mint(Restrictions::new().allow_servers(["crm"]))).await;
    assert_eq!(peer.tools().await, ["crm.read", "crm.send"]);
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
    let harness = several(vec![
        ("dead", dead),
        ("good", good.config()),
        ("hung", patient(hung.config())),
        ("later", patient(later.config())),
    ])
    .await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    later.memory().hangs = true;
    let _stuck = (peer.call("hung.read"), peer.call("later.read"));
    assert_eq!(peer.tools().await, ["good.read", "good.send", "later.read", "later.send"]);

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
    assert_eq!(Vec::from_iter(config.servers.keys()), ["My_Files", "crm"]);
    assert_eq!(config.servers["My_Files"].command, ["npx", "-y", "x"]);
    assert_eq!(Vec::from_iter(config.tools.keys()), ["My_Files.wipe"]);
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
    let (harness, server) = one(Kind::LegacyStdio).await;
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
    let (harness, server) = one(Kind::ModernHttp).await;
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
