use std::time::Duration;

use http::{Request, Response};
use ig_capability::{KeyRing, MasterKey, Mint, Restrictions, Token};
use ig_client::transport::{Bytes, HttpTransport, Transport};
use ig_client::{AuditEvent, AuditQuery, Client, Error, ToolCall, ToolResult};
use ig_core::base64url;
use ig_gateway::{Config, Gateway, StateDir, Stores};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::net::TcpListener;

use crate::tool_server::ToolServer;

pub(crate) const ADMIN_TOKEN: &str = "admin-secret";
pub(crate) const JWT: &str =
    "jwt = { issuer = 'https://id.example', audience = 'https://gate.example/mcp' }\n";
const JWT_SECRET: &str = "thirty-two bytes of made-up secret";
pub(crate) const READ: &str =
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read"}}"#;

pub(crate) fn key() -> MasterKey {
    MasterKey::from_bytes(&[1; 32]).unwrap()
}

pub(crate) fn previous_key() -> MasterKey {
    MasterKey::from_bytes(&[2; 32]).unwrap()
}

pub(crate) fn mint(restrictions: Restrictions) -> Token {
    Mint::new("bot").restrict(restrictions).issue(&key()).unwrap()
}

pub(crate) fn any_tool() -> Token {
    mint(Restrictions::new())
}

pub(crate) fn bearer(token: &Token) -> String {
    format!("Bearer {}", token.encode().expose())
}

/// A JWT of the issuer in [`JWT`], with these claims too.
pub(crate) fn jwt(mut claims: Value) -> String {
    (claims["iss"], claims["aud"]) =
        ("https://id.example".into(), "https://gate.example/mcp".into());
    if claims["exp"].is_null() {
        claims["exp"] = 4_000_000_000_u64.into();
    }
    let signed = [r#"{"alg":"HS256"}"#, &claims.to_string()]
        .map(|it| base64url::encode(it.as_bytes()))
        .join(".");
    let signature = ig_core::crypto::hmac_sha256(JWT_SECRET.as_bytes(), signed.as_bytes());
    format!("{signed}.{}", base64url::encode(signature.expose()))
}

pub(crate) fn json_of(response: &Response<Bytes>) -> Value {
    serde_json::from_slice(response.body()).unwrap()
}

/// Waits for something that happens in the background.
pub(crate) async fn eventually(condition: impl Fn() -> bool) {
    for _ in 0..1000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}

/// The settings, and the policy file that they name if there are `rules`.
pub(crate) fn config_of(settings: &str, rules: &str) -> (Config, NamedTempFile) {
    let policy = NamedTempFile::new().unwrap();
    std::fs::write(&policy, format!("package intentgate.policy\n{rules}")).unwrap();
    let mut config: Config = toml::from_str(settings).unwrap();
    config.policy = (!rules.is_empty()).then(|| policy.path().into());
    config.jwt_secret = config.jwt.as_ref().map(|_| JWT_SECRET.into());
    (config, policy)
}

pub(crate) struct Harness {
    pub(crate) url: String,
    pub(crate) gateway: Gateway,
    pub(crate) tools: ToolServer,
    pub(crate) state: TempDir,
}

impl Harness {
    pub(crate) async fn start() -> Self {
        Self::start_with(|_, _| ()).await
    }

    pub(crate) async fn with_settings(settings: &str) -> Self {
        Self::with_policy(settings, "").await
    }

    /// `rules` are the body of a Rego policy, if there are any.
    pub(crate) async fn with_policy(settings: &str, rules: &str) -> Self {
        let (config, _policy) = config_of(settings, rules);
        Self::start_from(config, |_, _| ()).await
    }

    pub(crate) async fn start_with(adjust: impl FnOnce(&mut Config, &mut Stores)) -> Self {
        Self::start_from(Config::default(), adjust).await
    }

    pub(crate) async fn start_from(
        mut config: Config,
        adjust: impl FnOnce(&mut Config, &mut Stores),
    ) -> Self {
        let (tools, state) = (ToolServer::start().await, tempfile::tempdir().unwrap());
        let mut stores = StateDir::at(state.path()).open_stores().await.unwrap();
        config.tenant_admins =
            ["a", "b"].map(|it| (it.into(), format!("admin-of-{it}").into())).into();
        config.upstream.set_url(&tools.url);
        // This server answers to any name, and tests make up their own.
        config.upstream.trust_new_tools = true;
        config.admin_token = Some(ADMIN_TOKEN.into());
        adjust(&mut config, &mut stores);

        let keys = KeyRing::new(key()).with_previous(previous_key());
        let gateway = Gateway::start(config, keys, stores).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(gateway.clone().serve(listener, std::future::pending()));
        Self { url, gateway, tools, state }
    }

    pub(crate) fn client(&self, token: &Token) -> Client {
        Client::new(&self.url).unwrap().with_token(token.encode()).unwrap()
    }

    pub(crate) fn admin(&self) -> Client {
        self.with_bearer(ADMIN_TOKEN)
    }

    pub(crate) fn with_bearer(&self, bearer: &str) -> Client {
        Client::new(&self.url).unwrap().with_token(bearer).unwrap()
    }

    /// Changes the database behind the gateway's back.
    pub(crate) fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.state.path().join("state.db"))
            .unwrap()
            .execute_batch(statements)
            .unwrap();
    }

    /// The audit, oldest first.
    pub(crate) async fn audit(&self) -> Vec<AuditEvent> {
        self.admin().audit(&AuditQuery::default()).await.unwrap().into_iter().rev().collect()
    }

    pub(crate) async fn list(&self, authorization: &str) -> Vec<Value> {
        let list = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
        let reply =
            json_of(&self.send("POST /v1/mcp", &[("authorization", authorization)], list).await);
        reply["result"]["tools"].as_array().unwrap().clone()
    }

    pub(crate) async fn listed(&self, authorization: &str) -> Vec<String> {
        self.list(authorization)
            .await
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().into())
            .collect()
    }

    pub(crate) async fn call_with(
        &self,
        token: &Token,
        tool: &str,
        arguments: Value,
    ) -> Result<ToolResult, Error> {
        self.client(token).tool_call(ToolCall::new(tool).arguments(&arguments)).await
    }

    pub(crate) async fn call(&self, token: &Token, tool: &str) -> Result<ToolResult, Error> {
        self.client(token).tool_call(ToolCall::new(tool)).await
    }

    /// Posts `body` to `/v1/mcp` with a token that allows everything.
    pub(crate) async fn post(
        &self,
        body: impl AsRef<[u8]>,
        headers: &[(&str, &str)],
    ) -> Response<Bytes> {
        let authorization = bearer(&any_tool());
        let headers = [&[("authorization", authorization.as_str())], headers].concat();
        self.send("POST /v1/mcp", &headers, body).await
    }

    pub(crate) async fn send(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Response<Bytes> {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.body(Bytes::copy_from_slice(body.as_ref())).unwrap();
        HttpTransport::for_url(request.uri()).unwrap().send(request).await.unwrap()
    }
}

/// Asserts that a call failed with `code`, and that its text holds `reason`.
#[track_caller]
pub(crate) fn assert_refused(outcome: Result<ToolResult, Error>, code: i64, reason: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.code(), Some(code), "{error}");
    assert!(error.to_string().contains(reason), "{error}");
}
