//! Records the context in which a value with a quote was read, since it is safe to restore there.

use foldhash::HashSet;

use crate::Error;
use crate::passage::Passage;
use crate::placeholder::placeholders;
use crate::quoting::{self, Context};
use crate::text::Text;
use crate::vault::{Ledger, Note, NoteKind};

/// The contexts in the protected `passages` that the ledger does not have yet.
pub(super) fn new_in(passages: &[Passage<'_>], ledger: &Ledger) -> Result<Vec<Note>, Error> {
    let mut seen = HashSet::default();
    let mut notes = Vec::new();
    for passage in passages {
        passage.walk::<()>(None, |leaf, _| {
            let text = &*leaf.text;
            for (range, placeholder) in placeholders(text) {
                let Some(entry) = ledger.entry(&placeholder) else { continue };
                let before = text.try_piece(0..range.start)?;
                let after = text.try_piece(range.end..text.len())?;
                let is_whole = range.len() == text.len();
                if is_whole || !quoting::needs_care(entry.value.expose(), before, after) {
                    continue;
                }
                let context = Context::between(before, after);
                let before = context.before.to_owned();
                let after = context.after.to_owned();
                if !ledger.was_read_in(placeholder, context)
                    && seen.insert((placeholder, before.clone(), after.clone()))
                {
                    notes.push(Note::about(entry, NoteKind::Context { before, after }));
                }
            }
            Ok(())
        })?;
    }
    Ok(notes)
}
