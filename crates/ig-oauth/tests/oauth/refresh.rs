use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::future::join_all;
use ig_mcp::client::{SessionPool, UpstreamError};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::mock::{Mock, call, log_in};

/// A pool that has made a call, and whose token the server then stops accepting.
async fn with_revoked_token(mock: &Mock) -> SessionPool {
    log_in(&mock.account()).await.unwrap();
    let pool = mock.pool(mock.account());
    assert_eq!(call(&pool).await.unwrap(), "access-1");
    mock.behaviour().oldest_accepted = 2;
    pool
}

#[tokio::test]
async fn many_callers_in_several_processes_cause_one_refresh() {
    let mock = Mock::start().await;
    mock.behaviour().token_delay = Duration::from_millis(100);
    let pools =
        [with_revoked_token(&mock).await, mock.pool(mock.account()), mock.pool(mock.account())];
    for token in join_all(pools.iter().cycle().take(30).map(call)).await {
        assert_eq!(token.unwrap(), "access-2");
    }
    assert_eq!(mock.refreshes(), 1);
    assert_eq!(mock.behaviour().token_requests[1]["resource"], format!("{}/mcp", mock.url));
}

#[tokio::test]
async fn a_token_is_refreshed_before_it_expires_even_without_calls() {
    let mock = Mock::start().await;
    mock.behaviour().token_members = vec![("expires_in", json!(1))];
    log_in(&mock.account()).await.unwrap();
    let pool = mock.pool(mock.account());
    pool.first_attempt().await;
    let before = mock.refreshes();
    let refreshed = async {
        while mock.refreshes() == before {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(Duration::from_secs(20), refreshed).await.unwrap();
}

#[tokio::test]
async fn a_caller_that_gives_up_does_not_lose_the_rotated_token() {
    let mock = Mock::start().await;
    let pool = with_revoked_token(&mock).await;
    mock.behaviour().token_delay = Duration::from_millis(500);
    let asked = async {
        while mock.refreshes() == 0 {
            sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        () = asked => {}
        outcome = call(&pool) => panic!("{outcome:?}"),
    }
    pool.close().await;
    assert_eq!(call(&mock.pool(mock.account())).await.unwrap(), "access-2");
    assert_eq!(mock.refreshes(), 1);
}

#[tokio::test]
async fn a_logout_during_a_refresh_stands() {
    let mock = Mock::start().await;
    let pool = with_revoked_token(&mock).await;
    mock.behaviour().token_delay = Duration::from_millis(500);
    let logout = async {
        while mock.refreshes() == 0 {
            sleep(Duration::from_millis(5)).await;
        }
        mock.account().log_out().await.unwrap()
    };
    let (outcome, _) = tokio::join!(call(&pool), logout);
    assert!(matches!(outcome, Err(UpstreamError::NeedsLogin(_))), "{outcome:?}");
    assert_eq!(mock.account().status().await.unwrap(), None);
    assert!(mock.behaviour().revoked.contains(&"refresh-2".into()));
}

#[tokio::test]
async fn a_providers_outage_is_no_end_of_the_login() {
    let mock = Mock::start().await;
    let pool = with_revoked_token(&mock).await;
    let outage = (StatusCode::SERVICE_UNAVAILABLE, json!({"error": "invalid_grant"}));
    mock.behaviour().token_failure = Some(outage);
    for outcome in join_all([&pool; 5].map(call)).await {
        assert!(matches!(outcome, Err(UpstreamError::Unavailable(_))), "{outcome:?}");
    }
    assert_eq!(mock.refreshes(), 1);
    mock.behaviour().token_failure = None;
    assert_eq!(call(&mock.pool(mock.account())).await.unwrap(), "access-2");
}

#[tokio::test]
async fn a_refused_refresh_token_is_not_sent_again() {
    let mock = Mock::start().await;
    let pool = with_revoked_token(&mock).await;
    let refusal = (StatusCode::BAD_REQUEST, json!({"error": "invalid_grant"}));
    mock.behaviour().token_failure = Some(refusal);
    for pool in [&pool, &pool, &mock.pool(mock.account())] {
        assert!(matches!(call(pool).await, Err(UpstreamError::NeedsLogin(_))));
    }
    assert_eq!(mock.refreshes(), 1);
}

#[tokio::test]
async fn a_server_that_takes_no_token_does_not_cause_a_refresh_for_each_call() {
    let mock = Mock::start().await;
    let pool = with_revoked_token(&mock).await;
    mock.behaviour().oldest_accepted = usize::MAX;
    for _ in 0..5 {
        assert!(matches!(call(&pool).await, Err(UpstreamError::NeedsLogin(_))));
    }
    assert_eq!(mock.refreshes(), 1);
}

#[tokio::test]
async fn a_store_that_is_down_for_longer_than_the_lease_does_not_cause_a_second_refresh() {
    let mock = Mock::start().await;
    let first = with_revoked_token(&mock).await;
    mock.behaviour().token_delay = Duration::from_millis(300);
    let second = async {
        while mock.refreshes() == 0 {
            sleep(Duration::from_millis(5)).await;
        }
        mock.store.is_down.store(true, Relaxed);
        sleep(Duration::from_secs(16)).await;
        // The other process is the first to reach the store again.
        let other = mock.pool(mock.account_beside_outage());
        let recover = async {
            sleep(Duration::from_secs(1)).await;
            mock.store.is_down.store(false, Relaxed);
        };
        tokio::join!(call(&other), recover).0
    };
    let (_, second) = tokio::join!(call(&first), second);
    assert_eq!(second.unwrap(), "access-2");
    assert_eq!(mock.refreshes(), 1);
}
