//! A model's provider that records what it is sent, and answers as it is told.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use http::request::Parts;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

#[derive(Default)]
struct Log {
    received: Vec<(Parts, String)>,
    script: VecDeque<Response>,
}

pub(super) struct Provider {
    pub(super) url: String,
    log: Arc<Mutex<Log>>,
}

impl Provider {
    pub(super) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Arc::<Mutex<Log>>::default();
        let shared = Arc::clone(&log);
        let answer = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let mut log = shared.lock().unwrap();
            log.received.push((head, String::from_utf8(body.into()).unwrap()));
            log.script.pop_front().unwrap_or_else(|| "{}".into_response())
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, log }
    }

    pub(super) fn then(&self, response: impl IntoResponse) {
        self.log.lock().unwrap().script.push_back(response.into_response());
    }

    pub(super) fn then_message(&self, message: &Value) {
        let usage = json!({"prompt_tokens": 11, "completion_tokens": 7});
        self.then(json!({"choices": [{"message": message}], "usage": usage}).to_string());
    }

    /// The next answer is an event stream, which ends when the sender is dropped.
    pub(super) fn then_stream(&self) -> mpsc::UnboundedSender<String> {
        self.then_pieces("text/event-stream")
    }

    pub(super) fn then_pieces(&self, media_type: &'static str) -> mpsc::UnboundedSender<String> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let body = stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|next| next.map(Ok::<_, Infallible>))
        });
        self.then(([("content-type", media_type)], Body::from_stream(body)));
        sender
    }

    pub(super) fn received(&self) -> Vec<(Parts, String)> {
        self.log.lock().unwrap().received.clone()
    }

    pub(super) fn last(&self) -> (Parts, String) {
        self.received().pop().unwrap()
    }
}
