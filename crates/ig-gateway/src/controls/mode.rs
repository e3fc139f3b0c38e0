use crate::Config;

/// What becomes of an objection of the rules, the grants, the destinations or the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It stops the call.
    Enforce,
    /// It is recorded, and the call goes on.
    Observe,
    /// It is reported, and the later stages are asked too. No call is charged, recorded or sent.
    Trial,
}

impl Mode {
    pub(super) fn of(config: &Config) -> Self {
        if config.is_trial {
            Self::Trial
        } else if config.observe {
            Self::Observe
        } else {
            Self::Enforce
        }
    }
}
