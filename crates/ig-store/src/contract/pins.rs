use ig_store_traits::{PinStore, StoreError, ToolChange};

use super::support::{count, hostile_pairs, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`PinStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn pins(a: &dyn PinStore, b: &dyn PinStore) -> Result<(), Violation> {
    run_checks!(a, b:
        a_change_is_reported_until_it_is_undone,
        only_what_was_last_seen_is_accepted,
        one_racing_observer_is_first,
        pins_keep_hostile_names_apart,
    )
}

/// Observes a server that has a tool which never changes, and `tool`.
async fn see(
    store: &dyn PinStore,
    server: &str,
    seen: &str,
) -> Result<Vec<ToolChange>, StoreError> {
    let tools = vec![("steady".into(), "0".into()), ("tool".into(), seen.into())];
    store.observe_tools(server, tools).await
}

fn change(server: &str, pinned: &str, seen: &str, is_new: bool) -> Vec<ToolChange> {
    let [server, tool, pinned, seen] = [server, "tool", pinned, seen].map(String::from);
    vec![ToolChange { server, tool, pinned, seen, is_new }]
}

async fn a_change_is_reported_until_it_is_undone(a: &dyn PinStore, b: &dyn PinStore) -> Checked {
    same("no tools", a.observe_tools("s", vec![]).await?, vec![])?;
    same("a new tool", see(a, "s", "1").await?, vec![])?;
    same("the same again", see(b, "s", "1").await?, vec![])?;
    same("another server's", see(b, "other", "9").await?, vec![])?;
    same("a change", see(a, "s", "2").await?, change("s", "1", "2", true))?;
    same("the same change", see(b, "s", "2").await?, change("s", "1", "2", false))?;
    same("a further change", see(a, "s", "3").await?, change("s", "1", "3", true))?;
    same("the changed tools", b.changed_tools().await?, change("s", "1", "3", false))?;
    same("the change undone", see(a, "s", "1").await?, vec![])?;
    same("the changed tools after that", b.changed_tools().await?, vec![])
}

async fn only_what_was_last_seen_is_accepted(a: &dyn PinStore, b: &dyn PinStore) -> Checked {
    same("an unknown tool is accepted", a.accept_tool("t", "tool", "1").await?, false)?;
    for seen in ["1", "2", "3"] {
        see(a, "t", seen).await?;
    }
    same("the old pin is accepted", b.accept_tool("t", "tool", "1").await?, false)?;
    same("an earlier change is accepted", b.accept_tool("t", "tool", "2").await?, false)?;
    same("the last change is accepted", b.accept_tool("t", "tool", "3").await?, true)?;
    same("it is accepted again", a.accept_tool("t", "tool", "3").await?, true)?;
    same("the changed tools", a.changed_tools().await?, vec![])?;
    same("the old definition", see(a, "t", "1").await?, change("t", "3", "1", true))?;
    same("the accepted one", see(a, "t", "3").await?, vec![])
}

async fn one_racing_observer_is_first(a: &dyn PinStore, b: &dyn PinStore) -> Checked {
    let rivals = race(a, b, 20, |store, n| async move { see(store, "r", &n.to_string()).await });
    same("definitions that were pinned", count(&rivals.await?, vec![]), 1)?;
    let changes = race(a, b, 20, |store, _| see(store, "r", "changed")).await?;
    let is_new: Vec<_> = changes.iter().flatten().map(|change| change.is_new).collect();
    same("first and later observers", (count(&is_new, true), count(&is_new, false)), (1, 19))?;
    same("the change is accepted", a.accept_tool("r", "tool", "changed").await?, true)
}

async fn pins_keep_hostile_names_apart(a: &dyn PinStore, b: &dyn PinStore) -> Checked {
    for (server, tool) in hostile_pairs().into_iter().chain([Default::default()]) {
        let pinned = tool.clone();
        let seen = format!("{tool}\0");
        let first = a.observe_tools(&server, vec![(tool.clone(), pinned.clone())]).await?;
        same("a new tool", first, vec![])?;
        a.observe_tools(&server, vec![(tool.clone(), seen.clone())]).await?;
        let change = ToolChange { server, tool, pinned, seen, is_new: false };
        same("the changed tools", b.changed_tools().await?, vec![change.clone()])?;
        let is_accepted = b.accept_tool(&change.server, &change.tool, &change.seen).await?;
        same("the change is accepted", is_accepted, true)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ig_store_traits::{StoreError, async_trait};

    use super::*;
    use crate::InMemoryStore;

    #[derive(Default)]
    struct EndsNamesAtNul(InMemoryStore);

    #[tokio::test]
    async fn confused_names_are_found() {
        let store = EndsNamesAtNul::default();
        assert_eq!(
            pins(&store, &store).await.unwrap_err().check(),
            "pins_keep_hostile_names_apart"
        );
    }

    #[async_trait]
    impl PinStore for EndsNamesAtNul {
        async fn observe_tools(
            &self,
            server: &str,
            tools: Vec<(String, String)>,
        ) -> Result<Vec<ToolChange>, StoreError> {
            self.0.observe_tools(server.split('\0').next().unwrap(), tools).await
        }

        async fn changed_tools(&self) -> Result<Vec<ToolChange>, StoreError> {
            self.0.changed_tools().await
        }

        async fn accept_tool(
            &self,
            server: &str,
            tool: &str,
            seen: &str,
        ) -> Result<bool, StoreError> {
            self.0.accept_tool(server, tool, seen).await
        }
    }
}
