//! A host program whose only change is its model's base URL and API key.

use anyhow::{Context, anyhow, ensure};
use ig_client::transport::{HttpTransport, Transport, http::Request};
use ig_core::SecretString;
use serde_json::{Value, json};

pub(super) struct Host {
    pub(super) base_url: String,
    pub(super) api_key: SecretString,
    pub(super) messages: Vec<Value>,
}

impl Host {
    /// Adds `message` to the conversation, and returns the model's next one.
    pub(super) async fn send(&mut self, message: Value) -> anyhow::Result<Value> {
        self.messages.push(message);
        let body = json!({"model": "scripted", "messages": self.messages});
        let request = Request::post(format!("{}/chat/completions", self.base_url))
            .header("authorization", format!("Bearer {}", self.api_key.expose()))
            .body(body.to_string().into())?;
        let response = HttpTransport::for_url(request.uri())?.send(request).await;
        let response = response.map_err(|error| anyhow!(error))?;
        let answer: Value = serde_json::from_slice(response.body())?;
        ensure!(response.status().is_success(), "the model went wrong: {answer}");
        let message = answer.pointer("/choices/0/message").context("the answer is empty")?;
        self.messages.push(message.clone());
        Ok(message.clone())
    }
}
