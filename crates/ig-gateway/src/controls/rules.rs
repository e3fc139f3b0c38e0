//! The per-tool rules, and what they add up to for one tool.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use ig_capability::Glob;
use ig_gate::{CallPolicy, EmissionQuery, Entitlements, LiveScope, RateSpec, ScopeValue};
use ig_privacy::Grant;

use super::allowances::{self, Allowed};
use super::destinations::AllowedDestinations;
use super::entitlement::EntitlementUrl;
use crate::{Allowance, ConfigError, ToolRule};

pub(crate) struct Rules {
    /// The most specific rule comes first.
    entries: Vec<Entry>,
    allowed: HashMap<String, Allowed>,
}

struct Entry {
    tools: String,
    rule: ToolRule,
    entitlements: Option<Entitlements>,
    destinations_allow: Option<AllowedDestinations>,
}

/// The combined rules for one tool.
#[derive(Clone, Default)]
pub(crate) struct Rule<'a> {
    call: Option<&'a CallPolicy>,
    /// A JWT needs one of these.
    scope_choices: Option<&'a [ScopeValue]>,
    /// A JWT must name one of these.
    pub(crate) groups: Option<&'a [String]>,
    pub(crate) entitlements: Option<&'a Entitlements>,
    pub(crate) rate_limit: Option<RateSpec>,
    pub(crate) price_cents: Option<u64>,
    pub(crate) require_provenance: Option<bool>,
    pub(crate) grants: Vec<Grant>,
    pub(crate) pass_placeholders: Option<bool>,
    pub(crate) closed_world: Option<bool>,
    pub(crate) destinations: Option<&'a [String]>,
    /// Whether a rule for this one tool names them. A glob may cover tools that have none of them.
    pub(crate) has_own_destinations: bool,
    destinations_from: Option<&'a [String]>,
    destinations_allow: Option<&'a AllowedDestinations>,
    allowed: Option<&'a Allowed>,
}

impl Rules {
    pub(crate) fn new(
        rules: &BTreeMap<String, ToolRule>,
        allow: &[Allowance],
    ) -> Result<Self, ConfigError> {
        let all_scopes: BTreeSet<_> = rules.values().flat_map(scopes).collect();
        let entries = rules.iter().map(|(tools, rule)| Entry::new(tools, rule, &all_scopes));
        let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(|entry| (is_glob(&entry.tools), Reverse(entry.tools.len())));
        let rules = Self { entries, allowed: allowances::by_tool(allow)? };
        // Trusted destinations have no effect without `destinations`. Reject such a rule, since it
        // would look like a control and check nothing.
        for Entry { tools, rule, .. } in &rules.entries {
            let has_trust = rule.destinations_from.is_some() || rule.destinations_allow.is_some();
            let is_used = if is_glob(tools) {
                rules.have_destinations()
            } else {
                rules.of(tools).destinations.is_some()
            };
            if has_trust && !is_used {
                let problem = "name the arguments that say where data goes";
                return Err(ConfigError::invalid(&format!("tools.{tools}.destinations"), problem));
            }
        }
        Ok(rules)
    }

