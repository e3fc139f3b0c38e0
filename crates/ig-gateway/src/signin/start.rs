//! Sets the authorization server up from the settings.

use std::sync::Arc;

use ig_capability::Glob;
use ig_core::Printable;
use ig_gate::CallPolicy;
use ig_signin::{AuthorizationServer, OpenId, Parts, Settings};

use super::host::GatewayHost;
use crate::config::{Config, ConfigError, ToolRule};
use crate::dispatch::Dispatcher;

/// Gives `None` if the settings have no `[signin]`.
pub(crate) fn start(
    config: &Config,
    openid: Option<&OpenId>,
    dispatcher: &Arc<Dispatcher>,
) -> Result<Option<AuthorizationServer>, ConfigError> {
    let (Some(settings), Some(openid)) = (config.signin_settings()?, openid) else {
        return Ok(None);
    };
    let pipeline = &dispatcher.pipeline;
    let parts = Parts {
        public_url: config.public_url.as_deref().unwrap_or_default().parse()?,
        resources: &["/mcp", "/sse"],
        openid: openid.clone(),
        keys: pipeline.keys.clone(),
        records: pipeline.stores.record_keeper(&pipeline.keys),
        host: Arc::new(GatewayHost(Arc::clone(dispatcher))),
    };
    warn_of_passed_rules(config);
    // Tokens work while the provider is down, so that does not stop start-up.
    let openid = openid.clone();
    tokio::spawn(async move {
        if let Err(error) = openid.probe().await {
            tracing::warn!("nobody can sign in yet: {}", Printable(error));
        }
    });
    Ok(Some(AuthorizationServer::new(parts, settings)))
}

/// Applies the new `[signin]` to a server that is running. Without one, nobody gets another token.
pub(crate) fn reload(
    server: Option<&AuthorizationServer>,
    config: &Config,
) -> Result<(), ConfigError> {
    if let Some(server) = server {
        server.reconfigure(config.signin_settings()?.unwrap_or_else(Settings::closed));
        warn_of_passed_rules(config);
    }
    Ok(())
}

/// Warns where a sign-in bypasses a rule. Its token carries its own permissions, so a rule's
/// groups, scopes and entitlement do not apply.
fn warn_of_passed_rules(config: &Config) {
    let profiles = config.signin.iter().flat_map(|signin| &signin.profiles);
    for profile in profiles {
        for (tools, _) in config.tools.iter().filter(|(_, rule)| selects_callers(rule)) {
            let overlaps = |pattern: &String| covers(pattern, tools) || covers(tools, pattern);
            let is_forbidden = profile.forbidden.iter().any(|pattern| covers(pattern, tools));
            if profile.tools.iter().any(overlaps) && !is_forbidden {
                tracing::warn!(
                    "the profile {:?} can call {tools:?}, because a rule's groups, scopes and \
                     entitlement apply only to JWTs; if you did not intend this, add it to the \
                     profile's `forbidden`",
                    profile.name,
                );
            }
        }
    }
}

fn selects_callers(rule: &ToolRule) -> bool {
    rule.groups.is_some()
        || rule.scope.is_some()
        || rule.any_scope.is_some()
        || rule.entitlement_url.is_some()
        || matches!(rule.call, Some(CallPolicy::Scope(_)))
}

fn covers(pattern: &str, name: &str) -> bool {
    Glob::new(pattern).is_ok_and(|glob| glob.matches_across_slashes(name))
}
