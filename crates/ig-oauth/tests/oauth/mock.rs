use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use ig_core::{KeyRing, MasterKey};
use ig_mcp::RawObject;
use ig_mcp::client::{HttpEndpoint, LoginNeeded, Options, SessionPool, UpstreamError};
use ig_oauth::{Access, AccessObserver, Account, Error, HostedServer, OAuthConfig, Redirect};
use ig_store::RecordKeeper;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::store::Connection;

pub(crate) const CALLBACK: &str = "http://127.0.0.1:1/callback";

type Shared = Arc<Mutex<Behaviour>>;
type Params = HashMap<String, String>;

#[derive(Default)]
pub(crate) struct Behaviour {
    url: String,
    /// More parameters for the challenge.
    pub(crate) challenge: &'static str,
    /// The path of the issuer.
    pub(crate) tenant: &'static str,
    /// Members that replace those of the provider's metadata.
    pub(crate) metadata: Vec<(&'static str, Value)>,
    /// Members that replace those of a token response.
    pub(crate) token_members: Vec<(&'static str, Value)>,
    /// What the token endpoint answers in place of tokens.
    pub(crate) token_failure: Option<(StatusCode, Value)>,
    pub(crate) token_delay: Duration,
    /// The server accepts the access tokens from this one on.
    pub(crate) oldest_accepted: usize,
    pub(crate) issued: usize,
    pub(crate) token_requests: Vec<Params>,
    pub(crate) registrations: Vec<Value>,
    pub(crate) revoked: Vec<String>,
}

pub(crate) struct Mock {
    pub(crate) url: String,
    behaviour: Shared,
    pub(crate) keys: KeyRing,
    pub(crate) store: Arc<Connection>,
}

struct Advice;

impl AccessObserver for Advice {
    fn how_to_log_in(&self) -> LoginNeeded {
        LoginNeeded::new("log in")
    }
}

impl Mock {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let behaviour = Shared::new(Behaviour { url: url.clone(), ..Behaviour::default() }.into());
        let routes = Router::new()
            .route("/mcp", post(mcp))
            .route("/.well-known/oauth-protected-resource/mcp", get(resource))
            .route("/.well-known/oauth-authorization-server", get(metadata))
            .route("/.well-known/oauth-authorization-server/other", get(metadata))
            .route("/register", post(register))
            .route("/token", post(token))
            .route("/revoke", post(revoke))
            .with_state(Arc::clone(&behaviour));
        tokio::spawn(axum::serve(listener, routes).into_future());
        let keys = MasterKey::generate().unwrap().into();
        Self { url, behaviour, keys, store: Arc::default() }
    }

    pub(crate) fn keeper(&self) -> RecordKeeper {
        RecordKeeper::new(self.store.clone(), &self.keys)
    }

    /// The account in a process that still reaches the store while `store` is down.
    pub(crate) fn account_beside_outage(&self) -> Account {
        let keeper = RecordKeeper::new(self.store.records.clone(), &self.keys);
        let endpoint = HttpEndpoint::new(&format!("{}/mcp", self.url)).unwrap();
        let server = HostedServer::new("crm", endpoint, OAuthConfig::default(), &keeper);
        Account::shared(&Arc::new(server.unwrap()))
    }

    pub(crate) fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.behaviour.lock().unwrap()
    }

    /// Each is as another process with the same store would have it.
    pub(crate) fn server(&self, path: &str, config: Value) -> Arc<HostedServer> {
        let config: OAuthConfig = serde_json::from_value(config).unwrap();
        let endpoint = HttpEndpoint::new(&format!("{}{path}", self.url)).unwrap();
        Arc::new(HostedServer::new("crm", endpoint, config, &self.keeper()).unwrap())
    }

    pub(crate) fn account(&self) -> Account {
        Account::shared(&self.server("/mcp", json!({})))
    }

    pub(crate) fn pool(&self, account: Account) -> SessionPool {
        let mut endpoint = HttpEndpoint::new(&format!("{}/mcp", self.url)).unwrap();
        endpoint.set_authorizer(Arc::new(Access::new(account, Arc::new(Advice))));
        SessionPool::start(endpoint, Options::default())
    }

