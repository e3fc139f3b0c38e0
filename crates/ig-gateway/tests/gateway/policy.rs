//! Intent, provenance and the policy, in the path.

use ig_capability::{Restrictions, Token};
use ig_client::{Error, MemoryStore, MintRequest, SessionKey, ToolCall};
use serde_json::{Value, json};

use crate::harness::{Harness, JWT, any_tool, assert_refused, bearer, jwt, key};

const ECHO: &str = r#"decision := {"allow": false, "reason": json.marshal(input)}"#;
const RULES: &str = "[[intent.rules]]\nwords = ['läs']\nallow = ['read*']\nforbid = ['read_b']\n";

fn echoed(error: Error) -> Value {
    error.data().unwrap().as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn the_prompt_must_be_there_and_allow_the_tool() {
    let harness = Harness::with_settings(RULES).await;
    let call = async |tool, prompt| {
        harness.client(&any_tool()).tool_call(ToolCall::new(tool).intent_prompt(prompt)).await
    };
    assert_refused(call("read", "").await, -32011, "prompt required");
    assert_refused(call("read", "anything else").await, -32011, "allowed_tools");
    assert_refused(call("wipe", "läs det").await, -32011, "allowed_tools");
    assert_refused(call("read_b", "läs det").await, -32011, "forbidden_tools");
    call("read", "läs\ndet").await.unwrap();
    assert_eq!(harness.tools.calls(), 1);
}

#[tokio::test]
async fn a_failing_extractor_is_an_outage() {
    let mut gone = crate::tool_server::ToolServer::start().await;
    gone.stop().await;
    let harness = Harness::with_settings(&format!("intent.url = '{}'", gone.url)).await;
    let outcome =
        harness.client(&any_tool()).tool_call(ToolCall::new("read").intent_prompt("read")).await;
    assert!(matches!(outcome, Err(Error::Unavailable { .. })) && harness.tools.calls() == 0);
}

#[tokio::test]
async fn the_policy_is_told_the_call_the_caller_and_the_cited_memories() {
    let settings =
        format!("{JWT}tools.read = {{ require_provenance = true }}\ntools.wipe.call = 'verified'");
    let (harness, token) = (Harness::with_policy(&settings, ECHO).await, any_tool());
    assert_refused(harness.call(&token, "read").await, -32014, "needs the memories");

    let id = &token.header().id;
    let memory = MemoryStore::new(id, SessionKey::derive(&key(), id).unwrap());
    let entry = memory.write(r#"{"paid":7}"#).await.unwrap();
    let call = ToolCall::new("read")
        .arguments(&json!({"n": 9_007_199_254_740_993_u64}))
        .memory(&memory, [&entry]);
    let mut input = echoed(harness.client(&token).tool_call(call).await.unwrap_err());
    assert!(input["memory"][0].as_object_mut().unwrap().remove("ts").unwrap().is_i64());
    let expected = json!({
        "tool": "read",
        "args": {"n": 9_007_199_254_740_993_u64},
        "agent_id": "bot",
        "capability": {"subject": "bot", "tenant": "default", "zone": "default"},
        "memory": [{"id": entry, "data": "{\"paid\":7}", "json": {"paid": 7}}],
    });
    assert_eq!(input, expected);

    let user = harness.with_bearer(&jwt(json!({"sub": "u", "role": "clerk"})));
    let input = echoed(user.tool_call(ToolCall::new("wipe")).await.unwrap_err());
    assert_eq!(
        (&input["user"]["attrs"]["role"], input.get("args"), input.get("capability")),
        (&json!("clerk"), None, None)
    );
}

#[tokio::test]
async fn only_the_issuers_step_up_counts() {
    let harness = Harness::with_policy("", ECHO).await;
    let step_up_at = async |token: &Token| {
        echoed(harness.call(token, "read").await.unwrap_err())["capability"]["step_up_at"].as_i64()
    };
    let own = || Restrictions::new().step_up_at(4_000_000_000);
    assert_eq!(step_up_at(&any_tool().attenuate(own()).unwrap()).await, None);

    let request = MintRequest { subject: "bot".into(), step_up: true, ..Default::default() };
    let issued =
        Token::decode(harness.admin().mint(&request).await.unwrap().token.expose()).unwrap();
    let stamped = issued.caveats().last().unwrap().step_up_at;
    assert_eq!(step_up_at(&issued.attenuate(own()).unwrap()).await, Some(stamped));
}

#[tokio::test]
async fn an_undefined_decision_denies_spends_nothing_and_hides_no_tool() {
    let harness =
        Harness::with_policy("", r#"decision := {"allow": true} if input.args.n < 5"#).await;
    let token = any_tool().attenuate(Restrictions::new().max_calls(1)).unwrap();
    assert_refused(harness.call(&token, "read").await, -32012, "the policy failed");
    assert_refused(
        harness.call_with(&token, "read", json!({"n": 4, "N": 9})).await,
        -32012,
        "only by case",
    );
    assert_eq!(harness.listed(&bearer(&token)).await, ["read", "wipe", "read_b"]);
    harness.call_with(&token, "read", json!({"n": 4})).await.unwrap();
}
