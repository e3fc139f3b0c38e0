//! The entry point: a scope of placeholders, and who may see its values.

use std::fmt;
use std::sync::Arc;

use ig_privacy::{RestoreOptions, Secrets, Session};

use crate::answer::Answer;
use crate::api::Api;
use crate::error::Error;
use crate::memory::Memory;
use crate::request;
use crate::settings::Settings;

/// Protects the requests of one scope, and restores their answers. Clones share their memory.
#[derive(Clone)]
#[must_use]
pub struct Conversation(Settings);

/// A protected request, and what restores its answer.
#[non_exhaustive]
pub struct Exchange {
    /// The body to send to the provider.
    pub request: String,
    /// The model that the request names, or an empty string.
    pub model: String,
    /// The latest text that the user typed, protected. Phrases that the model or a tool wrote first
    /// are left out.
    pub prompt: Option<String>,
    /// Whether it asks for a background response that is not streamed, so that the provider's
    /// first answer will be empty.
    pub is_fetched_later: bool,
    /// Restores the provider's answer to this request.
    pub answer: Answer,
}

impl Conversation {
    /// Starts a conversation in which a person types the user messages and is shown every value.
    /// Tools get placeholders.
    pub fn new(session: Session) -> Self {
        Self(Settings { session: Some(session.for_chat()), ..Self::unprotected().0 })
    }

    /// As [`new`](Self::new), but it hides nothing except the [secrets](Self::blocking) that you name.
    pub fn unprotected() -> Self {
        Self(Settings { person: Some(RestoreOptions::trusted()), ..Settings::default() })
    }

    /// Shows the person only what `options` grant.
    pub fn for_person(self, options: RestoreOptions) -> Self {
        Self(Settings { person: Some(options), ..self.0 })
    }

    /// Treats the sender as an agent. Answers keep all their placeholders, and no message counts as
    /// typed by the user.
    pub fn for_agent(self) -> Self {
        Self(Settings { person: None, ..self.0 })
    }

    /// Restores the arguments of each tool for whose name `grants` returns options.
    ///
    /// In a stream, such arguments are held back until they are whole. If a value could change the
    /// meaning of the text around it, as a quote can in SQL, they keep their placeholders.
    pub fn for_tools(
        self,
        grants: impl Fn(&str) -> Option<RestoreOptions> + Send + Sync + 'static,
    ) -> Self {
        Self(Settings { tools: Some(Arc::new(grants)), ..self.0 })
    }

    /// Blocks these secrets everywhere, in both directions.
    pub fn blocking(self, secrets: Arc<Secrets>) -> Self {
        Self(Settings { secrets, ..self.0 })
    }

    /// Refuses a request that holds an image or other binary data, which is otherwise sent
    /// unchecked.
    pub fn refusing_binary(self) -> Self {
        Self(Settings { refuses_binary: true, ..self.0 })
    }

    /// Continues from the earlier turns in `memory`, which must be from the same scope and policy.
    /// `provider` is any name that identifies where the requests go.
    pub fn remembering(self, memory: Memory, provider: &str) -> Self {
        Self(Settings { memory, provider: provider.into(), ..self.0 })
    }

    /// Protects the JSON body of a request.
    ///
    /// # Errors
    ///
    /// Fails if the body is not a JSON object or holds data that is refused, or if the vault fails.
    /// Nothing may be sent then.
    pub async fn protect(&self, api: Api, body: &str) -> Result<Exchange, Error> {
        let protected = request::protect(&self.0, api, body).await?;
        Ok(Exchange {
            request: protected.body,
            model: protected.model,
            prompt: protected.prompt,
            is_fetched_later: protected.is_fetched_later,
            answer: Answer::new(self.0.clone(), api, protected.asked),
        })
    }

    /// Protects a body that is not a model's answer, such as a provider's error. It need not be
    /// JSON.
    ///
    /// # Errors
    ///
    /// Fails if a detector or the vault fails.
    pub async fn protect_error(&self, body: &str) -> Result<String, Error> {
        if ig_privacy::json::Tree::parse(body).is_err() {
            return self.0.protect_text(body).await;
        }
        self.0.protect_json(&self.0.without_secrets(body)?).await
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation").field("session", &self.0.session).finish_non_exhaustive()
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("answer", &self.answer).finish_non_exhaustive()
    }
}
