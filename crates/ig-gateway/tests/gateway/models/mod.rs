//! `/models/NAME`, in front of a scripted provider.

mod guards;
mod provider;
mod user;

use http::Response;
use ig_capability::Token;
use ig_client::RevealRequest;
use ig_client::transport::Bytes;
use ig_gateway::{Config, Gateway, StateDir, reveal_key};
use provider::Provider;
use serde_json::{Value, json};

use crate::harness::{Harness, JWT, any_tool, json_of, jwt, key};
use crate::privacy::email_in;

const INES: &str = "ines@fernmail.net";
const PROVIDER_KEY: &str = "made-up-provider-key";
const CHAT: &str = "POST /models/main/chat/completions";

struct Site {
    harness: Harness,
    provider: Provider,
    token: Token,
}

impl Site {
    async fn with(settings: &str) -> Self {
        let provider = Provider::start().await;
        let url = &provider.url;
        let model = format!("[models.main]\nurl = '{url}/v1'\napi_key = '{PROVIDER_KEY}'");
        let harness = Harness::with_settings(&format!("{settings}\n{model}")).await;
        Self { harness, provider, token: any_tool() }
    }

    fn key(&self) -> String {
        reveal_key(&self.token, &key()).unwrap().expose().clone()
    }

    fn agent(&self) -> String {
        self.token.encode().expose().clone()
    }

    async fn send(&self, line: &str, bearer: &str, body: &Value) -> Response<Bytes> {
        let authorization = format!("Bearer {bearer}");
        self.harness.send(line, &[("authorization", &authorization)], body.to_string()).await
    }

    /// Sends one message, and returns the answer's.
    async fn say(&self, bearer: &str, role: &str, text: &str) -> Value {
        let request = json!({"model": "gpt-4o", "messages": [{"role": role, "content": text}]});
        json_of(&self.send(CHAT, bearer, &request).await)["choices"][0]["message"].clone()
    }

    /// The placeholder that a tool's result has for the address.
    async fn looked_up(&self, address: &str) -> String {
        self.harness.tools.then_result(&json!({"content": [{"type": "text", "text": address}]}));
        email_in(self.harness.call(&self.token, "read").await.unwrap().text())
    }
}

#[tokio::test]
async fn the_loop_shares_the_scope_of_the_tools_and_is_audited() {
    let site = Site::with("").await;
    let email = site.looked_up(INES).await;
    for (bearer, expected) in [(site.key(), INES), (site.agent(), &email)] {
        site.provider.then_message(&json!({"content": email}));
        let text = format!("I am {INES}, with x{bearer}");
        assert_eq!(site.say(&bearer, "user", &text).await["content"], expected);
        let (head, body) = site.provider.last();
        assert!(body.contains(&format!("I am {email}, with x[BLOCKED_SECRET]")), "{body}");
        assert_eq!(head.headers["authorization"], format!("Bearer {PROVIDER_KEY}"));
    }
    let audit = site.harness.audit().await;
    let last = audit.last().unwrap();
    assert_eq!([&last.tool, &last.model, &last.agent_id], ["models/main", "gpt-4o", "bot"]);
    assert_eq!([last.input_tokens, last.output_tokens], [11, 7]);
    assert!(!format!("{audit:?}").contains("I am"));
    assert!(site.harness.admin().verify_audit().await.unwrap().ok);
}

#[tokio::test]
async fn only_the_known_paths_and_headers_reach_the_provider() {
    let site = Site::with("").await;
    let key = site.key();
    let headers = [
        ("x-api-key", &*key),
        ("anthropic-version", "2023-06-01"),
        ("cookie", INES),
        ("x-user", INES),
    ];
    let served = [
        ("POST /models/main/v1/messages?beta=true&to=me", "/v1/messages?beta=true"),
        ("POST /models/main/v1/messages/count_tokens", "/v1/messages/count_tokens"),
        ("GET /models/main/v1/models?limit=2", "/v1/models?limit=2"),
    ];
    for (line, expected) in served {
        assert_eq!(site.harness.send(line, &headers, "{}").await.status(), 200);
        let (head, _) = site.provider.last();
        assert_eq!(head.uri, expected);
        assert_eq!(head.headers["x-api-key"], PROVIDER_KEY);
        assert_eq!(head.headers["anthropic-version"], "2023-06-01");
        assert!(!format!("{:?}", head.headers).contains(INES));
    }
    for line in [
        "POST /models/main/embeddings",
        "GET /models/main/responses/resp_1",
        "GET /models/main/chat/completions",
        "POST /models/main/responses/../files",
        "POST /models/other/responses",
    ] {
        let refusal = site.harness.send(line, &headers, "{}").await;
        assert_eq!(json_of(&refusal)["error"]["type"], "not_found_error");
    }
    assert_eq!(site.provider.received().len(), served.len());
}

