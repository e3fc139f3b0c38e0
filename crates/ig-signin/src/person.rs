//! Who has signed in, as the claims of a provider describe them.

use ig_capability::Header;
use ig_gate_traits::VerifiedClaims;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::openid::OpenIdConfig;

/// The claims that may hold a name to show, best first.
const NAME_CLAIMS: [&str; 3] = ["email", "preferred_username", "name"];

/// Somebody whom a provider vouches for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Person {
    /// The provider.
    pub issuer: String,
    /// What the provider knows them by.
    pub subject: String,
    /// A name to show, such as an email address. They may have chosen it themselves.
    pub name: String,
    /// Their groups and roles.
    pub groups: Vec<String>,
    /// Their tenant, which is `default` unless a claim names it.
    pub tenant: String,
}

impl Person {
    /// Somebody with no groups, in the default tenant, whose name is their subject.
    pub fn new(issuer: &str, subject: &str) -> Self {
        Self {
            issuer: issuer.into(),
            subject: subject.into(),
            name: subject.into(),
            groups: Vec::new(),
            tenant: Header::DEFAULT_TENANT.into(),
        }
    }

    /// A text that stands for this person and no other.
    pub fn id(&self) -> String {
        person_id(&self.tenant, &self.issuer, &self.subject)
    }

    /// Reads claims that have been verified. An error says which one is missing.
    pub(crate) fn from_claims(
        claims: &VerifiedClaims,
        config: &OpenIdConfig,
    ) -> Result<Self, String> {
        let required = |name: &str| {
            text_claim(claims, name).ok_or_else(|| format!("the provider sent no {name:?} claim"))
        };
        // Some providers let anyone enter any address.
        let is_unverified =
            claims.get("email_verified").is_some_and(|it| *it == false || *it == "false");
        if config.subject_claim == "email" && is_unverified {
            return Err("the provider has not verified this email address".into());
        }
        let mut person = Self::new(&config.issuer, required(&config.subject_claim)?);
        if let Some(name) = display_name(claims) {
            person.name = name.into();
        }
        if let Some(tenant_claim) = &config.tenant_claim {
            person.tenant = required(tenant_claim)?.into();
        }
        let groups = claims.groups(config.groups_claim.as_deref());
        person.groups = groups.into_iter().map(String::from).collect();
        Ok(person)
    }
}

/// The [`Person::id`] of whoever `issuer` knows as `subject`.
pub fn person_id(tenant: &str, issuer: &str, subject: &str) -> String {
    json!([tenant, issuer, subject]).to_string()
}

pub(crate) fn display_name(claims: &VerifiedClaims) -> Option<&str> {
    NAME_CLAIMS.iter().find_map(|name| text_claim(claims, name))
}

fn text_claim<'a>(claims: &'a VerifiedClaims, name: &str) -> Option<&'a str> {
    claims.get(name)?.as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn read(claims: Value, config: &OpenIdConfig) -> Result<Person, String> {
        Person::from_claims(&VerifiedClaims::new(serde_json::from_value(claims).unwrap()), config)
    }

    #[test]
    fn groups_and_roles_add_up_unless_one_claim_is_named() {
        let claims = json!({"sub": "u1", "groups": ["Support Desk"], "roles": "admin"});
        let mut config = OpenIdConfig::default();
        assert_eq!(read(claims.clone(), &config).unwrap().groups, ["Support Desk", "admin"]);
        config.groups_claim = Some("roles".into());
        assert_eq!(read(claims, &config).unwrap().groups, ["admin"]);
    }

    #[test]
    fn a_named_tenant_claim_is_required() {
        let config = OpenIdConfig { tenant_claim: Some("org".into()), ..OpenIdConfig::default() };
        let tenant = read(json!({"sub": "u1", "org": "acme"}), &config).map(|it| it.tenant);
        assert_eq!(tenant.as_deref(), Ok("acme"));
        assert!(read(json!({"sub": "u1", "org": ""}), &config).is_err());
    }

    #[test]
    fn an_unverified_address_is_no_subject() {
        let config = OpenIdConfig { subject_claim: "email".into(), ..OpenIdConfig::default() };
        let with =
            |verified| json!({"sub": "u1", "email": "a@b.example", "email_verified": verified});
        assert!(read(with(json!(true)), &config).is_ok_and(|it| it.subject == "a@b.example"));
        assert!(read(with(json!(false)), &config).is_err());
        assert!(read(with(json!("false")), &config).is_err());
    }
}
