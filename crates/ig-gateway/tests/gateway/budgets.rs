//! The budget stage, and what happens when its store is down.

use ig_capability::Restrictions;
use ig_client::{Error, ToolCall};

use crate::harness::{Harness, READ, assert_refused, bearer, mint};

#[tokio::test]
async fn a_child_spends_its_parents_calls_and_refusals_spend_nothing() {
    let harness = Harness::start().await;
    let parent = mint(Restrictions::new().allow_tools(["read"]).max_calls(3));
    let child = parent.attenuate(Restrictions::new().max_calls(1)).unwrap();

    harness.call(&parent, "read").await.unwrap();
    harness.call(&child, "read").await.unwrap();
    for _ in 0..3 {
        assert_refused(
            harness.call(&child, "read").await,
            -32013,
            "(2 > 1) in caveat 3 (max_calls)",
        );
        assert_refused(harness.call(&parent, "wipe").await, -32010, "caveat 1 (tool_allow)");
    }
    harness.call(&parent, "read").await.unwrap();

    let fresh_child = parent.attenuate(Restrictions::new().max_calls(100)).unwrap();
    for token in [parent, fresh_child] {
        assert_refused(
            harness.call(&token, "read").await,
            -32013,
            "(4 > 3) in caveat 2 (max_calls)",
        );
    }
    assert_eq!(harness.tools.calls(), 3);
}

#[tokio::test]
async fn zero_means_zero() {
    let harness = Harness::start().await;
    let mut negative = ig_capability::Caveat::new("max_calls".into());
    negative.max_calls = -1;
    for restrictions in [Restrictions::new().max_calls(0), Restrictions::new().extra(negative)] {
        assert_refused(harness.call(&mint(restrictions), "read").await, -32013, "(1 > 0)");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_calls_never_overspend() {
    let harness = Harness::start().await;
    let parent = mint(Restrictions::new().max_calls(50));
    let child = parent.attenuate(Restrictions::new().max_calls(40)).unwrap();
    let clients = [harness.client(&parent), harness.client(&child)];
    let calls: tokio::task::JoinSet<_> = (0..120)
        .map(|number| clients[number % 2].clone())
        .map(|client| async move { client.tool_call(ToolCall::new("read")).await })
        .collect();
    let outcomes = calls.join_all().await;
    let refused = outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Budget(_))));
    assert_eq!((harness.tools.calls(), refused.count()), (50, 70));
}

#[tokio::test]
async fn a_store_that_is_down_is_an_outage_and_lets_nothing_through() {
    for table in ["counters", "revocations", "kill_switches", "audit_records"] {
        let (harness, token) = (Harness::start().await, mint(Restrictions::new().max_calls(1)));
        harness.sql(&format!("ALTER TABLE {table} RENAME TO away"));
        let error = harness.call(&token, "read").await.unwrap_err();
        assert!(matches!(error, Error::Unavailable { retry_after: Some(_), .. }), "{error:?}");
        assert!(!error.to_string().contains(table));
        assert_eq!(harness.tools.calls(), 0);

        harness.sql(&format!("ALTER TABLE away RENAME TO {table}"));
        harness.call(&token, "read").await.unwrap();
    }
}

#[tokio::test]
async fn a_rate_limit_binds_a_token_and_its_children_together() {
    let (harness, parent) = (Harness::start().await, mint(Restrictions::new().rate_per_min(2)));
    let child = parent.attenuate(Restrictions::new().allow_tools(["read"])).unwrap();
    harness.call(&parent, "read").await.unwrap();
    harness.call(&child, "read").await.unwrap();
    assert_refused(harness.call(&child, "read").await, -32013, "rate_limit exceeded");
    let refusal = harness.send("POST /v1/mcp", &[("authorization", &bearer(&parent))], READ).await;
    assert!(matches!(refusal.headers()["retry-after"].to_str().unwrap().parse(), Ok(1..=60)));

    harness.sql("UPDATE counters SET resets_at = resets_at - 60000");
    harness.call(&child, "read").await.unwrap();
}

#[tokio::test]
async fn a_cost_limit_goes_by_the_prices_and_refuses_a_tool_with_none() {
    let harness =
        Harness::with_settings("tools.'read*'.price_cents = 4\ntools.read_b.price_cents = 0").await;
    let token = mint(Restrictions::new().max_cents(10));
    assert_refused(harness.call(&token, "wipe").await, -32010, "has no price");
    harness.call(&token, "read").await.unwrap();
    harness.call(&token, "read").await.unwrap();
    assert_refused(harness.call(&token, "read").await, -32013, "max_cost exceeded");
    harness.call(&token, "read_b").await.unwrap();
    assert_eq!(harness.listed(&bearer(&token)).await, ["read", "read_b"]);
}
