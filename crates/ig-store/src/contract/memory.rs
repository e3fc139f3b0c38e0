use ig_store_traits::AppendOutcome::{Appended, Conflict};
use ig_store_traits::{MemoryBackend, NewRecord};

use super::support::{BEYOND_DOUBLES, count, every_byte, hostile_pairs, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`MemoryBackend`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn memory(a: &dyn MemoryBackend, b: &dyn MemoryBackend) -> Result<(), Violation> {
    run_checks!(a, b:
        a_record_must_follow_the_last_id,
        a_session_is_listed_in_order,
        one_racing_record_wins,
        sessions_keep_hostile_names_apart,
    )
}

/// A record that holds its own id.
fn record<'a>(follows: Option<&'a str>, position: u64, id: &'a str) -> NewRecord<'a> {
    NewRecord { follows, position, id, bytes: id.as_bytes() }
}

async fn a_record_must_follow_the_last_id(a: &dyn MemoryBackend, b: &dyn MemoryBackend) -> Checked {
    for (subject, record, expected) in [
        ("after a record that is not there", record(Some("1"), 1, "refused"), Conflict),
        ("after an empty id that is not there", record(Some(""), 0, "refused"), Conflict),
        ("the first", record(None, 0, ""), Appended),
        ("another first", record(None, 0, "refused"), Conflict),
        ("the second", record(Some(""), 1, "2"), Appended),
        ("another second", record(Some(""), 1, "refused"), Conflict),
        ("the same length of another history", record(Some("other"), 2, "refused"), Conflict),
    ] {
        same(subject, a.append("chain", record).await?, expected)?;
    }
    same("a refused record", b.get("chain", "refused").await?, None)?;
    same("the session", b.list("chain", 0, 9).await?, vec![vec![], b"2".into()])
}

async fn a_session_is_listed_in_order(a: &dyn MemoryBackend, b: &dyn MemoryBackend) -> Checked {
    same("an unknown session", b.list("list", 0, 9).await?, vec![])?;
    let ids: Vec<_> = (0..12).rev().map(|number| number.to_string()).collect();
    let mut follows = None;
    for (id, position) in ids.iter().zip(0..) {
        same("the next", a.append("list", record(follows, position, id)).await?, Appended)?;
        follows = Some(id);
    }
    for (position, limit) in [(0, usize::MAX), (3, 2), (11, usize::MAX), (12, 1), (0, 0)] {
        let expected = ids.iter().skip(position).take(limit).map(|id| id.clone().into_bytes());
        same("a part", b.list("list", position as u64, limit).await?, expected.collect())?;
    }
    for position in [BEYOND_DOUBLES, u64::MAX] {
        same("far past the end", b.list("list", position, usize::MAX).await?, vec![])?;
    }
    same("a record by id", b.get("list", "7").await?, Some(b"7".into()))?;
    same("another session's id", b.get("other", "7").await?, None)
}

async fn one_racing_record_wins(a: &dyn MemoryBackend, b: &dyn MemoryBackend) -> Checked {
    let mut last: Option<String> = None;
    for position in 0..3 {
        let follows = last.as_deref();
        let id = |n| format!("{position}-{n}");
        let outcomes = race(a, b, 40, |store, n| async move {
            store.append("race", record(follows, position, &id(n))).await
        });
        let outcomes = outcomes.await?;
        same("winners", count(&outcomes, Appended), 1)?;
        last = outcomes.iter().position(|outcome| *outcome == Appended).map(id);
        let won = last.iter().map(|id| id.clone().into_bytes()).collect();
        same("what is stored", b.list("race", position, 9).await?, won)?;
    }
    Ok(())
}

async fn sessions_keep_hostile_names_apart(
    a: &dyn MemoryBackend,
    b: &dyn MemoryBackend,
) -> Checked {
    let mut pairs = hostile_pairs();
    pairs.push(Default::default());
    let bytes = |number: usize| [every_byte(), number.to_be_bytes().into()].concat();
    for (number, (session, id)) in pairs.iter().enumerate() {
        let earlier = pairs.iter().take(number).filter(|(other, _)| other == session);
        let follows = earlier.clone().next_back().map(|(_, id)| id.as_str());
        let new =
            NewRecord { follows, position: earlier.count() as u64, id, bytes: &bytes(number) };
        same("the next", a.append(session, new).await?, Appended)?;
    }
    for (number, (session, id)) in pairs.iter().enumerate() {
        same("a record by id", b.get(session, id).await?, Some(bytes(number)))?;
    }
    Ok(())
}
