//! Handles requests that the Go gateway and `igctl` interpret differently.

use ig_capability::{CaveatKind, Token};

/// Which gateway a [`Client`](crate::Client) talks to.
///
/// The Go gateway reads an empty allow list or a limit of zero as no limit, so the client sends
/// those only to `igctl`.
///
/// ```
/// use ig_client::{Client, GatewayKind};
///
/// let client = Client::new("http://127.0.0.1:8080")?.with_gateway(GatewayKind::Go);
/// # Ok::<(), ig_client::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GatewayKind {
    /// Not known. The client queries `GET /healthz` before it sends an empty list or a zero limit.
    #[default]
    Unknown,
    /// `igctl serve`, or an embedded `ig-gateway`.
    Igctl,
    /// IntentGate's Go gateway. Each citation also holds every entry before the cited ones.
    Go,
}

/// Whether the token has a `max_calls` of zero or less. `igctl` then allows no calls, but the Go
/// gateway allows any number.
pub(crate) fn has_zero_max_calls(token: &Token) -> bool {
    token.caveats().iter().any(|it| it.kind == CaveatKind::MaxCalls && it.max_calls <= 0)
}
