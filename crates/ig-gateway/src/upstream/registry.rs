//! Turns what a server lists into what the gateway offers, by the pins and the operator's selection.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use ig_mcp::client::{Discovered, NotificationSource, Observer, UpstreamError};
use ig_mcp::{Notification, NotificationMethod};
use ig_store_traits::async_trait;
use tokio::sync::Mutex;

use super::catalog::{Catalog, Tool};
use super::naming::{Naming, is_hashed, is_reserved};
use super::notifications::Notifier;
use super::offer::Offer;
use super::pins::Pins;
use super::selection::Selection;
use super::settings::{ServerSettings, explain};
use crate::lock::lock;
use crate::privacy::Redactor;

/// The most warnings that are logged about the faults in one server's lists.
const MAX_WARNINGS: usize = 1000;

/// Observes one server's pool, so no session serves a call before its tools have been checked.
pub(super) struct ToolRegistry {
    naming: Naming,
    pins: Pins,
    trusts_new_tools: bool,
    is_per_user: bool,
    notifier: Notifier,
    pub(super) redactor: Redactor,
    /// Locked while the offer is made anew, so that an older one cannot replace a newer one.
    selection: Mutex<Selection>,
    /// `None` until the server has first answered.
    offer: RwLock<Option<Arc<Offer>>>,
    /// The faults in its lists that have been logged.
    warned_of: std::sync::Mutex<HashSet<String>>,
}

impl ToolRegistry {
    pub(super) fn new(
        settings: &ServerSettings,
        pins: Pins,
        notifier: Notifier,
        redactor: Redactor,
    ) -> Self {
        Self {
            naming: settings.naming.clone(),
            pins,
            trusts_new_tools: settings.trusts_new_tools,
            is_per_user: settings.is_per_user,
            notifier,
            redactor,
            selection: Mutex::new(settings.selection.clone()),
            offer: RwLock::new(None),
            warned_of: std::sync::Mutex::default(),
        }
    }

    pub(super) fn offer(&self) -> Option<Arc<Offer>> {
        self.offer.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Logs a fault in one of the server's lists, unless it has been logged before.
    pub(super) fn warn_once(&self, fault: &str) {
        let mut warned_of = lock(&self.warned_of);
        if warned_of.len() < MAX_WARNINGS && warned_of.insert(fault.into()) {
            tracing::warn!("server {:?}: {fault}", self.naming.server());
        }
    }

    /// Learns whether the operator has accepted a withheld tool.
    pub(super) async fn check_pins_again(&self) -> Result<(), UpstreamError> {
        let selection = self.selection.lock().await;
        if let Some(offer) = self.offer() {
            let offer = self.check_pins(Offer::clone(&offer)).await?;
            self.publish(offer, &selection, false);
        }
        Ok(())
    }

    /// Replaces the operator's choice of tools.
    pub(super) async fn select(&self, chosen: Selection) {
        let mut selection = self.selection.lock().await;
        *selection = chosen;
        if let Some(offer) = self.offer() {
            self.publish(Offer::clone(&offer), &selection, false);
        }
    }

    /// Builds the catalog. Withheld tools stay in it, so that a server cannot release one by no
    /// longer listing it.
    fn catalog_of(&self, discovered: &Discovered<'_>) -> Catalog {
        let listed = discovered.tools.iter().filter(|tool| !is_reserved(tool.name()));
        let before = self.offer().unwrap_or_default();
        let withheld = before.catalog.tools().iter().filter(|tool| tool.withheld.is_some());
        Catalog::new(listed.map(Tool::new).map(Arc::new).chain(withheld.cloned()))
    }

    fn hashed_names(&self, catalog: &Catalog) -> HashMap<String, String> {
        let mut names = HashMap::new();
        for tool in catalog.tools() {
            let portable = self.naming.portable(tool.name());
            if is_hashed(&portable) {
                names.insert(portable, self.naming.outer(tool.name()));
            }
        }
        names
    }

    async fn check_pins(&self, mut offer: Offer) -> Result<Offer, UpstreamError> {
        let before = self.offer();
        let check =
            self.pins.check(&self.naming, self.trusts_new_tools, before.as_deref(), &mut offer);
        check.await.map_err(|error| {
            UpstreamError::unavailable(format_args!("its tools cannot be pinned: {error}"))
        })?;
        Ok(offer)
    }

    /// Replaces the offer, and announces any change. `has_changed` says that there is one anyway.
    fn publish(&self, mut offer: Offer, selection: &Selection, has_changed: bool) {
        offer.catalog.update(|tool| tool.is_left_out = !selection.has(&self.naming, tool.name()));
        // An unlisted name could be another spelling of an excluded tool.
        offer.allows_unlisted = self.trusts_new_tools && selection.is_everything();
        let offer = Arc::new(offer);
        let before =
            self.offer.write().unwrap_or_else(PoisonError::into_inner).replace(Arc::clone(&offer));
        let changes: &[NotificationMethod] = match before {
            Some(before) if !has_changed && before.catalog.is_like(&offer.catalog) => &[],
            Some(_) => &[NotificationMethod::ToolsChanged],
            None => &NotificationMethod::LISTS_CHANGED,
        };
        for method in changes {
            self.notifier.announce(*method);
        }
    }
}

#[async_trait]
impl Observer for ToolRegistry {
    async fn discovered(&self, discovered: Discovered<'_>) -> Result<(), UpstreamError> {
        for fault in discovered.faults {
            self.warn_once(fault);
        }
        let selection = self.selection.lock().await;
        let catalog = self.catalog_of(&discovered);
        let offer = Offer {
            info: discovered.info.clone(),
            hashed_names: self.hashed_names(&catalog),
            catalog,
            ..Offer::default()
        };
        let offer = self.check_pins(offer).await?;
        self.publish(offer, &selection, discovered.has_changed);
        Ok(())
    }

    fn notified(&self, notification: Notification, source: NotificationSource) {
        self.notifier.pass_on(notification, source);
    }

    async fn upkeep(&self) -> Result<(), UpstreamError> {
        if self.offer().is_some_and(|offer| offer.awaits_acceptance()) {
            self.check_pins_again().await?;
        }
        Ok(())
    }

    fn failed(&self, error: &UpstreamError) {
        // The operator cannot fix a person's missing login, so it is not logged.
        if self.is_per_user && matches!(error, UpstreamError::NeedsLogin(_)) {
            return;
        }
        tracing::warn!("server {:?}: {}", self.naming.server(), explain(error));
    }

    fn redact(&self, text: &str) -> String {
        self.redactor.redact(text)
    }
}
