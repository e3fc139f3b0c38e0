use std::sync::LazyLock;

use ig_mcp::{Fields, RawObject};

/// The name and version that the gateway reports to clients and servers.
pub(crate) static IDENTITY: LazyLock<RawObject<'static>> = LazyLock::new(|| {
    let named = Fields::new().with_string("name", "intentgate");
    named.with_string("version", env!("CARGO_PKG_VERSION")).to_object()
});
