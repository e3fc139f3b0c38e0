use ig_store_traits::ApprovalState::{self, Approved, Pending, Rejected, Used};
use ig_store_traits::{ApprovalStore, Page, StoreError, StoredApproval, UnixMillis};

use super::support::{BACKLOG, EPOCH, WHOLE_LIST, count, every_byte, hostile_pairs, race};
use super::violation::{Checked, Violation, run_checks, same};

/// Checks an [`ApprovalStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn approvals(a: &dyn ApprovalStore, b: &dyn ApprovalStore) -> Result<(), Violation> {
    run_checks!(a, b:
        approvals_are_listed_newest_first,
        an_approval_changes_only_from_the_expected_state,
        only_live_pending_approvals_count_towards_the_cap,
        racing_approvals_stop_at_the_cap,
        one_racing_replacement_wins,
        approvals_keep_hostile_names_apart,
        only_expired_approvals_are_swept,
        a_backlog_of_approvals_is_swept,
    )
}

fn pending(tenant: &str, number: usize) -> StoredApproval {
    StoredApproval {
        id: format!("{tenant}-{number}"),
        tenant: tenant.into(),
        agent: "bot".into(),
        state: Pending,
        expires_at: UnixMillis(100),
        record: every_byte(),
    }
}

fn in_state(state: ApprovalState, approval: StoredApproval) -> StoredApproval {
    StoredApproval { state, ..approval }
}

async fn add(store: &dyn ApprovalStore, approval: StoredApproval) -> Checked {
    same("added with no cap", store.add_approval(approval, u32::MAX, EPOCH).await?, true)
}

async fn ids(
    store: &dyn ApprovalStore,
    tenant: Option<&str>,
    state: Option<ApprovalState>,
    page: Page,
) -> Result<String, StoreError> {
    let listed = store.approvals(tenant, state, page).await?;
    Ok(listed.into_iter().map(|approval| approval.id).collect::<Vec<_>>().join(" "))
}

async fn approvals_are_listed_newest_first(
    a: &dyn ApprovalStore,
    b: &dyn ApprovalStore,
) -> Checked {
    same("an empty store", ids(b, None, None, WHOLE_LIST).await?.as_str(), "")?;
    for (tenant, number) in [("p", 3), ("q", 1), ("p", 1), ("p", 2)] {
        add(a, pending(tenant, number)).await?;
    }
    same("decided", a.replace_approval(in_state(Approved, pending("p", 1)), Pending).await?, true)?;
    let page = |offset, limit| Page { offset, limit };
    for (tenant, state, page, expected) in [
        (None, None, WHOLE_LIST, "p-2 p-1 q-1 p-3"),
        (Some("p"), None, WHOLE_LIST, "p-2 p-1 p-3"),
        (None, Some(Pending), WHOLE_LIST, "p-2 q-1 p-3"),
        (Some("p"), Some(Approved), WHOLE_LIST, "p-1"),
        (Some("q"), Some(Approved), WHOLE_LIST, ""),
        (Some(""), None, WHOLE_LIST, ""),
        (None, None, page(1, 2), "p-1 q-1"),
        (Some("p"), Some(Pending), page(1, 2), "p-3"),
        (None, None, page(0, 0), ""),
        (None, None, page(u32::MAX, u32::MAX), ""),
    ] {
        same("a list", ids(b, tenant, state, page).await?.as_str(), expected)?;
    }
    Ok(())
}

async fn an_approval_changes_only_from_the_expected_state(
    a: &dyn ApprovalStore,
    b: &dyn ApprovalStore,
) -> Checked {
    let asked = pending("change", 0);
    let id = asked.id.as_str();
    let decided = StoredApproval {
        state: Approved,
        expires_at: UnixMillis(i64::MAX - 1),
        record: vec![],
        ..asked.clone()
    };
    same("replaced though unknown", a.replace_approval(decided.clone(), Pending).await?, false)?;
    same("an unknown approval", b.approval(id).await?, None)?;
    same("its state", b.approval_state(id).await?, None)?;

    add(a, asked.clone()).await?;
    same("replaced from another state", a.replace_approval(decided.clone(), Used).await?, false)?;
    same("the approval as asked", b.approval(id).await?, Some(asked.clone()))?;
    same("replaced", a.replace_approval(decided.clone(), Pending).await?, true)?;
    same("replaced twice", b.replace_approval(decided.clone(), Pending).await?, false)?;
    same("its new state", b.approval_state(id).await?, Some((Approved, decided.expires_at)))?;
    same("the approval as decided", b.approval(id).await?, Some(decided))
}

