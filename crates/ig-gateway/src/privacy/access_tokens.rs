//! The OAuth tokens that one server has been sent, which are blocked in what that server says.
//!
//! They are kept apart from the gateway's other secrets, since they come and go, and no other
//! server can know them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use ig_core::SecretString;
use ig_privacy::{Error, Secrets};

use crate::lock::lock;

/// How many tokens are remembered. A token has long expired by the time this many have followed it.
const KEPT: usize = 8;

/// Empty until the first token, so that a server without OAuth costs no lock.
#[derive(Default)]
pub(super) struct AccessTokens(OnceLock<Mutex<Blocked>>);

#[derive(Default)]
struct Blocked {
    newest_first: VecDeque<SecretString>,
    /// The gateway's other secrets, as they were when `all` was made.
    others: Arc<Secrets>,
    all: Arc<Secrets>,
}

impl AccessTokens {
    pub(super) fn add(&self, token: &SecretString, others: &Arc<Secrets>) -> Result<(), Error> {
        let mut blocked = lock(self.0.get_or_init(Mutex::default));
        blocked.newest_first.truncate(KEPT - 1);
        blocked.newest_first.push_front(token.clone());
        blocked.rebuild(others)
    }

    /// The tokens and `others` together.
    pub(super) fn with(&self, others: Arc<Secrets>) -> Arc<Secrets> {
        let Some(blocked) = self.0.get() else { return others };
        let mut blocked = lock(blocked);
        if !Arc::ptr_eq(&blocked.others, &others)
            && let Err(error) = blocked.rebuild(&others)
        {
            tracing::error!(
                "cannot add the newest secrets to those that are blocked in results: {error}"
            );
        }
        Arc::clone(&blocked.all)
    }
}

impl Blocked {
    fn rebuild(&mut self, others: &Arc<Secrets>) -> Result<(), Error> {
        self.all = Arc::new(others.with(self.newest_first.iter().cloned())?);
        self.others = Arc::clone(others);
        Ok(())
    }
}
