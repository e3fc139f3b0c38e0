//! Engages, releases and lists kill switches.

use axum::extract::Request;
use http::StatusCode;
use ig_client::{KillScope, KillSwitchEntry, KillSwitchRequest};
use ig_store_traits::{KillSwitch, Target};
use serde_json::json;

use super::access::Admin;
use super::json::{AdminReply, bad_request, body, ok};
use crate::{server::message::Rejection, time};

pub(super) async fn engage(admin: Admin, request: Request) -> AdminReply {
    let switch = recorded(&admin, "kill-switch/engage", body(request).await?).await?;
    admin.state.stores.revocations.engage(switch.clone()).await?;
    ok(&json!({"ok": true, "entry": entry(switch)}))
}

pub(super) async fn release(admin: Admin, request: Request) -> AdminReply {
    let switch = recorded(&admin, "kill-switch/release", body(request).await?).await?;
    admin.state.stores.revocations.release(switch.target).await?;
    ok(&json!({"ok": true}))
}

/// A tenant's admin also sees the global switch, since it halts that tenant too.
pub(super) async fn list(admin: Admin) -> AdminReply {
    let entries = admin.state.stores.revocations.kill_switches().await?.into_iter().map(entry);
    let seen =
        entries.filter(|entry| entry.scope == KillScope::Global || admin.sees(&entry.tenant));
    ok(&json!({"kill_switch": seen.collect::<Vec<_>>()}))
}

async fn recorded(
    admin: &Admin,
    action: &str,
    request: KillSwitchRequest,
) -> Result<KillSwitch, Rejection> {
    if request.scope == KillScope::Global {
        admin.require_global()?;
    }
    let target = match (request.scope, admin.confine(Some(&request.tenant))?, request.value.trim())
    {
        (KillScope::Global, None, "") => Target::Global,
        (KillScope::Tenant, Some(tenant), "") => Target::Tenant(tenant),
        (KillScope::Tenant | KillScope::Agent, None, _) => {
            return Err(bad_request("a kill switch with this scope needs a tenant"));
        }
        (KillScope::Global | KillScope::Tenant, ..) => {
            return Err(bad_request(
                "this scope takes no such tenant or value; leave that out, or use a narrower scope",
            ));
        }
        (KillScope::Agent, _, "") => {
            return Err(bad_request(
                "a kill switch with the scope agent needs the agent's name as its value",
            ));
        }
        (KillScope::Agent, Some(tenant), agent) => Target::Agent { tenant, agent: agent.into() },
    };
    if admin.confine(None)?.is_some() {
        let engaged = admin.state.stores.revocations.kill_switches().await?;
        if engaged
            .iter()
            .any(|switch| switch.target == target && !admin.may_overrule(&switch.set_by))
        {
            return Err(Rejection(
                StatusCode::FORBIDDEN,
                "this switch was set by the admin of all tenants".into(),
            ));
        }
    }
    let set_at = time::now().to_seconds();
    let set_by = admin.signature();
    let switch = KillSwitch { target, reason: request.reason, set_at, set_by };
    let KillSwitchEntry { tenant, value, reason, .. } = entry(switch.clone());
    let recorded = admin.record(action, |event| {
        event.tenant = tenant;
        event.agent_id = value;
        event.reason = reason;
    });
    recorded.await?;
    Ok(switch)
}

fn entry(KillSwitch { target, reason, set_at, set_by }: KillSwitch) -> KillSwitchEntry {
    let (scope, tenant, value) = match target {
        Target::Global => (KillScope::Global, String::new(), String::new()),
        Target::Tenant(tenant) => (KillScope::Tenant, tenant, String::new()),
        Target::Agent { tenant, agent } => (KillScope::Agent, tenant, agent),
    };
    let set_at = time::rfc_3339(set_at.to_millis()).unwrap_or_default();
    KillSwitchEntry { scope, tenant, value, reason, set_at, set_by }
}
