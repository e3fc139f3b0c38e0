//! Which tools a caller is shown: those that the stages would not refuse by their name alone.

use ig_mcp::CallKind;

use super::{capability, ladder};
use crate::caller::Caller;
use crate::controls::Controls;

/// Tells whether the rules and the token let the caller call a name, with the right arguments.
pub(crate) fn tool_filter(
    controls: &Controls,
    caller: &Caller<'_>,
) -> impl Fn(CallKind, &str) -> bool {
    let token_allows = capability::tool_filter(caller);
    move |kind, name| {
        let rule = controls.rules.of(name);
        ladder::lists(controls, &rule, caller, name) && token_allows(kind, name, &rule)
    }
}
