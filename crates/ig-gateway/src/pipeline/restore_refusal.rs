//! Builds the refusal for a placeholder that may not be restored. It says what the model can do
//! next, and what the operator could set.

use ig_client::Need;
use ig_core::ErrorCode;
use ig_privacy::{EntityType, Error};

use super::call::Call;
use crate::controls::Mode;
use crate::privacy::BlobError;
use crate::verdict::{Denial, Part, Remedy};

const NO_SETTING: &str =
    "no setting restores this; the agent must change the call as the reason says";

pub(super) fn refusal(call: &Call<'_>, error: Error) -> Denial {
    let tool = call.request.name;
    let remedy = match &error {
        Error::NotGranted { needs, .. } => to_grant(call, *needs),
        Error::SecretWithheld(_) => Remedy::new(format!(
            "if the secret came from this tool's server, and the tool passes no data on to \
             others, set tools.{tool:?}.closed_world = true"
        )),
        _ => Remedy::new(NO_SETTING),
    };
    let reason = match error {
        Error::NotGranted { placeholder, needs } => {
            let grant = call.controls.how_to_grant(tool, needs);
            if call.controls.mode == Mode::Enforce {
                tracing::warn!(
                    "{tool:?} was refused a value of type {needs}. To allow that, {grant}. If the \
                     value came from this tool's server, and the tool passes no data on to \
                     others, set tools.{tool:?}.closed_world = true"
                );
            }
            format!(
                "{tool:?} may not be given {placeholder}. Leave it out, pass it as a whole \
                 argument of the matching type to a tool of the server that it came from, or tell \
                 the user that the operator can {grant}"
            )
        }
        Error::SecretWithheld(placeholder) => {
            tracing::warn!(
                "{tool:?} was refused a secret. If the secret came from this tool's server, and \
                 the tool passes no data on to others, set tools.{tool:?}.closed_world = true"
            );
            format!(
                "{tool:?} may not be given {placeholder}. It is a secret, which can only be written \
                 back to where it was read. Leave it out"
            )
        }
        Error::UnknownPlaceholder(placeholder) => format!(
            "{placeholder} stands for nothing: it has expired, was lost in a restart, or is not from \
             this caller's results. Read the source again, and copy the placeholder from there"
        ),
        Error::ChangesMeaning(placeholder) => format!(
            "the value of {placeholder} holds a quote, a backslash, a line break or a comma, \
             which could change the meaning of the text around it. Pass it as a whole argument, \
             write back the whole text that it was read in, or refer to the record by its id. In \
             a CSV row, put it in double quotes"
        ),
        Error::Blocked => "the arguments hold a [BLOCKED_...] marker, whose value cannot be given \
                           back. Leave it out, and change only the text around it"
            .into(),
        Error::Json { .. } | Error::KeysCollide => error.to_string(),
        Error::Store(cause) => return cause.into(),
        _ => return Denial::outage(Part::Vault, error),
    };
    Denial::refused(ErrorCode::Privacy, reason).with_remedy(remedy)
}

fn to_grant(call: &Call<'_>, entity: EntityType) -> Remedy {
    Remedy::new(call.controls.how_to_grant(call.request.name, entity))
        .needing([Need::Grant(entity.to_string())])
}

pub(super) fn blob_refusal(call: &Call<'_>, error: BlobError) -> Denial {
    let remedy = match &error {
        BlobError::NotGranted(Some(entity)) => to_grant(call, *entity),
        _ => Remedy::new(NO_SETTING),
    };
    let reason = match error {
        BlobError::Restore(error) => return refusal(call, error),
        BlobError::Inexact => {
            "base64 in the arguments holds a placeholder, and cannot be put back exactly as it was. \
             Read the source again and copy the base64 unchanged, under its key and in its whole \
             JSON document. Or send the content as text, or change only the text around it"
        }
        BlobError::NotGranted(_) => {
            "a base64 argument holds a placeholder, which is restored there only for a tool that is \
             granted its type, and never for a secret. Send the content as text, or tell the user \
             that the operator can grant the type"
        }
    };
    Denial::refused(ErrorCode::Privacy, reason).with_remedy(remedy)
}

pub(super) fn withheld_blob_refusal() -> Denial {
    let reason = "the arguments hold the gateway's notice in place of binary data that it withheld, \
                  which cannot be given back. Leave it out, and change only the text around it";
    Denial::refused(ErrorCode::Privacy, reason)
}
