//! The two layers, in an axum application.

use axum::routing::{any, get};
use axum::{Extension, Router, body::Body};
use http::{Request, Response};
use ig_gate::layer::{ReadLayer, TOOL_CALL_PATH, ToolCallLayer, bearer_auth};
use ig_gate::*;
use tower_service::Service;

use crate::doubles::*;

const ADD: &str = r#"{"tool":"cart/add","params":[1]}"#;

fn shop(entitled: Option<bool>, log: &Log) -> AgentServiceBuilder {
    serving(Cart { limit: Some("1/min"), ..Cart::default() }, CallPolicy::scope("buy"))
        .auth(Auth::default())
        .auth_discovery_url("https://shop.example/login")
        .entitlements(
            Entitlements::default().live("buy", LiveScope::new(Answering(log.clone(), entitled))),
        )
        .rate_limiter(InMemoryRateLimiter::default())
}

fn tools(builder: AgentServiceBuilder) -> Router {
    let layer = ToolCallLayer::new(&builder.build().unwrap()).max_body_bytes(1000).max_values(10);
    Router::new().fallback(any(async |body: String| format!("passed {body}"))).layer(layer)
}

fn as_buyer() -> http::request::Builder {
    Request::builder().header("authorization", format!("bearer {}", credential("bot", "buy")))
}

async fn send(app: &Router, request: http::request::Builder, body: &str) -> Response<String> {
    let response =
        app.clone().call(request.body(Body::from(body.to_owned())).unwrap()).await.unwrap();
    let (head, body) = response.into_parts();
    Response::from_parts(
        head,
        String::from_utf8(axum::body::to_bytes(body, 9999).await.unwrap().into()).unwrap(),
    )
}

async fn post(
    app: &Router,
    request: http::request::Builder,
    body: &str,
) -> (Response<String>, Value) {
    let response = send(app, request.method("POST").uri(TOOL_CALL_PATH), body).await;
    let envelope: Value = serde_json::from_str(response.body()).unwrap();
    assert_eq!(envelope.get("code").unwrap_or(&json!(200)), response.status().as_u16());
    (response, envelope)
}

#[tokio::test]
async fn the_status_and_headers_follow_the_envelope() {
    let app = tools(shop(Some(true), &Log::default()).resolve_auth(bearer_auth));
    let (anonymous, _) = post(&app, Request::builder(), ADD).await;
    assert_eq!(
        anonymous.headers()["www-authenticate"],
        r#"Bearer resource_metadata="https://shop.example/login""#
    );
    assert_eq!(
        post(&app, as_buyer().header("authorization", "Bearer second"), ADD).await.0.status(),
        401
    );
    assert_eq!(post(&app, as_buyer(), ADD).await.1, json!({"result": [1]}));

    let (limited, _) = post(&app, as_buyer(), ADD).await;
    let wait: u64 = limited.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!(limited.status() == 429 && (1..=60).contains(&wait));

    let (outage, _) =
        post(&tools(shop(None, &Log::default()).resolve_auth(bearer_auth)), as_buyer(), ADD).await;
    assert!(outage.status() == 503 && outage.headers()["retry-after"] == "30");
}

#[tokio::test]
async fn without_resolve_auth_every_request_is_anonymous() {
    assert_eq!(
        post(&tools(shop(Some(true), &Log::default())), as_buyer(), ADD).await.0.status(),
        401
    );
}

#[tokio::test]
async fn a_web_page_cannot_post_a_form_to_a_tool() {
    let app = tools(serving(Cart::default(), CallPolicy::Anonymous));
    for (media_type, status) in
        [("text/plain; application/json", 400), ("Application/JSON; charset=utf-8", 200)]
    {
        let request = Request::builder()
            .header("origin", "https://other.example")
            .header("content-type", media_type);
        assert_eq!(post(&app, request, ADD).await.0.status(), status);
    }
}

#[tokio::test]
async fn other_requests_pass_through_with_their_bodies() {
    let app = tools(shop(Some(true), &Log::default()));
    for (method, path) in [("GET", TOOL_CALL_PATH), ("POST", "/__aihu/tools/call/x"), ("POST", "/")]
    {
        assert_eq!(
            send(&app, Request::builder().method(method).uri(path), "body").await.body(),
            "passed body"
        );
    }
}

