use ig_store_traits::{PinStore, StoreError, ToolChange, async_trait};
use rusqlite::{Connection, OptionalExtension, Row};

use super::{SqliteStore, worker::Access};

#[async_trait]
impl PinStore for SqliteStore {
    async fn observe_tools(
        &self,
        server: &str,
        tools: Vec<(String, String)>,
    ) -> Result<Vec<ToolChange>, StoreError> {
        let server = server.to_owned();
        self.worker.run(Access::Write, move |connection| observe(connection, &server, tools)).await
    }

    async fn changed_tools(&self) -> Result<Vec<ToolChange>, StoreError> {
        let change = |row: &Row<'_>| {
            let (server, tool, pinned, seen) = row.try_into()?;
            Ok(ToolChange { server, tool, pinned, seen, is_new: false })
        };
        self.rows("SELECT * FROM tool_pins WHERE seen != pinned", (), change).await
    }

    async fn accept_tool(&self, server: &str, tool: &str, seen: &str) -> Result<bool, StoreError> {
        let sql = "UPDATE tool_pins SET pinned = seen WHERE server = ? AND tool = ? AND seen = ?";
        self.write(sql, [server, tool, seen].map(String::from)).await
    }
}

fn observe(
    connection: &Connection,
    server: &str,
    tools: Vec<(String, String)>,
) -> rusqlite::Result<Vec<ToolChange>> {
    let mut read = connection
        .prepare_cached("SELECT pinned, seen FROM tool_pins WHERE server = ? AND tool = ?")?;
    let mut write = connection.prepare_cached(
        "INSERT INTO tool_pins VALUES (?1, ?2, ?3, ?3) ON CONFLICT DO UPDATE SET seen = ?3",
    )?;
    let mut changes = Vec::new();
    for (tool, seen) in tools {
        let before: Option<(String, String)> =
            read.query_row([server, &tool], |row| row.try_into()).optional()?;
        let is_new = before.as_ref().is_none_or(|(_, last)| *last != seen);
        if is_new {
            write.execute([server, &tool, &seen])?;
        }
        if let Some((pinned, _)) = before.filter(|(pinned, _)| *pinned != seen) {
            changes.push(ToolChange { server: server.into(), tool, pinned, seen, is_new });
        }
    }
    Ok(changes)
}