#[tokio::test]
async fn only_a_tool_of_the_host_gets_values_and_only_by_its_name() {
    let site = Site::with(
        "tools.'*'.grant = ['PII']\ntools.wipe.grant = ['EMAIL']\ntools.'local_*'.grant = ['EMAIL']\n\
         tools.notify = { grant = ['EMAIL'], destinations = ['to'] }",
    )
    .await;
    let email = site.looked_up(INES).await;
    let tools = ["local_mail", "wipe", "local__wipe", "fetch", "notify"];
    for (tool, expected) in tools.into_iter().zip([INES, &email, &email, &email, &email]) {
        let function = json!({"name": tool, "arguments": json!({"to": email}).to_string()});
        site.provider.then_message(&json!({"tool_calls": [{"function": function}]}));
        let message = site.say(&site.key(), "user", "Go").await;
        let arguments = &message["tool_calls"][0]["function"]["arguments"];
        assert_eq!(*arguments, json!({"to": expected}).to_string(), "{tool}");
    }
}

#[tokio::test]
async fn a_jwts_subject_gets_a_reveal_key() {
    let site = Site::with(&format!("{JWT}tools.'models/main'.call = 'verified'")).await;
    let ann = jwt(json!({"sub": "ann", "jti": "first"}));
    site.say(&ann, "user", INES).await;
    let email = email_in(site.provider.last().1.replace("[EMAIL_...]", ""));
    let admin = site.harness.admin();
    let reveal = async |jwt: &str| admin.reveal(&RevealRequest::new(&email).token(jwt)).await;
    assert_eq!(reveal(&jwt(json!({"sub": "ann"}))).await.unwrap().text, INES);
    assert_eq!(reveal(&jwt(json!({"sub": "bob"}))).await.unwrap().text, email);
    assert!(reveal(&format!("{ann}x")).await.is_err());

    let key = admin.reveal_key(&ann.into()).await.unwrap();
    site.provider.then_message(&json!({"content": email}));
    assert_eq!(site.say(key.expose(), "user", "Who am I?").await["content"], INES);
    let relabelled = key.expose().replacen("igrj1_", "igr1_", 1);
    assert_eq!(site.send(CHAT, &relabelled, &json!({})).await.status(), 401);
    admin.revoke("first", "").await.unwrap();
    assert_eq!(site.send(CHAT, key.expose(), &json!({})).await.status(), 403);
}

#[tokio::test]
async fn a_model_has_a_rule_as_a_tool_does() {
    let status =
        async |site: &Site, bearer: &str| site.send(CHAT, bearer, &json!({})).await.status();
    let reader = jwt(json!({"sub": "ann", "scope": "chat"}));
    assert_eq!(status(&Site::with(JWT).await, &reader).await, 403);

    let rule = "tools.'models/main' = { scope = 'chat', rate_limit = '1/hour' }";
    let site = Site::with(&format!("{JWT}{rule}")).await;
    assert_eq!(status(&site, &jwt(json!({"sub": "bob"}))).await, 403);
    assert_eq!(status(&site, &reader).await, 200);
    assert_eq!(status(&site, &site.key()).await, 200);
    assert_eq!(status(&site, &site.agent()).await, 429);

    let closed = Site::with("tools.'models/*'.call = 'none'").await;
    assert_eq!(status(&closed, &closed.key()).await, 403);
}

#[tokio::test]
async fn with_privacy_off_only_secrets_are_blocked() {
    let site = Site::with("privacy.enabled = false").await;
    site.say(&site.key(), "user", &format!("{INES} {PROVIDER_KEY}")).await;
    let sent: Value = site.provider.last().1.parse().unwrap();
    let expected = json!([{"role": "user", "content": format!("{INES} [BLOCKED_SECRET]")}]);
    assert_eq!(sent["messages"], expected);
}

#[tokio::test]
async fn a_gateway_needs_no_tool_server_beside_a_model() {
    let settings =
        |model: &str| toml::from_str::<Config>(&format!("[models.main]\n{model}")).unwrap();
    let state = tempfile::tempdir().unwrap();
    let stores = StateDir::at(state.path()).open_stores().await.unwrap();
    let config = settings("url = 'http://127.0.0.1:1'");
    let gateway = Gateway::start(config, key().into(), stores).await.unwrap();
    let probe = http::Request::get("/readyz").body(axum::body::Body::empty()).unwrap();
    let ready = tower_service::Service::call(&mut gateway.router(), probe).await.unwrap();
    assert_eq!(ready.status(), 200);

    let unset = settings("url = 'http://127.0.0.1:1'\napi_key = '${NOT_SET_ANYWHERE}'");
    let error = Gateway::check(&unset).await.unwrap_err().to_string();
    assert!(error.contains("models.main.api_key") && error.contains("NOT_SET_ANYWHERE"), "{error}");
}
