use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use ig_core::{KeyRing, SecretString};
use ig_mcp::RawObject;
use ig_privacy::{Detection, Echoes, Error, JsonText, Policy, PolicyConfig, Secrets};

use super::access_tokens::AccessTokens;
use super::{blobs::Originals, secrets};
use crate::{Config, ConfigError};

/// How many recent calls' values are redacted. A tool server logs a call soon after receiving it,
/// so this is enough.
const RECENT_CALLS: usize = 256;

/// Redacts text that is stored or logged, and belongs to no placeholder scope. Clones share their
/// state.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    state: Arc<Mutex<State>>,
    blocking: Arc<RwLock<Blocking>>,
    access_tokens: Arc<AccessTokens>,
}

/// What is blocked in the servers' output for every caller, even with privacy off.
#[derive(Clone, Default)]
pub(crate) struct Blocking {
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) withholds_binary: bool,
    /// The original encodings of the blobs in which something was hidden.
    pub(super) originals: Arc<Originals>,
}

#[derive(Default)]
struct State {
    /// `None` if privacy is off.
    policy: Option<Policy>,
    recent: VecDeque<Echoes>,
}

impl Redactor {
    /// Applies `config`. The secrets of an earlier one stay blocked, since they may still be valid.
    pub(crate) fn configure(&self, config: &Config, keys: &KeyRing) -> Result<(), ConfigError> {
        let added = self.add_secrets(secrets::held(config, keys));
        added.map_err(|error| ConfigError::invalid("servers", error))?;
        let mut blocking = self.blocking.write().unwrap_or_else(PoisonError::into_inner);
        blocking.withholds_binary = config.privacy.withhold_binary;
        Ok(())
    }

    pub(crate) fn add_secrets(
        &self,
        more: impl IntoIterator<Item = SecretString>,
    ) -> Result<(), Error> {
        let mut blocking = self.blocking.write().unwrap_or_else(PoisonError::into_inner);
        blocking.secrets = blocking.secrets.with(more)?.into();
        Ok(())
    }

    /// A redactor that shares this one's state, but has its own set of OAuth tokens.
    pub(crate) fn for_account(&self) -> Self {
        Self { access_tokens: Arc::default(), ..self.clone() }
    }

    #[cfg_attr(not(feature = "oauth"), expect(dead_code, reason = "there are no such tokens then"))]
    pub(crate) fn add_access_token(&self, token: &SecretString) -> Result<(), Error> {
        self.access_tokens.add(token, &self.shared_blocking().secrets)
    }

    pub(crate) fn blocking(&self) -> Blocking {
        let mut blocking = self.shared_blocking();
        blocking.secrets = self.access_tokens.with(blocking.secrets);
        blocking
    }

    fn shared_blocking(&self) -> Blocking {
        self.blocking.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `object` without the gateway's secrets, or `None` if it has some and cannot be read.
    pub(crate) fn without_secrets<'a>(&self, object: RawObject<'a>) -> Option<RawObject<'a>> {
        match self.blocking().secrets.block(&JsonText(object.text())).ok()? {
            Some(blocked) => RawObject::from_text(blocked).ok(),
            None => Some(object),
        }
    }

    /// `text` without the gateway's secrets. Unlike [`redact`](Self::redact), it leaves all else.
    #[cfg(feature = "oauth")]
    pub(crate) fn text_without_secrets(&self, text: &str) -> String {
        match self.blocking().secrets.block(text) {
            Ok(blocked) => blocked.unwrap_or_else(|| text.into()),
            Err(_) => Secrets::MARKER.into(),
        }
    }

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
        self.try_redact(text).unwrap_or_else(|| "[REDACTED]".into())
    }

    /// `None` if any step fails, since the text may then still hold a value.
    fn try_redact(&self, text: &str) -> Option<String> {
        let blocked = self.blocking().secrets.block(text).ok()?;
        let text = blocked.as_deref().unwrap_or(text);
        let Some(policy) = self.state().policy.clone() else { return Some(text.into()) };
        let echoes =
            self.state().recent.iter().cloned().fold(PolicyConfig::new(), PolicyConfig::detector);
        let found = policy.layered(echoes).ok()?.detect_sync(text).ok()?;

        let mut out = String::new();
        let mut copied = 0;
        for Detection { entity, range, .. } in found {
            out.extend([text.get(copied..range.start)?, "[REDACTED_", entity.as_str(), "]"]);
            copied = range.end;
        }
        Some(out + text.get(copied..)?)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
