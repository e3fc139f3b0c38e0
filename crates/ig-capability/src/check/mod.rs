//! Verifies a token, and checks a request against its caveats.

mod arguments;
mod confined;

use alloc::{string::String, vec::Vec};

use ig_core::KeyRing;

use crate::context::{Arguments, Context};
use crate::{ArgumentRule, Caveat, CaveatKind, Header, Quotas, Reason, Refusal};
use crate::{Token, TokenError, glob};
pub use confined::ConfinedPath;

/// A token whose signature is genuine. [`Token::verify`] is the only way to get one.
///
/// ```
/// use ig_capability::{Context, KeyRing, MasterKey, Mint, Restrictions};
/// use std::time::SystemTime;
///
/// let keys = KeyRing::new(MasterKey::generate()?);
/// let token = Mint::new("bot").restrict(Restrictions::new().allow_tools(["read"]));
/// let token = token.issue(keys.current())?.verify(&keys)?;
/// assert!(token.check(&Context::tool_call("read", SystemTime::now()))?.is_empty());
/// assert!(token.check(&Context::tool_call("wipe", SystemTime::now())).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct VerifiedToken {
    token: Token,
    key_index: usize,
}

impl Token {
    /// Proves that a key in `keys` minted the token, and that no caveat was changed or removed.
    ///
    /// # Errors
    ///
    /// The header is incomplete or of another version, or no key gives this signature.
    pub fn verify(self, keys: &KeyRing) -> Result<VerifiedToken, TokenError> {
        self.header.validate()?;
        let key_index = self.signing_key_index(keys)?;
        Ok(VerifiedToken { token: self, key_index })
    }
}

impl VerifiedToken {
    /// The header.
    pub fn header(&self) -> &Header {
        &self.token.header
    }

    /// The token itself, to read its caveats, narrow it or encode it.
    pub fn token(&self) -> &Token {
        &self.token
    }

    /// The position of the key that minted it, in [`KeyRing::iter`](crate::KeyRing::iter).
    pub fn key_index(&self) -> usize {
        self.key_index
    }

