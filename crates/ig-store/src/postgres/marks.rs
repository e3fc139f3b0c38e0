use ig_store_traits::{Mark, MarkStore, StoreError, async_trait};

use super::{PostgresStore, session::Session};
use crate::mark_row::SESSION;

/// Forces a synchronous commit, which also flushes every earlier commit to disk.
const WAIT_FOR_THE_DISK: &str = "SELECT set_config('synchronous_commit', 'local', true)
                                 WHERE current_setting('synchronous_commit') = 'off'";

/// Naming the index makes this fail while `pg_restore` is still loading rows, with which the insert
/// would otherwise conflict.
const INSERT: &str = "INSERT INTO ig_memory_records VALUES ($1, 0, '', $2)
                      ON CONFLICT (sha256(session), position) DO NOTHING";

const UPDATE: &str = "UPDATE ig_memory_records SET record = $2
                      WHERE sha256(session) = sha256($1) AND position = 0 AND record = $3";

#[async_trait]
impl MarkStore for PostgresStore {
    async fn mark(&self) -> Result<Option<Mark>, StoreError> {
        self.mirror.fresh_mark().await
    }

    fn recent_mark(&self) -> Option<Mark> {
        self.mirror.mark()
    }

    async fn replace_mark(&self, expected: Option<Mark>, new: Mark) -> Result<bool, StoreError> {
        let replace = move |session: Session| async move {
            session.execute(WAIT_FOR_THE_DISK, &[]).await?;
            let name = SESSION.as_bytes();
            let new = new.to_string().into_bytes();
            match expected.map(|mark| mark.to_string().into_bytes()) {
                None => session.execute(INSERT, &[&name, &new]).await,
                Some(expected) => session.execute(UPDATE, &[&name, &new, &expected]).await,
            }
        };
        let is_stored = self.database.transaction(replace).await?;
        self.mirror.fresh_mark().await.map_err(StoreError::after_write)?;
        Ok(is_stored)
    }

    /// Does nothing, because storing the mark has already flushed to disk.
    async fn sync(&self) -> Result<(), StoreError> {
        Ok(())
    }
}
