//! The contract, on the stores that need no server.
#![cfg(test)]

use ig_privacy::InMemoryVault;
use ig_provenance::InMemoryBackend;
use ig_store::contract::{self, Violation};
use ig_store::{InMemoryStore, SqliteStore};

#[test]
fn the_in_memory_stores_keep_the_contract() -> Result<(), Violation> {
    let store = InMemoryStore::default();
    let vault = InMemoryVault::default();
    let memory = InMemoryBackend::default();
    pollster::block_on(async {
        contract::approvals(&store, &store).await?;
        contract::audit(&store, &store).await?;
        contract::audited_charges(&store, &store).await?;
        contract::counters(&store, &store).await?;
        contract::pins(&store, &store).await?;
        contract::records(&store, &store).await?;
        contract::revocations(&store, &store).await?;
        contract::step_ups(&store, &store).await?;
        contract::vault(&store, &store).await?;
        contract::vault(&vault, &vault).await?;
        contract::memory(&memory, &memory).await
    })
}

#[test]
fn two_connections_to_a_sqlite_file_keep_the_contract() -> Result<(), Violation> {
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = [(); 2].map(|()| SqliteStore::open(folder.path().join("state.db")).unwrap());
    pollster::block_on(contract::all(&a, &b))?;
    pollster::block_on(contract::marks(&a, &b))
}

#[tokio::test]
async fn handles_that_share_nothing_are_found() {
    let [a, b] = [(); 2].map(|()| InMemoryStore::default());
    assert!(contract::approvals(&a, &b).await.is_err());
    assert!(contract::revocations(&a, &b).await.is_err());
    assert_eq!(
        contract::step_ups(&a, &b).await.unwrap_err().to_string(),
        "a_step_up_is_known_until_it_expires: known before its expiry: expected true, found false"
    );
}
