//! How each key in a desktop client's file affects which servers and tools may run.
//!
//! An unlisted key is an error, because it might be a restriction that the gateway would ignore.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// The key restricts nothing: it sets a label, or the client's appearance, sign-in or automatic
    /// approvals.
    Harmless,
    /// A restriction that the gateway cannot enforce, so it must be off or empty.
    Unenforceable,
    /// An object, whose keys are listed as `outer.inner`.
    Section,
    /// `false` switches the server off.
    Enabled,
    /// `true` switches the server off.
    Disabled,
    OnlyTools,
    ExceptTools,
    OnlyServers,
    ExceptServers,
}

pub(crate) type Keys = [(Meaning, &'static [&'static str])];

/// The keys of one server, besides those that say how to reach it.
#[rustfmt::skip]
pub(crate) const OF_SERVER: &Keys = &[
    (Meaning::Enabled, &["enabled", "isActive"]),
    (Meaning::Disabled, &["disabled"]),
    (Meaning::OnlyTools, &["allowedTools", "enabledTools", "enabled_tools", "includeTools", "tools"]),
    (Meaning::ExceptTools, &[
        "blockedTools", "deniedTools", "disabledTools", "disabled_tools", "disallowedTools",
        "excludeTools",
    ]),
    (Meaning::Unenforceable, &["sandboxEnabled", "settings"]),
    (Meaning::Harmless, &[
        "alwaysAllow", "alwaysLoad", "auth", "authProviderType", "autoApprove", "autoStart",
        "comment", "description", "dev", "displayName", "gallery", "headersHelper", "icon", "id",
        "initTimeout", "name", "networkTimeout", "oauth", "source", "startup_timeout_sec",
        "targetAudience", "targetServiceAccount", "timeout", "title", "tool_timeout_sec", "trust",
        "version", "watchPaths",
    ]),
];

/// The lists of the only servers that may run.
pub(crate) const ONLY_SERVERS: &[&str] =
    &["allowMCPServers", "allowedMcpServers", "enabledMcpjsonServers", "mcp.allowed"];

/// The keys beside the list of servers.
#[rustfmt::skip]
pub(crate) const OF_FILE: &Keys = &[
    (Meaning::Section, &["mcp", "permissions", "security", "tools"]),
    (Meaning::OnlyServers, ONLY_SERVERS),
    (Meaning::ExceptServers, &[
        "deniedMcpServers", "disabledMcpServers", "disabledMcpjsonServers", "excludeMCPServers",
        "mcp.excluded",
    ]),
    (Meaning::ExceptTools, &[
        "disabledTools", "disallowedTools", "excludeTools", "permissions.deny", "tools.exclude",
    ]),
    (Meaning::Unenforceable, &["permissions.ask", "sandbox", "tools.sandbox"]),
    (Meaning::Harmless, &[
        "$schema", "autoAccept", "autoUpdates", "checkpointing", "comment", "context",
        "contextFileName", "description", "editorMode", "enableAllProjectMcpServers", "general",
        "globalShortcut", "hasSeenIdeIntegrationNudge", "hideBanner", "hideTips", "ide", "inputs",
        "installMethod", "isUsingBuiltInNodeForMcp", "locale", "model", "name", "numStartups",
        "output", "permissions.allow", "preferences", "preferredEditor", "privacy", "scale",
        "security.auth", "selectedAuthType", "telemetry", "theme", "tools.allowed",
        "tools.autoAccept", "ui", "usageStatisticsEnabled", "version", "vimMode",
    ]),
];

/// The combined restrictions of one object's keys.
#[derive(Default)]
pub(crate) struct Restrictions {
    pub(crate) is_off: bool,
    pub(crate) only_tools: Option<Vec<String>>,
    pub(crate) except_tools: Vec<String>,
    /// A server must be on each of these lists.
    only_servers: Vec<Vec<String>>,
    pub(crate) except_servers: Vec<String>,
    /// The keys that cannot be honoured. No value is kept, since it may be a credential.
    pub(crate) problems: Vec<(String, Problem)>,
}

