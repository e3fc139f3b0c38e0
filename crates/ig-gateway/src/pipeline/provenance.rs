//! Whether the memories that a call cites are genuine.

use ig_client::Need;
use ig_core::{ErrorCode, header};
use ig_provenance::{Citation, Coverage, Entry, SessionKey, VerifiedCitation};

use super::call::Call;
use crate::caller::Credential;
use crate::trace::Trace;
use crate::verdict::{Denial, Remedy};

/// Proof that all cited memories are genuine, and that there is one if the tool requires it.
pub(super) struct Sourced(Option<VerifiedCitation>);

impl Sourced {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().flat_map(VerifiedCitation::entries)
    }
}

pub(super) fn check(
    call: &Call<'_>,
    max_bytes: usize,
    trace: &mut Trace<'_>,
) -> Result<Sourced, Denial> {
    let coverage = match call.evidence.citation_mark {
        None => Coverage::Prefix,
        Some(mark) if mark == header::SPARSE.as_bytes() => Coverage::Sparse,
        Some(_) => return Err(refuse("X-Intent-Memory-Citation must be \"sparse\" or absent")),
    };
    let sourced = match call.evidence.provenance {
        Some(header) if header.len() > max_bytes => {
            let refusal = refuse(format_args!(
                "provenance header is longer than the limit of {max_bytes} bytes"
            ));
            return Err(refusal.with_remedy(Remedy::new("raise limits.provenance_bytes")));
        }
        Some(header) => Sourced(Some(verify(call, header, coverage)?)),
        None => Sourced(None),
    };
    match sourced.entries().next() {
        Some(entry) => {
            trace.note_checked();
            trace.event.session_id.clone_from(&entry.session_id);
        }
        None if call.rule.require_provenance == Some(true) => {
            let remedy = format!("set tools.{:?}.require_provenance = false", call.request.name);
            let refusal = refuse(
                "this tool needs the memories that led to the call; cite them in \
                 X-Intent-Memory-Provenance",
            );
            let remedy = Remedy::new(remedy).needing([Need::NoProvenance]);
            trace.object(call.controls.mode, refusal.with_remedy(remedy))?;
        }
        None => {}
    }
    Ok(sourced)
}

fn verify(call: &Call<'_>, value: &[u8], coverage: Coverage) -> Result<VerifiedCitation, Denial> {
    let Credential::Token(cached, minting_key) = call.caller.credential() else {
        return Err(refuse("memories can be cited only with a capability token"));
    };
    let session_id = &cached.token().header().id;
    let key = SessionKey::derive(minting_key, session_id).map_err(refuse)?;
    Citation::from_header(value, coverage)
        .and_then(|it| it.verify(&key, session_id))
        .map_err(refuse)
}

fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Provenance, reason)
}
