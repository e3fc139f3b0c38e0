use core::fmt;

use ig_core::UnixSeconds;

/// The request that a token is checked against.
///
/// ```
/// use ig_capability::Context;
/// use std::time::SystemTime;
///
/// let context = Context::tool_call("refund", SystemTime::now()).arguments(r#"{"cents": 500}"#);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Context<'a> {
    pub(crate) now: i64,
    pub(crate) tool: Option<&'a str>,
    /// Whether `tool` names a feature, such as `resources/read`. A lone `*` matches any feature.
    pub(crate) is_feature: bool,
    pub(crate) agent: Option<&'a str>,
    pub(crate) risk: Option<i64>,
    pub(crate) arguments: Arguments<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Arguments<'a> {
    NotGiven,
    Json(&'a str),
    CheckedLater,
}

impl<'a> Context<'a> {
    /// A call of `tool` at the Unix second `now`.
    pub fn tool_call(tool: &'a str, now: impl Into<UnixSeconds>) -> Self {
        Self { tool: Some(tool), ..Self::without_tool(now) }
    }

    /// A request for a feature that is guarded like a tool, such as `crm.resources/read`.
    ///
    /// A wildcard in an allow list does not match `/`, so `crm.*` does not grant that feature. A
    /// lone `*` grants every feature.
    pub fn feature(name: &'a str, now: impl Into<UnixSeconds>) -> Self {
        Self { is_feature: true, ..Self::tool_call(name, now) }
    }

    /// A request that runs no tool, such as a listing or a call to another agent.
    ///
    /// `tool_allow`, `tool_deny`, `mcp_allow` and argument caveats do not apply to it.
    pub fn without_tool(now: impl Into<UnixSeconds>) -> Self {
        Self {
            now: now.into().get(),
            tool: None,
            is_feature: false,
            agent: None,
            risk: None,
            arguments: Arguments::NotGiven,
        }
    }

    /// Sets the tool's arguments, as the text of a JSON object. Without them, any argument caveat
    /// that applies to the tool refuses the call.
    pub fn arguments(self, json: &'a str) -> Self {
        Self { arguments: Arguments::Json(json), ..self }
    }

    /// Skips the argument caveats: to list tools, or to refuse a call early.
    ///
    /// A call that passes is allowed only once
    /// [`check_arguments`](crate::VerifiedToken::check_arguments) has passed too.
    pub fn before_arguments(self) -> Self {
        Self { arguments: Arguments::CheckedLater, ..self }
    }

    /// Names the caller, if you know it by other means. The default is the token's subject.
    pub fn agent(self, agent: &'a str) -> Self {
        Self { agent: Some(agent), ..self }
    }

    /// Gives the caller's risk score. Without one, a `risk_max` caveat refuses.
    pub fn risk(self, risk: i64) -> Self {
        Self { risk: Some(risk), ..self }
    }
}

impl fmt::Debug for Arguments<'_> {
    /// Leaves out the arguments, which may hold personal data.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotGiven => "NotGiven",
            Self::Json(_) => "Json(..)",
            Self::CheckedLater => "CheckedLater",
        })
    }
}
