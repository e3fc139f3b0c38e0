//! The methods that the gateway serves, and their parameters.

use ig_core::ErrorCode::{InvalidParams, MethodNotFound};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::call::Beside;
use super::{Access, Dialect, Fields, Kind, Request, ToolCall};
use crate::object::ObjectText;
use crate::protocol::{self, CALL_TOOL, GET_PROMPT, READ_RESOURCE, meta};
use crate::{Limits, verdict::Denial};

const MAX_URI_BYTES: usize = 8 << 10;

pub(crate) enum Method<'a> {
    Initialize {
        protocol_version: Option<String>,
        capabilities: Value,
    },
    Discover,
    Ping,
    List(Listing),
    CallTool(ToolCall<'a>),
    Access(Access<'a>),
    Unsubscribe {
        uri: String,
    },
    Listen(Filter),
    SetLevel(usize),
    /// With the JSON of the request's id.
    Cancel(String),
    Notification,
    /// The client's answer to a request of the gateway's.
    Response(Result<&'a RawValue, &'a RawValue>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listing {
    Tools,
    Prompts,
    Resources,
    Templates,
}

/// The news that a client wants.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Filter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tools_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompts_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) resources_list_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) resource_subscriptions: Option<Vec<String>>,
}

impl Method<'_> {
    /// For the audit: the tool's name, or else the method's.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::CallTool(call) => &call.name,
            Self::Access(access) => access.kind.method(),
            Self::List(listing) => listing.method(),
            Self::Initialize { .. } => "initialize",
            Self::Discover => "server/discover",
            Self::Ping => "ping",
            Self::Unsubscribe { .. } => "resources/unsubscribe",
            Self::Listen(_) => "subscriptions/listen",
            Self::SetLevel(_) => "logging/setLevel",
            Self::Cancel(_) | Self::Notification => "notifications/*",
            Self::Response(_) => "response",
        }
    }
}

impl Listing {
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }
}

pub(super) fn notification(name: &str, params: Option<&RawValue>) -> Method<'static> {
    match (name, ObjectText::of(params).get("requestId")) {
        (protocol::CANCELLED, Some(id)) => Method::Cancel(id.into()),
        _ => Method::Notification,
    }
}

pub(super) fn read<'a>(
    request: &mut Request<'a>,
    params: Option<&'a RawValue>,
    limits: &Limits,
    dialect: Dialect,
) -> Result<Method<'a>, Denial> {
    let name = request.name.as_str();
    let unknown = || Denial::refused(MethodNotFound, format_args!("{name:?} is not served"));
    if dialect == Dialect::V1 && !matches!(name, CALL_TOOL | "tools/list" | "initialize" | "ping") {
        return Err(unknown());
    }
    let mut params = Fields::params(params)?;
    request.meta = ObjectText::of(params.object("_meta")?);
    let mut beside = Beside {
        meta: request.meta.only(|key| key == meta::PROGRESS_TOKEN || meta::is_for_the_tool(key)),
        ..Beside::default()
    };
    if dialect == Dialect::Mcp && protocol::named_by(name).is_some() {
        beside.input_responses = params.object("inputResponses")?;
        beside.request_state = params.take("requestState").filter(|state| state.get() != "null");
    }
    let access = |kind, target, others| {
        Access::new(kind, target, others, beside.clone()).map(Method::Access)
    };
    let (none, name_bytes) = (ObjectText::default, limits.tool_name_bytes);
    let method = match name {
        CALL_TOOL => {
            let (name, arguments) = (params.name("name", name_bytes)?, params.object("arguments")?);
            Method::CallTool(ToolCall { kind: Kind::Tool, name, arguments, beside })
        }
        READ_RESOURCE => access(Kind::Read, params.name("uri", MAX_URI_BYTES)?, none())?,
        "resources/subscribe" => access(Kind::Watch, params.name("uri", MAX_URI_BYTES)?, none())?,
        "resources/unsubscribe" => Method::Unsubscribe { uri: params.name("uri", MAX_URI_BYTES)? },
        GET_PROMPT => access(
            Kind::Prompt,
            params.name("name", name_bytes)?,
            objects(&mut params, ["arguments"])?,
        )?,
        "completion/complete" => {
            let (kind, target) = reference(params.object("ref")?, name_bytes)?;
            access(kind, target, objects(&mut params, ["argument", "context"])?)?
        }
        "tools/list" => list(Listing::Tools, &mut params)?,
        "prompts/list" => list(Listing::Prompts, &mut params)?,
        "resources/list" => list(Listing::Resources, &mut params)?,
        "resources/templates/list" => list(Listing::Templates, &mut params)?,
        "subscriptions/listen" => Method::Listen(filter(params.object("notifications")?)?),
        "logging/setLevel" => {
            let level = params.string("level")?.as_deref().and_then(protocol::severity);
            Method::SetLevel(level.ok_or_else(|| params.refuse("\"level\" is not a log level"))?)
        }
        // The gateway answers these itself, so the rest of their parameters goes nowhere.
        "initialize" => {
            let capabilities =
                params.take("capabilities").and_then(|it| serde_json::from_str(it.get()).ok());
            let protocol_version = params.string("protocolVersion")?;
            return Ok(Method::Initialize {
                protocol_version,
                capabilities: capabilities.unwrap_or_default(),
            });
        }
        "server/discover" => return Ok(Method::Discover),
        "ping" => return Ok(Method::Ping),
        _ => return Err(unknown()),
    };
    match dialect {
        Dialect::V1 => params.finish()?,
        Dialect::Mcp => params.finish_leniently()?,
    }
    Ok(method)
}

fn objects<'a, const N: usize>(
    params: &mut Fields<'a>,
    keys: [&'static str; N],
) -> Result<ObjectText<'a>, Denial> {
    keys.into_iter().try_fold(ObjectText::default(), |all, key| {
        Ok(all.with_some(key, params.object(key)?.map(RawValue::get)))
    })
}

fn reference(reference: Option<&RawValue>, name_bytes: usize) -> Result<(Kind, String), Denial> {
    let mut fields = Fields::params(reference)?;
    match fields.string("type")?.as_deref() {
        Some("ref/prompt") => Ok((Kind::CompletePrompt, fields.name("name", name_bytes)?)),
        Some("ref/resource") => Ok((Kind::CompleteUri, fields.name("uri", MAX_URI_BYTES)?)),
        _ => Err(fields.refuse("\"ref\" must be a ref/prompt or a ref/resource")),
    }
}

fn list(listing: Listing, params: &mut Fields<'_>) -> Result<Method<'static>, Denial> {
    match params.string("cursor")?.filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(params.refuse("the cursor is not the gateway's, whose lists have one page")),
        None => Ok(Method::List(listing)),
    }
}

fn filter(filter: Option<&RawValue>) -> Result<Filter, Denial> {
    let is_plain = |uri: &String| {
        uri.len() <= MAX_URI_BYTES && uri.trim() == uri && !uri.contains(char::is_control)
    };
    let filter = filter.and_then(|it| serde_json::from_str::<Filter>(it.get()).ok());
    let filter = filter.filter(|it| it.resource_subscriptions.iter().flatten().all(is_plain));
    filter.ok_or_else(|| Denial::refused(InvalidParams, "\"notifications\" is not a valid filter"))
}
