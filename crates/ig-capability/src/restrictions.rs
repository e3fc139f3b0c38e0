use alloc::{string::String, vec::Vec};
use core::time::Duration;

use ig_core::{UnixSeconds, seconds_rounded_up};

use crate::CaveatKind::{self, *};
use crate::{ArgumentRule, BuildError, Caveat, IntoNames};

/// The restrictions for a new or attenuated token. Each method adds one, and none removes any.
///
/// Mistakes, such as an empty allow list, are reported when the token is made.
///
/// ```
/// use ig_capability::{MasterKey, Mint, Restrictions};
/// use std::time::Duration;
///
/// let limits = Restrictions::new()
///     .allow_tools(["read_*"])
///     .allow_callees(["researcher"], [])
///     .max_calls(20)
///     .expires_after(Duration::from_mins(10));
/// let token = Mint::new("bot").restrict(limits).issue(&MasterKey::generate()?)?;
/// assert_eq!(token.caveats().len(), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Restrictions {
    built_in: Vec<Caveat>,
    extra: Vec<Caveat>,
    /// The shortest lifetime, which counts from when the token is made.
    lifetime: Option<Duration>,
    mistake: Option<BuildError>,
}

impl Restrictions {
    /// No restrictions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows only tools that match one of these names or [globs](crate::Glob).
    pub fn allow_tools(self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.allow_list(Caveat { tools: collect(patterns), ..Caveat::new(ToolAllow) })
    }

    /// Forbids tools that match one of these names or [globs](crate::Glob).
    pub fn deny_tools(self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        let tools = collect(patterns);
        if tools.is_empty() { self } else { self.with(Caveat { tools, ..Caveat::new(ToolDeny) }) }
    }

    /// Allows only the tools of these MCP servers.
    pub fn allow_servers(self, servers: impl IntoIterator<Item: Into<String>>) -> Self {
        self.allow_list(Caveat { servers: collect(servers), ..Caveat::new(McpAllow) })
    }

    /// Allows calls only to these agents and to agents in these zones.
    pub fn allow_callees(self, callees: impl IntoNames, callee_zones: impl IntoNames) -> Self {
        let callees = callees.into_names();
        let callee_zones = callee_zones.into_names();
        self.allow_list(Caveat { callees, callee_zones, ..Caveat::new(CalleeAllow) })
    }

    /// Allows only tool calls whose arguments obey `rule`.
    pub fn argument(self, rule: ArgumentRule) -> Self {
        match rule.parse().err() {
            Some(invalid) => self.mistake(BuildError::InvalidRule(rule.name, invalid)),
            None => self.with(Caveat { argument: Some(rule.into()), ..Caveat::new(Argument) }),
        }
    }

    /// Allows this many calls, shared with all descendants. Zero allows none.
    pub fn max_calls(self, calls: u64) -> Self {
        self.limit(MaxCalls, calls, |caveat| &mut caveat.max_calls)
    }

    /// Allows this many calls a minute.
    pub fn rate_per_min(self, calls: u64) -> Self {
        self.limit(RateLimit, calls, |caveat| &mut caveat.rate_per_min)
    }

    /// Allows this many cents a minute.
    pub fn max_cents(self, cents: u64) -> Self {
        self.limit(MaxCost, cents, |caveat| &mut caveat.max_cents)
    }

    /// Allows callers with at most this risk score. Zero allows any.
    pub fn risk_max(self, score: u64) -> Self {
        self.limit(RiskMax, score, |caveat| &mut caveat.risk_max)
    }

    /// Ends the token's life at this Unix second.
    pub fn expires_at(self, time: impl Into<UnixSeconds>) -> Self {
        self.with(Caveat { exp: time.into().get(), ..Caveat::new(Expiry) })
    }

    /// Ends the token's life `lifetime` after it is minted or narrowed, rounded up to a second.
    #[cfg(feature = "std")]
    #[doc(alias = "ttl")]
    pub fn expires_after(self, lifetime: Duration) -> Self {
        self.and(Self { lifetime: Some(lifetime), ..Self::new() })
    }