/// Why a key cannot be honoured.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(
        "is not known to the gateway, which would ignore any restriction that it sets; remove it \
         if it sets none"
    )]
    Unknown,
    #[error("is not supported by the gateway; remove it to run the server without it")]
    Unenforceable,
    #[error("{0}")]
    Malformed(&'static str),
}

impl Restrictions {
    pub(crate) fn read(keys: &Keys, object: &Map<String, Value>) -> Self {
        let mut restrictions = Self::default();
        restrictions.add_all(keys, "", object);
        restrictions
    }

    /// Fails with every key that cannot be honoured.
    pub(crate) fn check(&self) -> Result<(), String> {
        let all = self.problems.iter().map(|(key, problem)| format!("{key:.100?} {problem}"));
        if self.problems.is_empty() { Ok(()) } else { Err(Vec::from_iter(all).join("; ")) }
    }

    pub(crate) fn admit_server(&self, name: &str) -> bool {
        let is_excluded = self.except_servers.iter().any(|it| it.eq_ignore_ascii_case(name));
        !is_excluded && self.only_servers.iter().all(|list| list.iter().any(|it| it == name))
    }

    fn add_all(&mut self, keys: &Keys, section: &str, object: &Map<String, Value>) {
        for (key, value) in object {
            // JSON has no comments, so people write them as keys.
            let is_comment = ["//", "_comment", "$comment"].iter().any(|it| key.starts_with(it));
            if is_comment || value.is_null() {
                continue;
            }
            let key = [section, key].concat();
            if let Err(problem) = self.add(keys, &key, value) {
                self.problems.push((key, problem));
            }
        }
    }

    fn add(&mut self, keys: &Keys, key: &str, value: &Value) -> Result<(), Problem> {
        let (meaning, _) =
            keys.iter().find(|(_, names)| names.contains(&key)).ok_or(Problem::Unknown)?;
        let switch = || value.as_bool().ok_or(Problem::Malformed("must be true or false"));
        match meaning {
            Meaning::Harmless => {}
            Meaning::Unenforceable if is_unset(value) => {}
            Meaning::Unenforceable => return Err(Problem::Unenforceable),
            Meaning::Section => {
                let section = value.as_object().ok_or(Problem::Malformed("must be an object"))?;
                self.add_all(keys, &format!("{key}."), section);
            }
            Meaning::Enabled => self.is_off |= !switch()?,
            Meaning::Disabled => self.is_off |= switch()?,
            Meaning::OnlyTools => {
                let tools = names(value)?;
                let is_everything = tools.iter().any(|tool| tool == "*");
                if !is_everything && self.only_tools.replace(tools).is_some() {
                    return Err(Problem::Malformed(
                        "is a second list of the tools to offer, so keep one of them",
                    ));
                }
            }
            Meaning::ExceptTools => self.except_tools.extend(names(value)?),
            Meaning::OnlyServers => self.only_servers.push(names(value)?),
            Meaning::ExceptServers => self.except_servers.extend(names(value)?),
        }
        Ok(())
    }
}

fn is_unset(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => *other == false,
    }
}

fn names(list: &Value) -> Result<Vec<String>, Problem> {
    let name = |item: &Value| {
        // Claude Code writes a server as `{"serverName": NAME}`.
        let server =
            item.as_object().filter(|it| it.len() == 1).and_then(|it| it.get("serverName"));
        server.unwrap_or(item).as_str().map(|name| name.trim().to_owned())
    };
    let names = match list {
        Value::Array(items) => items.iter().map(name).collect(),
        everything if *everything == "*" => Some(vec!["*".to_owned()]),
        _ => None,
    };
    names.ok_or(Problem::Malformed("must be a list of names"))
}
