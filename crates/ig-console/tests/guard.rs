//! What the console lets through to the admin API.
#![cfg(test)]

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use ig_console::{AdminApi, Console, Operator, async_trait};
use ig_core::MasterKey;
use ig_store::{InMemoryStore, RecordKeeper};
use serde_json::{Value, json};
use tower_service::Service;

const HOST: (&str, &str) = ("host", "127.0.0.1:8090");

struct Echo;

#[async_trait]
impl AdminApi for Echo {
    async fn call(&self, _: Operator, request: Request) -> Response {
        let headers: Vec<_> = request.headers().keys().map(|name| name.as_str()).collect();
        json!({"uri": request.uri().to_string(), "headers": headers}).to_string().into_response()
    }
}

struct Visitor {
    routes: Router,
    ticket: String,
    cookie: String,
    key: String,
}

impl Visitor {
    async fn signed_in() -> Self {
        let keys = MasterKey::generate().unwrap().into();
        let keeper = RecordKeeper::new(Arc::new(InMemoryStore::default()), &keys);
        let console = Console::new(Arc::new(Echo), &keeper, None);
        let link = console.one_time_link("").await.unwrap();
        let ticket = link.expose().split_once("ticket=").unwrap().1.into();
        let mut visitor =
            Self { routes: console.router(), ticket, cookie: String::new(), key: String::new() };
        let response = visitor.redeem().await;
        let cookie = response.headers()["set-cookie"].to_str().unwrap();
        assert!(cookie.contains("; HttpOnly; SameSite=Strict"), "{cookie}");
        visitor.cookie = cookie.split_once(';').unwrap().0.into();
        visitor.key = json_of(response).await["key"].as_str().unwrap().into();
        visitor
    }

    async fn redeem(&self) -> Response {
        let headers = [HOST, ("content-type", "application/json")];
        self.send("POST /console/session", &headers, json!({"ticket": self.ticket})).await
    }

    async fn send(&self, line: &str, headers: &[(&str, &str)], body: Value) -> Response {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = Request::builder().method(method).uri(path);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        self.routes.clone().call(request.body(Body::from(body.to_string())).unwrap()).await.unwrap()
    }

    /// Sends what the page's script would, and these headers too.
    async fn ask(&self, line: &str, more: &[(&str, &str)]) -> Response {
        let own = [HOST, ("cookie", &self.cookie), ("x-console-key", &self.key)];
        self.send(line, &[&own, more].concat(), json!({})).await
    }
}

async fn json_of(response: Response) -> Value {
    serde_json::from_slice(&to_bytes(response.into_body(), usize::MAX).await.unwrap()).unwrap()
}

#[tokio::test]
async fn a_link_works_once_and_signing_out_ends_its_session() {
    let visitor = Visitor::signed_in().await;
    assert_eq!(visitor.redeem().await.status(), 401);
    let reply = visitor.ask("GET /console/api/audit?tool=a%20b", &[("authorization", "x")]).await;
    assert_eq!(
        json_of(reply).await,
        json!({"uri": "/v1/admin/audit?tool=a%20b", "headers": ["host"]})
    );

    visitor.ask("DELETE /console/session", &[]).await;
    assert_eq!(visitor.ask("GET /console/api/audit", &[]).await.status(), 401);
}

#[tokio::test]
async fn neither_half_of_a_session_is_enough() {
    let visitor = Visitor::signed_in().await;
    for half in [("cookie", &*visitor.cookie), ("x-console-key", &visitor.key)] {
        let response = visitor.send("POST /console/api/mint", &[HOST, half], json!({})).await;
        assert_eq!(response.status(), 401);
    }
}

#[tokio::test]
async fn a_request_from_another_site_is_refused_even_with_a_session() {
    let visitor = Visitor::signed_in().await;
    for (header, status) in [
        (("origin", "http://127.0.0.1:8090"), 200),
        (("origin", "http://127.0.0.1:3000"), 403),
        (("origin", "https://elsewhere.example"), 403),
        (("origin", "null"), 403),
        (("sec-fetch-site", "same-origin"), 200),
        (("sec-fetch-site", "same-site"), 403),
    ] {
        let response = visitor.ask("POST /console/api/mint", &[header]).await;
        assert_eq!(response.status(), status, "{header:?}");
    }
}

#[tokio::test]
async fn only_a_loopback_name_gets_the_page_and_it_has_a_strict_policy() {
    let visitor = Visitor::signed_in().await;
    for (host, status) in [
        ("localhost:9", 200),
        ("[::1]:8090", 200),
        ("rebound.example:8090", 403),
        ("127.0.0.1.rebound.example", 403),
        ("localhost.rebound.example", 403),
        ("rebound.example@localhost", 403),
        ("0.0.0.0:8090", 403),
        ("", 403),
    ] {
        let response = visitor.send("GET /console/", &[("host", host)], Value::Null).await;
        assert_eq!(response.status(), status, "{host}");
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    }
}

#[tokio::test]
async fn a_route_that_no_screen_uses_stays_closed() {
    let visitor = Visitor::signed_in().await;
    for line in ["POST reveal-key", "POST renew", "GET mint", "GET audit/verify", "GET audit/../x"]
    {
        let response = visitor.ask(&line.replace(' ', " /console/api/"), &[]).await;
        assert_eq!(response.status(), 404, "{line}");
    }
}
