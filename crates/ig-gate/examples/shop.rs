//! An axum service that offers one action to agents and guards its pages.
//!
//! `cargo run -p ig-gate --example shop` prints commands to try.

use std::error::Error;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use axum::{Extension, Router, routing::get};
use ig_gate::jwt::{JwtAuth, Keys};
use ig_gate::layer::{ReadLayer, TOOL_CALL_PATH, ToolCallLayer, bearer_auth};
use ig_gate::*;

struct Orders {
    refunds: AtomicU64,
    limit: RateSpec,
}

#[async_trait]
impl LiveBinding for Orders {
    fn tag(&self) -> &str {
        "orders"
    }

    fn rate_limit(&self) -> Option<RateSpec> {
        Some(self.limit)
    }

    async fn call_action(
        &self,
        _refund: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, ActionError> {
        let order = arguments.first().and_then(|argument| argument.get("order")?.as_u64());
        let order = order.ok_or(ActionError::InvalidParams("give the order's number".into()))?;
        self.refunds.fetch_add(1, Ordering::Relaxed);
        Ok(json!({"refunded": order}))
    }

    fn get_signal(&self, _refunds: &str) -> Result<Value, ActionError> {
        Ok(self.refunds.load(Ordering::Relaxed).into())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // A real service takes its keys from its issuer, with `Keys::jwks_url`.
    let secret = b"a secret for this example and nothing else";

    let registry = BindingRegistry::default();
    registry.mount(Orders { refunds: AtomicU64::new(0), limit: "3/min".parse()? });
    let orders = AgentMetadata::new("orders")
        .call_policy(CallPolicy::scope("orders:refund"))
        .action("refund", json!({"order": "number"}))
        .state("refunds", json!("number"));
    let service = AgentService::builder(registry.view())
        .agent(orders)
        .auth(JwtAuth::new("example-issuer", "shop", Keys::secret(secret)?)?)
        .resolve_auth(bearer_auth)
        .rate_limiter(InMemoryRateLimiter::default())
        .build()?;

    let manifest = serde_json::to_string(service.manifest())?;
    let catalog = get(async || "tea, cake\n").layer(ReadLayer::new(&service, ReadPolicy::Agents));
    let account =
        get(async |Extension(who): Extension<Principal>| format!("hello, {}\n", who.class()));
    let app = Router::new()
        .route("/tools", get(async || manifest))
        .route("/catalog", catalog)
        .route("/account", account.layer(ReadLayer::new(&service, ReadPolicy::Verified)))
        .layer(ToolCallLayer::new(&service));

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    print_commands(&format!("http://{}", listener.local_addr()?), secret)?;
    Ok(axum::serve(listener, app).await?)
}

fn print_commands(url: &str, secret: &[u8]) -> Result<(), Box<dyn Error>> {
    let exp = UNIX_EPOCH.elapsed()?.as_secs() + 3600;
    let claims = json!({"iss": "example-issuer", "aud": "shop", "exp": exp, "sub": "bot", "scope": "orders:refund"});
    let key = jsonwebtoken::EncodingKey::from_secret(secret)?;
    let token = jsonwebtoken::encode(&Default::default(), &claims, &key)?;
    let refund = r#"-d '{"tool":"orders/refund","params":{"order":7}}'"#;
    println!("AUTH='Authorization: Bearer {token}'");
    println!("curl {url}/tools");
    println!("curl {url}{TOOL_CALL_PATH} {refund}   # 401");
    println!("curl {url}{TOOL_CALL_PATH} {refund} -H \"$AUTH\"   # three times, then 429");
    println!("curl {url}/catalog -A GPTBot/1.2   # 403");
    println!("curl {url}/account -H \"$AUTH\"");
    Ok(())
}
