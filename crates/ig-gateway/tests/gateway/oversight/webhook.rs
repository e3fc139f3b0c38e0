use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::{Router, routing::post};
use http::{HeaderMap, StatusCode};
use ig_capability::Mint;
use ig_core::crypto::hmac_sha256;
use ig_gateway::{Config, Gateway, StateDir};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{ESCALATE_WIPE, INES, config_of, look_up_ines};
use crate::harness::{Harness, any_tool, eventually, key};

const SECRET: &str = "a made-up signing secret";

/// Answers as Slack does, and keeps all that it is sent.
#[derive(Default)]
pub(crate) struct Receiver {
    requests: Mutex<Vec<(HeaderMap, String)>>,
    is_down: AtomicBool,
}

impl Receiver {
    /// Starts one, and makes it the webhook of `config`.
    pub(crate) async fn start_for(config: &mut Config) -> Arc<Self> {
        let receiver = Arc::new(Self::default());
        let shared = Arc::clone(&receiver);
        let take = move |headers: HeaderMap, body: String| async move {
            let is_down = shared.is_down.load(SeqCst);
            shared.requests.lock().unwrap().push((headers, body));
            if is_down { (StatusCode::SERVICE_UNAVAILABLE, "down") } else { (StatusCode::OK, "ok") }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        config.webhook.url = Some(format!("http://{}/hook", listener.local_addr().unwrap()).into());
        config.webhook.secret = Some(SECRET.into());
        let routes = Router::new().route("/hook", post(take));
        tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        receiver
    }

    /// Waits for this many requests, and checks that each is signed.
    pub(crate) async fn messages(&self, count: usize) -> Vec<Value> {
        eventually(|| self.requests.lock().unwrap().len() >= count).await;
        let read = |(headers, body): &(HeaderMap, String)| {
            let tag = hex::encode(hmac_sha256(SECRET.as_bytes(), body.as_bytes()).expose());
            assert_eq!(headers["x-intentgate-signature"], format!("sha256={tag}"));
            assert_eq!(headers["content-type"], "application/json");
            body.parse().unwrap()
        };
        self.requests.lock().unwrap().iter().map(read).collect()
    }
}

#[tokio::test]
async fn an_approval_is_announced_once_with_a_link_and_no_value() {
    let settings = "approvals.async = true\naudit_arguments = true\ntools.wipe.grant = ['EMAIL']";
    let (mut config, _policy) = config_of(settings, ESCALATE_WIPE);
    let receiver = Receiver::start_for(&mut config).await;
    let harness = Harness::start_from(config, |_, _| ()).await;
    let token = Mint::new("jo.baker@example.com <!channel> `\n").issue(&key()).unwrap();
    let arguments = json!({"to": format!("Zxq {}", look_up_ines(&harness, &token).await)});
    let ask = || harness.call_with(&token, "wipe", arguments.clone());
    let error = ask().await.unwrap_err();
    ask().await.unwrap_err();

    receiver.messages(1).await;
    tokio::time::sleep(Duration::from_millis(1500)).await;
    let [message] = &receiver.messages(1).await[..] else { panic!("it was sent again") };
    let link = format!("http://127.0.0.1:8090/console/#/approvals/{}", error.pending_id().unwrap());
    assert_eq!(
        [&message["event"], &message["tool"], &message["link"]],
        ["approval.pending", "wipe", &link]
    );
    let text = message["text"].as_str().unwrap();
    assert!(text.contains(&format!("<{link}|")) && text.contains("&lt;!channel&gt;"), "{text}");
    assert_eq!(text.lines().count(), 2);
    for value in [INES, "jo.baker", "Zxq"] {
        assert!(!message.to_string().contains(value), "{message}");
    }
}

#[tokio::test]
async fn a_message_is_sent_again_until_it_is_taken_even_after_a_restart() {
    let (mut config, _policy) = config_of("approvals.async = true", ESCALATE_WIPE);
    let receiver = Receiver::start_for(&mut config).await;
    receiver.is_down.store(true, SeqCst);
    let harness = Harness::start_from(config.clone(), |_, _| ()).await;
    harness.call_with(&any_tool(), "wipe", json!({"to": "x"})).await.unwrap_err();
    receiver.messages(2).await;
    harness.gateway.close().await;

    receiver.is_down.store(false, SeqCst);
    config.upstream.set_url(&harness.tools.url);
    let stores = StateDir::at(harness.state.path()).open_stores().await.unwrap();
    let _second = Gateway::start(config, key().into(), stores).await.unwrap();
    let messages = receiver.messages(3).await;
    assert!(messages.iter().all(|message| *message == messages[0]));
}

#[tokio::test]
async fn a_malformed_url_is_a_mistake_that_does_not_quote_it() {
    let (config, _) = config_of("upstream.command = ['x']\nwebhook.url = 'hooks/T0/SECRET'", "");
    let error = Gateway::check(&config).await.unwrap_err().to_string();
    assert!(error.contains("webhook.url") && !error.contains("SECRET"), "{error}");
    assert!(!format!("{config:?}").contains("SECRET"));
}
