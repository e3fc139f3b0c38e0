//! What `login` and `logout` say before any server is asked. `cargo xtask interop` has the rest.

use crate::harness::User;

const SERVERS: &str = r#"
public_url = "https://gate.test"
openid = { issuer = "https://login.test", client_id = "gateway" }
servers.crm.url = "http://127.0.0.1:1/mcp"
servers.files.command = ["files"]
servers.keyed = { url = "http://127.0.0.1:1/keyed", headers.Authorization = "Bearer key" }
servers.unset = { url = "http://127.0.0.1:1/unset", headers.X-Key = "${NOT_SET}" }
servers.wiki = { url = "http://127.0.0.1:1/wiki", per_user = true }
"#;

fn settings(user: &User, text: &str) -> String {
    let path = user.home.path().join("gateway.toml");
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

#[test]
fn a_server_that_takes_no_such_login_is_explained() {
    let user = User::new();
    let config = settings(&user, SERVERS);
    for (server, reason) in [
        ("cmr", "there are crm, files, keyed, unset, wiki"),
        ("files", "needs no login"),
        ("keyed", "needs no login"),
        ("wiki", "server is per_user"),
    ] {
        user.fails(&["login", server, "--config", &config, "--no-browser"], 1, reason);
    }
    user.fails(&["login", "crm"], 1, "give its URL, or the settings file");
    user.fails(&["logout", "wiki", "--config", &config], 1, "--person or --everyone");
    user.fails(&["logout", "crm", "--config", &config, "--person", "ada"], 1, "not per_user");
    for server in ["crm", "http://127.0.0.1:1/mcp"] {
        user.fails(&["logout", server, "--config", &config], 0, "no such login to crm");
    }
}

#[test]
fn check_names_the_oauth_setting_that_cannot_work() {
    let user = User::new();
    let url = "url = 'http://127.0.0.1:1/mcp'";
    for (server, reason) in [
        (
            "command = ['x']\noauth = {}".into(),
            "servers.crm.oauth: is only for a server with a `url`",
        ),
        (format!("{url}\nper_user = true"), "servers.crm.per_user: needs [openid]"),
        (format!("{url}\noauth = {{}}\nheaders.authorization = 'k'"), "an Authorization header"),
        (format!("{url}\noauth.client_id = '${{NOT_SET}}'"), "NOT_SET is not set"),
        (format!("{url}\noauth.grant = 'client_credentials'"), "needs a client_id"),
        (format!("{url}\noauth.scope = 'read'"), "unknown field"),
    ] {
        let config = settings(&user, &format!("[servers.crm]\n{server}"));
        user.fails(&["check", "--config", &config], 1, reason);
    }
}

#[test]
fn a_desktop_files_client_is_read_in_each_spelling() {
    let user = User::new();
    let path = user.home.path().join("mcp.json");
    let url = "http://127.0.0.1:1/mcp";
    let servers = serde_json::json!({"mcpServers": {
        "claude": {"url": url, "oauth": {"clientId": "a", "callbackPort": 8088, "scopes": "r w"}},
        "cursor": {"url": url, "auth": {"CLIENT_ID": "a", "CLIENT_SECRET": "${env:NOT_SET}"}},
        "gemini": {"httpUrl": url, "oauth": {"enabled": true, "clientId": "a", "clientSecret": "s"}},
        "keyed": {"url": url, "oauth": {"clientId": "a"}, "headers": {"Authorization": "k"}},
    }});
    std::fs::write(&path, servers.to_string()).unwrap();

    let mut config = ig_gateway::Config::default();
    config.add_servers(&path).unwrap();
    let claude = config.servers["claude"].oauth.as_ref().unwrap();
    assert_eq!(claude.redirect_uri.as_deref(), Some("http://localhost:8088/callback"));
    assert_eq!(claude.scopes.as_deref().unwrap(), ["r", "w"]);
    assert_eq!(config.servers["gemini"].oauth.as_ref().unwrap().client_secret, Some("s".into()));
    assert_eq!(config.servers["keyed"].oauth, None);

    let file = path.display().to_string();
    user.fails(&["login", "cursor", "--servers", &file], 1, "NOT_SET is not set");
    user.fails(&["wrap", &file], 0, "igctl login claude --servers ");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_in_the_servers_path_is_in_no_error() {
    const SECRET: &str = "Zk9x7Qm2Lp4Vb8Nc1Rt6Yw3Hd5Js0Ga";
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/s/{SECRET}/mcp", listener.local_addr().unwrap());
    let challenge = [("www-authenticate", format!(r#"Bearer resource_metadata="{url}/m""#))];
    let refuse =
        move || std::future::ready((axum::http::StatusCode::UNAUTHORIZED, challenge.clone()));
    let routes = axum::Router::new()
        .route("/s/{key}/mcp", axum::routing::any(refuse))
        .fallback(async || axum::http::StatusCode::BAD_GATEWAY);
    tokio::spawn(axum::serve(listener, routes).into_future());

    let user = User::new();
    let server = user.start(&["serve", "--listen", "127.0.0.1:0", "--upstream", &url]);
    let token = user.ok(&["mint", "--subject", "bot"]);
    let error = format!("{:?}", server.call(&token, "read").await.unwrap_err());
    assert!(error.contains("/s/[BLOCKED_SECRET]/mcp") && !error.contains(SECRET), "{error}");

    // Discovery fails at a URL that has the server's path in it.
    let robot = "oauth = { grant = 'client_credentials', client_id = 'a', client_secret = 's' }";
    let config = settings(&user, &format!("[servers.crm]\nurl = '{url}'\n{robot}"));
    let outcome =
        user.run_with_input(&["serve", "--listen", "127.0.0.1:0", "--config", &config], "");
    assert!(outcome.stderr.contains("no OAuth token"), "{outcome:?}");
    assert!(!outcome.stderr.contains(SECRET), "{outcome:?}");
}