async fn only_live_pending_approvals_count_towards_the_cap(
    a: &dyn ApprovalStore,
    b: &dyn ApprovalStore,
) -> Checked {
    let nth = |number| pending("cap", number);
    same("added under a cap of zero", a.add_approval(nth(0), 0, EPOCH).await?, false)?;
    same("the first is added", a.add_approval(nth(1), 1, EPOCH).await?, true)?;
    same("the second is added", b.add_approval(nth(2), 1, UnixMillis(99)).await?, false)?;
    same("the refused one", a.approval(&nth(2).id).await?, None)?;
    let colleagues = StoredApproval { agent: "other".into(), ..nth(3) };
    same("another agent's is added", b.add_approval(colleagues, 1, EPOCH).await?, true)?;
    same("another tenant's is added", b.add_approval(pending("cap2", 0), 1, EPOCH).await?, true)?;

    same("decided", a.replace_approval(in_state(Rejected, nth(1)), Pending).await?, true)?;
    same("added after a decision", b.add_approval(nth(4), 1, EPOCH).await?, true)?;
    same("added after an expiry", b.add_approval(nth(5), 1, UnixMillis(100)).await?, true)
}

async fn racing_approvals_stop_at_the_cap(a: &dyn ApprovalStore, b: &dyn ApprovalStore) -> Checked {
    let added = race(a, b, 40, |store, n| store.add_approval(pending("rush", n), 5, EPOCH)).await?;
    same("those added", count(&added, true), 5)?;
    same("those stored", a.approvals(Some("rush"), None, WHOLE_LIST).await?.len(), 5)
}

async fn one_racing_replacement_wins(a: &dyn ApprovalStore, b: &dyn ApprovalStore) -> Checked {
    let used_by = |n: usize| StoredApproval {
        record: n.to_string().into(),
        ..in_state(Used, pending("use", 0))
    };
    add(a, in_state(Approved, pending("use", 0))).await?;
    let won = race(a, b, 40, |store, n| store.replace_approval(used_by(n), Approved)).await?;
    same("winners", count(&won, true), 1)?;
    same("what is stored", b.approval("use-0").await?, won.iter().position(|it| *it).map(used_by))
}

async fn approvals_keep_hostile_names_apart(
    a: &dyn ApprovalStore,
    b: &dyn ApprovalStore,
) -> Checked {
    let named = |(tenant, agent): (String, String)| {
        let id = if tenant == agent { agent.clone() } else { format!("{tenant}~{agent}") };
        StoredApproval { id, tenant, agent, ..pending("", 0) }
    };
    let all: Vec<_> = hostile_pairs().into_iter().chain([Default::default()]).map(named).collect();
    for approval in &all {
        same("an agent's first is added", a.add_approval(approval.clone(), 1, EPOCH).await?, true)?;
    }
    for approval in &all {
        same("found by id", b.approval(&approval.id).await?.as_ref(), Some(approval))?;
        let own = all.iter().rev().filter(|other| other.tenant == approval.tenant).cloned();
        let listed = b.approvals(Some(&approval.tenant), None, WHOLE_LIST).await?;
        same("listed by tenant", listed, own.collect())?;
    }
    Ok(())
}

async fn only_expired_approvals_are_swept(a: &dyn ApprovalStore, b: &dyn ApprovalStore) -> Checked {
    let until = |millis, number| StoredApproval {
        expires_at: UnixMillis(millis),
        ..pending("old", number)
    };
    for (number, state) in [Pending, Approved, Rejected, Used].into_iter().enumerate() {
        add(a, in_state(state, until(9, number))).await?;
    }
    add(a, until(10, 4)).await?;
    add(a, until(9, 5)).await?;
    same("prolonged", a.replace_approval(until(50, 5), Pending).await?, true)?;

    b.sweep_approvals(UnixMillis(10)).await?;
    same("those left", ids(a, Some("old"), None, WHOLE_LIST).await?.as_str(), "old-5 old-4")?;
    same("the used ones left", a.approvals(Some("old"), Some(Used), WHOLE_LIST).await?, vec![])?;
    same("a swept one", a.approval("old-0").await?, None)?;
    same("added in a swept one's place", a.add_approval(until(50, 6), 3, EPOCH).await?, true)
}

async fn a_backlog_of_approvals_is_swept(a: &dyn ApprovalStore, b: &dyn ApprovalStore) -> Checked {
    let old = |n: usize| StoredApproval { agent: n.to_string(), ..pending("backlog", n) };
    let added = race(a, b, BACKLOG, |store, n| store.add_approval(old(n), 1, EPOCH)).await?;
    same("those added", count(&added, true), BACKLOG)?;
    a.sweep_approvals(UnixMillis(101)).await?;
    same("those left", b.approvals(Some("backlog"), None, WHOLE_LIST).await?.len(), 0)
}
