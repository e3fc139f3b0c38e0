//! Which team members may use the console, by their groups at the OpenID provider.

use ig_core::{KeyRing, system};
use ig_signin::{OpenId, OpenIdConfig, Person, PublicUrl};
use serde::Deserialize;

use crate::operator::{Operator, Role};

/// The settings for a team's sign-in. If none is set, the console accepts only one-time links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConsoleConfig {
    /// The scheme, host and port at which browsers reach the console.
    pub url: Option<String>,
    /// The group whose members see activity, and reveal and decide approvals.
    pub reviewers: Option<String>,
    /// The group whose members may do everything, within their tenant if a claim names one.
    pub admins: Option<String>,
    /// The group whose members may do everything in all tenants.
    pub global_admins: Option<String>,
}

/// A setting cannot work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{setting}: {problem}")]
#[non_exhaustive]
pub struct TeamError {
    /// The key, such as `console.url`.
    pub setting: &'static str,
    /// What is wrong with it.
    pub problem: String,
}

/// A team's provider and groups, checked.
#[derive(Debug)]
pub struct Team {
    pub(crate) url: PublicUrl,
    pub(crate) openid: OpenId,
    groups: ConsoleConfig,
    has_tenants: bool,
}

impl Team {
    /// `None` if `config` is empty. Nothing is fetched from the provider yet.
    ///
    /// # Errors
    ///
    /// Fails on a missing or invalid setting, and names it.
    pub fn new(
        config: &ConsoleConfig,
        provider: Option<&OpenIdConfig>,
        keys: &KeyRing,
    ) -> Result<Option<Self>, TeamError> {
        if *config == ConsoleConfig::default() {
            return Ok(None);
        }
        let invalid = |setting, problem: &str| TeamError { setting, problem: problem.into() };
        let groups = [&config.reviewers, &config.admins, &config.global_admins];
        if groups.iter().all(|group| group.is_none()) {
            return Err(invalid("console", "name a group in `admins` or `reviewers`"));
        }
        if groups.into_iter().flatten().any(|group| group.trim().is_empty()) {
            return Err(invalid("console", "a group's name must not be blank"));
        }
        let Some(provider) = provider else {
            return Err(invalid("console", "a team signs in through [openid], which is not set"));
        };
        let Some(url) = &config.url else {
            return Err(invalid("console", "give the `url` at which browsers reach the console"));
        };
        let url = url.parse::<PublicUrl>().map_err(|it| invalid("console.url", &it.problem))?;
        let openid =
            OpenId::new(provider, &url, keys).map_err(|it| invalid(it.setting, &it.problem))?;
        let has_tenants = provider.tenant_claim.is_some();
        Ok(Some(Self { url, openid, groups: config.clone(), has_tenants }))
    }

    /// `None` for a person who is in none of the groups.
    pub(crate) fn admit(&self, person: Person) -> Option<Operator> {
        let is_in = |group: &Option<String>| group.iter().any(|it| person.groups.contains(it));
        let is_global = is_in(&self.groups.global_admins);
        let role = if is_global || is_in(&self.groups.admins) {
            Role::Admin
        } else if is_in(&self.groups.reviewers) {
            Role::Reviewer
        } else {
            return None;
        };
        let tenant = (self.has_tenants && !is_global).then(|| person.tenant.clone());
        Some(Operator {
            name: Some(person.name.clone()),
            person: Some(person),
            role,
            tenant,
            admitted_at: system::unix_seconds(),
        })
    }
}
