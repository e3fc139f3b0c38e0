//! Typed, encrypted records.
#![cfg(test)]

use std::sync::Arc;

use ig_core::{KeyRing, MasterKey};
use ig_store::{InMemoryStore, RecordKeeper, Records};
use ig_store_traits::{RecordStore, StoredRecord, UnixMillis};

const NOW: UnixMillis = UnixMillis(1000);
const LATER: UnixMillis = UnixMillis(2000);

fn key(byte: u8) -> MasterKey {
    MasterKey::from_bytes(&[byte; 32]).unwrap()
}

fn notes(store: &Arc<InMemoryStore>, keys: impl Into<KeyRing>) -> Records<String> {
    RecordKeeper::new(store.clone(), &keys.into()).records("note")
}

#[tokio::test]
async fn an_expired_record_is_absent_before_it_is_swept() {
    let notes = notes(&Arc::default(), key(1));
    assert!(notes.insert("a", &"first".into(), Some(LATER), NOW).await.unwrap());
    assert!(!notes.insert("a", &"second".into(), None, NOW).await.unwrap());
    notes.put("b", &"lasting".into(), None).await.unwrap();

    assert!(notes.get("a", LATER).await.unwrap().is_none());
    assert_eq!(notes.list(None, 1, LATER).await.unwrap(), [("b".into(), "lasting".into())]);
    assert!(notes.insert("a", &"second".into(), None, LATER).await.unwrap());
}

#[tokio::test]
async fn a_replacement_fails_after_any_other_write() {
    let notes = notes(&Arc::default(), key(1));
    notes.put("a", &"same".into(), None).await.unwrap();
    let stale = notes.get("a", NOW).await.unwrap().unwrap();
    assert!(notes.replace("a", &stale, &"same".into(), None, NOW).await.unwrap());
    assert!(!notes.replace("a", &stale, &"late".into(), None, NOW).await.unwrap());
}

#[tokio::test]
async fn a_record_opens_under_a_previous_key_and_no_other() {
    let store = Arc::default();
    notes(&store, key(1)).put("a", &"hunter2".into(), None).await.unwrap();
    let stored = store.record("note", "a").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&stored.bytes).contains("hunter2"));

    let rotated = notes(&store, KeyRing::new(key(2)).with_previous(key(1)));
    assert_eq!(rotated.get("a", NOW).await.unwrap().unwrap().value, "hunter2");
    let retired = notes(&store, key(2));
    assert!(retired.get("a", NOW).await.unwrap().is_none());
    assert!(retired.insert("a", &"new".into(), None, NOW).await.unwrap());
}

#[tokio::test]
async fn a_record_that_was_moved_or_extended_is_absent() {
    let store = Arc::default();
    let notes = notes(&store, key(1));
    notes.put("a", &"for a".into(), Some(LATER)).await.unwrap();
    let stored = store.record("note", "a").await.unwrap().unwrap();

    store.swap_record("note", "b", None, Some(stored.clone())).await.unwrap();
    assert!(notes.get("b", NOW).await.unwrap().is_none());
    let extended = StoredRecord { expires_at: None, ..stored.clone() };
    store.swap_record("note", "a", Some(&stored.bytes), Some(extended)).await.unwrap();
    assert!(notes.get("a", NOW).await.unwrap().is_none());
}

#[tokio::test]
async fn a_newer_format_is_named() {
    let store: Arc<InMemoryStore> = Arc::default();
    let newer = StoredRecord { bytes: vec![2; 40], expires_at: None };
    store.swap_record("note", "a", None, Some(newer)).await.unwrap();
    let error = notes(&store, key(1)).get("a", NOW).await.unwrap_err();
    assert!(error.to_string().contains("format 2"), "{error}");
}
