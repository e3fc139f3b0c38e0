use std::ops::Range;

use ig_store_traits::AppendOutcome::{Appended, Conflict};
use ig_store_traits::{VaultLog, VaultStore};

use super::support::{BACKLOG, BEYOND_DOUBLES, count, every_byte, name, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks a [`VaultStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn vault(a: &dyn VaultStore, b: &dyn VaultStore) -> Result<(), Violation> {
    run_checks!(a, b:
        an_append_must_name_what_the_scope_holds,
        positions_never_start_again,
        a_scopes_life_only_grows,
        a_long_append_is_kept_whole,
        a_page_is_the_start_of_what_was_asked_for,
        one_racing_append_wins,
        a_read_sees_one_instant,
        a_backlog_of_scopes_is_swept,
    )
}

/// Records that hold their own positions.
fn records(positions: Range<u64>) -> Vec<Vec<u8>> {
    positions.map(|position| position.to_be_bytes().into()).collect()
}

fn log(held: Range<u64>, from: u64, expires_at: Option<i64>) -> VaultLog {
    VaultLog { records: records(from..held.end), held, expires_at }
}

async fn an_append_must_name_what_the_scope_holds(
    a: &dyn VaultStore,
    b: &dyn VaultStore,
) -> Checked {
    let scope = name(1, 0);
    same("to a new scope, as if used", a.append(scope, 1..1, records(1..2), 99).await?, Conflict)?;
    same("a new scope", b.read(scope, 0).await?, VaultLog::default())?;
    same("the first", a.append(scope, 0..0, records(0..2), 50).await?, Appended)?;
    for held in [0..0, 0..1, 0..3, 1..2, 1..3, 2..2, Range { start: 2, end: 0 }, 0..u64::MAX] {
        same("with other positions", b.append(scope, held, records(7..8), 99).await?, Conflict)?;
    }
    same("the second", b.append(scope, 0..2, records(2..3), 50).await?, Appended)?;
    for from in [0, 2, 3, 4, BEYOND_DOUBLES, u64::MAX] {
        same("the scope", a.read(scope, from).await?, log(0..3, from, Some(50)))?;
    }
    Ok(())
}

async fn positions_never_start_again(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    let scope = name(2, 0);
    a.clear(scope).await?;
    same("the first", a.append(scope, 0..0, records(0..3), 50).await?, Appended)?;
    b.clear(scope).await?;
    b.clear(scope).await?;
    same("a cleared scope", a.read(scope, 0).await?, log(3..3, 3, None))?;
    for held in [0..0, 0..3] {
        same("as before the clearing", a.append(scope, held, records(3..4), 9).await?, Conflict)?;
    }
    same("after it", a.append(scope, 3..3, records(3..5), 9).await?, Appended)?;
    same("the scope", b.read(scope, 0).await?, log(3..5, 3, Some(9)))?;
    same("its last record", b.read(scope, 4).await?, log(3..5, 4, Some(9)))?;
    b.sweep(9).await?;
    b.sweep(9).await?;
    same("a swept scope", a.read(scope, 0).await?, log(5..5, 5, None))
}

async fn a_scopes_life_only_grows(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    let scope = name(3, 0);
    same("the first", a.append(scope, 0..0, records(0..1), 9).await?, Appended)?;
    same("a longer life", a.append(scope, 0..1, vec![], 20).await?, Appended)?;
    same("a shorter life", b.append(scope, 0..1, vec![], 3).await?, Appended)?;
    b.sweep(19).await?;
    same("before its expiry", a.read(scope, 0).await?, log(0..1, 0, Some(20)))?;
    b.sweep(20).await?;
    same("at its expiry", a.read(scope, 0).await?, log(1..1, 1, None))?;
    same("a very long life", a.append(scope, 1..1, vec![], i64::MAX - 1).await?, Appended)?;
    same("its expiry", b.read(scope, 0).await?, log(1..1, 1, Some(i64::MAX - 1)))
}

async fn a_long_append_is_kept_whole(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    let scope = name(4, 0);
    let long = [vec![vec![], every_byte().repeat(1024)], records(0..10_000)].concat();
    same("the append", a.append(scope, 0..0, long.clone(), 50).await?, Appended)?;
    same("its records", b.read(scope, 0).await?.records, long)
}

async fn a_page_is_the_start_of_what_was_asked_for(
    a: &dyn VaultStore,
    b: &dyn VaultStore,
) -> Checked {
    let scope = name(8, 0);
    same("the first", a.append(scope, 0..0, records(0..3), 50).await?, Appended)?;
    a.clear(scope).await?;
    same("the second", a.append(scope, 3..3, records(3..10), 50).await?, Appended)?;
    for (from, limit) in [(0, 1), (0, 4), (5, 2), (5, 5), (9, 100), (10, 1), (u64::MAX, 1)] {
        let mut page = b.read_page(scope, from, limit).await?;
        let mut expected = log(3..10, from.max(3), Some(50));
        // A store may give more than the limit.
        page.records.truncate(limit as usize);
        expected.records.truncate(limit as usize);
        same("a page", page, expected)?;
    }
    Ok(())
}

async fn one_racing_append_wins(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    let scope = name(5, 0);
    let own = |n: usize| vec![n.to_string().into_bytes(); 2];
    for end in [0, 2, 4] {
        let outcomes = race(a, b, 40, |store, n| store.append(scope, 0..end, own(n), 50)).await?;
        same("winners", count(&outcomes, Appended), 1)?;
        let won = outcomes.iter().position(|outcome| *outcome == Appended).map(own);
        same("what is stored", Some(b.read(scope, end).await?.records), won)?;
    }
    Ok(())
}

async fn a_read_sees_one_instant(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    let scope = name(6, 0);
    let seen = race(a, b, 300, |store, n| async move {
        let log = store.read(scope, 0).await?;
        let next = log.held.end..log.held.end.saturating_add(2);
        match n % 15 {
            14 => store.clear(scope).await?,
            _ => _ = store.append(scope, log.held.clone(), records(next), 50).await?,
        }
        store.read(scope, 0).await
    });
    seen.await?.into_iter().try_for_each(|log| {
        let held = log.held.end.checked_sub(log.held.start);
        same("how many records", Some(log.records.len() as u64), held)?;
        same("the records", log.records, records(log.held))
    })
}

async fn a_backlog_of_scopes_is_swept(a: &dyn VaultStore, b: &dyn VaultStore) -> Checked {
    race(a, b, BACKLOG, |store, n| store.append(name(7, n), 0..0, records(0..1), 1)).await?;
    a.sweep(1).await?;
    let logs = race(a, b, BACKLOG, |store, n| store.read(name(7, n), 0)).await?;
    same("scopes that were swept", count(&logs, log(1..1, 1, None)), BACKLOG)
}
