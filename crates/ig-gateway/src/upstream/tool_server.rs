//! One tool server: its sessions, and what the gateway offers of it.

use std::sync::Arc;

use ig_mcp::client::{Owner, SessionPool, UpstreamError};
use ig_mcp::{Fields, Listing};

use super::catalog::Tool;
use super::login::{Login, LoginState};
use super::naming::Naming;
use super::offer::Offer;
use super::registry::ToolRegistry;
use crate::privacy::Redactor;

#[derive(Clone)]
pub(crate) struct ToolServer {
    pub(crate) naming: Naming,
    /// A new session may bring other definitions, so consult the pins after taking a lease.
    pub(crate) pool: SessionPool,
    pub(super) registry: Arc<ToolRegistry>,
    /// `None` if it cannot take OAuth.
    pub(crate) login: Option<Login>,
}

impl ToolServer {
    pub(crate) fn offer(&self) -> Arc<Offer> {
        self.registry.offer().unwrap_or_default()
    }

    pub(crate) fn has_answered(&self) -> bool {
        self.registry.offer().is_some()
    }

    /// `None` if it has shown no sign of OAuth.
    pub(crate) async fn login_state(&self) -> Option<LoginState> {
        self.login.as_ref()?.state().await
    }

    /// Where the person whom these sessions serve connects their account, if they serve just one.
    pub(crate) fn connect_link(&self) -> Option<&str> {
        self.login.as_ref()?.link()
    }

    /// Whether to query this server for a list. A server that needed a login may have just got one.
    pub(super) fn is_worth_asking(&self) -> bool {
        self.has_answered() || self.login.as_ref().is_some_and(Login::is_demanded)
    }

    /// Whether it is a child of the gateway, and so sees the same files.
    pub(crate) fn is_child(&self) -> bool {
        self.pool.endpoint().is_child()
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.registry.redactor
    }

    /// The tools that a caller's session has listed, except those that are withheld or left out.
    pub(crate) fn tools_for(&self, owner: Option<Owner>) -> Vec<Arc<Tool>> {
        let listed = self.pool.tools(owner);
        let offer = self.offer();
        let tools = listed.tools().iter().filter_map(|tool| offer.catalog.get(tool.name()));
        tools.filter(|tool| tool.is_served()).cloned().collect()
    }

    /// Repairs a resource or a prompt that would make a client reject the whole list.
    pub(crate) fn repair(&self, listing: Listing, item: &mut Fields<'_>) {
        // The item is not named, since a URI may hold a user's data.
        for member in listing.repair(item) {
            let list = listing.key();
            let fault = format!("one of its {list} is repaired: its {member} broke MCP's rules");
            self.registry.warn_once(&fault);
        }
    }

    /// All the tools that the server lists, and the withheld ones that it no longer lists.
    pub(crate) fn all_tools(&self) -> Vec<Arc<Tool>> {
        self.offer().catalog.tools().to_vec()
    }

    /// Lists the tools again for a call that names none of them, starting the server if need be.
    pub(crate) async fn refresh_before_call(
        &self,
        owner: Option<Owner>,
    ) -> Result<(), UpstreamError> {
        self.pool.refresh_tools(owner).await.map_err(UpstreamError::before_sending)
    }

    pub(super) async fn ping(&self) -> Result<(), UpstreamError> {
        match self.pool.ping().await {
            Err(UpstreamError::NeedsLogin(_)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Learns whether the operator has accepted a withheld tool.
    pub(crate) async fn check_pins_again(&self) -> Result<(), UpstreamError> {
        self.registry.check_pins_again().await
    }
}
