//! Authenticates admins, and decides which tenants they may see.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use http::{StatusCode, request::Parts};
use ig_client::AuditEvent;
use ig_core::crypto::{constant_time_eq, sha256};
use ig_core::header::bearer_token_any_case;

use super::state::{AdminState, Admins};
use crate::caller::remote_ip;
use crate::server::message::{Rejection, single};

const MAX_ELEVATION_ID_LEN: usize = 128;

const LOCAL_ADMIN: &str = "igctl";

/// An authenticated admin. Handlers can reach the state only through one.
pub(super) struct Admin {
    pub(super) state: Arc<AdminState>,
    /// `None` for the admin of all tenants.
    tenant: Option<String>,
    /// The id of the person who signed in, if one did. The admin's name is then that person's.
    person_id: Option<String>,
    event: AuditEvent,
}

/// A user whom the console has signed in. Only this crate can add one to a request's extensions.
#[derive(Clone)]
pub(super) struct SignedIn {
    /// `None` for whoever opened a one-time link.
    pub(super) person: Option<String>,
    pub(super) person_id: Option<String>,
    pub(super) tenant: Option<String>,
}

impl FromRequestParts<Arc<AdminState>> for Admin {
    type Rejection = Rejection;

    async fn from_request_parts(
        request: &mut Parts,
        state: &Arc<AdminState>,
    ) -> Result<Self, Rejection> {
        if let Some(SignedIn { person, person_id, tenant }) = request.extensions.get().cloned() {
            let name = person.unwrap_or_else(|| "console".into());
            return Ok(Self { person_id, ..Self::new(request, state, name, tenant)? });
        }
        let (tenant, name) = match &state.admins {
            Admins::Local => (None, LOCAL_ADMIN.into()),
            Admins::ByToken(admins) => {
                // Comparing hashes also hides the token's length.
                let hash = sha256(bearer_of(request)?.as_bytes());
                let admin = admins.iter().find(|(known, _)| constant_time_eq(known, &hash));
                let unknown =
                    || Rejection(StatusCode::UNAUTHORIZED, "invalid or missing admin token".into());
                let (_, tenant) = admin.ok_or_else(unknown)?;
                (tenant.clone(), tenant.as_ref().map_or("admin".into(), |it| format!("admin:{it}")))
            }
        };
        Self::new(request, state, name, tenant)
    }
}

/// It is empty if there is none.
pub(super) fn bearer_of(request: &Parts) -> Result<&str, Rejection> {
    let header = single(&request.headers, "authorization")?.unwrap_or_default();
    Ok(str::from_utf8(header)
        .ok()
        .and_then(|it| bearer_token_any_case(it).ok())
        .unwrap_or_default())
}

impl Admin {
    /// Call it only once the request's credential has been checked.
    pub(super) fn new(
        request: &Parts,
        state: &Arc<AdminState>,
        name: String,
        tenant: Option<String>,
    ) -> Result<Self, Rejection> {
        let elevation = single(&request.headers, "x-intentgate-elevation-id")?.unwrap_or_default();
        let elevation = elevation.get(..MAX_ELEVATION_ID_LEN).unwrap_or(elevation);
        let mut event = AuditEvent::default();
        event.decided_by = name;
        event.elevation_id = String::from_utf8_lossy(elevation).into();
        event.remote_ip = request.extensions.get().copied().map(remote_ip).unwrap_or_default();
        Ok(Self { state: Arc::clone(state), tenant, person_id: None, event })
    }

    /// Whoever holds the master key on this machine.
    pub(super) fn local(state: Arc<AdminState>) -> Self {
        let mut event = AuditEvent::default();
        event.decided_by = LOCAL_ADMIN.into();
        Self { state, tenant: None, person_id: None, event }
    }

    /// The name of the person who signed in, if one did.
    pub(super) fn person(&self) -> Option<&str> {
        self.person_id.as_ref().map(|_| self.name())
    }

    /// Whether it is the signed-in person who has this id.
    pub(super) fn is_person(&self, person_id: Option<&str>) -> bool {
        person_id.is_some() && self.person_id.as_deref() == person_id
    }

    /// The admin's name, in a form that shows whether it is confined to a tenant.
    pub(super) fn signature(&self) -> String {
        match (&self.tenant, self.person()) {
            (Some(tenant), Some(person)) => format!("admin:{tenant} ({person})"),
            _ => self.name().into(),
        }
    }

    /// Whether it may undo what was done under that [`signature`](Self::signature).
    pub(super) fn may_overrule(&self, signature: &str) -> bool {
        let Some(tenant) = &self.tenant else { return true };
        let rest = signature.strip_prefix(&format!("admin:{tenant}"));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
    }

    pub(super) fn name(&self) -> &str {
        &self.event.decided_by
    }

    pub(super) fn sees(&self, tenant: &str) -> bool {
        self.tenant.as_ref().is_none_or(|own| own == tenant)
    }

    pub(super) fn require_global(&self) -> Result<(), Rejection> {
        match self.tenant {
            None => Ok(()),
            Some(_) => Err(Rejection(
                StatusCode::FORBIDDEN,
                "this needs the admin token of all tenants".into(),
            )),
        }
    }

    /// The tenant that a request is about, or `None` for all.
    pub(super) fn confine(&self, asked: Option<&str>) -> Result<Option<String>, Rejection> {
        match asked.map(str::trim).filter(|tenant| !tenant.is_empty()) {
            Some(tenant) if self.sees(tenant) => Ok(Some(tenant.into())),
            Some(_) => Err(Rejection(
                StatusCode::FORBIDDEN,
                "this admin token is for another tenant".into(),
            )),
            None => Ok(self.tenant.clone()),
        }
    }

    pub(super) async fn record(
        &self,
        action: &str,
        describe: impl FnOnce(&mut AuditEvent),
    ) -> Result<(), Rejection> {
        let mut event = self.event.clone();
        event.decision = "allow".into();
        event.tool = format!("admin/{action}");
        describe(&mut event);
        Ok(self.state.audit.record(&mut event).await?)
    }
}
