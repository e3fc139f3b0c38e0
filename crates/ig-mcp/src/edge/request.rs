//! The requests that a client can make, and how the parameters of each are read.

use ig_core::{ErrorCode, strict::Members};

use super::call::{Call, CallKind};
use super::members::{MemberReader, is_plain};
use super::{arguments::Arguments, outline::Outline};
use super::{error::InvalidMessage, filter::SubscriptionFilter};
use crate::client_capabilities::ClientCapabilities;
use crate::json::{Fields, Json};
use crate::message::LogLevel;
use crate::meta;
use crate::method::{Listing, Method};

const MAX_URI_BYTES: usize = 8 << 10;

/// A client's request, with its parameters.
#[derive(Debug)]
#[expect(clippy::exhaustive_enums, reason = "a proxy must not pass on a method unawares")]
pub enum ClientRequest<'a> {
    /// `initialize`
    Initialize(Handshake),
    /// `server/discover`
    Discover,
    /// `ping`
    Ping,
    /// Asks for a list.
    List {
        /// Which list.
        listing: Listing,
        /// Which page, unless it is the first.
        cursor: Option<String>,
    },
    /// Uses a tool, a resource or a prompt.
    Call(Call<'a>),
    /// `resources/unsubscribe`
    Unsubscribe {
        /// The resource.
        uri: String,
    },
    /// `subscriptions/listen`
    Listen(SubscriptionFilter),
    /// `logging/setLevel`
    SetLevel(LogLevel),
}

/// What a legacy client says of itself in `initialize`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Handshake {
    /// The name of the revision that it prefers.
    pub revision: Option<String>,
    /// What it can be asked.
    pub capabilities: ClientCapabilities,
}

/// How much of MCP an endpoint serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// All of it. An unknown parameter is dropped.
    #[default]
    Standard,
    /// Tools alone, with one reply to each request. An unknown parameter is refused.
    ToolsOnly,
}

/// Reads the `params` of one request, once its `_meta` has been taken.
pub(super) struct ParamsReader<'r, 'a> {
    pub(super) params: MemberReader<'a>,
    pub(super) meta: &'r Fields<'a>,
    pub(super) outline: Outline<'a>,
    pub(super) dialect: Dialect,
    pub(super) max_name_bytes: usize,
}

impl ClientRequest<'_> {
    /// Its method.
    pub fn method(&self) -> Method {
        match self {
            Self::Initialize(_) => Method::Initialize,
            Self::Discover => Method::Discover,
            Self::Ping => Method::Ping,
            Self::List { listing, .. } => listing.method(),
            Self::Call(call) => call.kind.method(),
            Self::Unsubscribe { .. } => Method::Unsubscribe,
            Self::Listen(_) => Method::Listen,
            Self::SetLevel(_) => Method::SetLevel,
        }
    }
}

impl Dialect {
    pub(super) fn serves(self, method: Method) -> bool {
        const FOR_TOOLS: [Method; 4] =
            [Method::CallTool, Method::ListTools, Method::Initialize, Method::Ping];
        self == Self::Standard || FOR_TOOLS.contains(&method)
    }
}

