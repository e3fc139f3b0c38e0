//! Where the SQL stores keep their mark.

/// The mark is stored as the only record of this session in the agent memory table. A separate
/// table would need a new schema format, which replicas of an earlier release would refuse. No real
/// session has this name, since sessions are named by token ids.
pub(crate) const SESSION: &str = "intentgate:mark";
