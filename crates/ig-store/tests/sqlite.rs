//! The SQLite store, on real files.
#![cfg(test)]
#![cfg(feature = "sqlite")]

use std::{path::PathBuf, sync::Arc, thread};

use ig_store::SqliteStore;
use ig_store_traits::AppendOutcome::Appended;
use ig_store_traits::ChargeOutcome::{Charged, Exhausted};
use ig_store_traits::{Charge, CounterStore, Revocation, RevocationStore, VaultStore};
use tempfile::TempDir;

fn database() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    (folder, path)
}

fn counter(name: u8, limit: u64) -> Charge {
    Charge { counter: [name; 32], limit, expires_at: None }
}

#[tokio::test]
async fn a_charge_takes_from_all_counters_or_none() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let (parent, child) = (counter(1, 2), counter(2, 1));

    assert_eq!(store.charge(&[parent, child]).await.unwrap(), Charged);
    assert_eq!(store.charge(&[parent, child]).await.unwrap(), Exhausted { position: 1 });
    assert_eq!(store.charge(&[parent]).await.unwrap(), Charged);
    assert_eq!(store.charge(&[parent, child]).await.unwrap(), Exhausted { position: 0 });
    assert_eq!(store.charge(&[counter(3, 0)]).await.unwrap(), Exhausted { position: 0 });
    assert_eq!(store.charge(&[counter(4, u64::MAX)]).await.unwrap(), Charged);
}

#[tokio::test]
async fn a_refund_gives_back_one_call_and_never_more() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let once = [counter(1, 1)];
    assert_eq!(store.charge(&once).await.unwrap(), Charged);
    store.refund(&once).await.unwrap();
    store.refund(&once).await.unwrap();
    assert_eq!(store.charge(&once).await.unwrap(), Charged);
    assert_eq!(store.charge(&once).await.unwrap(), Exhausted { position: 0 });
}

#[tokio::test(flavor = "multi_thread")]
async fn two_connections_never_pass_a_limit_together() {
    let (_folder, path) = database();
    let stores = [(); 2].map(|()| Arc::new(SqliteStore::open(&path).unwrap()));
    let calls: tokio::task::JoinSet<_> = (0..400)
        .map(|call| Arc::clone(&stores[call % 2]))
        .map(|store| async move { store.charge(&[counter(1, 100)]).await.unwrap() })
        .collect();
    let outcomes = calls.join_all().await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Charged).count(), 100);
}

#[tokio::test]
async fn a_revocation_is_seen_by_a_connection_that_was_already_open() {
    let (_folder, path) = database();
    let [reader, writer] = [(); 2].map(|()| SqliteStore::open(&path).unwrap());
    let id = "x'); DROP TABLE revocations; --";
    assert!(!reader.any_revoked(&[id]).await.unwrap());
    for _ in 0..2 {
        writer
            .revoke(Revocation { id: id.into(), reason: "".into(), revoked_at: 1 })
            .await
            .unwrap();
    }
    assert!(reader.any_revoked(&["other", id]).await.unwrap());
    assert!(!reader.any_revoked(&["other"]).await.unwrap());
}

#[tokio::test]
async fn a_locked_file_is_an_error_that_passes_with_the_lock() {
    let (_folder, path) = database();
    let store = SqliteStore::open(&path).unwrap();
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(store.charge(&[counter(1, 1)]).await.unwrap_err().to_string().contains("locked"));
    other.execute_batch("ROLLBACK").unwrap();
    assert_eq!(store.charge(&[counter(1, 1)]).await.unwrap(), Charged);
}

#[test]
fn many_can_create_the_file_at_once() {
    for _ in 0..5 {
        let (_folder, path) = database();
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| SqliteStore::open(&path).unwrap());
            }
        });
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (_folder, path) = database();
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(SqliteStore::open(&path).unwrap_err().to_string().contains("format 99"));
}

#[tokio::test]
async fn a_file_of_format_1_keeps_its_state_and_gains_a_vault() {
    let (_folder, path) = database();
    let format_1 = "
        PRAGMA journal_mode = WAL;
        CREATE TABLE counters (name BLOB PRIMARY KEY, used INTEGER NOT NULL, expires_at INTEGER)
            STRICT, WITHOUT ROWID;
        CREATE TABLE revocations
            (id TEXT PRIMARY KEY, reason TEXT NOT NULL, revoked_at INTEGER NOT NULL)
            STRICT, WITHOUT ROWID;
        INSERT INTO counters VALUES (zeroblob(32), 2, NULL);
        INSERT INTO revocations VALUES ('leaked', '', 1);
        PRAGMA user_version = 1;";
    rusqlite::Connection::open(&path).unwrap().execute_batch(format_1).unwrap();

    let store = SqliteStore::open(&path).unwrap();
    assert_eq!(store.charge(&[counter(0, 2)]).await.unwrap(), Exhausted { position: 0 });
    assert!(store.any_revoked(&["leaked"]).await.unwrap());
    assert_eq!(store.append([1; 32], 0..0, vec![vec![7]], 9).await.unwrap(), Appended);
}
