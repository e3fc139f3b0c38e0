//! Puts values back, for those who are granted them.

mod mask;
mod options;
mod stream;

pub use options::{Grant, RestoreOptions, Withheld};
pub use stream::StreamRestorer;

use crate::passage::{Edit, Leaf, Passage, Role};
use crate::placeholder::placeholders;
use crate::policy::Rules;
use crate::vault::{Entry, Ledger};
use crate::{AuditKind, Error, Session, json};

enum Shown<'a> {
    Value(&'a Entry),
    Instead(String),
}

pub(crate) fn restore(
    session: &Session,
    passages: &mut [Passage<'_>],
    options: &RestoreOptions,
) -> Result<(), Error> {
    let (scope, rules) = (&session.scope, &session.policy.0);
    scope.mark_used();
    let ledger = scope.ledger();
    let mut restorer = Restorer { ledger: &ledger, rules, options, events: Vec::new() };
    for passage in passages {
        let edits = passage.walk(None, |leaf, edits| {
            restorer.leaf(leaf, edits);
            Ok(())
        })?;
        passage.apply(&edits, |edit, out| match &edit.with {
            Shown::Value(entry) => match entry.spelling(edit.depth) {
                Some(spelling) => out.push_str(spelling),
                None => out.push_str(&json::escape(entry.value.expose(), edit.depth)),
            },
            Shown::Instead(text) => out.push_str(&json::escape(text, edit.depth)),
        });
    }
    scope.record(restorer.events, options.principal.as_ref());
    drop(ledger);
    scope.remind_store();
    Ok(())
}

struct Restorer<'a> {
    ledger: &'a Ledger,
    rules: &'a Rules,
    options: &'a RestoreOptions,
    events: Vec<AuditKind>,
}

impl<'a> Restorer<'a> {
    fn leaf(&mut self, leaf: &Leaf<'_>, edits: &mut Vec<Edit<Shown<'a>>>) {
        for (range, placeholder) in
            placeholders(leaf.text).filter(|(it, _)| it.start >= leaf.lead_in())
        {
            let Some(entry) = self.ledger.entry(&placeholder) else { continue };
            let entity = placeholder.entity;
            // Neither the policy that stored it nor this one can open a value that the other guards.
            if self.options.grants(entity, entry.class.max(self.rules.class(entity))) {
                self.events.push(AuditKind::Restored(placeholder));
                let is_whole_string = leaf.role == Role::String && range.len() == leaf.text.len();
                let takes_quotes = entry.is_number && is_whole_string;
                edits.push(Edit { takes_quotes, ..Edit::new(range, Shown::Value(entry)) });
                continue;
            }
            self.events.push(AuditKind::Denied(placeholder));
            let instead = match self.options.withheld {
                // Two masked keys could be the same, and one member would be lost.
                _ if leaf.role == Role::Key => continue,
                Withheld::Keep => continue,
                Withheld::Mask => mask::mask(entity, entry.value.expose()),
                Withheld::Redact => format!("[REDACTED_{entity}]"),
            };
            edits.push(Edit::new(range, Shown::Instead(instead)));
        }
    }
}
