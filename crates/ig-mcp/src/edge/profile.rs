use super::adapter::ClientAdapter;
use super::content;
use super::envelope::Envelope;
use super::request::ClientRequest;
use crate::client_capabilities::ClientCapabilities;
use crate::json::Fields;
use crate::message::{LogLevel, Notification, ServerRequest};
use crate::meta;
use crate::revision::Revision;

/// Which messages a client can receive and answer. The default is a client that takes only a reply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClientProfile {
    /// What adapts messages to its era.
    pub adapter: ClientAdapter,
    /// Whether it can be sent anything before the reply.
    pub has_stream: bool,
    /// The least severe log messages that it has asked for.
    pub log_level: Option<LogLevel>,
    /// What it can be asked.
    pub capabilities: ClientCapabilities,
    /// The revision that its handshake asked for, if that is one that is served.
    pub revision: Option<Revision>,
}

impl ClientProfile {
    /// The profile of the client that sent `envelope`, as yet with no stream.
    ///
    /// `of_session` is what the client's session remembers, if it has one. A handshake updates that.
    pub fn of(
        envelope: &Envelope<'_>,
        adapter: ClientAdapter,
        of_session: Option<&mut Self>,
    ) -> Self {
        if let Some(remembered) = of_session.filter(|_| adapter.has_sessions()) {
            if let Some(ClientRequest::Initialize(handshake)) = envelope.request() {
                remembered.capabilities = handshake.capabilities.clone();
                let asked = handshake.revision.as_deref().unwrap_or_default();
                remembered.revision = Revision::served_legacy(asked.as_bytes());
            }
            return remembered.clone();
        }
        let capabilities = envelope.meta.get(meta::CAPABILITIES).map(ClientCapabilities::read);
        Self {
            adapter,
            has_stream: false,
            log_level: envelope.log_level(),
            capabilities: capabilities.unwrap_or_default(),
            revision: None,
        }
    }

    /// Rewrites the blocks of a result that its revision does not have. A link to a resource becomes
    /// text, and audio becomes an embedded resource.
    pub fn fit_result(&self, result: &mut Fields<'_>) {
        if let Some(revision) = self.revision {
            content::fit_result(revision, result);
        }
    }

    /// The least severe log messages that it is to get, if any.
    pub fn least_log_level(&self) -> Option<LogLevel> {
        self.log_level.or(self.adapter.default_log_level()).filter(|_| self.has_stream)
    }

    /// Whether this is a log message that it wants.
    pub fn wants_log(&self, notification: &Notification) -> bool {
        let levels = notification.log_level().zip(self.least_log_level());
        levels.is_some_and(|(level, least)| level >= least)
    }

    /// Whether it has declared what `request` needs.
    pub fn can_answer(&self, request: &ServerRequest) -> bool {
        let needed = request.method.capability();
        let Some(parts) = needed.and_then(|needed| self.capabilities.parts_of(needed)) else {
            return false;
        };
        let needs_url = request.params.fields().get_string("mode").as_deref() == Some("url");
        !needs_url || parts.contains(&"url")
    }

    /// Whether a server can ask it anything.
    pub fn takes_requests(&self) -> bool {
        !self.capabilities.is_empty()
    }

    /// Whether it takes questions or log messages, which may need a dedicated session to reach the
    /// right client.
    pub fn is_interactive(&self) -> bool {
        self.takes_requests() || self.log_level.is_some()
    }
}