    pub(crate) fn of(&self, tool: &str) -> Rule<'_> {
        let mut sum = Rule::default();
        for entry in self.entries.iter().filter(|entry| entry.matches(tool)) {
            let Entry { tools, rule, entitlements, destinations_allow } = entry;
            sum.call = match &rule.call {
                Some(CallPolicy::None) if tools != "*" => rule.call.as_ref(),
                // A more specific rule's scope or group opens the tool, even if `*` closes all
                // others.
                Some(CallPolicy::None) if sum.names_callers() => sum.call,
                call => sum.call.or(call.as_ref()),
            };
            sum.scope_choices = sum.scope_choices.or(rule.scope_choices());
            sum.groups = sum.groups.or(rule.groups.as_deref());

            sum.entitlements = sum.entitlements.or(entitlements.as_ref());
            sum.rate_limit = sum.rate_limit.or(rule.rate_limit);
            sum.price_cents = sum.price_cents.or(rule.price_cents);
            sum.require_provenance = sum.require_provenance.or(rule.require_provenance);
            sum.pass_placeholders = sum.pass_placeholders.or(rule.pass_placeholders);
            sum.closed_world = sum.closed_world.or(rule.closed_world);
            sum.has_own_destinations |= rule.destinations.is_some() && !is_glob(tools);
            sum.destinations = sum.destinations.or(rule.destinations.as_deref());
            sum.destinations_from = sum.destinations_from.or(rule.destinations_from.as_deref());
            sum.destinations_allow = sum.destinations_allow.or(destinations_allow.as_ref());
            sum.grants.extend(&rule.grant);
        }
        sum.call = sum.call.or(sum.names_callers().then_some(&CallPolicy::Verified));
        if let Some(allowed) = self.allowed.get(tool) {
            sum.rate_limit = allowed.sum.rate_limit.or(sum.rate_limit);
            sum.require_provenance = allowed.sum.require_provenance.or(sum.require_provenance);
            sum.grants.extend(&allowed.sum.grant);
            sum.allowed = Some(allowed);
        }
        sum
    }

    /// The rules for `tool`, each with its name or glob, the most specific first.
    pub(crate) fn matching<'a>(
        &'a self,
        tool: &str,
    ) -> impl Iterator<Item = (&'a str, &'a ToolRule)> {
        let entries = self.entries.iter().filter(move |entry| entry.matches(tool));
        entries.map(|entry| (entry.tools.as_str(), &entry.rule))
    }

    pub(crate) fn have_destinations(&self) -> bool {
        self.entries.iter().any(|entry| entry.rule.destinations.is_some())
    }

    pub(crate) fn ever_pass_placeholders(&self) -> bool {
        self.entries.iter().any(|entry| entry.rule.pass_placeholders == Some(true))
    }

    /// Whether any tool is open to callers with no credential.
    pub(crate) fn admit_anyone(&self) -> bool {
        self.entries.iter().any(|entry| entry.rule.call == Some(CallPolicy::Anonymous))
    }

    pub(crate) fn scopes(&self) -> BTreeSet<&str> {
        self.entries.iter().flat_map(|entry| scopes(&entry.rule)).collect()
    }

    /// The names and globs that match none of `tools`, and so are probably misspelt.
    pub(crate) fn unused<'a>(&'a self, tools: &[String]) -> impl Iterator<Item = &'a str> {
        let unused =
            self.entries.iter().filter(|entry| !tools.iter().any(|tool| entry.matches(tool)));
        let unknown = self.allowed.keys().filter(|tool| !tools.contains(tool));
        unused.map(|entry| entry.tools.as_str()).chain(unknown.map(String::as_str))
    }
}

impl Rule<'_> {
    pub(crate) fn takes_destinations_from(&self, tool: &str) -> bool {
        self.destinations_from.into_iter().flatten().any(|tools| matches(tools, tool))
            || self.allowed.is_some_and(|it| it.sum.destinations_from.iter().any(|it| it == tool))
    }

    /// Whether one of the operator's patterns matches `destination`.
    pub(crate) fn lists_destination(&self, destination: &str) -> bool {
        let more = self.allowed.map(|allowed| &allowed.destinations);
        self.destinations_allow.into_iter().chain(more).any(|list| list.contains(destination))
    }

    pub(crate) fn destination_hashes(&self) -> Option<&BTreeSet<String>> {
        self.allowed.map(|allowed| &allowed.sum.destination_hashes)
    }

    /// Whether an `[[allow]]` table opens the tool to this caller.
    pub(crate) fn is_opened_to(&self, tenant: &str, agent: &str) -> bool {
        let mut callers = self.allowed.into_iter().flat_map(|allowed| &allowed.sum.callers);
        callers.any(|caller| caller.tenant == tenant && caller.agent == agent)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.call == Some(&CallPolicy::None)
    }

    /// What the gate asks of a caller with no capability token. A tool that no rule opens is closed.
    ///
    /// Where any of several scopes will do, it asks for one that the caller has, or else the first.
    pub(crate) fn query(&self, has_scope: impl Fn(&str) -> bool) -> EmissionQuery<'_> {
        let policy = self.call.unwrap_or(&CallPolicy::None);
        let mut choices = self.scope_choices.into_iter().flatten().map(ScopeValue::as_str);
        let member_scope = choices.clone().find(|scope| has_scope(scope)).or(choices.next());
        // The gateway counts anonymous callers too, so a rate limit needs no principal.
        EmissionQuery::Call { policy, member_scope, member_rate_limited: false }
    }

    fn names_callers(&self) -> bool {
        self.scope_choices.is_some() || self.groups.is_some()
    }
}

