use std::collections::HashMap;

use ig_mcp::client::ServerInfo;

use super::catalog::Catalog;

/// What the gateway offers of one server. The default is that of a server that has not answered.
#[derive(Clone, Default)]
pub(crate) struct Offer {
    pub(super) info: ServerInfo,
    pub(super) are_instructions_withheld: bool,
    /// The tools that any session lists, and the withheld tools even if no session lists them.
    pub(crate) catalog: Catalog,
    /// The dotted name of each tool whose portable name has a hash, by that name.
    pub(crate) hashed_names: HashMap<String, String>,
    /// Whether a tool that is not in the catalog may be called.
    pub(crate) allows_unlisted: bool,
}

impl Offer {
    /// Whether the server has a capability, such as `prompts` or `resources/subscribe`.
    pub(crate) fn has(&self, capability: &str) -> bool {
        self.info.has(capability)
    }

    pub(crate) fn instructions(&self) -> &str {
        if self.are_instructions_withheld { "" } else { self.info.instructions() }
    }

    /// Whether the operator's acceptance of something would change what is offered.
    pub(super) fn awaits_acceptance(&self) -> bool {
        let mut tools = self.catalog.tools().iter();
        self.are_instructions_withheld
            || tools.any(|tool| tool.withheld.is_some() && !tool.is_left_out)
    }
}
