//! The budget stage, and what happens when its store is down.

use std::sync::Arc;

use ig_capability::Restrictions;
use ig_client::{Error, ToolCall};
use ig_gateway::Stores;
use ig_store_traits::*;

use crate::harness::*;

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

struct Down;

fn down<T>() -> Result<T, StoreError> {
    Err(StoreError::new("private detail"))
}

#[async_trait]
impl CounterStore for Down {
    async fn charge(&self, _: &[Charge]) -> Result<ChargeOutcome, StoreError> {
        down()
    }

    async fn refund(&self, _: &[Charge]) -> Result<(), StoreError> {
        down()
    }
}

#[async_trait]
impl RevocationStore for Down {
    async fn revoke(&self, _: Revocation) -> Result<(), StoreError> {
        down()
    }

    async fn any_revoked(&self, _: &[&str]) -> Result<bool, StoreError> {
        down()
    }
}

#[tokio::test]
async fn a_store_that_is_down_is_an_outage_and_lets_nothing_through() {
    let breakages: [fn(&mut Stores); 2] =
        [|stores| stores.counters = Arc::new(Down), |stores| stores.revocations = Arc::new(Down)];
    for breakage in breakages {
        let harness = Harness::start_with(|_, stores| breakage(stores)).await;
        let error =
            harness.call(&mint(Restrictions::new().max_calls(1)), "read").await.unwrap_err();
        assert!(matches!(error, Error::Unavailable { retry_after: Some(_), .. }), "{error:?}");
        assert!(!error.to_string().contains("private detail"));
        assert_eq!(harness.tools.calls(), 0);
    }

    let harness = Harness::start_with(|_, stores| *stores = Down.into()).await;
    assert!(harness.admin().revoke("id", "").await.unwrap_err().to_string().contains("503"));
}
