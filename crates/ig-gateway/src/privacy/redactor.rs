use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ig_privacy::{Detection, Echoes, Policy, PolicyConfig};

/// A tool server logs a call soon after it comes, so this many calls back is enough.
const RECENT_CALLS: usize = 256;

/// Cleans text that is kept or logged, and belongs to no scope. Clones share their state.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// `None` if privacy is off.
    policy: Option<Policy>,
    recent: VecDeque<Echoes>,
}

impl Redactor {
    pub(crate) fn set_policy(&self, policy: Option<&Policy>) {
        self.state().policy = policy.cloned();
    }

    /// Also looks for the values that a call has just been given.
    pub(crate) fn watch_for(&self, echoes: Echoes) {
        let recent = &mut self.state().recent;
        recent.truncate(RECENT_CALLS - 1);
        recent.push_front(echoes);
    }

    /// `text` with the name of its type in place of each value that is found.
    pub(crate) fn redact(&self, text: &str) -> String {
        let (policy, layer) = {
            let state = self.state();
            let Some(policy) = state.policy.clone() else { return text.into() };
            (policy, state.recent.iter().cloned().fold(PolicyConfig::new(), PolicyConfig::detector))
        };
        let found = policy.layered(layer).ok().and_then(|policy| policy.detect_sync(text).ok());
        let Some(found) = found else { return "[REDACTED]".into() };
        let (mut out, mut copied) = (String::new(), 0);
        for Detection { entity, range, .. } in found {
            out.extend([
                text.get(copied..range.start).unwrap_or_default(),
                "[REDACTED_",
                entity.as_str(),
                "]",
            ]);
            copied = range.end;
        }
        out + text.get(copied..).unwrap_or_default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
