use std::time::Duration;

use http::{Request, Response};
use ig_capability::{KeyRing, MasterKey, Mint, Restrictions, Token};
use ig_client::transport::{Bytes, HttpTransport, Transport};
use ig_client::{Client, Error, ToolCall, ToolResult};
use ig_gateway::{Config, Gateway, StateDir, Stores};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::tool_server::ToolServer;

pub(crate) const ADMIN_TOKEN: &str = "admin-secret";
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

pub(crate) struct Harness {
    pub(crate) url: String,
    pub(crate) gateway: Gateway,
    pub(crate) tools: ToolServer,
    _state: TempDir,
}

impl Harness {
    pub(crate) async fn start() -> Self {
        Self::start_with(|_, _| ()).await
    }

    pub(crate) async fn start_with(adjust: impl FnOnce(&mut Config, &mut Stores)) -> Self {
        let (tools, state) = (ToolServer::start().await, tempfile::tempdir().unwrap());
        let mut stores = StateDir::at(state.path()).open_store().unwrap().into();
        let mut config = Config::default();
        config.upstream.set_url(&tools.url);
        config.admin_token = Some(ADMIN_TOKEN.into());
        adjust(&mut config, &mut stores);

        let keys = KeyRing::new(key()).with_previous(previous_key());
        let gateway = Gateway::start(config, keys, stores).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(gateway.clone().serve(listener, std::future::pending()));
        Self { url, gateway, tools, _state: state }
    }

    pub(crate) fn client(&self, token: &Token) -> Client {
        Client::new(&self.url).unwrap().with_token(token.encode()).unwrap()
    }

    pub(crate) fn admin(&self) -> Client {
        Client::new(&self.url).unwrap().with_token(ADMIN_TOKEN).unwrap()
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
