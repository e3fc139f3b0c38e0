use crate::{StoreError, async_trait};

/// Remembers each tool's definition, so that a change cannot go unnoticed.
#[async_trait]
pub trait PinStore: Send + Sync {
    /// Takes a server's tools, by name and definition. One that has no pin is pinned as it is.
    /// Returns those that differ from their pin, and remembers them as they were seen.
    async fn observe_tools(
        &self,
        server: &str,
        tools: Vec<(String, String)>,
    ) -> Result<Vec<ToolChange>, StoreError>;

    /// Every tool that was last seen to differ from its pin.
    async fn changed_tools(&self) -> Result<Vec<ToolChange>, StoreError>;

    /// Pins `seen`, if that is still how the tool was last seen. Returns whether it did.
    async fn accept_tool(&self, server: &str, tool: &str, seen: &str) -> Result<bool, StoreError>;
}

/// A tool that is not as it was pinned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolChange {
    /// Its server.
    pub server: String,
    /// Its name there.
    pub tool: String,
    /// The definition that is pinned.
    pub pinned: String,
    /// The definition that it has now.
    pub seen: String,
    /// Whether this very observation is the first to see that one.
    pub is_new: bool,
}
