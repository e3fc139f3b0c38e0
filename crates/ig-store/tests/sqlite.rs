//! The SQLite store, on real files.
#![cfg(test)]
#![cfg(feature = "sqlite")]

use std::{path::PathBuf, sync::Arc, thread};

use ig_store::SqliteStore;
use ig_store_traits::AppendOutcome::Appended;
use ig_store_traits::ChargeOutcome::{Charged, Exhausted};
use ig_store_traits::{
    ApprovalState, ApprovalStore, KillSwitch, Obstacle, Page, StoredApproval, Target,
};
use ig_store_traits::{Charge, CounterStore, Revocation, RevocationStore, VaultStore};
use tempfile::TempDir;

fn database() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    (folder, path)
}

fn counter(name: u8, limit: u64) -> Charge {
    Charge { counter: [name; 32], amount: 1, limit, window: None, expires_at: None }
}

async fn is_revoked(store: &SqliteStore, tenant: &str, ids: &[&str]) -> bool {
    let ids = ids.iter().copied().map(String::from).collect();
    store.obstacle(tenant, "bot", ids).await.unwrap() == Some(Obstacle::Revoked)
}

#[tokio::test]
async fn a_charge_takes_from_all_counters_or_none() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let (parent, child) = (counter(1, 2), counter(2, 1));

    assert_eq!(store.charge(&[parent, child], 0).await.unwrap(), Charged);
    assert_eq!(
        store.charge(&[parent, child], 0).await.unwrap(),
        Exhausted { position: 1, resets_at: None }
    );
    assert_eq!(store.charge(&[parent], 0).await.unwrap(), Charged);
    assert_eq!(
        store.charge(&[parent, child], 0).await.unwrap(),
        Exhausted { position: 0, resets_at: None }
    );
    assert_eq!(
        store.charge(&[counter(3, 0)], 0).await.unwrap(),
        Exhausted { position: 0, resets_at: None }
    );
    assert_eq!(store.charge(&[counter(4, u64::MAX)], 0).await.unwrap(), Charged);
}

#[tokio::test]
async fn a_refund_gives_back_one_call_and_never_more() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let once = [counter(1, 1)];
    assert_eq!(store.charge(&once, 0).await.unwrap(), Charged);
    store.refund(&once, 0).await.unwrap();
    store.refund(&once, 0).await.unwrap();
    assert_eq!(store.charge(&once, 0).await.unwrap(), Charged);
    assert_eq!(store.charge(&once, 0).await.unwrap(), Exhausted { position: 0, resets_at: None });
}

#[tokio::test(flavor = "multi_thread")]
async fn two_connections_never_pass_a_limit_together() {
    let (_folder, path) = database();
    let stores = [(); 2].map(|()| Arc::new(SqliteStore::open(&path).unwrap()));
    let calls: tokio::task::JoinSet<_> = (0..400)
        .map(|call| Arc::clone(&stores[call % 2]))
        .map(|store| async move { store.charge(&[counter(1, 100)], 0).await.unwrap() })
        .collect();
    let outcomes = calls.join_all().await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Charged).count(), 100);
}

#[tokio::test]
async fn a_revocation_is_seen_by_a_connection_that_was_already_open() {
    let (_folder, path) = database();
    let [reader, writer] = [(); 2].map(|()| SqliteStore::open(&path).unwrap());
    let id = "x'); DROP TABLE revocations; --";
    assert!(!is_revoked(&reader, "t", &[id]).await);
    for _ in 0..2 {
        writer
            .revoke(Revocation { id: id.into(), tenant: None, reason: "".into(), revoked_at: 1 })
            .await
            .unwrap();
    }
    assert!(is_revoked(&reader, "t", &["other", id]).await);
    assert!(!is_revoked(&reader, "t", &["other"]).await);
}

