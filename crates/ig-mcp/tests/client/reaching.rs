//! Redirects, and the HTTP+SSE transport.

use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Response};
use http::{HeaderValue, Method, StatusCode};
use ig_mcp::client::{
    Authorizer, Credential, HttpEndpoint, Options, Rejection, SessionPool, UpstreamError,
};

use crate::scripted::*;

fn redirect(status: u16, to: &str) -> Option<Response> {
    Some((StatusCode::from_u16(status).unwrap(), [("location", to)]).into_response())
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed_and_remembered_if_it_is_for_good() {
    for (status, to, is_for_good) in [(307, "/mcp/", true), (308, "v2", true), (307, "/b", false)] {
        let server =
            Scripted::start(move |seen| redirect(status, to).filter(|_| seen.uri == "/mcp")).await;
        assert_eq!(call(&server.connect().await.unwrap(), "a").await, "done");
        assert_eq!(server.count("tools/call"), if is_for_good { 1 } else { 2 }, "{to}");
    }
}

#[tokio::test]
async fn no_other_redirect_is_followed() {
    let other = Scripted::start(|_| None).await;
    for (status, to) in [(307, other.origin.clone()), (302, "/b".into()), (307, "/mcp".into())] {
        let server =
            Scripted::start(move |seen| redirect(status, &to).filter(|_| seen.uri == "/mcp")).await;
        let error = server.connect().await.unwrap_err().to_string();
        assert!(error.contains("give the final URL"), "{error}");
    }
    assert!(other.seen(|_| true).is_empty());
}

/// A server on HTTP+SSE that wants its messages at `post_url`. Its tool `quit` ends the stream.
async fn on_http_sse(post_url: String) -> Scripted {
    let stream = Mutex::new(None);
    Scripted::start(move |seen| {
        let mut stream = stream.lock().unwrap();
        if seen.verb == Method::GET {
            let (sender, events) = open_body();
            sender.send(format!("event: endpoint\ndata: {post_url}\n\ndata: ping\n\n")).unwrap();
            *stream = Some(sender);
            return body(EVENTS, events);
        }
        if seen.uri != "/messages?session=1" {
            return status(405);
        }
        if seen.message["params"]["name"] == "quit" {
            *stream = None;
        } else if let Some(reply) = seen.usual_reply() {
            stream.as_ref().unwrap().send(format!("event: message\ndata: {reply}\n\n")).unwrap();
        }
        status(202)
    })
    .await
}

#[tokio::test]
async fn a_server_on_http_sse_is_found_and_its_session_ends_with_its_stream() {
    let server = on_http_sse("/messages?session=1".into()).await;
    let pool = server.connect().await.unwrap();
    assert_eq!(call(&pool, "a").await, "done");
    assert!(call(&pool, "quit").await.contains("its event stream ended"));
    assert_eq!(call(&pool, "a").await, "done");
    assert_eq!(server.seen(|seen| seen.verb == Method::GET).len(), 2);
    assert_eq!(server.count("tools/call"), 3);
}

#[tokio::test]
async fn messages_are_posted_to_no_other_origin() {
    let other = Scripted::start(|_| None).await;
    let server = on_http_sse(format!("{}/messages", other.origin)).await;
    assert!(server.connect().await.unwrap_err().to_string().contains("another origin"));
    assert!(other.seen(|_| true).is_empty());
}

struct Fixed;

#[async_trait::async_trait]
impl Authorizer for Fixed {
    async fn credential(&self) -> Result<Option<Credential>, UpstreamError> {
        Ok(Some(Credential::new(HeaderValue::from_static("Bearer t"), 1)))
    }

    async fn rejected(&self, _: Rejection<'_>) -> Result<bool, UpstreamError> {
        Ok(false)
    }
}

#[tokio::test]
async fn every_request_of_http_sse_has_the_authorizers_credential() {
    let server = on_http_sse("messages?session=1".into()).await;
    let mut endpoint = HttpEndpoint::new(&format!("{}/sse", server.origin)).unwrap();
    endpoint.set_authorizer(Arc::new(Fixed));
    let pool = SessionPool::connect(endpoint, Options::default()).await.unwrap();
    assert_eq!(call(&pool, "a").await, "done");
    assert!(server.seen(|seen| !seen.headers.contains_key("authorization")).is_empty());
}
