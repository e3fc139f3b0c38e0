//! The latest prompt that a user sent to a model, which stands in for `X-Intent-Prompt`.

use std::time::Duration;

use ig_core::crypto::sha256;
use ig_core::header;
use ig_store::Records;
use ig_store_traits::{StoreError, UnixMillis};

use super::Pipeline;
use crate::caller::{Caller, Evidence};
use crate::controls::{Controls, Rule};
use crate::time;

/// How long a prompt is kept. Each request to the model that includes the prompt, even as history,
/// restarts the period.
const LIFETIME: Duration = Duration::from_secs(3600);

impl Pipeline {
    /// Keeps the protected prompt of a scope, if any check could ask for it.
    pub(crate) async fn keep_prompt(
        &self,
        controls: &Controls,
        scope: &str,
        prompt: &String,
    ) -> Result<(), StoreError> {
        if controls.intent.is_none() && !controls.rules.have_destinations() {
            return Ok(());
        }
        let expires = UnixMillis(time::now().0.saturating_add(LIFETIME.as_millis() as i64));
        self.prompts().put(&id_of(scope), prompt, Some(expires)).await
    }

    /// The kept prompt as a header would carry it, if the call needs a prompt and has none.
    pub(crate) async fn kept_prompt(
        &self,
        controls: &Controls,
        rule: &Rule<'_>,
        caller: &Caller<'_>,
        evidence: &Evidence<'_>,
    ) -> Result<Option<String>, StoreError> {
        let is_needed = !controls.models.providers.is_empty()
            && evidence.prompt.is_none_or(<[u8]>::is_empty)
            && (controls.intent.is_some() || rule.destinations.is_some());
        let Some(scope) = caller.scope().filter(|_| is_needed) else { return Ok(None) };
        let kept = Box::pin(async { self.prompts().get(&id_of(scope), time::now()).await }).await?;
        Ok(kept.map(|kept| header::encode_text(&kept.value).into_owned()))
    }

    fn prompts(&self) -> Records<String> {
        self.stores.record_keeper(&self.keys).records("latest-prompt")
    }
}

fn id_of(scope: &str) -> String {
    hex::encode(sha256(scope.as_bytes()))
}
