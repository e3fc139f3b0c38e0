//! Pins a server's tools when it is first seen, and withholds later changes until they are
//! accepted.
//!
//! The store pins the first definition that it is given. So a tool that may be new is first
//! reported as [`ABSENT`]. Its real definition then differs from its pin, just like that of a
//! changed tool.

use std::collections::HashMap;
use std::sync::Arc;

use ig_client::{AuditEvent, ChangedTool};
use ig_mcp::Json;
use ig_store_traits::{PinStore, StoreError, ToolChange};

use super::catalog::{Tool, Withheld};
use super::naming::{INSTRUCTIONS, Naming};
use super::offer::Offer;
use super::variants::Variants;
use crate::audit::Audit;
use crate::webhook::{Notice, Webhook};

/// The definition of a tool that the server did not have.
const ABSENT: &str = ChangedTool::ABSENT;

fn why_withheld(change: &ToolChange) -> Withheld {
    if change.pinned == ABSENT { Withheld::New } else { Withheld::Changed }
}

/// Whether a change needs the operator's review. Other changes exist only while a gateway is
/// checking pins.
pub(crate) fn awaits_review(change: &ToolChange) -> bool {
    change.seen != ABSENT && !is_first_sight(change)
}

/// Every server's instructions are pinned, even empty ones, so only a new server has none.
fn is_first_sight(change: &ToolChange) -> bool {
    change.tool == INSTRUCTIONS && change.pinned == ABSENT
}

#[derive(Clone)]
pub(crate) struct Pins {
    pub(crate) store: Arc<dyn PinStore>,
    pub(crate) audit: Audit,
    /// Only a `per_user` server has these.
    pub(crate) variants: Option<Variants>,
    pub(crate) webhook: Option<Arc<Webhook>>,
    /// A trial may run another build of a server, which must not touch the real one's pins.
    pub(crate) is_read_only: bool,
}

