//! What a caller learns when the intent extractor is down.

use http::StatusCode;
use ig_client::{Error, ToolCall};
use tokio::net::TcpListener;

use crate::harness::{Harness, any_tool};

#[tokio::test]
async fn the_models_retry_after_reaches_the_caller_whole() {
    const DECADE: u64 = 10 * 365 * 86_400;
    for (status, header, expected) in [
        (429, "120", 120..121),
        (500, "1.5", 2..3),
        (503, "Fri, 01 Jan 2100 00:00:00 GMT", DECADE..10 * DECADE),
        (503, "soon", 1..2),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answer = (StatusCode::from_u16(status).unwrap(), [("retry-after", header)]);
        let model = axum::Router::new().fallback(async move || answer);
        tokio::spawn(axum::serve(listener, model).into_future());
        let settings = format!("chat = {{ url = '{url}', model = 'tiny' }}");
        let harness =
            Harness::start_with(|config, _| config.intent = toml::from_str(&settings).unwrap())
                .await;

        let call = ToolCall::new("echo").intent_prompt("hello");
        let error = harness.client(&any_tool()).tool_call(call).await.unwrap_err();
        let Error::Unavailable { retry_after: Some(wait), .. } = error else { panic!("{error}") };
        assert!(expected.contains(&wait.as_secs()), "{header}: {wait:?}");
    }
}