impl<'a> ParamsReader<'_, 'a> {
    pub(super) fn read(mut self, method: Method) -> Result<ClientRequest<'a>, InvalidMessage> {
        let request = match method {
            // A proxy answers these itself, so their other parameters are ignored.
            Method::Initialize => return self.handshake().map(ClientRequest::Initialize),
            Method::Discover => return Ok(ClientRequest::Discover),
            Method::Ping => return Ok(ClientRequest::Ping),

            Method::ListTools => self.list(Listing::Tools)?,
            Method::ListPrompts => self.list(Listing::Prompts)?,
            Method::ListResources => self.list(Listing::Resources)?,
            Method::ListTemplates => self.list(Listing::Templates)?,
            Method::CallTool => self.call(method, Self::tool_call)?,
            Method::GetPrompt => self.call(method, |it| it.feature(CallKind::Prompt))?,
            Method::ReadResource => self.call(method, |it| it.feature(CallKind::Read))?,
            Method::Subscribe => self.call(method, |it| it.feature(CallKind::Subscribe))?,
            Method::Complete => self.call(method, Self::completion)?,
            Method::Unsubscribe => {
                ClientRequest::Unsubscribe { uri: self.params.name("uri", MAX_URI_BYTES)? }
            }
            Method::Listen => ClientRequest::Listen(self.filter()?),
            Method::SetLevel => ClientRequest::SetLevel(self.log_level()?),
        };
        match self.dialect {
            Dialect::Standard => self.params.finish_leniently()?,
            Dialect::ToolsOnly => self.params.finish()?,
        }
        Ok(request)
    }

    fn handshake(&mut self) -> Result<Handshake, InvalidMessage> {
        let declared = self.params.take("capabilities").map_or(Json::NULL, Json::from);
        let revision = self.params.string("protocolVersion")?.map(String::from);
        Ok(Handshake { revision, capabilities: ClientCapabilities::read(&declared) })
    }

    fn list(&mut self, listing: Listing) -> Result<ClientRequest<'a>, InvalidMessage> {
        let cursor = self.params.string("cursor")?.filter(|cursor| !cursor.is_empty());
        Ok(ClientRequest::List { listing, cursor: cursor.map(String::from) })
    }

    /// Adds what every kind of call may carry to what `read_own` reads.
    fn call(
        &mut self,
        method: Method,
        read_own: fn(&mut Self) -> Result<Call<'a>, InvalidMessage>,
    ) -> Result<ClientRequest<'a>, InvalidMessage> {
        let mut input_responses = None;
        let mut request_state = None;
        if self.dialect == Dialect::Standard && method.named_by().is_some() {
            input_responses = self.params.object("inputResponses")?;
            request_state = self.params.take_unless_null("requestState").map(Json::from);
        }
        let meta = self.meta.only(|key| key == meta::PROGRESS_TOKEN || !meta::is_hop_by_hop(key));
        let call = Call { meta, input_responses, request_state, ..read_own(self)? };
        Ok(ClientRequest::Call(call))
    }

    fn tool_call(&mut self) -> Result<Call<'a>, InvalidMessage> {
        let name = self.params.name("name", self.max_name_bytes)?;
        let object = self.params.raw_object("arguments")?;
        let arguments = Arguments::found(object, std::mem::take(&mut self.outline));
        Ok(Call::new(CallKind::Tool, name, arguments))
    }

    fn feature(&mut self, kind: CallKind) -> Result<Call<'a>, InvalidMessage> {
        let target = self.params.name(kind.target_key(), self.max_target_bytes(kind))?;
        let mut others = Fields::new();
        if kind == CallKind::Prompt {
            others = others.with_some("arguments", self.params.object("arguments")?);
        }
        Call::of_feature(kind, target, others)
    }

    fn completion(&mut self) -> Result<Call<'a>, InvalidMessage> {
        let members = match self.params.raw_object("ref")? {
            Some(object) => serde_json::from_str(object.get()).map_err(InvalidMessage::syntax)?,
            None => Members(Vec::new()),
        };
        let mut reference = MemberReader::new(members.0, ErrorCode::InvalidParams);
        let kind = match reference.string("type")?.as_deref() {
            Some("ref/prompt") => CallKind::CompletePrompt,
            Some("ref/resource") => CallKind::CompleteUri,
            _ => return Err(reference.refuse("\"ref\" must be a ref/prompt or a ref/resource")),
        };
        let target = reference.name(kind.target_key(), self.max_target_bytes(kind))?;
        let others = Fields::new()
            .with_some("argument", self.params.object("argument")?)
            .with_some("context", self.params.object("context")?);
        Call::of_feature(kind, target, others)
    }

    fn max_target_bytes(&self, kind: CallKind) -> usize {
        if kind.is_of_resource() { MAX_URI_BYTES } else { self.max_name_bytes }
    }

    fn filter(&mut self) -> Result<SubscriptionFilter, InvalidMessage> {
        let is_valid_uri = |uri: &String| uri.len() <= MAX_URI_BYTES && is_plain(uri);
        self.params
            .raw_object("notifications")?
            .and_then(|object| serde_json::from_str::<SubscriptionFilter>(object.get()).ok())
            .filter(|filter| filter.uris().iter().all(is_valid_uri))
            .ok_or_else(|| self.params.refuse("\"notifications\" is not a valid filter"))
    }

    fn log_level(&mut self) -> Result<LogLevel, InvalidMessage> {
        let level = self.params.string("level")?.as_deref().and_then(LogLevel::from_name);
        level.ok_or_else(|| self.params.refuse("\"level\" is not a log level"))
    }
}