impl Pins {
    /// Pins the tools of a server that is seen for the first time. For a known server, withholds
    /// the tools that are new or have changed. `before` is what this process last checked.
    pub(super) async fn check(
        &self,
        naming: &Naming,
        trusts_new_tools: bool,
        before: Option<&Offer>,
        offer: &mut Offer,
    ) -> Result<(), StoreError> {
        if self.is_read_only {
            return self.withhold_those_in_review(naming, offer).await;
        }
        let is_unchecked = |tool: &Arc<Tool>| tool.withheld == Some(Withheld::Unchecked);
        let before = before.filter(|before| !before.catalog.tools().iter().any(is_unchecked));
        match self.compare(naming, trusts_new_tools, before, offer).await {
            // The gateway stays up to wait for a recovery. What is withheld is checked each second.
            Err(error) if error.is_loss() => {
                offer.catalog.update(|tool| tool.withheld = Some(Withheld::Unchecked));
                offer.are_instructions_withheld = true;
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Withholds what a gateway has found changed or new, and writes nothing.
    async fn withhold_those_in_review(
        &self,
        naming: &Naming,
        offer: &mut Offer,
    ) -> Result<(), StoreError> {
        let mut changes = self.store.changed_tools().await?;
        changes.retain(|change| change.server == naming.server() && awaits_review(change));
        let why = |name: &str| changes.iter().find(|change| change.tool == name).map(why_withheld);
        offer.catalog.update(|tool| tool.withheld = why(tool.name()));
        offer.are_instructions_withheld = why(INSTRUCTIONS).is_some();
        Ok(())
    }

    async fn compare(
        &self,
        naming: &Naming,
        trusts_new_tools: bool,
        before: Option<&Offer>,
        offer: &mut Offer,
    ) -> Result<(), StoreError> {
        let server = naming.server();
        if !trusts_new_tools {
            self.pin_new_tools_as_absent(server, before, offer).await?;
        }
        let tools =
            offer.catalog.tools().iter().map(|tool| (tool.name().into(), tool.pinned_text()));
        // Instructions reach the model just as descriptions do, so they are pinned even when they
        // are empty.
        let instructions =
            (INSTRUCTIONS.into(), Json::string(offer.info.instructions()).into_text());
        let mut definitions: Vec<_> = tools.chain([instructions]).collect();
        let mut withheld = HashMap::new();
        let mut candidates = Vec::new();
        if let Some(variants) = &self.variants {
            variants.drop_known(server, &mut definitions).await?;
            if before.is_some() && !definitions.is_empty() {
                withheld = self.queued_behind_others(server, &definitions).await?;
                definitions.retain(|(tool, _)| !withheld.contains_key(tool));
            }
            candidates.clone_from(&definitions);
        }

        let changes = self.store.observe_tools(server, definitions).await?;

        // All unnamed servers share their pins. A server at a new URL or command that has none of
        // the pinned tools is treated as a different server, seen for the first time.
        let asks_place = server.is_empty() && before.is_none();
        let is_new_place = asks_place && !self.has_pins(naming.identity()).await?;
        let is_pinned = |tool: &Arc<Tool>| changes.iter().all(|change| change.tool != tool.name());
        let is_another_server = is_new_place && !offer.catalog.tools().iter().any(is_pinned);
        let trusts_new_tools = trusts_new_tools || is_another_server;

        for change in changes {
            let why = why_withheld(&change);
            if is_first_sight(&change) || (why == Withheld::New && trusts_new_tools) {
                // This fails only if another replica is at the same point, and that one will accept it.
                self.store.accept_tool(server, &change.tool, &change.seen).await?;
                continue;
            }
            if change.is_new {
                self.record(&naming.outer(&change.tool), why).await?;
            }
            withheld.insert(change.tool, why);
        }
        if let Some(variants) = &self.variants {
            candidates.retain(|(tool, _)| !withheld.contains_key(tool));
            variants.add(server, &candidates).await?;
        }
        if asks_place {
            self.remember_place(naming.identity()).await?;
        }
        offer.catalog.update(|tool| tool.withheld = withheld.get(tool.name()).copied());
        offer.are_instructions_withheld = withheld.contains_key(INSTRUCTIONS);
        Ok(())
    }

    /// The tools for which another person's definition awaits review. The store keeps one pending
    /// change for each tool, so two people's definitions would keep replacing each other.
    async fn queued_behind_others(
        &self,
        server: &str,
        definitions: &[(String, String)],
    ) -> Result<HashMap<String, Withheld>, StoreError> {
        let mut in_review = self.store.changed_tools().await?;
        in_review.retain(|change| {
            let is_another =
                |(tool, own): &(String, String)| *tool == change.tool && *own != change.seen;
            change.server == server && awaits_review(change) && definitions.iter().any(is_another)
        });
        Ok(in_review.iter().map(|change| (change.tool.clone(), why_withheld(change))).collect())
    }

    /// A tool that has a pin keeps it, so this changes only those that are really new.
    async fn pin_new_tools_as_absent(
        &self,
        server: &str,
        before: Option<&Offer>,
        offer: &Offer,
    ) -> Result<(), StoreError> {
        let mut unchecked: Vec<_> = offer.catalog.tools().iter().map(|tool| tool.name()).collect();
        if let Some(before) = before {
            unchecked.retain(|name| before.catalog.get(name).is_none());
        }
        if unchecked.is_empty() {
            return Ok(());
        }
        // What the operator may be reviewing has a pin, and is left as it was last seen.
        let mut in_review = self.store.changed_tools().await?;
        in_review.retain(|change| change.server == server && awaits_review(change));
        unchecked.retain(|name| !in_review.iter().any(|change| change.tool == *name));

        let is_pinned = before.is_some() || !in_review.is_empty() || self.has_pins(server).await?;
        if is_pinned {
            let absent = unchecked.into_iter().map(|name| (name.into(), ABSENT.into())).collect();
            self.store.observe_tools(server, absent).await?;
        }
        Ok(())
    }

    /// A new server's instructions get their real pin only after its tools have theirs. So a
    /// replica that starts at the same time never finds the server half pinned.
    async fn has_pins(&self, server: &str) -> Result<bool, StoreError> {
        let probe = vec![(INSTRUCTIONS.into(), ABSENT.into())];
        Ok(!self.store.observe_tools(server, probe).await?.is_empty())
    }

    /// Pins empty instructions under the server's location, so that `has_pins` is true for it.
    async fn remember_place(&self, place: &str) -> Result<(), StoreError> {
        let empty = Json::string("").into_text();
        for change in self.store.observe_tools(place, vec![(INSTRUCTIONS.into(), empty)]).await? {
            self.store.accept_tool(place, &change.tool, &change.seen).await?;
        }
        Ok(())
    }

    async fn record(&self, tool: &str, why: Withheld) -> Result<(), StoreError> {
        let mut event = AuditEvent::default();
        event.decision = "block".into();
        event.check = "tool_pin".into();
        event.tool = format!("{tool:.256}");
        event.reason = why.reason().into();
        tracing::warn!("{:?}: {}", event.tool, event.reason);
        self.audit.record(&mut event).await?;
        if let Some(webhook) = &self.webhook {
            webhook
                .announce(Notice::WithheldTool { tool: &event.tool, reason: why.reason() })
                .await;
        }
        Ok(())
    }
}