    pub(crate) fn refreshes(&self) -> usize {
        let behaviour = self.behaviour();
        behaviour.token_requests.iter().filter(|it| it["grant_type"] == "refresh_token").count()
    }
}

pub(crate) async fn log_in(account: &Account) -> Result<(), Error> {
    let pending = account.begin_login(Redirect::to(CALLBACK)).await?;
    let query = format!("code=c&state={}", pending.state().expose());
    account.finish_login(pending, &query).await
}

/// The access token that the server was called with.
pub(crate) async fn call(pool: &SessionPool) -> Result<String, UpstreamError> {
    let reply = pool.call_tool("whoami", &RawObject::EMPTY).await?;
    Ok(reply.into_result().unwrap().fields().get_as("token").unwrap())
}

async fn mcp(
    State(shared): State<Shared>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let header = headers.get("authorization").map(|it| it.to_str().unwrap()).unwrap_or_default();
    let number = header.strip_prefix("Bearer access-").map(|it| it.parse::<usize>().unwrap());
    if number.is_none_or(|number| number < shared.lock().unwrap().oldest_accepted) {
        let more = shared.lock().unwrap().challenge;
        let challenge = [("www-authenticate", format!(r#"Bearer scope="read"{more}"#))];
        return (StatusCode::UNAUTHORIZED, challenge).into_response();
    }
    let result = match request["method"].as_str().unwrap() {
        "initialize" => json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}),
        "tools/list" => json!({"tools": []}),
        "tools/call" => json!({"token": header.strip_prefix("Bearer ")}),
        "server/discover" => return StatusCode::BAD_REQUEST.into_response(),
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

async fn resource(State(shared): State<Shared>) -> Json<Value> {
    let Behaviour { url, tenant, .. } = &*shared.lock().unwrap();
    let issuer = format!("{url}{tenant}/");
    Json(json!({"resource": format!("{url}/mcp"), "authorization_servers": [issuer]}))
}

async fn metadata(State(shared): State<Shared>) -> Json<Value> {
    let Behaviour { url, tenant, metadata, .. } = &*shared.lock().unwrap();
    let document = json!({
        "issuer": format!("{url}{tenant}"),
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"),
        "revocation_endpoint": format!("{url}/revoke"),
        "code_challenge_methods_supported": ["S256"],
    });
    Json(with_members(document, metadata))
}

async fn register(State(shared): State<Shared>, Json(client): Json<Value>) -> Json<Value> {
    let registrations = &mut shared.lock().unwrap().registrations;
    registrations.push(client);
    Json(json!({"client_id": format!("client-{}", registrations.len())}))
}

/// Refresh tokens rotate at once, even if the answer is slow to come.
async fn token(State(shared): State<Shared>, Form(params): Form<Params>) -> Response {
    let delay = shared.lock().unwrap().token_delay;
    let response = issue(&mut shared.lock().unwrap(), params);
    tokio::time::sleep(delay).await;
    response
}

fn issue(behaviour: &mut Behaviour, params: Params) -> Response {
    let newest = format!("refresh-{}", behaviour.issued);
    let is_replay = params.get("refresh_token").is_some_and(|token| *token != newest);
    behaviour.token_requests.push(params);
    if let Some((status, body)) = behaviour.token_failure.clone() {
        return (status, Json(body)).into_response();
    }
    if is_replay {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))).into_response();
    }
    behaviour.issued += 1;
    let tokens = json!({
        "access_token": format!("access-{}", behaviour.issued),
        "refresh_token": format!("refresh-{}", behaviour.issued),
        "token_type": "Bearer",
        "expires_in": 3600,
    });
    Json(with_members(tokens, &behaviour.token_members)).into_response()
}

async fn revoke(State(shared): State<Shared>, Form(params): Form<Params>) {
    shared.lock().unwrap().revoked.push(params["token"].clone());
}

fn with_members(mut object: Value, members: &[(&str, Value)]) -> Value {
    for (name, value) in members {
        object[name] = value.clone();
    }
    object
}
