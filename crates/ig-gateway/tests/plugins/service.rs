use ig_gate_traits::Intent;
use ig_gateway::IntentConfig;
use serde_json::json;
use tokio::net::TcpListener;

use crate::harness::{Mock, config, extract};

fn at(url: &str) -> IntentConfig {
    let mut config = config(&format!("url = '{url}'"));
    config.api_key = Some("only for chat".into());
    config
}

#[tokio::test]
async fn the_contract_is_intentgates() {
    let intent = json!({
        "summary": "Look up", "allowed_tools": ["unlisted"], "forbidden_tools": null,
        "confidence": 0.5, "rationale": "because",
    });
    let mock = Mock::answering(200, json!({ "intent": intent, "model": "m" })).await;
    let intent = extract(&at(&format!("{}/base/?v=1", mock.url)), "where is it?").await.unwrap();
    let expected = Intent {
        summary: "Look up".into(),
        allowed_tools: vec!["unlisted".into()],
        forbidden_tools: Vec::new(),
        confidence: 0.5,
    };
    assert_eq!(intent, expected);

    let seen = mock.take().remove(0);
    assert_eq!(seen.target, "/base/v1/extract?v=1");
    assert_eq!(seen.body, json!({ "prompt": "where is it?", "agent_id": "support" }));
    assert!(!seen.headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_bad_reply_is_an_error_that_quotes_nothing() {
    let too_long = json!({ "intent": { "summary": "private".repeat(200_000) } }).to_string();
    for (status, body, problem) in [
        (500, "private", "status 500"),
        (307, "private", "status 307"),
        (200, "private", "not the expected JSON"),
        (200, r#"{"error":"private"}"#, "not the expected JSON"),
        (200, r#"{"intent":{"allowed_tools":"private"}}"#, "not the expected JSON"),
        (200, &too_long, "longer than the limit"),
    ] {
        let mock = Mock::answering(status, body).await;
        let error =
            extract(&at(&format!("{}/?key=private", mock.url)), "private").await.unwrap_err();
        assert!(error.contains(problem) && !error.contains("private"), "{error}");
        assert_eq!(mock.take().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_service_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let error = extract(&at(&format!("http://{}", silent.local_addr().unwrap())), "hello").await;
    assert_eq!(error.unwrap_err(), "no answer within 10000 ms");
}
