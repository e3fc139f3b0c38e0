//! A pool's work in the background.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::entry::{Reservation, Role};
use super::state::{PoolState, Startup};
use crate::client::error::UpstreamError;
use crate::client::options::SHORTEST_PAUSE;
use crate::lock::lock;

const INTERVAL: Duration = Duration::from_secs(1);

/// Retries the server's start until it has answered. After that, it lists the tools when the server
/// says that they changed, and otherwise cleans up. It ends when the pool is closed or dropped.
pub(super) async fn run(pool: Weak<PoolState>) {
    let mut last_error = None;
    let mut has_new_tools = false;
    while let Some(pool) = pool.upgrade() {
        let outcome = if !pool.discovery.has_answered() {
            pool.any_session().await.map(drop)
        } else if has_new_tools {
            follow_changes(&pool).await
        } else {
            tidy(&pool).await
        };
        pool.startup.send_replace(Startup::Attempted);
        let error = outcome.as_ref().err().map(ToString::to_string);
        if let Err(failure) = &outcome
            && error != last_error
        {
            pool.options.observer.failed(failure);
        }
        last_error = error;

        let closing = pool.closing.clone();
        let tools_changed = Arc::clone(&pool.tools_changed);
        drop(pool);
        let pause = async {
            sleep(SHORTEST_PAUSE).await;
            timeout(INTERVAL, tools_changed.notified()).await.is_ok()
        };
        match closing.run_until_cancelled(pause).await {
            Some(was_notified) => has_new_tools = was_notified,
            None => return,
        }
    }
}

async fn follow_changes(pool: &Arc<PoolState>) -> Result<(), UpstreamError> {
    for entry in pool.entries() {
        if entry.audience.take_new_tools() {
            pool.refresh(&entry, true).await?;
            if entry.role == Role::Fallback {
                // Its callers are shown the shared entry's list.
                pool.refresh(&pool.entry_of(None), true).await?;
            }
        }
    }
    Ok(())
}

/// Retires idle sessions, and renews the subscriptions of a session that has ended.
async fn tidy(pool: &Arc<PoolState>) -> Result<(), UpstreamError> {
    lock(&pool.assignments).retire_idle();
    lock(&pool.fallback.assignments).retire_idle();
    pool.options.observer.upkeep().await?;
    if let Some(authorizer) = pool.endpoint.authorizer() {
        authorizer.upkeep().await?;
        join_all(pool.entries().iter().map(|entry| entry.close_if_logged_out())).await;
    }
    let entries = pool.entries();
    let renewals = entries.iter().map(|entry| pool.in_time(|| renew_subscriptions(pool, entry)));
    join_all(renewals).await.into_iter().collect()
}

async fn renew_subscriptions(
    pool: &Arc<PoolState>,
    entry: &Reservation,
) -> Result<(), UpstreamError> {
    if entry.subscriptions.sweep().await {
        entry.subscriptions.renew(&pool.session(entry).await?).await?;
    }
    Ok(())
}
