use ig_store_traits::{Revocation, RevocationStore, StoreError, async_trait};
use rusqlite::Connection;

use super::{SqliteStore, worker::Access};

#[async_trait]
impl RevocationStore for SqliteStore {
    async fn revoke(&self, revocation: Revocation) -> Result<(), StoreError> {
        let insert = move |connection: &Connection| {
            let row = (&revocation.id, &revocation.reason, revocation.revoked_at);
            connection.execute("INSERT OR IGNORE INTO revocations VALUES (?, ?, ?)", row).map(drop)
        };
        self.worker.run(Access::Write, insert).await
    }

    async fn any_revoked(&self, ids: &[&str]) -> Result<bool, StoreError> {
        let ids: Vec<String> = ids.iter().copied().map(String::from).collect();
        let find = move |connection: &Connection| {
            let mut find = connection.prepare_cached("SELECT 1 FROM revocations WHERE id = ?")?;
            ids.iter().try_fold(false, |found, id| Ok(found || find.exists([id])?))
        };
        self.worker.run(Access::Read, find).await
    }
}
