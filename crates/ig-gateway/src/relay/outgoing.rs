//! What a server is sent: the values that were checked, under its own names.

use ig_core::ErrorCode;
use ig_mcp::{CallKind, Fields};

use crate::pipeline::{Proofs, inner_target};
use crate::verdict::Denial;

pub(super) fn params<'a>(kind: CallKind, proofs: &'a Proofs<'_>) -> Result<Fields<'a>, Denial> {
    let arguments = proofs.restored.arguments();
    Ok(match proofs.routed.tool() {
        Some(tool) => kind.params(tool, arguments),
        None => kind.params(&target(kind, proofs)?, arguments),
    })
}

/// The resource or prompt, as its server knows it.
pub(super) fn target(kind: CallKind, proofs: &Proofs<'_>) -> Result<String, Denial> {
    let arguments = proofs.restored.arguments().as_object().into_fields();
    let outer = arguments.get_string(kind.target_key());
    let naming = &proofs.routed.server().naming;
    match outer.as_deref().and_then(|outer| inner_target(naming, kind, outer)) {
        Some(inner) => Ok(inner.into()),
        None => Err(Denial::refused(
            ErrorCode::InvalidParams,
            "restoring a placeholder would send this request to another server",
        )),
    }
}
