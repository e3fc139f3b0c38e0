//! Sends webhook notifications about approvals and withheld tools.
//!
//! A message waits in the store until it is delivered, so it outlasts a restart, and any replica
//! may send it.

mod endpoint;
mod notice;

use std::time::Duration;

use endpoint::Endpoint;
use futures_util::future::join_all;
use ig_core::system;
use ig_store::{RecordKeeper, Records};
use ig_store_traits::{StoreError, UnixMillis};
pub(crate) use notice::Notice;
use serde::{Deserialize, Serialize};

use crate::privacy::Redactor;
use crate::{Config, ConfigError, time};

/// How often the queue is looked at.
pub(crate) const INTERVAL: Duration = Duration::from_millis(250);

/// How many messages are looked at, and how many of those are sent, in one round.
const MAX_LISTED: usize = 1000;
const MAX_AT_ONCE: usize = 10;

/// The wait after a failure starts at a second, and doubles up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// How long other replicas leave a message to the one that is sending it.
const LEASE: Duration = endpoint::TIMEOUT.saturating_add(Duration::from_secs(5));

pub(crate) struct Webhook {
    endpoint: Endpoint,
    console_page: String,
    redactor: Redactor,
    queue: Records<Message>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    body: String,
    failures: u32,
    /// When to send it, in Unix milliseconds.
    due: i64,
}

impl Webhook {
    /// Finds the mistakes that [`new`](Self::new) would.
    pub(crate) fn check(config: &Config) -> Result<(), ConfigError> {
        Endpoint::new(&config.webhook).map(drop)
    }

    /// `None` if no webhook is set.
    pub(crate) fn new(
        config: &Config,
        keeper: &RecordKeeper,
        redactor: &Redactor,
    ) -> Result<Option<Self>, ConfigError> {
        let Some(endpoint) = Endpoint::new(&config.webhook)? else { return Ok(None) };
        if config.webhook.secret.is_none() {
            tracing::warn!("the webhook's messages are not signed; set INTENTGATE_WEBHOOK_SECRET");
        }
        Ok(Some(Self {
            endpoint,
            console_page: config.console_page(),
            redactor: redactor.clone(),
            queue: keeper.records("webhook"),
        }))
    }

    /// Queues a message. The event has already happened, so a failure is only logged.
    pub(crate) async fn announce(&self, notice: Notice<'_>) {
        if let Err(error) = self.enqueue(&notice).await {
            tracing::error!("cannot queue a message for the webhook: {error}");
        }
    }

    async fn enqueue(&self, notice: &Notice<'_>) -> Result<(), StoreError> {
        let now = time::now();
        let random = system::random::<8>().map_err(StoreError::new)?;
        // The queue is listed in the order of its ids.
        let id = format!("{}-{}", now.0, hex::encode(random));
        let body = notice.body(&id, now, &self.console_page, &self.redactor);
        let message = Message { body, failures: 0, due: now.0 };
        self.queue.put(&id, &message, Some(notice.stale_at(now))).await
    }

    /// Sends the messages whose time has come.
    pub(crate) async fn deliver_due(&self) -> Result<(), StoreError> {
        let now = time::now();
        let queued = self.queue.list(None, MAX_LISTED, now).await?;
        let due = queued.iter().filter(|(_, message)| message.due <= now.0).take(MAX_AT_ONCE);
        join_all(due.map(|(id, _)| self.deliver(id, now))).await.into_iter().collect()
    }

    async fn deliver(&self, id: &str, now: UnixMillis) -> Result<(), StoreError> {
        let seen = self.queue.get(id, now).await?;
        let Some(seen) = seen.filter(|seen| seen.value.due <= now.0) else { return Ok(()) };
        let mut message = Message { due: now.saturating_add(LEASE).0, ..seen.value.clone() };
        if !self.queue.replace(id, &seen, &message, seen.expires, now).await? {
            return Ok(());
        }
        let Err(error) = self.endpoint.post(&message.body).await else {
            return self.queue.remove(id).await;
        };
        let wait = Duration::from_secs(2_u64.saturating_pow(message.failures)).min(LONGEST_WAIT);
        tracing::warn!("the webhook failed ({error}); trying again in {} s", wait.as_secs());
        message.failures = message.failures.saturating_add(1);
        message.due = time::now().saturating_add(wait).0;
        self.queue.put(id, &message, seen.expires).await
    }
}
