use ig_mcp::memory::ReplyAllowance;
use serde::Deserialize;

use super::ConfigError;

/// The largest inputs accepted, and how much one caller may have open. A refusal names the limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// A request's body.
    pub request_bytes: usize,
    /// A tool server's reply.
    pub reply_bytes: usize,
    /// The total size of the replies over 256 KiB that may be in memory at once. Further ones wait.
    pub reply_room_bytes: usize,
    /// Nested arrays and objects in a request.
    pub json_depth: usize,
    /// The JSON values in the arguments of a call that a policy evaluates.
    pub policy_values: usize,
    /// A token's text.
    pub token_bytes: usize,
    /// A token's caveats.
    pub token_caveats: usize,
    /// The provenance header.
    pub provenance_bytes: usize,
    /// A tool's name, which bounds the work of matching it against a token's patterns.
    pub tool_name_bytes: usize,
    /// One caller's calls in flight. A token counts with all its descendants and renewals.
    pub open_calls: usize,
    /// One caller's event streams that wait for notifications.
    pub open_streams: usize,
    /// How many bodies of the largest size one caller may have in memory. Only bodies over 64 KiB
    /// count. All callers together may have twice as much.
    pub large_requests: usize,
}

impl Limits {
    /// Requests are read recursively, so more could overflow the stack.
    const MAX_JSON_DEPTH: usize = 512;

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        if self.json_depth > Self::MAX_JSON_DEPTH {
            let problem = format!("must be at most {}", Self::MAX_JSON_DEPTH);
            return Err(ConfigError::invalid("limits.json_depth", problem));
        }
        let counts = [
            ("limits.reply_room_bytes", self.reply_room_bytes),
            ("limits.open_calls", self.open_calls),
            ("limits.open_streams", self.open_streams),
            ("limits.large_requests", self.large_requests),
        ];
        match counts.into_iter().find(|(_, count)| *count == 0) {
            Some((setting, _)) => Err(ConfigError::invalid(setting, "must be more than zero")),
            None => Ok(()),
        }
    }

    pub(crate) fn token(&self) -> ig_capability::Limits {
        ig_capability::Limits { bytes: self.token_bytes, caveats: self.token_caveats }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let token = ig_capability::Limits::default();
        Self {
            request_bytes: 8 << 20,
            reply_bytes: 64 << 20,
            reply_room_bytes: ReplyAllowance::DEFAULT_BYTES,
            json_depth: 128,
            policy_values: 1_000_000,
            token_bytes: token.bytes,
            token_caveats: token.caveats,
            provenance_bytes: 256 << 10,
            tool_name_bytes: 256,
            open_calls: 512,
            open_streams: 128,
            large_requests: 16,
        }
    }
}
