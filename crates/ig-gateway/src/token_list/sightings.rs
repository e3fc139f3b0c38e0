//! Buffers the tokens that were seen in use until they are added to the list.

use std::mem;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use ig_capability::Token;
use ig_store_traits::StoreError;

use super::list::TokenList;
use crate::caller::CachedToken;
use crate::lock::lock;

/// Limits the work of one flush. A token that does not fit is noted on a later call.
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(crate) struct Sightings {
    waiting: Mutex<Vec<Token>>,
}

impl Sightings {
    /// This is on the path of every call, and for a token that was noted before it reads one flag.
    pub(crate) fn note(&self, cached: &CachedToken) {
        let is_noted = &cached.derived().is_noted;
        if is_noted.load(Relaxed) {
            return;
        }
        let mut waiting = lock(&self.waiting);
        if waiting.len() < MAX_WAITING && !is_noted.swap(true, Relaxed) {
            waiting.push(cached.token().token().clone());
        }
    }

    /// Puts the noted tokens in `list`. If the store fails, the rest wait for the next flush.
    pub(crate) async fn flush(&self, list: &TokenList) -> Result<(), StoreError> {
        let mut tokens = mem::take(&mut *lock(&self.waiting));
        // Taken from the end, a parent comes before its children.
        tokens.sort_by_key(|token| std::cmp::Reverse(token.caveats().len()));
        while let Some(token) = tokens.last() {
            if let Err(error) = list.add_seen(token).await {
                lock(&self.waiting).append(&mut tokens);
                return Err(error);
            }
            tokens.pop();
        }
        Ok(())
    }
}
