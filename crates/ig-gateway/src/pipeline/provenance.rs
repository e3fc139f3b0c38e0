//! Whether the memories that a call cites are genuine.

use ig_core::{ErrorCode, header};
use ig_provenance::{Citation, Coverage, SessionKey};

use super::{Evidence, Pipeline, capability::Permitted};
use crate::verdict::Denial;

/// A permitted call that cites no memory, or only genuine ones.
pub(super) struct Sourced<'a>(Permitted<'a>);

impl<'a> Sourced<'a> {
    pub(super) fn into_permitted(self) -> Permitted<'a> {
        self.0
    }
}

pub(super) fn check<'a>(
    pipeline: &Pipeline,
    permitted: Permitted<'a>,
    evidence: &Evidence<'_>,
) -> Result<Sourced<'a>, Denial> {
    let coverage = match evidence.citation_mark {
        None => Coverage::Prefix,
        Some(mark) if mark == header::SPARSE.as_bytes() => Coverage::Sparse,
        Some(_) => return Err(refuse("X-Intent-Memory-Citation must be \"sparse\" or absent")),
    };
    let Some(value) = evidence.provenance else { return Ok(Sourced(permitted)) };
    let limit = pipeline.limits.provenance_bytes;
    if value.len() > limit {
        return Err(refuse(format_args!(
            "provenance header is longer than the limit of {limit} bytes"
        )));
    }

    let caller = permitted.caller();
    let session_id = &caller.token().header().id;
    let key = SessionKey::derive(caller.minting_key(), session_id).map_err(refuse)?;
    Citation::from_header(value, coverage)
        .and_then(|citation| citation.verify(&key, session_id))
        .map_err(refuse)?;
    Ok(Sourced(permitted))
}

fn refuse(reason: impl ToString) -> Denial {
    Denial::refused(ErrorCode::Provenance, reason)
}
