//! The `requestState` that lets a modern client continue a call that has already been charged.
//!
//! It is encrypted, because a server's own state may hold personal data. It can be decrypted only
//! for the same caller, tool and arguments.

use std::fmt::Display;

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use ig_core::{ErrorCode, KeyRing, MasterKey, base64url, crypto::sha256, system};
use ig_store_traits::{Charge, UnixSeconds};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::caller::Caller;
use crate::request::ToolCall;
use crate::verdict::{Denial, Part};

/// How many seconds a person has to answer.
pub(crate) const LIFETIME_S: u32 = 900;

/// It is random, and also serves as the cipher's nonce.
pub(crate) type RequestStateId = [u8; 12];

#[derive(Clone)]
pub(crate) struct RequestState {
    pub(crate) id: RequestStateId,
    expires_at: i64,
    pub(crate) progress: Progress,
}

/// How far the call has come.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Progress {
    /// How many times the server has asked for input.
    pub(crate) legs: usize,
    /// The fingerprint of what a person approved, if one did.
    pub(crate) approved: Option<String>,
    pub(crate) allowance: Allowance,
    pub(crate) next: NextStep,
}

/// Which placeholders may be restored in an answer to a server's questions.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Allowance {
    /// The placeholders for values that the server itself put in the questions.
    pub(crate) shown: String,
    /// Whether the questions might belong to another tool's call. This tool's grants then do not
    /// apply.
    pub(crate) is_guess: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum NextStep {
    /// Repeat the call to a modern server, with the JSON of its own state.
    Repeat(Option<String>),
    /// Answer a legacy server, whose call is still open.
    Resume,
}

impl RequestState {
    pub(crate) fn new(progress: Progress) -> Result<Self, Denial> {
        Ok(Self {
            id: system::random().map_err(cannot_issue)?,
            expires_at: system::unix_seconds() + i64::from(LIFETIME_S),
            progress,
        })
    }

    /// Returns the text to give to the client. It takes `self`, since a nonce is used only once.
    pub(crate) fn seal(
        self,
        key: &MasterKey,
        caller: &Caller<'_>,
        request: &ToolCall<'_>,
    ) -> Result<String, Denial> {
        let plain = json!([self.expires_at, self.progress]).to_string();
        let payload = Payload { msg: plain.as_bytes(), aad: &binding(caller, request) };
        let sealed = cipher(key).encrypt(&self.id.into(), payload).map_err(cannot_issue)?;
        Ok(base64url::encode([&self.id, sealed.as_slice()].concat()))
    }

    /// Opens the state that `request` brings, if it brings one.
    pub(crate) fn presented(
        keys: &KeyRing,
        caller: &Caller<'_>,
        request: &ToolCall<'_>,
    ) -> Result<Option<Self>, Denial> {
        let Some(json) = request.request_state else { return Ok(None) };
        match Self::open(json.text(), keys, &binding(caller, request)) {
            Some(state) if state.expires_at > system::unix_seconds() => Ok(Some(state)),
            Some(_) => Err(refuse("has expired")),
            None => Err(refuse("was not issued to this caller for this call")),
        }
    }

    fn open(json: &str, keys: &KeyRing, binding: &[u8]) -> Option<Self> {
        let text: String = serde_json::from_str(json).ok()?;
        let bytes = base64url::decode(text).ok()?;
        let (id, sealed) = bytes.split_first_chunk()?;
        let decrypt = |key| cipher(key).decrypt(id.into(), Payload { msg: sealed, aad: binding });
        let plain = keys.iter().find_map(|key| decrypt(key).ok())?;
        let (expires_at, progress) = serde_json::from_slice(&plain).ok()?;
        Some(Self { id: *id, expires_at, progress })
    }

    /// A charge that lets this state be used once. It replaces the charge to the caller's budget.
    pub(crate) fn single_use(&self) -> Charge {
        let counter = sha256(&[b"request state", self.id.as_slice()].concat());
        Charge {
            counter,
            amount: 1,
            limit: 1,
            window: None,
            expires_at: Some(UnixSeconds(self.expires_at)),
        }
    }
}

/// A hash of the caller, the tool and the arguments, to which the state is bound.
fn binding(caller: &Caller<'_>, request: &ToolCall<'_>) -> [u8; 32] {
    let mut text = json!([caller.owner(), request.kind.method().name(), request.name]).to_string();
    request.arguments.as_object().fields().write_sorted(&mut text);
    sha256(text.as_bytes())
}

fn cipher(key: &MasterKey) -> Aes256Gcm {
    Aes256Gcm::new(key.derive(b"ig-gateway request state", b"1").expose().into())
}

fn cannot_issue(cause: impl Display) -> Denial {
    Denial::outage(Part::RandomSource, cause).after_running()
}

pub(crate) fn refuse(problem: &str) -> Denial {
    Denial::refused(
        ErrorCode::InvalidParams,
        format_args!("the requestState {problem}; make the call again without it"),
    )
}
