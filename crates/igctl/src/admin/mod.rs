//! The operator's commands. Each acts on the state folder, or with `--gateway` through the admin API.

mod approvals;
mod audit;
mod connection;
mod kill_switch;
mod learn;
mod reveal;
mod revoke;
mod tokens;
mod tools;

pub(crate) use approvals::Approvals;
pub(crate) use audit::Audit;
pub(crate) use kill_switch::KillSwitch;
pub(crate) use learn::Learn;
pub(crate) use reveal::{Reveal, RevealKey};
pub(crate) use revoke::Revoke;
pub(crate) use tokens::Tokens;
pub(crate) use tools::Tools;

/// An agent's name, with its tenant unless that is the default one.
fn holder(tenant: &str, agent: &str) -> String {
    match (tenant, agent) {
        (_, "") => "-".into(),
        (ig_capability::Header::DEFAULT_TENANT, agent) => agent.into(),
        (tenant, agent) => format!("{tenant}/{agent}"),
    }
}
