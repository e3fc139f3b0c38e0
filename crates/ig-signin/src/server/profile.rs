//! What the tokens of some people may do.

use ig_capability::{ArgumentRule, BuildError, Limits, MasterKey, Mint, Restrictions, Token};
use serde::Deserialize;

use crate::person::Person;

/// A profile: the people that it applies to, and the limits of their tokens.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// What the consent page and the audit call it.
    pub name: String,
    /// The profile applies to anyone who has one of these groups or roles.
    pub groups: Vec<String>,
    /// The profile also applies to these subjects.
    pub subjects: Vec<String>,
    /// Whether the profile applies to everyone who signs in with a browser.
    pub everyone: bool,
    /// Whether a matching JWT may be exchanged for a token with this profile.
    pub exchange: bool,
    /// The scopes that such a JWT must all have.
    pub scopes: Vec<String>,
    /// The names or globs of the tools that it allows. Required.
    pub tools: Vec<String>,
    /// The names or globs of the tools that it forbids.
    pub forbidden: Vec<String>,
    /// The servers whose tools it allows.
    pub servers: Option<Vec<String>>,
    /// What the arguments of a call must be.
    pub arguments: Vec<ArgumentRule>,
    /// The calls that one sign-in may make.
    pub max_calls: Option<u64>,
    /// The calls that one sign-in may make a minute.
    pub rate_per_min: Option<u64>,
    /// The cents that one sign-in may spend a minute.
    pub max_cents: Option<u64>,
    /// Whether the client also gets the key that signs the sign-in's memory.
    pub with_memory_signing_key: bool,
    /// Whether the client also gets the key that reveals the sign-in's placeholders.
    pub with_reveal_key: bool,
}

impl Profile {
    pub(super) fn names(&self, person: &Person) -> bool {
        self.subjects.contains(&person.subject)
            || self.groups.iter().any(|group| person.groups.contains(group))
    }

    /// Signs `mint` with these limits. The same arguments always give the same token.
    pub(super) fn issue(
        &self,
        mint: Mint,
        key: &MasterKey,
        issued_at: i64,
        seed: [u8; 12],
    ) -> Result<Token, BuildError> {
        // A counter's id depends on all caveats up to its own. With the budgets first, a change to
        // the tools does not reset the counters.
        let root = mint.restrict(self.budgets()).issue_at(key, issued_at, seed)?;
        root.attenuate(self.reach())
    }

    /// Finds the mistakes that would otherwise show only when somebody signs in.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.name.trim().is_empty() {
            return Err("each profile needs a name".into());
        }
        if self.groups.is_empty() && self.subjects.is_empty() && !self.everyone {
            return Err("say whom it is for, with groups, subjects or everyone = true".into());
        }
        if !self.scopes.is_empty() && !self.exchange {
            return Err("scopes apply only to JWTs, so they need exchange = true".into());
        }
        if self.tools.is_empty() {
            return Err(r#"list its tools, or write tools = ["*"]"#.into());
        }
        for pattern in self.tools.iter().chain(&self.forbidden) {
            ig_capability::Glob::new(pattern).map_err(|error| format!("{pattern:?}: {error}"))?;
        }
        let key = MasterKey::generate().map_err(|error| error.to_string())?;
        let sample = self.issue(Mint::new("sample"), &key, 1, [0; 12]);
        let sample = sample.map_err(|error| error.to_string())?;
        sample.fits(Limits::default()).map_err(|error| error.to_string())
    }

    fn budgets(&self) -> Restrictions {
        let mut budgets = Restrictions::new();
        if let Some(calls) = self.max_calls {
            budgets = budgets.max_calls(calls);
        }
        if let Some(calls) = self.rate_per_min {
            budgets = budgets.rate_per_min(calls);
        }
        if let Some(cents) = self.max_cents {
            budgets = budgets.max_cents(cents);
        }
        budgets
    }

    fn reach(&self) -> Restrictions {
        let mut reach = Restrictions::new().allow_tools(&self.tools).deny_tools(&self.forbidden);
        if let Some(servers) = &self.servers {
            reach = reach.allow_servers(servers);
        }
        self.arguments.iter().cloned().fold(reach, Restrictions::argument)
    }
}
