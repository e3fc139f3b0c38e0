//! Shows a reviewer what the placeholders in a waiting call stand for.

use ig_client::{RevealedApproval, RevealedValue, ValueOrigin};
use ig_core::KeyRing;
use ig_privacy::{Error, JsonText, Occurrence, Origin, RestoreOptions, Session};
use ig_store_traits::StoreError;

use super::values::{open_vault, store_error};
use crate::approvals::ApprovalDetails;
use crate::caller::family_scope;
use crate::privacy::with_blobs_decoded;
use crate::stores::Stores;

/// Values in links are shown too: the reviewer must see all that the tool would get.
pub(crate) async fn reveal_approval(
    details: &ApprovalDetails,
    keys: &KeyRing,
    stores: &Stores,
) -> Result<RevealedApproval, StoreError> {
    let approval = &details.approval;
    let of_token = || family_scope(&approval.tenant, &approval.root_capability_token_id);
    let scope = details.scope.clone().unwrap_or_else(of_token);
    let session = open_vault(keys, stores)?.session(&scope);
    let sent = approval.args.as_deref().map_or("{}", |args| args.get());
    reveal_in(&session, sent).await.map_err(store_error)
}

async fn reveal_in(session: &Session, sent: &str) -> Result<RevealedApproval, Error> {
    session.refresh().await?;
    let decoded = with_blobs_decoded(sent);
    let occurrences = session.occurrences(&JsonText(decoded.as_deref().unwrap_or(sent)))?;
    let mut revealed = RevealedApproval::default();
    revealed.args = session.restore(&JsonText(sent), &RestoreOptions::trusted())?;
    for occurrence in &occurrences {
        revealed.values.push(describe(session, occurrence)?);
    }
    Ok(revealed)
}

fn describe(session: &Session, occurrence: &Occurrence) -> Result<RevealedValue, Error> {
    let placeholder = occurrence.placeholder().to_string();
    let value = session.restore(placeholder.as_str(), &RestoreOptions::trusted())?;
    let mut revealed = RevealedValue::default();
    revealed.argument = occurrence.path().into();
    revealed.entity = occurrence.placeholder().entity().to_string();
    revealed.value = Some(value).filter(|value| *value != placeholder);
    revealed.placeholder = placeholder;
    revealed.origins = occurrence.origins().iter().map(value_origin).collect();
    Ok(revealed)
}

fn value_origin(origin: &Origin) -> ValueOrigin {
    let mut shown = ValueOrigin::default();
    shown.server = origin.server().into();
    shown.tool = origin.tool().into();
    shown.field = origin.key().map(Into::into);
    shown
}
