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

    /// A string that uniquely identifies this person.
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
        // Some providers let anyone enter any address. The second claim is Entra's.
        let is_true = |name: &str| claims.get(name).is_some_and(|it| *it == true || *it == "true");
        if config.subject_claim == "email" && !is_true("email_verified") && !is_true("xms_edov") {
            return Err("the provider does not say that it has verified this email address".into());
        }
        // Refuse if the groups are left out, or the person could bypass a strict profile and get a
        // wider one.
        let groups_claim = config.groups_claim.as_deref().unwrap_or("groups");
        let is_elsewhere =
            claims.get("_claim_names").is_some_and(|it| it.get(groups_claim).is_some());
        if is_elsewhere && claims.get(groups_claim).is_none() {
            return Err(
                "the provider left the groups out because there are too many; have it send \
                        only those of this application"
                    .into(),
            );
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
    fn groups_that_were_left_out_are_not_taken_for_none() {
        let claims = json!({"sub": "u1", "_claim_names": {"groups": "src1"}, "roles": ["a"]});
        assert!(read(claims.clone(), &OpenIdConfig::default()).unwrap_err().contains("too many"));
        let config = OpenIdConfig { groups_claim: Some("roles".into()), ..OpenIdConfig::default() };
        assert!(read(claims, &config).is_ok());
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
        assert!(read(with(json!(null)), &config).is_err());
    }
}