    /// Ends the token's life `lifetime` after the Unix second `now`, rounded up to a second.
    ///
    /// With `std`, `expires_after` needs no `now`.
    pub fn expires_in(self, lifetime: Duration, now: impl Into<UnixSeconds>) -> Self {
        let seconds = i64::try_from(seconds_rounded_up(lifetime)).ok();
        match seconds.and_then(|seconds| now.into().get().checked_add(seconds)) {
            Some(exp) => self.expires_at(exp),
            None => self.mistake(BuildError::TooLarge(Expiry)),
        }
    }

    /// Records that the user completed step-up authentication at this Unix second.
    pub fn step_up_at(self, time: impl Into<UnixSeconds>) -> Self {
        self.with(Caveat { step_up_at: time.into().get(), ..Caveat::new(StepUp) })
    }

    /// Appends `caveat` as it is, after all the others.
    pub fn extra(mut self, caveat: Caveat) -> Self {
        self.extra.push(caveat);
        self
    }

    /// Combines two sets of restrictions, so that both apply.
    pub fn and(mut self, other: Self) -> Self {
        self.built_in.extend(other.built_in);
        self.extra.extend(other.extra);
        self.lifetime = self.lifetime.into_iter().chain(other.lifetime).min();
        Self { mistake: self.mistake.or(other.mistake), ..self }
    }

    /// The caveats in the order of the Go gateway's minting.
    pub(crate) fn for_root(self, now: i64) -> Result<Vec<Caveat>, BuildError> {
        self.starting_at(|| now).ordered([Expiry, ToolAllow, ToolDeny, MaxCalls])
    }

    /// The caveats in the order of the SDKs' `attenuate`.
    pub(crate) fn for_child(self) -> Result<Vec<Caveat>, BuildError> {
        core::cfg_select! {
            feature = "std" => { let dated = self.starting_at(ig_core::system::unix_seconds); }
            // Without `std` there is no clock, so a relative lifetime cannot have been set.
            _ => { let dated = self; }
        }
        dated.ordered([ToolAllow, ToolDeny, MaxCalls, Expiry])
    }

    /// Turns the lifetime, if there is one, into an expiry.
    fn starting_at(mut self, now: impl FnOnce() -> i64) -> Self {
        match self.lifetime.take() {
            Some(lifetime) => self.expires_in(lifetime, now()),
            None => self,
        }
    }

    fn ordered(self, leading: [CaveatKind; 4]) -> Result<Vec<Caveat>, BuildError> {
        let Self { mut built_in, extra, mistake, .. } = self;
        if let Some(mistake) = mistake {
            return Err(mistake);
        }
        let trailing = [McpAllow, RateLimit, MaxCost, RiskMax, StepUp, CalleeAllow, Argument];
        built_in.sort_by_key(|caveat| {
            leading.iter().chain(&trailing).position(|kind| *kind == caveat.kind)
        });
        built_in.extend(extra);
        Ok(built_in)
    }

    fn allow_list(self, caveat: Caveat) -> Self {
        let lists = [&caveat.tools, &caveat.servers, &caveat.callees, &caveat.callee_zones];
        if lists.into_iter().flatten().all(|name| name.trim().is_empty()) {
            return self.mistake(BuildError::EmptyAllowList(caveat.kind));
        }
        self.with(caveat)
    }

    fn limit(self, kind: CaveatKind, value: u64, field: fn(&mut Caveat) -> &mut i64) -> Self {
        let Ok(value) = value.try_into() else {
            return self.mistake(BuildError::TooLarge(kind));
        };
        let mut caveat = Caveat::new(kind);
        *field(&mut caveat) = value;
        self.with(caveat)
    }

    fn with(mut self, caveat: Caveat) -> Self {
        self.built_in.push(caveat);
        self
    }

    fn mistake(mut self, mistake: BuildError) -> Self {
        self.mistake.get_or_insert(mistake);
        self
    }
}

fn collect(names: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}
