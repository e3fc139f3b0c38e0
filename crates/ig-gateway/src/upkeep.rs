//! The gateway's periodic background tasks.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use ig_store_traits::{KnownTimes, StoreError, UnixMillis};
use tokio::sync::Mutex;

use crate::audit::StdoutCopy;
use crate::clock::{Clock, SweepCutoffs};
use crate::controls::Mode;
use crate::dispatch::Dispatcher;
use crate::mcp::Sessions;
use crate::observing::{self, Heartbeat};
use crate::pipeline::Pipeline;
use crate::status_reports::StatusReporter;
use crate::token_list::TokenList;
use crate::{refusals, time, webhook};

/// How long shutdown waits for the reader of standard output.
const LAST_COPY_TIMEOUT: Duration = Duration::from_secs(2);

/// The state that the periodic tasks keep between runs.
pub(crate) struct Upkeep {
    clock: Arc<Clock>,
    /// The clients' sessions, which expire.
    sessions: Arc<Sessions>,
    /// The time of the last recovery that the vault's cached values take into account.
    recovered_at: AtomicI64,
    /// Serializes the updates of the anchor, so that an earlier one cannot overwrite the final one
    /// at shutdown.
    anchoring: Mutex<()>,
    heartbeat: Heartbeat,
    /// The blocks of the audit that its index was last found to hold.
    indexed: Mutex<Range<u64>>,
    copy: Option<StdoutCopy>,
    token_list: TokenList,
    status: StatusReporter,
}

#[derive(Clone, Copy)]
enum Chore {
    LookForLoss,
    Anchor,
    Sweep,
    FlushRefusals,
    StoreHiddenTypes,
    DeliverWebhooks,
    SayItObserves,
    IndexAudit,
    CopyAudit,
    ListTokens,
    ReportStatus,
}

impl Chore {
    const ALL: [Self; 11] = [
        Self::LookForLoss,
        Self::Anchor,
        Self::Sweep,
        Self::FlushRefusals,
        Self::StoreHiddenTypes,
        Self::DeliverWebhooks,
        Self::SayItObserves,
        Self::IndexAudit,
        Self::CopyAudit,
        Self::ListTokens,
        Self::ReportStatus,
    ];

    fn interval(self) -> Duration {
        match self {
            Self::LookForLoss => Duration::from_millis(250),
            Self::Anchor => Duration::from_secs(1),
            Self::Sweep => Duration::from_secs(60),
            Self::FlushRefusals => refusals::PERIOD,
            Self::StoreHiddenTypes => Duration::from_millis(250),
            Self::DeliverWebhooks => webhook::INTERVAL,
            Self::SayItObserves => observing::INTERVAL,
            Self::CopyAudit => Duration::from_millis(50),
            Self::IndexAudit | Self::ListTokens | Self::ReportStatus => Duration::from_secs(1),
        }
    }

    /// Describes the task, to follow "cannot" in a log message.
    fn purpose(self) -> &'static str {
        match self {
            Self::LookForLoss => "check the state",
            Self::Anchor => "anchor the audit",
            Self::Sweep => "delete what has expired",
            Self::FlushRefusals => "record the count of refusals",
            Self::StoreHiddenTypes => "store the types that were hidden",
            Self::DeliverWebhooks => "use the webhook's queue",
            Self::SayItObserves => "tell the console that the gateway observes",
            Self::IndexAudit => "index the audit",
            Self::CopyAudit => "copy the audit to standard output",
            Self::ListTokens => "list the tokens in use",
            Self::ReportStatus => "report the servers' status",
        }
    }
}

impl Upkeep {
    /// Repeats each periodic task until the gateway closes or is dropped.
    pub(crate) fn start(
        dispatcher: &Arc<Dispatcher>,
        sessions: Arc<Sessions>,
        clock: Arc<Clock>,
        copy: Option<StdoutCopy>,
    ) -> Arc<Self> {
        let pipeline = &dispatcher.pipeline;
        let upkeep = Arc::new(Self {
            clock,
            sessions,
            recovered_at: AtomicI64::new(0),
            anchoring: Mutex::new(()),
            heartbeat: Heartbeat::new(&pipeline.stores.record_keeper(&pipeline.keys)),
            indexed: Mutex::default(),
            copy,
            token_list: TokenList::new(&pipeline.keys, &pipeline.stores),
            status: StatusReporter::new(&pipeline.keys, &pipeline.stores),
        });
        // A trial must not sweep the real gateway's state with its own settings.
        if pipeline.controls().mode == Mode::Trial {
            return upkeep;
        }
        for chore in Chore::ALL {
            if matches!(chore, Chore::CopyAudit) && upkeep.copy.is_none() {
                continue;
            }
            tokio::spawn(Arc::clone(&upkeep).repeat(Arc::downgrade(dispatcher), chore));
        }
        upkeep
    }

    /// At shutdown, syncs the state to disk, updates the anchor, and leaves the database complete
    /// in a single file.
    pub(crate) async fn finish(&self, pipeline: &Pipeline) {
        let notes = async {
            store_hidden_types(pipeline).await?;
            if pipeline.controls().mode == Mode::Observe {
                self.heartbeat.stop().await?;
            }
            Ok::<(), StoreError>(())
        };
        if let Err(error) = notes.await {
            tracing::error!("cannot store the gateway's final status for the console: {error}");
        }
        // The periodic tasks have already logged any failure of these, and the next start catches
        // up.
        let _ = tokio::time::timeout(LAST_COPY_TIMEOUT, self.copy_audit()).await;
        let _ = self.list_tokens(pipeline).await;
        let _ = self.status.withdraw(pipeline).await;
        let finish = async {
            self.anchor(pipeline).await?;
            self.read_clock(pipeline).await?;
            let Some(file) = pipeline.stores.file.clone() else { return Ok(()) };
            tokio::task::spawn_blocking(move || file.checkpoint()).await.map_err(StoreError::new)?
        };
        if let Err(error) = finish.await {
            tracing::error!("cannot update the audit log's anchor file: {error}");
        }
    }

