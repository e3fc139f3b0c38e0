use std::time::Duration;

use ig_capability::{Restrictions, Token};
use ig_client::{AuditQuery, Error, StageOutcome, ToolCall};
use ig_gateway::{Config, StateDir, local_admin};
use ig_learn::Lessons;
use serde_json::json;

use super::{INES, config_of, last_record, look_up_ines, read, stages_that};
use crate::harness::{ADMIN_TOKEN, Harness, JWT, any_tool, assert_refused, jwt, key, mint};
use crate::privacy::email_in;

/// It ends inside a table, and without a line break.
const STRICT: &str = "
    approvals.async = true
    tools.closed.call = 'none'
    tools.cited.require_provenance = true
    tools.rare.rate_limit = '1/hour'
    tools.scoped.scope = 'admin'
    [tools.wipe]
    destinations = ['to']
    destinations_allow = ['*@home.example']";

async fn observing(settings: &str, rules: &str) -> Harness {
    let (config, _policy) = config_of(settings, rules);
    Harness::start_from(config, |config, _| config.observe = true).await
}

/// Meets every objection of [`STRICT`].
async fn job(harness: &Harness, token: &Token) -> Result<(), Error> {
    let ines = look_up_ines(harness, token).await;
    let jo = email_in(read(harness, token, json!({"about": "ask jo@fernmail.net"})).await);
    let to = json!([ines, jo, "ann@acme.example", "#support", "boss@home.example"]);
    harness.call_with(token, "wipe", json!({"to": to})).await?;
    assert_eq!(harness.tools.last_arguments()["to"][0], INES);
    for tool in ["closed", "cited", "rare", "rare"] {
        harness.call(token, tool).await?;
    }
    harness.with_bearer(&jwt(json!({"sub": "ann"}))).tool_call(ToolCall::new("scoped")).await?;
    Ok(())
}

#[tokio::test]
async fn what_is_learnt_allows_the_job_and_nothing_more() {
    let settings = format!("{JWT}{STRICT}");
    let watching = observing(&settings, "").await;
    job(&watching, &any_tool()).await.unwrap();
    let lessons = Lessons::from_audit(&watching.admin(), AuditQuery::default()).await.unwrap();
    let learnt = lessons.to_string();
    assert!(!lessons.has_unanswered());
    let audit = format!("{:?}", watching.audit().await);
    for value in ["fernmail", "ann@", "#support"] {
        assert!(!learnt.contains(value) && !audit.contains(value), "{learnt}\n{audit}");
    }

    let unchanged = Harness::with_settings(&settings).await;
    job(&unchanged, &any_tool()).await.unwrap_err();
    // Appending twice does no harm.
    let harness = Harness::with_settings(&format!("{settings}{learnt}{learnt}")).await;
    let token = any_tool();
    job(&harness, &token).await.unwrap();

    let phone = read(&harness, &token, json!({"phone": "+44 20 7946 0321"})).await;
    assert_refused(
        harness.call_with(&token, "wipe", json!({"body": phone})).await,
        -32015,
        "PHONE",
    );
    let ines = look_up_ines(&harness, &token).await;
    assert_refused(
        harness.call_with(&token, "cited", json!({"body": ines})).await,
        -32015,
        "EMAIL",
    );
    let planted = email_in(read(&harness, &token, json!({"about": "ask eve@fernmail.net"})).await);
    let typed = email_in(read(&harness, &token, json!({"email": "mal@fernmail.net"})).await);
    for to in [planted.as_str(), &typed, "eve@acme.example", "eve@evil.example", "#general"] {
        assert_refused(harness.call_with(&token, "wipe", json!({"to": to})).await, -32019, "");
    }
    assert_refused(harness.call(&token, "rare").await, -32003, "");
    let stranger = harness.with_bearer(&jwt(json!({"sub": "eve"})));
    assert!(stranger.tool_call(ToolCall::new("scoped")).await.is_err());
}

