//! What the gate adds to checking a JWT, and what the plugin's cache saves.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use anyhow::{Context as _, Result};
use ig_gate::jwt::{JwtAuth, Keys};
use ig_gate::*;

use crate::table::{self, grouped};
use crate::timing::side_by_side;

struct Orders(RateSpec);

#[async_trait]
impl LiveBinding for Orders {
    fn tag(&self) -> &str {
        "orders"
    }

    async fn call_action(&self, _: &str, _: Vec<Value>) -> Result<Value, ActionError> {
        Ok(Value::Null)
    }

    fn scope(&self) -> Option<&str> {
        Some("write")
    }

    fn rate_limit(&self) -> Option<RateSpec> {
        Some(self.0)
    }
}

struct Yes;

#[async_trait]
impl EntitlementResolver for Yes {
    async fn resolve(&self, _: EntitlementQuery<'_>) -> Result<bool, PluginError> {
        Ok(true)
    }
}

pub fn run() -> Result<()> {
    let made: Value =
        serde_json::from_str(include_str!("../../../crates/ig-gate/tests/gate/pyjwt.json"))?;
    table::start(
        "The gate, in µs",
        "Algorithm | Tags | Verify a JWT | Repeat it | Faster | Whole call | The gate adds",
    );
    for (algorithm, tags) in [("ES256", 1), ("ES256", 10_000), ("RS256", 1), ("EdDSA", 1)] {
        let token = made["good"][algorithm].as_str().context("no token")?;
        let pem = made["pem"][algorithm].as_str().context("no key")?;
        let auth = || JwtAuth::new("issuer", "shop", Keys::pem(pem)?);
        let (forgetful, remembering) = (auth()?.cache_capacity(0), auth()?);
        let (service, context) = (service(auth()?, tags)?, RequestContext::with_jwt(token));

        let [verified, remembered, whole] = side_by_side([
            &|| at_once(forgetful.verify(black_box(token))).is_some(),
            &|| at_once(remembering.verify(black_box(token))).is_some(),
            &|| {
                at_once(service.handle_tool_call(black_box("orders/refund"), Value::Null, &context))
                    .status()
                    == 200
            },
        ]);
        let (gain, added) = (verified / remembered, whole - remembered);
        println!(
            "| {algorithm} | {} | {verified:.2} | {remembered:.2} | {gain:.0}x | {whole:.2} | {added:.2} |",
            grouped(tags as f64)
        );
    }
    Ok(())
}

/// Every rung is in use: two scopes, a cached live entitlement and a rate limit.
fn service(auth: JwtAuth, tags: usize) -> Result<AgentService> {
    let registry = BindingRegistry::default();
    registry.mount(Orders("4000000000/min".parse()?));
    let live = LiveScope::new(Yes).cache(Duration::from_hours(1), 1000);
    let builder = AgentService::builder(registry.view())
        .agent(
            AgentMetadata::new("orders")
                .call_policy(CallPolicy::scope("read"))
                .action("refund", json!({})),
        )
        .auth(auth)
        .entitlements(Entitlements::default().live("write", live))
        .rate_limiter(InMemoryRateLimiter::default());
    Ok((1..tags)
        .map(|tag| AgentMetadata::new(tag.to_string()))
        .fold(builder, AgentServiceBuilder::agent)
        .build()?)
}

fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("nothing here has to wait"),
    }
}
