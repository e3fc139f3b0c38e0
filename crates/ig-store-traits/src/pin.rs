use crate::{StoreError, async_trait};

/// Remembers each tool's definition, so that a change cannot go unnoticed.
///
/// # Errors
///
/// A method fails only when the store is unavailable. A changed tool and a stale acceptance are
/// normal results.
///
/// # Examples
///
/// ```
/// use ig_store_traits::PinStore;
///
/// # pollster::block_on(async {
/// # let store = ig_store::InMemoryStore::default();
/// let tools = |definition: &str| vec![("send".into(), definition.into())];
/// assert!(store.observe_tools("mail", tools("first")).await?.is_empty());
/// assert_eq!(store.observe_tools("mail", tools("second")).await?[0].pinned, "first");
/// assert!(store.accept_tool("mail", "send", "second").await?);
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait PinStore: Send + Sync {
    /// Compares a server's tools, given by name and definition, with their pins.
    ///
    /// A tool without a pin is pinned as it is. Tools that differ from their pin are returned, and
    /// their new definitions are recorded.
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

/// A tool whose definition differs from its pin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "a store must fill in every field")]
pub struct ToolChange {
    /// Its server.
    pub server: String,
    /// Its name there.
    pub tool: String,
    /// The definition that is pinned.
    pub pinned: String,
    /// The definition that it has now.
    pub seen: String,
    /// Whether this call is the first to see the new definition.
    pub is_new: bool,
}
