//! Tells what a protected text hides, without its values.

use ig_privacy_traits::EntityType;

use crate::Session;
use crate::placeholder::{Marker, markers};

impl Session {
    /// The types of this scope's placeholders in `protected`, and of its blocked markers, each once.
    ///
    /// ```
    /// # use ig_privacy::*;
    /// # let session = Privacy::new()?.session("chat");
    /// let safe = session.protect_sync("Mail ines@fernmail.net or jo@fernmail.net")?;
    /// assert_eq!(session.types_hidden_in(&safe), [EntityType::EMAIL]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn types_hidden_in(&self, protected: &str) -> Vec<EntityType> {
        let mut types = Vec::new();
        for (range, marker) in markers(protected) {
            let entity = match marker {
                Marker::Placeholder(it) if types.contains(&it.entity) => None,
                Marker::Placeholder(it) => self.scope.ledger().entry(&it).map(|_| it.entity),
                Marker::Blocked => protected.get(range).and_then(blocked_type),
            };
            // A literal only stands for text that looked like a placeholder.
            let entity = entity.filter(|it| *it != EntityType::LITERAL && !types.contains(it));
            types.extend(entity);
        }
        types
    }
}

fn blocked_type(marker: &str) -> Option<EntityType> {
    marker.strip_prefix("[BLOCKED_")?.strip_suffix(']')?.parse().ok()
}