impl Entry {
    fn new(tools: &str, rule: &ToolRule, all_scopes: &BTreeSet<&str>) -> Result<Self, ConfigError> {
        let invalid = |key: &str, problem: &dyn ToString| {
            ConfigError::invalid(&format!("tools.{tools}{key}"), problem.to_string())
        };
        Glob::new(tools).map_err(|error| invalid("", &error))?;
        check_callers(rule).map_err(|(key, problem)| invalid(key, &problem))?;
        let live = |url: &String| {
            if scopes(rule).next().is_none() {
                return Err(invalid(
                    ".entitlement_url",
                    &"the rule must also set the scope that this URL is asked to confirm",
                ));
            }
            let url =
                EntitlementUrl::new(url).map_err(|error| invalid(".entitlement_url", &error))?;
            // A more specific rule may replace this rule's scope with its own.
            let add =
                |all: Entitlements, scope: &&str| all.live(*scope, LiveScope::new(url.clone()));
            Ok(all_scopes.iter().fold(Entitlements::default(), add))
        };
        let entitlements = rule.entitlement_url.as_ref().map(live).transpose()?;
        for tools in rule.destinations_from.iter().flatten() {
            Glob::new(tools).map_err(|error| invalid(".destinations_from", &error))?;
        }
        let destinations_allow = rule.destinations_allow.as_deref().map(AllowedDestinations::new);
        let destinations_allow = destinations_allow
            .transpose()
            .map_err(|error| invalid(".destinations_allow", &error))?;
        Ok(Self { tools: tools.into(), rule: rule.clone(), entitlements, destinations_allow })
    }

    fn matches(&self, tool: &str) -> bool {
        matches(&self.tools, tool)
    }
}

fn is_glob(tools: &str) -> bool {
    tools.contains(['*', '?', '['])
}

fn matches(tools: &str, tool: &str) -> bool {
    tools == tool
        || is_glob(tools) && Glob::new(tools).is_ok_and(|glob| glob.matches_across_slashes(tool))
}

/// Returns the key that is wrong, and what is wrong with it.
fn check_callers(rule: &ToolRule) -> Result<(), (&'static str, &'static str)> {
    let is_open = rule.call == Some(CallPolicy::Anonymous);
    if is_open && rule.scope_choices().is_some() {
        return Err((
            ".scope",
            "an anonymous caller has no scope, so the rule cannot both admit one and require a \
             scope",
        ));
    }
    if is_open && rule.groups.is_some() {
        return Err((
            ".groups",
            "an anonymous caller is in no group, so the rule cannot both admit one and require a \
             group",
        ));
    }
    if rule.scope.is_some() && rule.any_scope.is_some() {
        return Err((".any_scope", "set either scope or any_scope"));
    }
    if rule.any_scope.as_ref().is_some_and(Vec::is_empty) {
        return Err((".any_scope", "name at least one scope"));
    }
    if rule.groups.as_ref().is_some_and(Vec::is_empty) {
        return Err((".groups", "name at least one group"));
    }
    Ok(())
}

fn scopes(rule: &ToolRule) -> impl Iterator<Item = &str> {
    let of_call = match &rule.call {
        Some(CallPolicy::Scope(scope)) => Some(scope),
        _ => None,
    };
    of_call.into_iter().chain(rule.scope_choices().into_iter().flatten()).map(ScopeValue::as_str)
}
