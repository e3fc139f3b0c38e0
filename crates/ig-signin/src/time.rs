use std::time::Duration;

use ig_store_traits::UnixMillis;

pub(crate) fn now() -> UnixMillis {
    UnixMillis(ig_core::system::unix_millis())
}

/// The expiry of a record that is to last so long from now.
pub(crate) fn after(lifetime: Duration) -> Option<UnixMillis> {
    Some(now().saturating_add(lifetime))
}
