//! A scripted model behind OpenAI's Chat Completions, on loopback. It shows what it is sent.

use axum::{Router, routing::post};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::output::data as say;

/// Returns the model's base URL. It is served until the program ends.
pub(super) async fn start() -> std::io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let routes = Router::new().route("/v1/chat/completions", post(answer));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

/// Mails the last word of the user's message, and then says that it has.
async fn answer(request: String) -> Result<String, String> {
    let request: Value = serde_json::from_str(&request).map_err(|error| error.to_string())?;
    let said_by = |role: &str| {
        let mut messages = request.get("messages")?.as_array()?.iter();
        messages.find(|it| it.get("role") == Some(&role.into()))?.get("content")?.as_str()
    };
    let prompt = said_by("user").unwrap_or_default();
    let to = prompt.rsplit(' ').next().unwrap_or_default();
    let result = said_by("tool");
    say(format_args!("   {:<7}reads: {}", "model", result.unwrap_or(prompt)))
        .map_err(|error| error.to_string())?;

    let message = if result.is_some() {
        json!({"role": "assistant", "content": format!("I have sent it to {to}.")})
    } else {
        let function = json!({"name": "send_mail", "arguments": json!({"to": to}).to_string()});
        let call = json!({"id": "call_1", "type": "function", "function": function});
        json!({"role": "assistant", "tool_calls": [call]})
    };
    Ok(json!({"choices": [{"index": 0, "message": message}]}).to_string())
}
