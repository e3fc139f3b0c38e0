//! The settings for a conversation's requests and answers.

use std::borrow::Cow;
use std::sync::Arc;

use ig_privacy::{JsonText, RestoreOptions, Secrets, Session};

use crate::error::Error;
use crate::memory::Memory;

/// Says what a tool may be given, by its name.
pub(crate) type ToolGrants = dyn Fn(&str) -> Option<RestoreOptions> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// `None` if only the secrets are blocked.
    pub(crate) session: Option<Session>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) memory: Memory,
    pub(crate) provider: String,
    /// What the reader may see. `None` if an agent sends the requests and reads the answers.
    pub(crate) person: Option<RestoreOptions>,
    pub(crate) tools: Option<Arc<ToolGrants>>,
    pub(crate) refuses_binary: bool,
}

impl Settings {
    pub(crate) fn without_secrets<'a>(&self, json: &'a str) -> Result<Cow<'a, str>, Error> {
        Ok(self.secrets.block(&JsonText(json))?.map_or(json.into(), Cow::Owned))
    }

    pub(crate) async fn protect_json(&self, json: &str) -> Result<String, Error> {
        match &self.session {
            Some(session) => Ok(session.protect(&JsonText(json)).await?),
            None => Ok(json.into()),
        }
    }

    pub(crate) async fn protect_text(&self, text: &str) -> Result<String, Error> {
        let blocked = self.secrets.block(text)?;
        let text = blocked.as_deref().unwrap_or(text);
        match &self.session {
            Some(session) => Ok(session.protect(text).await?),
            None => Ok(text.into()),
        }
    }

    /// The session and the options for the reader's text, unless it keeps all its placeholders.
    pub(crate) fn for_person(&self) -> Option<(&Session, RestoreOptions)> {
        let options = self.person.clone()?.outside_links().keeping_strings();
        Some((self.session.as_ref()?, options))
    }

    /// The same for the arguments of a tool.
    pub(crate) fn for_tool(&self, name: &str) -> Option<(&Session, RestoreOptions)> {
        let grants = self.tools.as_ref().filter(|_| self.person.is_some())?;
        Some((self.session.as_ref()?, grants(name)?))
    }
}
