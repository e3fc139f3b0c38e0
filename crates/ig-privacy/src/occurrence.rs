//! Lists the placeholders in a text, so that a call can be checked before its values are restored.

use std::fmt;

use ig_core::{SecretString, crypto::constant_time_eq};

use crate::Error;
use crate::loose::all_placeholders;
use crate::origin::Origin;
use crate::passage::Passage;
use crate::placeholder::Placeholder;
use crate::vault::Ledger;

/// A placeholder that stands for a value, and the place where it is written.
#[derive(Clone)]
pub struct Occurrence {
    placeholder: Placeholder,
    path: String,
    origins: Vec<Origin>,
    value: SecretString,
}

impl Occurrence {
    /// The placeholder, which tells the value's type.
    pub fn placeholder(&self) -> Placeholder {
        self.placeholder
    }

    /// The keys that lead to it, joined by dots, such as `message.to`. A list adds nothing.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Every place where the value was seen.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// Whether `text` is exactly the value.
    pub fn stands_for(&self, text: &str) -> bool {
        constant_time_eq(self.value.expose().as_bytes(), text.as_bytes())
    }
}

impl fmt::Debug for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut occurrence = f.debug_struct("Occurrence");
        occurrence.field("placeholder", &self.placeholder).field("path", &self.path);
        occurrence.field("origins", &self.origins).finish_non_exhaustive()
    }
}

/// A placeholder is listed once for each path.
pub(crate) fn find(ledger: &Ledger, passage: &Passage<'_>) -> Result<Vec<Occurrence>, Error> {
    let mut seen = foldhash::HashSet::default();
    let mut all = Vec::new();
    passage.walk::<()>(None, |leaf, _| {
        for placeholder in all_placeholders(&leaf.text) {
            let Some(entry) = ledger.entry(&placeholder) else { continue };
            let path = leaf.place.path();
            if seen.insert((placeholder, path.clone())) {
                let origins =
                    entry.origins().iter().map(|it| without_hidden_key(ledger, it)).collect();
                all.push(Occurrence { placeholder, path, origins, value: entry.value.clone() });
            }
        }
        Ok(())
    })?;
    Ok(all)
}

/// Removes the origin's key if it has since turned out to contain a hidden value.
fn without_hidden_key(ledger: &Ledger, origin: &Origin) -> Origin {
    let mut is_hidden = false;
    ledger.known_values.find(origin.key().unwrap_or_default(), |_, _| is_hidden = true);
    if is_hidden { Origin::new(origin.server(), origin.tool(), None) } else { origin.clone() }
}
