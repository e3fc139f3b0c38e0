use super::{arguments::Arguments, error::InvalidMessage};
use crate::json::{Fields, Json, RawObject};
use crate::method::Method;

/// A request that uses one tool, resource or prompt.
#[derive(Clone)]
#[non_exhaustive]
pub struct Call<'a> {
    /// What it does.
    pub kind: CallKind,
    /// The name of the tool or prompt, or the URI of the resource.
    pub target: String,
    /// A tool's arguments. For the other kinds, this holds the target under
    /// [`target_key`](CallKind::target_key) and the other parameters, so that one check suits all.
    pub arguments: Arguments<'a>,
    /// The keys of `_meta` that are for the server, and the progress token.
    pub meta: Fields<'a>,
    /// A modern client's answers to an earlier result that asked for input.
    pub input_responses: Option<RawObject<'a>>,
    /// The state that came with that result.
    pub request_state: Option<Json<'a>>,
}

/// What a [`Call`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a proxy must not pass on a call unawares")]
pub enum CallKind {
    /// Runs a tool.
    Tool,
    /// Reads a resource.
    Read,
    /// Subscribes to a resource.
    Subscribe,
    /// Completes a variable in the template of a resource's URI.
    CompleteUri,
    /// Gets a prompt.
    Prompt,
    /// Completes an argument of a prompt.
    CompletePrompt,
}

impl Call<'_> {
    /// A subscription to one resource, as a client could have asked for it.
    ///
    /// # Errors
    ///
    /// Fails if the arguments cannot be serialized, which does not happen for any URI.
    pub fn subscription(uri: String) -> Result<Self, InvalidMessage> {
        Self::of_feature(CallKind::Subscribe, uri, Fields::new())
    }

    /// A use of a resource or a prompt. `others` come from a message whose depth has been checked.
    pub(super) fn of_feature(
        kind: CallKind,
        target: String,
        others: Fields<'_>,
    ) -> Result<Self, InvalidMessage> {
        let text = Json::from(others.with_string(kind.target_key(), &target)).into_text();
        let arguments = Arguments::parse(text, usize::MAX).map_err(InvalidMessage::syntax)?;
        Ok(Self::new(kind, target, arguments))
    }
}

impl<'a> Call<'a> {
    pub(super) fn new(kind: CallKind, target: String, arguments: Arguments<'a>) -> Self {
        let meta = Fields::new();
        Self { kind, target, arguments, meta, input_responses: None, request_state: None }
    }
}

impl CallKind {
    /// The method of such a request.
    pub fn method(self) -> Method {
        match self {
            Self::Tool => Method::CallTool,
            Self::Read => Method::ReadResource,
            Self::Subscribe => Method::Subscribe,
            Self::Prompt => Method::GetPrompt,
            Self::CompleteUri | Self::CompletePrompt => Method::Complete,
        }
    }

    /// Whether the target is a resource.
    pub fn is_of_resource(self) -> bool {
        match self {
            Self::Read | Self::Subscribe | Self::CompleteUri => true,
            Self::Tool | Self::Prompt | Self::CompletePrompt => false,
        }
    }

    /// The parameter that holds the target.
    pub fn target_key(self) -> &'static str {
        if self.is_of_resource() { "uri" } else { "name" }
    }

    /// Builds the `params` to send to the server from `target` and `arguments` alone, so that the
    /// server's parser cannot find a different call in them.
    pub fn params<'p>(self, target: &str, arguments: &'p Arguments<'_>) -> Fields<'p> {
        let key = self.target_key();
        let others = || arguments.as_object().into_fields();
        let completion = |reference_type| {
            let reference = Fields::new().with_string("type", reference_type);
            let mut params = others();
            params.remove(key);
            params.with("ref", reference.with_string(key, target))
        };
        match self {
            Self::Tool => {
                Fields::new().with_string(key, target).with_some("arguments", arguments.as_raw())
            }
            Self::Read | Self::Subscribe | Self::Prompt => others().with_string(key, target),
            Self::CompleteUri => completion("ref/resource"),
            Self::CompletePrompt => completion("ref/prompt"),
        }
    }
}

// A URI may hold a user's data.
impl std::fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Call").field("kind", &self.kind).finish_non_exhaustive()
    }
}
