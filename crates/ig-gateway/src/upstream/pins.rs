//! Holds each tool to the definition that it had when first seen, or when last accepted.

use std::sync::Arc;

use ig_client::AuditEvent;
use ig_store_traits::{PinStore, StoreError};

use super::{Naming, discovery::Known};
use crate::{audit::Audit, object::quoted, protocol::INSTRUCTIONS};

pub(crate) const WITHHELD: &str =
    "its definition changed, so it is withheld until `igctl tools accept`";

#[derive(Clone)]
pub(crate) struct Pins {
    pub(crate) store: Arc<dyn PinStore>,
    pub(crate) audit: Audit,
}

impl Pins {
    /// Pins what is new, and withholds what has changed.
    pub(super) async fn check(&self, naming: &Naming, known: &mut Known) -> Result<(), StoreError> {
        let tools =
            known.catalog.tools().iter().map(|tool| (tool.name.clone(), tool.pinned_text()));
        // They reach the model as descriptions do, so their absence is pinned too.
        let instructions = (INSTRUCTIONS.into(), quoted(&known.offer.instructions));
        let changes = self
            .store
            .observe_tools(naming.server(), tools.chain([instructions]).collect())
            .await?;
        for change in changes.iter().filter(|change| change.is_new) {
            let mut event = AuditEvent::default();
            (event.decision, event.check) = ("block".into(), "tool_pin".into());
            event.tool = format!("{:.256}", naming.outer(&change.tool));
            event.reason = WITHHELD.into();
            tracing::warn!("{:?}: {WITHHELD}", event.tool);
            self.audit.record(&mut event).await?;
        }
        let changed: Vec<_> = changes.iter().map(|change| change.tool.as_str()).collect();
        known.catalog.withhold(&changed);
        known.offer.are_instructions_withheld = changed.contains(&INSTRUCTIONS);
        Ok(())
    }
}
