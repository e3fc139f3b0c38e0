use std::time::Duration;

use futures_timer::Delay;
use ig_store_traits::Obstacle::{self, Halted, Revoked};
use ig_store_traits::UnixSeconds;
use ig_store_traits::{KillSwitch, Page, Revocation, RevocationStore, StoreError, Target};

use super::support::{BACKLOG, WHOLE_LIST, count, hostile_pairs, race};
use super::violation::{Checked, Violation, run_checks, same};

/// How long another handle may return stale answers after a write.
const ALLOWED_LAG: Duration = Duration::from_secs(1);

/// Checks a [`RevocationStore`].
///
/// # Errors
///
/// Returns the first violation of the contract.
pub async fn revocations(
    a: &dyn RevocationStore,
    b: &dyn RevocationStore,
) -> Result<(), Violation> {
    run_checks!(a, b:
        revocations_are_listed_newest_first,
        a_revocation_holds_in_its_tenant_or_in_all,
        the_widest_switch_is_the_obstacle,
        obstacles_keep_hostile_names_apart,
        racing_writes_reach_both_handles_within_a_second,
    )
}

fn revocation(id: &str, tenant: Option<&str>) -> Revocation {
    let tenant = tenant.map(String::from);
    Revocation { id: id.into(), tenant, reason: id.into(), revoked_at: UnixSeconds(i64::MAX - 1) }
}

fn switch(target: &Target, reason: &str) -> KillSwitch {
    let set_by = format!("by {reason}");
    KillSwitch {
        target: target.clone(),
        reason: reason.into(),
        set_at: UnixSeconds(i64::MAX - 1),
        set_by,
    }
}

fn agent(tenant: &str, agent: &str) -> Target {
    Target::Agent { tenant: tenant.into(), agent: agent.into() }
}

async fn ask(
    store: &dyn RevocationStore,
    tenant: &str,
    id: &str,
) -> Result<Option<Obstacle>, StoreError> {
    store.obstacle(tenant, "bot", &["innocent".into(), id.into()]).await
}

async fn revocations_are_listed_newest_first(
    a: &dyn RevocationStore,
    b: &dyn RevocationStore,
) -> Checked {
    let [first, second, third] =
        [revocation("m", Some("t")), revocation("m", None), revocation("k", Some("t"))];
    for revocation in [&first, &second, &third] {
        a.revoke(revocation.clone()).await?;
    }
    for repeated in [&first, &second] {
        b.revoke(Revocation { reason: "again".into(), ..repeated.clone() }).await?;
    }
    let page = |offset, limit| Page { offset, limit };
    for (tenant, page, expected) in [
        (None, WHOLE_LIST, vec![&third, &second, &first]),
        (Some("t"), WHOLE_LIST, vec![&third, &first]),
        (Some("other"), WHOLE_LIST, vec![]),
        (None, page(1, 1), vec![&second]),
        (Some("t"), page(1, 5), vec![&first]),
        (None, page(0, 0), vec![]),
        (None, page(3, 1), vec![]),
        (None, page(u32::MAX, u32::MAX), vec![]),
    ] {
        same("a list", b.revocations(tenant, page).await?.iter().collect(), expected)?;
    }
    Ok(())
}

async fn a_revocation_holds_in_its_tenant_or_in_all(
    a: &dyn RevocationStore,
    _: &dyn RevocationStore,
) -> Checked {
    same("before it", ask(a, "t", "local").await?, None)?;
    a.revoke(revocation("local", Some("t"))).await?;
    same("in its tenant", ask(a, "t", "local").await?, Some(Revoked))?;
    same("in another", ask(a, "u", "local").await?, None)?;
    same("with no ids", a.obstacle("t", "bot", &[]).await?, None)?;
    for id in ["global", ""] {
        same("before it", ask(a, "u", id).await?, None)?;
        a.revoke(revocation(id, None)).await?;
        same("in any tenant", ask(a, "u", id).await?, Some(Revoked))?;
    }
    Ok(())
}

