use ig_store_traits::{MAX_RECORD_ID_LEN, RecordStore, StoredRecord, UnixMillis};

use super::support::{BACKLOG, EPOCH, count, every_byte, hostile_or_empty_names, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`RecordStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn records(a: &dyn RecordStore, b: &dyn RecordStore) -> Result<(), Violation> {
    run_checks!(
        a, b: a_swap_needs_the_present_bytes,
        one_of_many_swaps_wins,
        records_are_listed_in_the_order_of_their_ids,
        a_record_is_kept_until_it_expires,
        a_backlog_of_records_is_swept
    )
}

fn lasting(bytes: &[u8]) -> Option<StoredRecord> {
    Some(StoredRecord { bytes: bytes.to_vec(), expires_at: None })
}

fn expiring(millis: i64) -> Option<StoredRecord> {
    Some(StoredRecord { bytes: b"x".to_vec(), expires_at: Some(UnixMillis(millis)) })
}

async fn a_swap_needs_the_present_bytes(a: &dyn RecordStore, b: &dyn RecordStore) -> Checked {
    let first = every_byte();
    same("nothing for nothing", a.swap_record("swap", "id", None, None).await?, true)?;
    same("empty for absent", a.swap_record("swap", "id", Some(b""), lasting(b"x")).await?, false)?;
    same("created", a.swap_record("swap", "id", None, lasting(&first)).await?, true)?;
    same("read", b.record("swap", "id").await?, lasting(&first))?;
    same("read under another kind", b.record("swap2", "id").await?, None)?;
    same("created twice", b.swap_record("swap", "id", None, lasting(b"x")).await?, false)?;
    same("deleted unseen", b.swap_record("swap", "id", None, None).await?, false)?;
    same("replaced", b.swap_record("swap", "id", Some(&first), lasting(b"")).await?, true)?;
    same("deleted when stale", a.swap_record("swap", "id", Some(&first), None).await?, false)?;
    same("deleted", a.swap_record("swap", "id", Some(b""), None).await?, true)?;
    same("read after deletion", b.record("swap", "id").await?, None)
}

async fn one_of_many_swaps_wins(a: &dyn RecordStore, b: &dyn RecordStore) -> Checked {
    let steps: [Option<&[u8]>; 4] = [None, Some(b"first"), Some(b"second"), None];
    for (expected, new) in steps.into_iter().zip(steps.into_iter().skip(1)) {
        let new = new.and_then(lasting);
        let swaps =
            race(a, b, 16, |store, _| store.swap_record("race", "id", expected, new.clone()));
        same("winners", count(&swaps.await?, true), 1)?;
    }
    Ok(())
}

async fn records_are_listed_in_the_order_of_their_ids(
    a: &dyn RecordStore,
    b: &dyn RecordStore,
) -> Checked {
    let mut ids = hostile_or_empty_names();
    ids.iter_mut().for_each(|id| id.truncate(MAX_RECORD_ID_LEN));
    ids.sort();
    ids.dedup();
    for id in ids.iter().rev() {
        same("created", a.swap_record("list", id, None, lasting(id.as_bytes())).await?, true)?;
    }
    let mut listed: Vec<String> = Vec::new();
    for _ in ids.chunks(7) {
        for (id, record) in b.records("list", listed.last().map(String::as_str), 7).await? {
            same("its bytes", Some(record), lasting(id.as_bytes()))?;
            listed.push(id);
        }
    }
    same("after the empty id", b.records("list", Some(""), u32::MAX).await?.len(), ids.len() - 1)?;
    same("the ids", listed, ids)
}

async fn a_record_is_kept_until_it_expires(a: &dyn RecordStore, b: &dyn RecordStore) -> Checked {
    a.swap_record("expiry", "soon", None, expiring(5000)).await?;
    a.swap_record("expiry", "distant", None, expiring(i64::MAX - 1)).await?;
    a.swap_record("expiry", "extended", None, expiring(5000)).await?;
    a.swap_record("expiry", "extended", Some(b"x"), lasting(b"y")).await?;
    same("counted before", b.count_records("expiry", UnixMillis(4999)).await?, 3)?;
    same("counted after", b.count_records("expiry", UnixMillis(5000)).await?, 2)?;

    b.sweep_records(UnixMillis(4999)).await?;
    same("before its expiry", a.record("expiry", "soon").await?, expiring(5000))?;
    b.sweep_records(UnixMillis(5000)).await?;
    same("after its expiry", a.record("expiry", "soon").await?, None)?;
    same("with a distant expiry", a.record("expiry", "distant").await?, expiring(i64::MAX - 1))?;
    same("with its expiry removed", a.record("expiry", "extended").await?, lasting(b"y"))
}

async fn a_backlog_of_records_is_swept(a: &dyn RecordStore, b: &dyn RecordStore) -> Checked {
    race(a, b, BACKLOG, |store, n| async move {
        store.swap_record("backlog", &n.to_string(), None, expiring(1)).await
    })
    .await?;
    same("those stored", a.count_records("backlog", EPOCH).await?, BACKLOG as u64)?;
    a.sweep_records(UnixMillis(1)).await?;
    same("those left", a.count_records("backlog", EPOCH).await?, 0)
}