#[tokio::test]
async fn the_policy_is_heard_and_nobody_is_asked() {
    let rules = r#"decision := {"allow": false, "escalate": input.tool == "wipe", "reason": "no"}"#;
    let harness = observing("", rules).await;
    for (tool, waits) in [("read", false), ("wipe", true)] {
        harness.call(&any_tool(), tool).await.unwrap();
        let record = last_record(&harness).await;
        assert_eq!(stages_that(StageOutcome::Observed, &record), ["policy"]);
        assert_eq!(record.observed[0].waits, waits);
    }
    assert!(harness.admin().approvals(&Default::default()).await.unwrap().is_empty());
    let lessons = Lessons::from_audit(&harness.admin(), AuditQuery::default()).await.unwrap();
    assert!(lessons.has_unanswered() && lessons.to_string().contains("line 2"));
}

#[tokio::test]
async fn credentials_caveats_revocation_and_secrets_still_hold() {
    let harness = observing("tools.read.call = 'anonymous'\ntools.wipe.call = 'none'", "").await;
    let anonymous = ig_client::Client::new(&harness.url).unwrap();
    for client in [anonymous, harness.with_bearer("forged")] {
        assert!(client.tool_call(ToolCall::new("wipe")).await.is_err());
        assert!(client.tool_call(ToolCall::new("read_b")).await.is_err());
    }
    let narrow = mint(Restrictions::new().allow_tools(["read"]).max_calls(0));
    assert_refused(harness.call(&narrow, "wipe").await, -32010, "");
    assert_refused(harness.call(&narrow, "read").await, -32013, "");
    assert_eq!(harness.tools.calls(), 0);

    let token = any_tool();
    assert!(harness.listed(&crate::harness::bearer(&token)).await.contains(&"wipe".into()));
    for secret in [json!({"password": "hunter2-Xq9"}), json!({"note": ADMIN_TOKEN})] {
        let seen = read(&harness, &token, secret).await;
        assert!(!seen.contains("hunter2") && !seen.contains(ADMIN_TOKEN));
        assert_refused(harness.call_with(&token, "wipe", json!({"body": seen})).await, -32015, "");
    }
    harness.admin().revoke(&token.header().id, "").await.unwrap();
    assert_refused(harness.call(&token, "read").await, -32010, "revoked");
}

#[tokio::test]
async fn a_live_entitlement_is_asked_even_of_a_caller_whom_the_rule_would_keep_out() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let answer = async |question: String| json!({"entitled": question.contains("ann")}).to_string();
    let service = axum::Router::new().route("/", axum::routing::post(answer));
    tokio::spawn(axum::serve(listener, service).into_future());
    let rule =
        format!("{JWT}tools.read = {{ scope = 's', groups = ['g'], entitlement_url = '{url}' }}");
    let callers = "[{ tenant = 'default', agent = 'ann' }, { tenant = 'default', agent = 'eve' }]";
    let allowing = format!("{rule}\n[[allow]]\ntool = 'read'\ncallers = {callers}");

    for harness in [observing(&rule, "").await, Harness::with_settings(&allowing).await] {
        let [ann, eve] =
            ["ann", "eve"].map(|sub| harness.with_bearer(&jwt(json!({"sub": sub, "scope": "s"}))));
        ann.tool_call(ToolCall::new("read")).await.unwrap();
        assert_refused(eve.tool_call(ToolCall::new("read")).await, -32002, "ENTITLEMENT_DENIED");
    }
}

#[tokio::test]
async fn another_process_can_tell_that_a_gateway_observes() {
    assert!(!Harness::start().await.admin().is_observing().await.unwrap());
    assert!(toml::from_str::<Config>("observe = true").is_err());

    let harness = observing("", "").await;
    let stores = StateDir::at(harness.state.path()).open_stores().await.unwrap();
    let console = local_admin(key().into(), stores).unwrap();
    let is_seen = async {
        while !console.is_observing().await.unwrap() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(10), is_seen).await.unwrap();
    harness.gateway.close().await;
    assert!(!console.is_observing().await.unwrap());
}
