//! The grants for the host's own tools. The gateway's tools get their values when they are called.

use ig_privacy::RestoreOptions;

use crate::controls::Rules;
use crate::upstream::{ToolServer, Upstreams};

/// What is restored in a call that the model makes to `tool`, if anything.
pub(super) fn of_tool(upstreams: &Upstreams, rules: &Rules, tool: &str) -> Option<RestoreOptions> {
    let is_served = |name: &str| upstreams.servers().iter().any(|server| serves(server, name));
    // The destinations of a call cannot be checked unless it goes through the gateway.
    if is_served(tool) || rules.of(tool).destinations.is_some() {
        return None;
    }
    // A host may put a prefix of its own before the gateway's tools, as in `mcp__gate__send_mail`.
    let mut endings = tool.match_indices(['_', '-', '.']).filter_map(|(at, _)| tool.get(at + 1..));
    let may_be_served = endings.any(is_served);
    // The rule `*` is meant for the gateway's tools, so it never applies. If the tool may be one of
    // the gateway's, no other glob applies either.
    let names_it = |pattern: &str| pattern == tool || !(may_be_served || pattern == "*");
    let named = rules.matching(tool).filter(|(pattern, _)| names_it(pattern));
    let grants: Vec<_> = named.flat_map(|(_, rule)| rule.grant.iter().copied()).collect();
    (!grants.is_empty()).then(|| RestoreOptions::allow(grants).principal(tool))
}

fn serves(server: &ToolServer, name: &str) -> bool {
    let naming = &server.naming;
    let offer = server.offer();
    if naming.portable_prefix().is_empty() {
        // Until it has listed its tools, any name may be one of them.
        return !server.has_answered()
            || offer.catalog.get(name).is_some()
            || offer.hashed_names.contains_key(name);
    }
    naming.inner(name).is_some()
        || name.starts_with(naming.portable_prefix())
        || offer.hashed_names.contains_key(name)
}