#[tokio::test]
async fn a_locked_file_is_an_error_that_passes_with_the_lock() {
    let (_folder, path) = database();
    let store = SqliteStore::open(&path).unwrap();
    let other = rusqlite::Connection::open(&path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(store.charge(&[counter(1, 1)], 0).await.unwrap_err().to_string().contains("locked"));
    other.execute_batch("ROLLBACK").unwrap();
    assert_eq!(store.charge(&[counter(1, 1)], 0).await.unwrap(), Charged);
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
    assert_eq!(
        store.charge(&[counter(0, 2)], 0).await.unwrap(),
        Exhausted { position: 0, resets_at: None }
    );
    assert!(is_revoked(&store, "t", &["leaked"]).await);
    assert_eq!(store.append([1; 32], 0..0, vec![vec![7]], 9).await.unwrap(), Appended);
}

#[tokio::test]
async fn a_window_opens_with_its_first_charge_and_refusals_do_not_prolong_it() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let cents = |amount| [Charge { amount, window: Some(60), ..counter(1, 10) }];
    let full = |resets_at| Exhausted { position: 0, resets_at };
    assert_eq!(store.charge(&cents(11), 0).await.unwrap(), full(None));
    assert_eq!(store.charge(&cents(6), 100).await.unwrap(), Charged);
    assert_eq!(store.charge(&cents(5), 159).await.unwrap(), full(Some(160)));
    assert_eq!(store.charge(&cents(u64::MAX), 159).await.unwrap(), full(Some(160)));
    assert_eq!(store.charge(&cents(10), 160).await.unwrap(), Charged);

    store.refund(&cents(6), 100).await.unwrap();
    assert_eq!(store.charge(&cents(1), 161).await.unwrap(), full(Some(220)));
    store.refund(&cents(10), 160).await.unwrap();
    assert_eq!(store.charge(&cents(10), 162).await.unwrap(), Charged);
}

#[tokio::test]
async fn a_tenants_revocation_and_the_widest_switch_stop_only_their_own() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let revocation =
        Revocation { id: "j".into(), tenant: Some("a".into()), reason: "".into(), revoked_at: 1 };
    store.revoke(revocation).await.unwrap();
    assert!(is_revoked(&store, "a", &["j"]).await && !is_revoked(&store, "b", &["j"]).await);

    let agent = Target::Agent { tenant: "a".into(), agent: "bot".into() };
    for target in [agent, Target::Tenant("a".into()), Target::Global] {
        assert_eq!(store.obstacle("b", "bot", vec![]).await.unwrap(), None);
        let switch =
            KillSwitch { target: target.clone(), reason: "".into(), set_at: 1, set_by: "".into() };
        store.engage(switch).await.unwrap();
        assert_eq!(
            store.obstacle("a", "bot", vec![]).await.unwrap(),
            Some(Obstacle::Halted(target))
        );
    }
    store.release(Target::Global).await.unwrap();
    assert_eq!(store.kill_switches().await.unwrap().len(), 2);
}

#[tokio::test]
async fn approvals_are_capped_for_each_agent_and_change_state_once() {
    let (_folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let pending = |id: &str, agent: &str| StoredApproval {
        id: id.into(),
        tenant: "t".into(),
        agent: agent.into(),
        state: ApprovalState::Pending,
        expires_at: 10,
        record: vec![1],
    };
    assert!(store.add_approval(pending("1", "a"), 1, 0).await.unwrap());
    assert!(!store.add_approval(pending("2", "a"), 1, 9).await.unwrap());
    assert!(store.add_approval(pending("3", "b"), 1, 9).await.unwrap());
    assert!(store.add_approval(pending("4", "a"), 1, 10).await.unwrap());

    let approved = StoredApproval { state: ApprovalState::Approved, ..pending("3", "b") };
    assert!(store.replace_approval(approved.clone(), ApprovalState::Pending).await.unwrap());
    assert!(!store.replace_approval(approved.clone(), ApprovalState::Pending).await.unwrap());
    assert_eq!(store.approval("3").await.unwrap(), Some(approved));
    let listed =
        store.approvals(Some("t"), Some(ApprovalState::Pending), Page { offset: 0, limit: 9 });
    assert_eq!(listed.await.unwrap(), [pending("4", "a"), pending("1", "a")]);
}

#[tokio::test]
async fn a_cleared_record_is_in_no_file() {
    let (folder, path) = database();
    let store = SqliteStore::open(path).unwrap();
    let is_on_disk = || {
        let mut files =
            folder.path().read_dir().unwrap().map(|it| std::fs::read(it.unwrap().path()).unwrap());
        files.any(|bytes| bytes.windows(8).any(|it| it == b"a-record"))
    };
    assert_eq!(
        store.append([1; 32], 0..0, vec![b"a-record".into(); 5000], 9).await.unwrap(),
        Appended
    );
    assert!(is_on_disk());
    store.clear([1; 32]).await.unwrap();
    assert!(!is_on_disk());
}
