use ig_capability::{Restrictions, Token};
use ig_client::StageOutcome;
use ig_gateway::{StateDir, Trial, TrialCall, TrialVerdict};
use serde_json::{Value, json};

use super::{ESCALATE_WIPE, INES, config_of, look_up_ines};
use crate::harness::{Harness, key, mint};

const SETTINGS: &str = "tools.read.rate_limit = '2/hour'\ntools.read_b.destinations = ['to']";

/// Tries a call beside the gateway that runs, on its state and its tool server.
async fn try_call(harness: &Harness, token: &Token, tool: &str, arguments: Value) -> Trial {
    let (mut config, _policy) = config_of(SETTINGS, ESCALATE_WIPE);
    config.upstream.set_url(&harness.tools.url);
    let stores = StateDir::at(harness.state.path()).open_stores().await.unwrap();
    let mut call = TrialCall::new(tool);
    call.arguments = arguments.to_string();
    call.token = Some(token.encode());
    call.judge(config, key().into(), stores).await.unwrap()
}

fn objections(trial: &Trial) -> Vec<&'static str> {
    let objects = |outcome| matches!(outcome, StageOutcome::Refused | StageOutcome::Waiting);
    trial.stages.iter().filter(|it| objects(it.outcome)).map(|it| it.stage).collect()
}

#[tokio::test]
async fn a_trial_sees_what_was_spent_and_spends_nothing() {
    let harness = Harness::with_policy(SETTINGS, ESCALATE_WIPE).await;
    let token = mint(Restrictions::new().max_calls(2));
    for _ in 0..2 {
        for _ in 0..3 {
            let trial = try_call(&harness, &token, "read", json!({})).await;
            assert_eq!(trial.verdict, TrialVerdict::Allowed);
        }
        harness.call(&token, "read").await.unwrap();
    }
    let trial = try_call(&harness, &token, "read", json!({})).await;
    assert_eq!(trial.verdict, TrialVerdict::Refused);
    assert_eq!(objections(&trial), ["ladder", "budget"]);
    assert_eq!(harness.tools.calls(), 2);
    assert_eq!(harness.audit().await.len(), 2);
}

#[tokio::test]
async fn a_trial_gives_every_objection_and_asks_nobody() {
    let harness = Harness::with_policy(SETTINGS, ESCALATE_WIPE).await;
    let token = mint(Restrictions::new());
    let ines = look_up_ines(&harness, &token).await;
    for (tool, to, verdict, stages) in [
        ("wipe", "x", TrialVerdict::NeedsApproval, ["policy"].as_slice()),
        ("wipe", ines.as_str(), TrialVerdict::Refused, &["restore", "policy"]),
        ("read_b", "eve@evil.example", TrialVerdict::NeedsApproval, &["destinations"]),
        ("unlisted", "x", TrialVerdict::Refused, &["route"]),
    ] {
        let trial = try_call(&harness, &token, tool, json!({"to": to})).await;
        assert_eq!(trial.verdict, verdict, "{trial:?}");
        assert_eq!(objections(&trial), stages);
        assert_eq!(trial.remedies.len(), stages.len());
        assert!(!format!("{trial:?}").contains(INES));
    }
    assert!(harness.admin().approvals(&Default::default()).await.unwrap().is_empty());

    harness.admin().revoke(&token.header().id, "").await.unwrap();
    assert_eq!(objections(&try_call(&harness, &token, "read", json!({})).await), ["identity"]);
}
