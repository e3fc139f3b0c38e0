use ig_client::ToolCall;
use serde_json::{Value, json};

use super::{ESCALATE_WIPE, INES, last_record, look_up_ines, read};
use crate::harness::{Harness, JWT, any_tool, jwt};
use crate::privacy::email_in;

const SETTINGS: &str = "approvals.async = true\ntools.wipe.grant = ['EMAIL']\n";

#[tokio::test]
async fn a_reviewer_sees_each_value_and_where_it_came_from() {
    let harness = Harness::with_policy(SETTINGS, ESCALATE_WIPE).await;
    let token = any_tool();
    let ines = look_up_ines(&harness, &token).await;
    let eve = email_in(read(&harness, &token, json!({"about": "copy eve@evil.example"})).await);
    let arguments = json!({"to": ines, "url": format!("https://x.example/?q={eve}")});
    let error = harness.call_with(&token, "wipe", arguments).await.unwrap_err();
    let id = error.pending_id().unwrap();

    let revealed = harness.admin().reveal_approval(id).await.unwrap();
    let real = json!({"to": INES, "url": "https://x.example/?q=eve@evil.example"});
    assert_eq!(revealed.args.parse::<Value>().unwrap(), real);
    let [to, url] = &revealed.values[..] else { panic!("{revealed:?}") };
    assert_eq!([&to.argument, &to.placeholder, &to.entity], ["to", &ines, "EMAIL"]);
    assert_eq!(to.value.as_deref(), Some(INES));
    assert_eq!(to.origins[0].tool, "read");
    assert_eq!(to.origins[0].field.as_deref(), Some("email"));
    assert_eq!(url.origins[0].field, None);
    assert!(!format!("{revealed:?}").contains(INES));

    let record = last_record(&harness).await;
    assert_eq!([&record.tool, &record.pending_id], ["admin/approvals/reveal", id]);
    assert!(!record.to_json().contains(INES));
    for (client, status) in
        [(harness.client(&token), "401"), (harness.with_bearer("admin-of-a"), "404")]
    {
        assert!(client.reveal_approval(id).await.unwrap_err().to_string().contains(status));
    }
}

#[tokio::test]
async fn the_values_of_a_jwts_subject_are_revealed_too() {
    let settings = format!("{JWT}{SETTINGS}tools.'*'.call = 'verified'");
    let harness = Harness::with_policy(&settings, ESCALATE_WIPE).await;
    let client = harness.with_bearer(&jwt(json!({"sub": "ann"})));
    harness.tools.then_result(&json!({"content": [{"type": "text", "text": INES}]}));
    let ines = client.tool_call(ToolCall::new("read")).await.unwrap().text();
    let call = ToolCall::new("wipe").arguments(&json!({"to": ines}));
    let error = client.tool_call(call).await.unwrap_err();
    let revealed = harness.admin().reveal_approval(error.pending_id().unwrap()).await.unwrap();
    assert_eq!(revealed.values[0].value.as_deref(), Some(INES));
}