async fn the_widest_switch_is_the_obstacle(
    a: &dyn RevocationStore,
    b: &dyn RevocationStore,
) -> Checked {
    a.revoke(revocation("halted", Some("t"))).await?;
    let widening = [agent("t", "bot"), Target::Tenant("t".into()), Target::Global];
    for (target, halts_colleague) in widening.iter().zip([false, true, true]) {
        same("another tenant's agent", ask(a, "u", "halted").await?, None)?;
        a.engage(switch(target, "first")).await?;
        a.engage(switch(target, "second")).await?;
        same("the agent", ask(a, "t", "halted").await?, Some(Halted(target.clone())))?;
        let colleague = a.obstacle("t", "other", &[]).await?;
        same("its colleague", colleague, halts_colleague.then(|| Halted(target.clone())))?;
    }
    let engaged = b.kill_switches().await?;
    same("switches", engaged.len(), widening.len())?;
    for target in widening.iter().rev() {
        same("the latest for a target", count(&engaged, switch(target, "second")), 1)?;
        same("the widest left", ask(a, "t", "halted").await?, Some(Halted(target.clone())))?;
        a.release(target.clone()).await?;
        a.release(target.clone()).await?;
    }
    same("the switches left", b.kill_switches().await?, vec![])?;
    same("with none left", ask(a, "t", "halted").await?, Some(Revoked))
}

async fn obstacles_keep_hostile_names_apart(
    a: &dyn RevocationStore,
    b: &dyn RevocationStore,
) -> Checked {
    let pairs = hostile_pairs();
    for (tenant, name) in &pairs {
        let obstacle = || a.obstacle(tenant, name, std::slice::from_ref(name));
        same("before its turn", obstacle().await?, None)?;
        let revocation = revocation(name, Some(tenant));
        let target = agent(tenant, name);
        a.revoke(revocation.clone()).await?;
        same("once revoked", obstacle().await?, Some(Revoked))?;
        let newest = b.revocations(Some(tenant), Page { offset: 0, limit: 1 }).await?;
        same("its tenant's newest", newest, vec![revocation])?;
        a.engage(switch(&target, name)).await?;
        same("once halted", obstacle().await?, Some(Halted(target)))?;
    }
    let engaged = b.kill_switches().await?;
    for (tenant, name) in &pairs {
        same("its switch", count(&engaged, switch(&agent(tenant, name), name)), 1)?;
        a.release(agent(tenant, name)).await?;
    }
    same("the switches left", b.kill_switches().await?, vec![])
}

async fn racing_writes_reach_both_handles_within_a_second(
    a: &dyn RevocationStore,
    b: &dyn RevocationStore,
) -> Checked {
    let [released, engaged] = ["released", "engaged"].map(|name| Target::Tenant(name.into()));
    b.engage(switch(&released, "")).await?;
    same("before the release", ask(b, "released", "x").await?, Some(Halted(released.clone())))?;

    race(a, b, 20, |store, _| store.revoke(revocation("twice", Some("race")))).await?;
    race(a, b, BACKLOG, |store, n| store.revoke(revocation(&n.to_string(), Some("race")))).await?;
    same("those stored", b.revocations(Some("race"), WHOLE_LIST).await?.len(), BACKLOG + 1)?;
    a.revoke(revocation("last", None)).await?;
    a.release(released).await?;
    a.engage(switch(&engaged, "")).await?;

    Delay::new(ALLOWED_LAG).await;
    same("the last revocation", ask(b, "race", "last").await?, Some(Revoked))?;
    same("a released switch", ask(b, "released", "x").await?, None)?;
    same("an engaged switch", ask(b, "engaged", "x").await?, Some(Halted(engaged.clone())))?;
    // With the handles swapped, each is asked about the other's writes.
    let seen =
        race(b, a, BACKLOG, |store, n| async move { ask(store, "race", &n.to_string()).await });
    same("revocations seen", count(&seen.await?, Some(Revoked)), BACKLOG)?;
    Ok(a.release(engaged).await?)
}
