use ig_mcp::client::Subscription;
use ig_mcp::{ErrorObject, Fields, LogLevel, Reply, RequestId, SubscriptionFilter};

/// What a message that passed every check gets.
pub(crate) enum Answer {
    /// A JSON-RPC `result`.
    Result(Fields<'static>),
    /// A `result` that asks a modern client for input.
    InputRequired(Fields<'static>),
    /// The tool server's own JSON-RPC `error`.
    ToolServerError(ErrorObject),
    /// The transport is to do this, since it holds the client's session.
    ForSession(SessionAction),
    /// There is nothing more to do, and nothing to reply.
    Accepted,
}

/// What a caller has been allowed to do to its own session.
pub(crate) enum SessionAction {
    /// Subscribe to changes of the resource that the caller knows as `uri`.
    Subscribe {
        uri: String,
        subscription: Subscription,
    },
    Unsubscribe {
        uri: String,
    },
    Listen(SubscriptionFilter),
    SetLevel(LogLevel),
    /// Withdraw one of its requests.
    Cancel(RequestId<'static>),
    /// Answer a question that it was asked.
    Respond(Reply),
}

impl Answer {
    /// The result `{}`.
    pub(crate) const EMPTY: Self = Self::Result(Fields::new());
}