#[tokio::test]
async fn bad_or_oversized_json_is_refused() {
    let app = tools(shop(Some(true), &Log::default()).resolve_auth(bearer_auth));
    let deep = format!(r#"{{"tool":"cart/add","params":{}}}"#, "[".repeat(200) + &"]".repeat(200));
    for body in [
        "",
        "{",
        "{}",
        r#"["cart/add"]"#,
        r#"{"tool":1}"#,
        r#"{"tool":"cart/add","Params":1}"#,
        r#"{"tool":"cart/add","params":{"a":1,"a":2}}"#,
        r#"{"tool":"cart/add"} x"#,
        &deep,
    ] {
        assert_eq!(post(&app, as_buyer(), body).await.1["code"], 400, "{body}");
    }
    let long_key = format!(r#"{{"{}":1}}"#, "k".repeat(900));
    assert!(post(&app, as_buyer(), &long_key).await.1["error"].as_str().unwrap().len() < 400);
    let (_, too_many) =
        post(&app, as_buyer(), r#"{"tool":"cart/add","params":[1,2,3,4,5,6,7,8]}"#).await;
    assert!(
        too_many["code"] == 413 && too_many["error"].as_str().unwrap().contains("limit of 10 JSON")
    );
    let (_, too_long) = post(&app, as_buyer(), &format!("{ADD:1001}")).await;
    assert!(
        too_long["code"] == 413
            && too_long["error"].as_str().unwrap().contains("limit of 1000 bytes")
    );
    assert_eq!(post(&app, as_buyer(), &format!("{ADD:1000}")).await.0.status(), 200);
}

fn page(service: &AgentService, policy: Value) -> Router {
    let layer = ReadLayer::new(service, serde_json::from_value(policy).unwrap());
    Router::new()
        .route(
            "/",
            get(async |Extension(who): Extension<Principal>| {
                ([("cache-control", "Public, max-age=5, s-maxage=600")], who.class())
            }),
        )
        .layer(layer)
}

#[tokio::test]
async fn the_read_layer_enforces_both_tiers() {
    let service = shop(Some(false), &Log::default()).resolve_auth(bearer_auth).build().unwrap();
    let crawler = |name: &[u8]| Request::builder().header("user-agent", name);
    let person = || Request::builder().extension(Session { sub: "ann".into(), scopes: vec![] });
    for (policy, request, status, text) in [
        (json!("agents"), crawler(b"Googlebot"), 200, "anonymous"),
        (json!("agents"), crawler(b"GPTBot \xff"), 403, "UA_REFUSED"),
        (
            json!("agents"),
            crawler(b"GPTBot").header("authorization", "Bearer junk"),
            403,
            "UA_REFUSED",
        ),
        (json!("none"), as_buyer().header("user-agent", "GPTBot"), 200, "scoped-agent"),
        (json!("verified"), crawler(b"Firefox"), 401, "authDiscoveryUrl"),
        (json!("human"), as_buyer(), 403, "HUMAN_ONLY"),
        (json!("human"), person(), 200, "human-session"),
        (json!({"scope": "buy"}), person(), 403, "SCOPE_DENIED"),
        (json!({"scope": "buy"}), as_buyer(), 403, "ENTITLEMENT_DENIED"),
    ] {
        let response = send(&page(&service, policy), request, "").await;
        assert!(
            response.status() == status && response.body().contains(text),
            "{text}: {response:?}"
        );
    }
}

#[tokio::test]
async fn a_guarded_page_is_marked_for_caches_and_nested_layers_share_one_live_check() {
    let log = Log::default();
    let service = shop(Some(true), &log).resolve_auth(bearer_auth).build().unwrap();
    let scoped = ReadLayer::new(&service, ReadPolicy::Scope(ScopeValue::new("buy").unwrap()));
    let response =
        send(&page(&service, json!({"scope": "buy"})).layer(scoped), as_buyer(), "").await;
    assert_eq!(
        (response.headers()["cache-control"].to_str().unwrap(), log.take().len()),
        ("max-age=5, private", 1)
    );

    let public = send(&page(&service, json!("search")), Request::builder(), "").await;
    assert_eq!(public.headers()["vary"], "user-agent, authorization, cookie");
}