    async fn repeat(self: Arc<Self>, dispatcher: Weak<Dispatcher>, chore: Chore) {
        let mut has_failed = false;
        while let Some(dispatcher) = dispatcher.upgrade().filter(|it| !it.closing.is_cancelled()) {
            let pipeline = &dispatcher.pipeline;
            let outcome = match chore {
                Chore::LookForLoss => self.look_for_loss(pipeline).await,
                Chore::Anchor => self.anchor(pipeline).await,
                Chore::Sweep => self.sweep(pipeline).await,
                Chore::FlushRefusals => dispatcher.refusals.flush(&pipeline.audit).await,
                Chore::StoreHiddenTypes => store_hidden_types(pipeline).await,
                Chore::DeliverWebhooks => deliver_webhooks(pipeline).await,
                Chore::SayItObserves => self.say_if_observing(pipeline).await,
                Chore::IndexAudit => self.index_audit(pipeline).await,
                Chore::CopyAudit => self.copy_audit().await,
                Chore::ListTokens => self.list_tokens(pipeline).await,
                Chore::ReportStatus => self.status.report_if_wanted(pipeline).await,
            };
            // A loss is reported once, by the task that looks for it.
            let failure = outcome.err().filter(|error| !error.is_loss());
            if !has_failed && let Some(error) = &failure {
                tracing::error!("cannot {}: {error}", chore.purpose());
            }
            has_failed = failure.is_some();
            drop(dispatcher);
            tokio::time::sleep(chore.interval()).await;
        }
    }

    /// Stops the calls when the state has lost writes, and lets them go on once it is recovered.
    async fn look_for_loss(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        let watch = &pipeline.stores.watch;
        pipeline.stores.look_for_loss(&pipeline.audit).await?;
        let recovered_at = watch.recovered_at().0;
        if self.recovered_at.swap(recovered_at, Relaxed) != recovered_at
            && let Some(privacy) = &pipeline.controls().privacy
        {
            privacy.unload();
        }
        watch.clear_alarm();
        Ok(())
    }

    async fn say_if_observing(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        if pipeline.controls().mode == Mode::Observe { self.heartbeat.beat().await } else { Ok(()) }
    }

    async fn anchor(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        let _turn = self.anchoring.lock().await;
        let watch = &pipeline.stores.watch;
        pipeline
            .audit
            .update_anchor(|position| watch.sync_calls(pipeline.keys.current(), position))
            .await
    }

    async fn index_audit(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        pipeline.stores.watch.check_cached()?;
        let mut indexed = self.indexed.lock().await;
        let full = pipeline.audit.full_blocks().await?;
        if *indexed != full {
            pipeline.audit.update_index(full.clone()).await?;
            *indexed = full;
        }
        Ok(())
    }

    async fn copy_audit(&self) -> Result<(), StoreError> {
        let Some(copy) = &self.copy else { return Ok(()) };
        copy.print_new_records().await
    }

    async fn list_tokens(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        pipeline.stores.watch.check_cached()?;
        pipeline.sightings.flush(&self.token_list).await
    }

    /// Deletes what has expired. A failure in one store does not stop the sweeps of the others.
    async fn sweep(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        self.sessions.sweep();
        let Some(SweepCutoffs { certain, likely }) = self.read_clock(pipeline).await? else {
            return Ok(());
        };
        let stores = &pipeline.stores;
        let controls = pipeline.controls();
        let ago = |seconds: u32| likely.saturating_sub(Duration::from_secs(seconds.into()));
        let outcomes = [
            stores.counters.sweep_counters(certain).await,
            stores.step_ups.sweep_step_ups(certain).await,
            stores.records.sweep_records(certain).await,
            stores.approvals.sweep_approvals(ago(controls.approvals.retention_s)).await,
            stores.vault.sweep(likely.0).await,
            match controls.audit_retention_s {
                Some(seconds) => pipeline.audit.trim(ago(seconds)).await,
                None => Ok(()),
            },
        ];
        outcomes.into_iter().collect()
    }

    /// Reads the clock, combined with the time that other gateways of the same state have counted.
    async fn read_clock(&self, pipeline: &Pipeline) -> Result<Option<SweepCutoffs>, StoreError> {
        let watch = &pipeline.stores.watch;
        watch.check_cached()?;
        let store = watch.stores().iter().find(|store| store.contents.decisions);
        let mut stored = KnownTimes::default();
        if let Some(store) = store {
            stored = store.check().await?.stored.unwrap_or_default().times;
        }
        if stored.counted == UnixMillis(0) && self.clock.read().is_none() {
            // No gateway has stored a count yet. Start from the last audit record, when one must
            // have been running.
            let now = time::now();
            stored.counted = pipeline.audit.last_time().await?.map_or(now, |time| time.min(now));
        }
        self.clock.learn(stored);
        let Some((times, cutoffs)) = self.clock.read() else { return Ok(None) };
        if let Some(store) = store {
            // A store that is full must still be swept, and the next reading is stored in any case.
            let _ = store.store_times(times).await;
        }
        Ok(Some(cutoffs))
    }
}

async fn store_hidden_types(pipeline: &Pipeline) -> Result<(), StoreError> {
    pipeline.audit.store_hidden(pipeline.controls().audit_retention_s).await
}

async fn deliver_webhooks(pipeline: &Pipeline) -> Result<(), StoreError> {
    match &pipeline.webhook {
        Some(webhook) => webhook.deliver_due().await,
        None => Ok(()),
    }
}
