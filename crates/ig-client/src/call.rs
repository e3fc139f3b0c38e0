use std::fmt;

use http::{HeaderMap, HeaderValue};
use ig_core::header;
use ig_provenance::{Coverage, MemoryStore};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, GatewayKind};

/// One call of a tool.
///
/// ```
/// use ig_client::ToolCall;
/// use serde_json::json;
///
/// let call = ToolCall::new("refund").arguments(&json!({"order": 7})).intent_prompt("Refund me");
/// let once_approved = call.clone().approval("the-pending-id");
/// ```
#[derive(Clone)]
#[must_use]
pub struct ToolCall<'a> {
    tool: String,
    /// The arguments as JSON, or the error from serializing them.
    arguments: Option<Result<Box<RawValue>, String>>,
    intent_prompt: String,
    approval: String,
    request_id: Option<RequestId>,
    memory: Option<(&'a MemoryStore, Vec<String>)>,
    whole_prefix: bool,
}

/// A JSON-RPC request id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[expect(clippy::exhaustive_enums, reason = "JSON-RPC has no other kind")]
pub enum RequestId {
    /// A number.
    Number(i64),
    /// A string.
    Text(String),
}

impl From<i64> for RequestId {
    fn from(id: i64) -> Self {
        Self::Number(id)
    }
}

impl From<&str> for RequestId {
    fn from(id: &str) -> Self {
        Self::Text(id.into())
    }
}

impl<'a> ToolCall<'a> {
    /// A call of `tool` with no arguments.
    pub fn new(tool: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            arguments: None,
            intent_prompt: String::new(),
            approval: String::new(),
            request_id: None,
            memory: None,
            whole_prefix: false,
        }
    }

    /// Sets the arguments: anything that serializes to a JSON object.
    pub fn arguments(self, arguments: &(impl Serialize + ?Sized)) -> Self {
        let json = to_raw_value(arguments).map_err(|cause| cause.to_string());
        Self { arguments: Some(json), ..self }
    }

    /// Sends the user's prompt along, for a gateway that checks intent. Any text works, and
    /// its line breaks are sent as spaces.
    pub fn intent_prompt(self, prompt: impl Into<String>) -> Self {
        Self { intent_prompt: prompt.into(), ..self }
    }

    /// Retries a call that failed with [`Error::ApprovalPending`], using that error's
    /// [`pending_id`](Error::pending_id). The call returns the same error until a reviewer decides.
    pub fn approval(self, pending_id: impl Into<String>) -> Self {
        Self { approval: pending_id.into(), ..self }
    }

    /// Sets the request id. By default the client counts from 1.
    pub fn request_id(self, id: impl Into<RequestId>) -> Self {
        Self { request_id: Some(id.into()), ..self }
    }

    /// Cites the entries of `store` that led to this call. They are verified before it is sent.
    pub fn memory(
        self,
        store: &'a MemoryStore,
        ids: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self { memory: Some((store, ids.into_iter().map(Into::into).collect())), ..self }
    }

    /// Also sends every entry before the cited ones, which the Go gateway needs. A client
    /// that is set to [`GatewayKind::Go`] does so for every call.
    pub fn whole_prefix(self) -> Self {
        Self { whole_prefix: true, ..self }
    }

    /// The same call, under the name that `rename` gives, if it gives one.
    pub(crate) fn renamed(self, rename: impl FnOnce(&str) -> Option<String>) -> Self {
        Self { tool: rename(&self.tool).unwrap_or(self.tool), ..self }
    }

    pub(crate) fn body(&self, next_id: impl FnOnce() -> i64) -> Result<String, Error> {
        if self.tool.is_empty() {
            return Err(Error::invalid_input("the tool's name is empty"));
        }
        let arguments = match &self.arguments {
            None => "{}",
            Some(Ok(arguments)) if arguments.get().starts_with('{') => arguments.get(),
            Some(Ok(_)) => return Err(Error::invalid_input("the arguments are not a JSON object")),
            Some(Err(cause)) => return Err(Error::InvalidInput(format!("bad arguments: {cause}"))),
        };
        let id = self.request_id.clone().unwrap_or_else(|| next_id().into());
        let id = serde_json::to_string(&id).map_err(Error::invalid_input)?;
        let name = serde_json::to_string(&self.tool).map_err(Error::invalid_input)?;
        Ok(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":{name},"arguments":{arguments}}}}}"#
        ))
    }

    pub(crate) async fn headers(&self, gateway: GatewayKind) -> Result<HeaderMap, Error> {
        let mut headers = HeaderMap::new();
        let mut set = |name: &'static str, value: &str| {
            if !value.is_empty() {
                // Build the value from bytes, so that it can hold UTF-8 as well as ASCII.
                let value = HeaderValue::from_bytes(value.as_bytes());
                headers.insert(name, value.map_err(Error::invalid_input)?);
            }
            Ok::<_, Error>(())
        };
        set(header::INTENT_PROMPT, &header::encode_prompt(&self.intent_prompt))?;
        set(header::APPROVAL_ID, &self.approval)?;
        if let Some((store, ids)) = &self.memory {
            let citation = if self.whole_prefix || gateway == GatewayKind::Go {
                store.cite_prefix(ids).await?
            } else {
                store.cite(ids).await?
            };
            set(header::MEMORY_PROVENANCE, &citation.to_header())?;
            if citation.coverage == Coverage::Sparse {
                set(header::MEMORY_CITATION, header::SPARSE)?;
            }
        }
        Ok(headers)
    }
}

impl fmt::Debug for ToolCall<'_> {
    /// Leaves out the arguments and the prompt, which are user data and must stay out of logs.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall").field("tool", &self.tool).finish_non_exhaustive()
    }
}
