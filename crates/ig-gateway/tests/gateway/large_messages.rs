//! Results that must take turns, and requests that are too much for a policy.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Harness, any_tool, assert_refused};
use crate::tool_server::Scripted;

#[tokio::test]
async fn results_that_do_not_fit_together_are_all_served_and_protected() {
    let harness = Harness::with_settings("limits.reply_room_bytes = 400000").await;
    let filler = "all is well. ".repeat(25_000);
    let result =
        json!({"content": [{"type": "text", "text": filler.clone() + "ann@fernmail.net"}]});
    for _ in 0..3 {
        harness.tools.then_result(&result);
        let reply = format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#);
        harness.tools.then(Scripted::Events(format!("data: {reply}\n\n")));
    }
    let tokens = [any_tool(), any_tool()];
    let calls = tokens.iter().cycle().take(6).map(|token| harness.call(token, "read"));
    for outcome in join_all(calls).await {
        let text = outcome.unwrap().text();
        assert!(text.strip_prefix(&filler).unwrap().starts_with("[EMAIL_"));
    }
}

#[tokio::test]
async fn a_policy_is_not_given_more_values_than_the_limit() {
    let rules = r#"decision := {"allow": count(input.args.rows) > 0}"#;
    let harness = Harness::with_policy("limits.policy_values = 101", rules).await;
    let token = any_tool();
    let rows = |count| json!({"rows": vec![json!({"a": 1}); count]});
    harness.call_with(&token, "read", rows(50)).await.unwrap();
    let outcome = harness.call_with(&token, "read", rows(51)).await;
    assert_refused(outcome, -32012, "limits.policy_values");
    assert_eq!(harness.tools.calls(), 1);
}
