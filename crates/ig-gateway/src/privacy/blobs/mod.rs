//! Protects the text in a reply's blobs, whatever their media types say.

mod originals;
mod restore;
mod scan;
mod walk;

use std::collections::HashMap;

use ig_mcp::Json;
use ig_privacy::files::FileText;
use ig_privacy::files::base64::{decode_base64, encode_base64};
use ig_privacy::{Error, JsonText, Session};
pub(super) use originals::Originals;
pub(crate) use restore::{BlobError, BlobRestorer, with_blobs_decoded};
pub(crate) use restore::{has_encoded_markers, has_encoded_secret_marker, has_withheld_blob};
use walk::{Blob, Change};

use super::markers::after_blocking;
use super::{pieces::PART_LOST, redactor::Blocking};

const WITHHELD: &str = "The gateway withheld binary data here, since it cannot check it. Ask for \
                        the content as text; the operator can turn privacy.withhold_binary off.";
const HOLDS_SECRET: &str = "The gateway withheld binary data here, since it holds a secret.";

/// The blobs of one reply that may need a change.
#[derive(Default)]
pub(super) struct Blobs {
    /// In the order of the reply, because placeholders may be numbered in that order.
    files: Vec<FileText>,
    /// By the blob's base64, and whether it is declared.
    contents: HashMap<(String, bool), BlobContent>,
}

enum BlobContent {
    /// Its place among the files.
    Text(usize),
    Withheld(&'static str),
}

impl Blobs {
    /// `None` if no blob of the reply can need a change.
    pub(super) fn of(reply: &str, blocking: &Blocking) -> Option<Self> {
        let mut blobs = Self::default();
        walk::rewrite(reply, &mut |blob| {
            blobs.add(&blob, blocking);
            None
        });
        (!blobs.contents.is_empty()).then_some(blobs)
    }

    fn add(&mut self, blob: &Blob<'_>, blocking: &Blocking) {
        let bytes = decode_base64(blob.base64);
        let content = if let Some(file) = bytes.as_deref().and_then(FileText::decode) {
            self.files.push(file);
            BlobContent::Text(self.files.len() - 1)
        } else if bytes.is_some_and(|bytes| blocking.secrets.are_in(&bytes)) {
            BlobContent::Withheld(HOLDS_SECRET)
        } else if blob.is_declared && blocking.withholds_binary {
            BlobContent::Withheld(WITHHELD)
        } else {
            return;
        };
        self.contents.insert((blob.base64.into(), blob.is_declared), content);
    }

    pub(super) fn have_text(&self) -> bool {
        !self.files.is_empty()
    }

    /// Returns `reply` with each of these blobs protected, or `None` if none changes.
    pub(super) async fn protect(
        &self,
        reply: &str,
        blocking: &Blocking,
        session: Option<&Session>,
    ) -> Result<Option<String>, Error> {
        // Each file is protected as a JSON string, like a text block, so that the keys of a JSON
        // file act as labels.
        let mut texts = Vec::new();
        let mut has_blocked = false;
        for file in &self.files {
            let json = Json::string(&file.text).into_text();
            let blocked = blocking.secrets.block(&JsonText(&json))?;
            has_blocked |= blocked.is_some();
            texts.push(blocked.unwrap_or(json));
        }
        let keeping_markers = session.filter(|_| has_blocked).map(after_blocking);
        if let Some(session) = keeping_markers.as_ref().or(session) {
            let parts: Vec<_> = texts.iter().map(|json| JsonText(json)).collect();
            texts = session.protect_all(&parts).await?;
        }
        let texts = texts.iter().map(|json| text_of(json)).collect::<Result<Vec<_>, _>>()?;
        if texts.len() != self.files.len() {
            return Err(PART_LOST);
        }
        Ok(walk::rewrite(reply, &mut |blob| {
            let index = match self.contents.get(&(blob.base64.into(), blob.is_declared))? {
                BlobContent::Text(index) => *index,
                BlobContent::Withheld(notice) => return Some(Change::Withhold(notice)),
            };
            let file = self.files.get(index)?;
            let text = texts.get(index).filter(|text| **text != file.text)?;
            let shown = encode_base64(&file.encoding.encode(text));
            if let Some(session) = session {
                blocking.originals.remember(session.scope(), &shown, &blob, file.encoding);
            }
            Some(Change::Replace(shown))
        }))
    }
}

fn text_of(json: &str) -> Result<String, Error> {
    serde_json::from_str(json).map_err(|_| PART_LOST)
}
