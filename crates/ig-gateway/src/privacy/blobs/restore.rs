//! Puts the values back into blobs that a caller returns, so that none is lost to its placeholder.

use std::collections::HashMap;

use ig_mcp::Json;
use ig_privacy::files::{FileText, base64::decode_base64};
use ig_privacy::{EntityType, Error, JsonText, RestoreOptions, Secrets, Session, Withheld};

use super::walk::{self, Blob, Change};
use super::{scan::encoded_markers, text_of};
use crate::privacy::redactor::Blocking;

/// How the base64 of each notice starts: "The gateway withheld binary".
const NOTICE: &str = "VGhlIGdhdGV3YXkgd2l0aGhlbGQgYmluYXJ5";

/// Why the blobs of a call cannot go to its tool.
pub(crate) enum BlobError {
    Restore(Error),
    /// The blob was altered, is in a position where no blob is expected, or has no known original.
    Inexact,
    /// The blob is a separate argument, and holds a value that is allowed only by returning, not by
    /// a grant. This has the type to grant, unless the value is a secret.
    NotGranted(Option<EntityType>),
}

impl From<Error> for BlobError {
    fn from(error: Error) -> Self {
        Self::Restore(error)
    }
}

pub(crate) struct BlobRestorer<'a> {
    pub(crate) blocking: Blocking,
    pub(crate) session: &'a Session,
    pub(crate) options: &'a RestoreOptions,
    /// The options for a blob that is a separate argument. A tool may store that without decoding
    /// it, and its values could then be read as base64.
    pub(crate) grants: RestoreOptions,
}

/// Whether `json` may hold a placeholder or a blocked marker inside base64.
pub(crate) fn has_encoded_markers(json: &str) -> bool {
    !encoded_markers(json).is_empty()
}

/// Whether `json` holds, in base64, what the gateway put in place of a secret of its own.
pub(crate) fn has_encoded_secret_marker(json: &str) -> bool {
    encoded_markers(json).contains(Secrets::MARKER)
}

/// Whether `json` holds what the gateway put in place of binary data.
pub(crate) fn has_withheld_blob(json: &str) -> bool {
    json.contains(NOTICE)
}

/// `json` with each blob's text in place of its base64. `None` if it has no such blob.
pub(crate) fn with_blobs_decoded(json: &str) -> Option<String> {
    walk::rewrite(json, &mut |blob| Some(Change::Replace(walk::escape(&marked_text(&blob)?))))
}

impl BlobRestorer<'_> {
    /// `json` with each blob as it was before it was protected. `None` if none changes.
    pub(crate) async fn restore(&self, json: &str) -> Result<Option<String>, BlobError> {
        let mut texts = HashMap::new();
        let rest = walk::rewrite(json, &mut |blob| {
            texts.insert((blob.base64.to_owned(), blob.is_embedded), marked_text(&blob)?);
            Some(Change::Replace(String::new()))
        });
        // The base64 of a value outside a recognized blob would not be protected when it is read
        // back.
        let stray = encoded_markers(rest.as_deref().unwrap_or(json));
        if self.restore_text(&stray, self.options).await? != stray {
            return Err(BlobError::Inexact);
        }

        let mut changed = HashMap::new();
        for ((base64, is_embedded), text) in texts {
            let restored = self.restore_text(&text, self.options).await?;
            if restored == text {
                continue;
            }
            if !is_embedded && self.restore_text(&text, &self.grants).await? != restored {
                return Err(BlobError::NotGranted(self.missing_grant(&text).await));
            }
            changed.insert((base64, is_embedded), restored);
        }

        let mut is_exact = true;
        let restored = walk::rewrite(json, &mut |blob| {
            let text = changed.get(&(blob.base64.to_owned(), blob.is_embedded))?;
            let original = self.blocking.originals.find(self.session.scope(), &blob);
            let written = original.and_then(|original| original.write(text));
            is_exact &= written.is_some() && blob.keeps_escapes;
            written.map(Change::Replace)
        });
        if is_exact { Ok(restored) } else { Err(BlobError::Inexact) }
    }

    async fn missing_grant(&self, text: &str) -> Option<EntityType> {
        match self.restore_text(text, &self.grants.clone().withheld(Withheld::Refuse)).await {
            Err(Error::NotGranted { needs, .. }) => Some(needs),
            _ => None,
        }
    }

    /// Restores `text` as a JSON string, which is how it was protected.
    async fn restore_text(&self, text: &str, options: &RestoreOptions) -> Result<String, Error> {
        let json = Json::string(text);
        text_of(&self.session.restore_latest(&JsonText(json.text()), options).await?)
    }
}

/// The text of a blob that may hold a placeholder.
fn marked_text(blob: &Blob<'_>) -> Option<String> {
    let file = FileText::decode(&decode_base64(blob.base64)?)?;
    has_encoded_markers(blob.written).then_some(file.text)
}
