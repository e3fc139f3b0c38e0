//! Detects a connection pooler that shares one server connection between several clients.
//!
//! Behind one, our settings would reach its other clients and our prepared statements would be lost.

use std::collections::BTreeSet;

use tokio::time::timeout;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::failure::{Failure, Result};
use super::pool::TIME_LIMIT;
use super::session::Server;

/// How many times to probe. A busy pooler may return the same connection a few times by chance.
const ROUNDS: usize = 3;

/// It runs before any session is opened, and leaves nothing behind on the server.
pub(super) async fn require_session_mode(server: &Server) -> Result<()> {
    match timeout(TIME_LIMIT, has_own_backends(server)).await {
        Ok(Ok(true)) => Ok(()),
        Ok(Ok(false)) => Err(Failure::new(
            "the connection goes through a pooler in transaction or statement mode; connect to \
             Postgres itself, or set PgBouncer's pool_mode = session for this database or user",
        )),
        Ok(Err(failure)) => Err(failure),
        Err(_) => Err(Failure::new("no connection in time")),
    }
}

/// Whether two clients each keep their own server process. A pooler that reuses its latest
/// connection gives both the same one, and a round-robin pooler gives each several.
async fn has_own_backends(server: &Server) -> Result<bool> {
    let first = server.connect().await?;
    let second = server.connect().await?;
    let mut of_first = BTreeSet::new();
    let mut of_second = BTreeSet::new();
    for _ in 0..ROUNDS {
        of_first.extend([backend(&first).await?, backend(&first).await?]);
        of_second.insert(backend(&second).await?);
    }
    Ok(of_first.len() == 1 && of_second.len() == 1 && of_first != of_second)
}

async fn backend(client: &Client) -> Result<Option<String>> {
    let messages = client.simple_query("SELECT pg_backend_pid()").await?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.try_get(0).ok()?.map(String::from),
        _ => None,
    }))
}
