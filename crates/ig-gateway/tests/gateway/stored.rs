//! State folders as each format's release wrote them. Every later release must open them whole.

use std::{fs, path::Path};

use ig_capability::Token;
use ig_client::{ApprovalQuery, Decision, DecisionRequest, ToolCall};
use ig_gateway::{Config, EarlierTokens, StateDir, StateError};
use ig_store::SqliteStore;
use ig_store_traits::MemoryBackend;
use serde_json::{Value, json};

use crate::harness::{Harness, assert_refused, key, previous_key};

#[tokio::test]
async fn format_4_opens_whole() {
    let (stored, copy) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/states/4"),
        tempfile::tempdir().unwrap(),
    );
    for name in ["master.key", "state.db", "audit.anchor"] {
        fs::copy(stored.join(name), copy.path().join(name)).unwrap();
    }
    let tokens: Value = fs::read_to_string(stored.join("tokens.json")).unwrap().parse().unwrap();
    let token = |name: &str| Token::decode(tokens[name].as_str().unwrap()).unwrap();
    let state = StateDir::at(copy.path());
    token("half_spent").verify(&state.keys().unwrap()).unwrap();
    token("half_spent").verify(&key().into()).unwrap();

    let (opened, config) = (
        state.open_stores().await.unwrap(),
        toml::from_str::<Config>("tools.read.grant = ['EMAIL']").unwrap(),
    );
    let pinned =
        opened.pins.observe_tools("gone", vec![("tool".into(), "after".into())]).await.unwrap();
    let harness = Harness::start_from(config, |_, stores| *stores = opened).await;
    assert_eq!(pinned[0].pinned, "before");
    let report = harness.admin().verify_audit().await.unwrap();
    assert_eq!((report.ok, report.verified), (true, 4));

    harness.call_with(&token("half_spent"), "read", json!({"to": "[EMAIL_1]"})).await.unwrap();
    assert_eq!(harness.tools.last_arguments()["to"], "ines.okafor@fernmail.net");
    assert_refused(harness.call(&token("half_spent"), "read").await, -32013, "max_calls");
    assert_refused(harness.call(&token("revoked"), "read").await, -32010, "revoked");
    assert_refused(harness.call(&token("halted"), "read").await, -32010, "kill switch");

    let id =
        harness.admin().approvals(&ApprovalQuery::default()).await.unwrap().remove(0).pending_id;
    let yes = DecisionRequest {
        decision: Decision::Approve,
        decided_by: "ada".into(),
        note: String::new(),
    };
    harness.admin().decide(&id, &yes).await.unwrap();
    harness.client(&token("waiting")).tool_call(ToolCall::new("wipe").approval(&id)).await.unwrap();
    let memory = SqliteStore::open(copy.path().join("state.db")).unwrap();
    assert_eq!(memory.get("session", "first").await.unwrap().unwrap(), b"record");
}

#[tokio::test]
async fn a_folder_of_format_4_shows_a_loss_and_a_wrong_key_before_it_has_a_witness() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/states/4");
    let copy = tempfile::tempdir().unwrap();
    for name in ["state.db", "audit.anchor"] {
        fs::copy(stored.join(name), copy.path().join(name)).unwrap();
    }
    let state = StateDir::at(copy.path());
    let checked = state.open_checked(&previous_key().into()).await;
    assert!(matches!(checked, Err(StateError::WrongKey)), "{checked:?}");

    let database = copy.path().join("state.db");
    let go_back = "DELETE FROM audit_records; DELETE FROM audit_head";
    rusqlite::Connection::open(&database).unwrap().execute_batch(go_back).unwrap();
    assert!(matches!(state.open_checked(&key().into()).await, Err(StateError::Lost(_))));
    fs::remove_file(&database).unwrap();
    assert!(matches!(state.open_checked(&key().into()).await, Err(StateError::Lost(_))));
    assert!(!database.exists());

    state.open_stores().await.unwrap().recover(&key().into(), EarlierTokens::End).await.unwrap();
    state.open_checked(&key().into()).await.unwrap();
}

#[test]
fn a_migrated_database_has_the_tables_of_a_new_one() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.db", "new.db"].map(|name| folder.path().join(name));
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/states/4/state.db"), &old).unwrap();

    let [old, new] = [old, new].map(|path| {
        drop(SqliteStore::open(&path).unwrap());
        let sql = "SELECT group_concat(name || ifnull(sql, '') ORDER BY name) FROM sqlite_schema";
        let file = rusqlite::Connection::open(path).unwrap();
        let schema: String = file.query_row(sql, [], |row| row.get(0)).unwrap();
        schema.split_whitespace().collect::<String>()
    });
    assert_eq!(new, old);
}
