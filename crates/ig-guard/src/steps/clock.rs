use ig_store_traits::UnixMillis;

/// Returns the system time. A clock set before 1970 gives the maximum, which expires every token.
pub fn now() -> UnixMillis {
    UnixMillis(ig_core::system::unix_millis())
}
