//! The names of all Redis keys. A name that ends in a colon is a prefix for exactly one value, so
//! keys cannot collide.

/// The format's number.
pub(super) const FORMAT: &str = "ig:format";

/// The mark, as text.
pub(super) const MARK: &str = "ig:mark";

/// A hash of each counter's count, in eight bytes, and the end of its window, in decimal.
pub(super) const COUNTERS: &str = "ig:counters";
/// The counters that can be forgotten, sorted by when.
pub(super) const COUNTER_EXPIRY: &str = "ig:counters:expiry";

/// The ids of step-ups, sorted by expiry.
pub(super) const STEP_UPS: &str = "ig:step-ups";

/// A list of all revocations, oldest first.
pub(super) const REVOCATIONS: &str = "ig:revocations";
/// A list of one tenant's revocations.
pub(super) const REVOCATIONS_OF: &str = "ig:revocations:tenant:";
/// A set of their ids with their tenants.
pub(super) const REVOKED: &str = "ig:revocations:ids";
/// A hash of the kill switches, by target.
pub(super) const SWITCHES: &str = "ig:switches";
/// A random value that changes whenever the kill switches do.
pub(super) const SWITCHES_STAMP: &str = "ig:switches:stamp";

/// How the keys of approvals and their indexes start. Their scripts name the rest.
pub(super) const APPROVALS: &str = "ig:approvals";

/// A hash of the pinned definitions, by server and tool.
pub(super) const PINS: &str = "ig:pins";
/// The same for the definitions that were last seen to differ.
pub(super) const PIN_CHANGES: &str = "ig:pins:changed";

/// How the keys of records and their indexes start. Their scripts name the rest.
pub(super) const RECORDS: &str = "ig:records";

/// A list of one scope's records.
pub(super) const VAULT_RECORDS_OF: &str = "ig:vault:records:";
/// A hash of each cleared scope's first position. Nothing is ever removed from it.
pub(super) const VAULT_STARTS: &str = "ig:vault:starts";
/// A hash of each scope's exact expiry.
pub(super) const VAULT_EXPIRES_AT: &str = "ig:vault:expires-at";
/// The scopes, sorted by expiry.
pub(super) const VAULT_EXPIRY: &str = "ig:vault:expiry";

/// A list of one session's records.
pub(super) const MEMORY_RECORDS_OF: &str = "ig:memory:records:";
/// A hash of their positions, by id.
pub(super) const MEMORY_POSITIONS_OF: &str = "ig:memory:positions:";
/// The id of a session's last record.
pub(super) const MEMORY_LAST_OF: &str = "ig:memory:last:";
