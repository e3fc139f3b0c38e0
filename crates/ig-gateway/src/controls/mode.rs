use crate::Config;

/// What happens when the rules, grants, destinations or policy would refuse a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// The call is refused.
    Enforce,
    /// The refusal is recorded, and the call continues.
    Observe,
    /// The refusal is reported, and the later stages still run. No call is charged, recorded or
    /// sent.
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
