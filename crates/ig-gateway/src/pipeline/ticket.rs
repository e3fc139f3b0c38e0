//! The `requestState` that lets a modern client go on with a call that it has paid for.
//!
//! It is encrypted, as a server's own state may hold personal data, and opens only for the same
//! caller, tool and arguments.

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use ig_core::{ErrorCode, MasterKey, base64url, crypto::sha256, system};
use ig_store_traits::Charge;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Call, Caller, Pipeline, restore::Allowance};
use crate::object::ObjectText;
use crate::request::ToolCall;
use crate::verdict::Denial;

/// How many seconds a person has to answer.
pub(super) const LIFETIME: u32 = 900;

pub(super) type TicketId = [u8; 12];

pub(super) struct Ticket {
    pub(super) id: TicketId,
    expires_at: i64,
    pub(super) terms: Terms,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Terms {
    /// How many times the server has asked.
    pub(super) legs: usize,
    /// What a person approved, if one did.
    pub(super) approved: Option<String>,
    pub(super) allowance: Allowance,
    pub(super) next: Next,
}

#[derive(Deserialize, Serialize)]
pub(super) enum Next {
    /// Repeat the call to a modern server, with the JSON of its own state.
    Repeat(Option<String>),
    /// Answer a legacy server, whose call is still open.
    Parked,
}

impl Ticket {
    /// Its id, and its text.
    pub(super) fn issue(call: &Call<'_>, terms: &Terms) -> Result<(TicketId, String), Denial> {
        let failed =
            |cause: &dyn std::fmt::Display| Denial::outage("random source", cause).after_running();
        let id: TicketId = system::random().map_err(|cause| failed(&cause))?;
        let plain = json!([system::unix_seconds() + i64::from(LIFETIME), terms]).to_string();
        let payload = Payload { msg: plain.as_bytes(), aad: &subject(call.caller, call.request) };
        let sealed = cipher(call.pipeline.keys.current())
            .encrypt(&id.into(), payload)
            .map_err(|cause| failed(&cause))?;
        Ok((id, base64url::encode([&id, sealed.as_slice()].concat())))
    }

    pub(super) fn presented(
        pipeline: &Pipeline,
        caller: &Caller<'_>,
        request: &ToolCall<'_>,
    ) -> Result<Option<Self>, Denial> {
        let Some(state) = request.beside.request_state else { return Ok(None) };
        let open = || {
            let bytes =
                base64url::decode(serde_json::from_str::<String>(state.get()).ok()?).ok()?;
            let ((id, msg), aad) = (bytes.split_first_chunk()?, &subject(caller, request));
            let plain = pipeline
                .keys
                .iter()
                .find_map(|key| cipher(key).decrypt(id.into(), Payload { msg, aad }).ok())?;
            let (expires_at, terms) = serde_json::from_slice(&plain).ok()?;
            Some(Self { id: *id, expires_at, terms })
        };
        match open() {
            Some(ticket) if ticket.expires_at > system::unix_seconds() => Ok(Some(ticket)),
            Some(_) => Err(refuse("has expired")),
            None => Err(refuse("was not issued to this caller for this call")),
        }
    }

    /// What is charged in place of the caller's budget.
    pub(super) fn single_use(&self) -> Charge {
        let counter = sha256(&[b"request state", self.id.as_slice()].concat());
        Charge { counter, amount: 1, limit: 1, window: None, expires_at: Some(self.expires_at) }
    }
}

fn subject(caller: &Caller<'_>, request: &ToolCall<'_>) -> [u8; 32] {
    let mut text = json!([caller.owner(), request.kind.method(), request.name]).to_string();
    ObjectText::of(request.arguments).write_sorted(&mut text);
    sha256(text.as_bytes())
}

fn cipher(key: &MasterKey) -> Aes256Gcm {
    Aes256Gcm::new(key.derive(b"ig-gateway request state", b"1").expose().into())
}

pub(super) fn refuse(problem: &str) -> Denial {
    Denial::refused(
        ErrorCode::InvalidParams,
        format_args!("the requestState {problem}; make the call again without it"),
    )
}