    /// Runs the caveats in order, argument caveats last, and stops at the first that refuses.
    ///
    /// Caveats that need a counter come back as [`Quotas`]. The request is allowed only once you
    /// have charged each; refuse it if you cannot.
    ///
    /// # Errors
    ///
    /// The token is not valid yet, or a caveat refuses the request.
    pub fn check(&self, context: &Context<'_>) -> Result<Quotas<'_>, Refusal> {
        let header = self.header();
        if header.not_before != 0 && header.not_before > context.now {
            return Err(Refusal::NotYetValid);
        }
        let caller = context.agent.unwrap_or(&header.subject);
        self.first_refusal(|caveat| judge(caveat, context, caller))?;
        match (context.tool, context.arguments) {
            (Some(tool), Arguments::Json(json)) => self.check_arguments(tool, json)?,
            (Some(tool), Arguments::NotGiven) => arguments::check(&self.token.caveats, tool, None)?,
            (None, _) | (_, Arguments::CheckedLater) => {}
        }
        Ok(Quotas::new(&self.token))
    }

    /// Runs only the argument caveats, after a check with [`Context::before_arguments`].
    ///
    /// Pass exactly the text that the tool will receive. It is not parsed if no caveat applies to
    /// `tool`.
    ///
    /// # Errors
    ///
    /// An argument breaks a rule, or a rule that may apply to `tool` is malformed.
    pub fn check_arguments(&self, tool: &str, arguments_json: &str) -> Result<(), Refusal> {
        arguments::check(&self.token.caveats, tool, Some(arguments_json))
    }

    /// Runs only the argument caveats that are ranges.
    ///
    /// A holder can append range caveats to discover a hidden number by binary search. If you
    /// substitute values that the holder must not learn, first run this on the arguments as they
    /// were sent.
    ///
    /// # Errors
    ///
    /// An argument is outside a range, or is not an integer.
    pub fn check_ranges(&self, tool: &str, arguments_json: &str) -> Result<(), Refusal> {
        let is_range = |rule: &ArgumentRule| rule.bounds().is_some();
        arguments::check_those(is_range, &self.token.caveats, tool, Some(arguments_json))
    }

    /// The arguments that `under` caveats confine, each with its folder.
    ///
    /// A caveat judges only a path's text. If you can see the tool's files, also refuse a path that
    /// symbolic links lead out of its folder.
    ///
    /// # Errors
    ///
    /// Fails if the text of one is not under its folder.
    pub fn confined_paths(
        &self,
        tool: &str,
        arguments_json: &str,
    ) -> Result<Vec<ConfinedPath>, Refusal> {
        confined::confined_paths(&self.token.caveats, tool, arguments_json)
    }

    /// Whether every `callee_allow` caveat admits the agent `callee` in `zone`.
    ///
    /// It looks at no other caveat: also [`check`](Self::check) with [`Context::without_tool`].
    ///
    /// # Errors
    ///
    /// A caveat lists neither the agent nor its zone.
    pub fn can_call(&self, callee: &str, zone: &str) -> Result<(), Refusal> {
        self.first_refusal(|caveat| {
            let is_listed = |names: &[String], name| names.iter().any(|listed| listed == name);
            let is_admitted = caveat.kind != CaveatKind::CalleeAllow
                || is_listed(&caveat.callees, callee)
                || is_listed(&caveat.callee_zones, zone);
            require(is_admitted, || Reason::CalleeNotAllowed {
                agent: callee.into(),
                zone: zone.into(),
            })
        })
    }

    fn first_refusal(&self, judge: impl Fn(&Caveat) -> Result<(), Reason>) -> Result<(), Refusal> {
        for (index, caveat) in self.token.caveats.iter().enumerate() {
            if let Err(reason) = judge(caveat) {
                return Err(Refusal::Caveat { index, kind: caveat.kind.clone(), reason });
            }
        }
        Ok(())
    }
}

fn judge(caveat: &Caveat, context: &Context<'_>, caller: &str) -> Result<(), Reason> {
    let not_negative = |value: i64, field| require(value >= 0, || Reason::NegativeValue(field));
    match (&caveat.kind, context.tool) {
        (CaveatKind::Expiry, _) => {
            require(caveat.exp != 0, || Reason::MissingValue("exp"))?;
            require(context.now < caveat.exp, || Reason::Expired)
        }
        (CaveatKind::AgentLock, _) => {
            require(!caveat.agent.is_empty(), || Reason::MissingValue("agent"))?;
            require(caveat.agent == caller, || Reason::WrongAgent {
                bound: caveat.agent.clone(),
                caller: caller.into(),
            })
        }
        (CaveatKind::ToolAllow, Some(tool)) => {
            let covers =
                |entry: &String| glob::allows(entry, tool) || context.is_feature && entry == "*";
            let is_allowed = caveat.tools.iter().any(covers);
            require(is_allowed, || Reason::ToolNotAllowed(tool.into()))
        }
        (CaveatKind::ToolDeny, Some(tool)) => {
            for entry in &caveat.tools {
                let is_denied = glob::denies(entry, tool)
                    .map_err(|_| Reason::MalformedDenyPattern(entry.clone()))?;
                require(!is_denied, || Reason::ToolForbidden(tool.into()))?;
            }
            Ok(())
        }
        (CaveatKind::McpAllow, Some(tool)) => {
            let is_allowed = caveat.servers.iter().any(|server| is_on_server(tool, server));
            require(is_allowed, || Reason::ServerNotAllowed(tool.into()))
        }
        (CaveatKind::ToolAllow | CaveatKind::ToolDeny | CaveatKind::McpAllow, None) => Ok(()),
        (CaveatKind::RiskMax, _) => match (caveat.risk_max, context.risk) {
            (ceiling @ ..=0, _) => not_negative(ceiling, "risk_max"),
            (ceiling, Some(risk)) => {
                require(risk <= ceiling, || Reason::TooRisky { risk, ceiling })
            }
            (_, None) => Err(Reason::RiskUnknown),
        },
        (CaveatKind::StepUp, _) => not_negative(caveat.step_up_at, "step_up_at"),
        (CaveatKind::RateLimit, _) => not_negative(caveat.rate_per_min, "rate_per_min"),
        (CaveatKind::MaxCost, _) => not_negative(caveat.max_cents, "max_cents"),
        // These are checked elsewhere: as a quota, by `can_call` and by `arguments::check`.
        (CaveatKind::MaxCalls | CaveatKind::CalleeAllow | CaveatKind::Argument, _) => Ok(()),
        (CaveatKind::Unknown(_), _) => Err(Reason::UnknownType),
    }
}

fn is_on_server(tool: &str, server: &str) -> bool {
    if server.is_empty() {
        return false;
    }
    let Some(rest) = tool.strip_prefix(server) else { return false };
    rest.is_empty() || rest.starts_with(['.', ':', '/'])
}

fn require(holds: bool, otherwise: impl FnOnce() -> Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise()) }
}
