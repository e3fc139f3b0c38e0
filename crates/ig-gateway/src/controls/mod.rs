//! The settings that a reload replaces, checked and ready to use. A call sees one set throughout.

mod allowances;
mod destinations;
mod entitlement;
mod jwt;
mod mode;
#[cfg(feature = "models")]
mod models;
mod policy;
mod probe;
mod returning;
mod rules;
mod store_limiter;
mod tls;

use std::fmt::Display;
use std::sync::Arc;

pub(crate) use destinations::AllowedDestinations;
use ig_gate::{AuthPlugin, IntentExtractor, PolicyEngine, RateLimiter};
use ig_privacy::{Grant, PrivacyBuilder};
pub(crate) use mode::Mode;
#[cfg(feature = "models")]
pub(crate) use models::Provider;
pub(crate) use probe::Probe;
use returning::Returning;
pub(crate) use rules::{Rule, Rules};
pub(crate) use store_limiter::StoreLimiter;
use tokio_rustls::TlsAcceptor;

use crate::privacy::{AuditProtector, PrivacyControls};
use crate::{ApprovalsConfig, Config, ConfigError, JwtConfig};

pub(crate) struct Controls {
    pub(crate) mode: Mode,
    pub(crate) rules: Rules,
    pub(crate) auth: Option<Arc<dyn AuthPlugin>>,
    pub(crate) jwt: JwtConfig,
    /// `None` if calls are counted in the store.
    pub(crate) rate_limiter: Option<Arc<dyn RateLimiter>>,
    pub(crate) intent: Option<Arc<dyn IntentExtractor>>,
    pub(crate) policy: Option<Arc<dyn PolicyEngine>>,
    pub(crate) approvals: ApprovalsConfig,
    pub(crate) audit_retention_s: Option<u32>,
    /// `None` if the audit keeps no arguments.
    pub(crate) audit_arguments: Option<AuditProtector>,
    /// `None` if privacy is off for every server and tool.
    pub(crate) privacy: Option<PrivacyControls>,
    pub(crate) returning: Returning,
    #[cfg(feature = "models")]
    pub(crate) models: models::Models,
    /// `None` if the ports speak plain HTTP.
    pub(crate) tls: Option<TlsAcceptor>,
    grant_flag: Option<&'static str>,
}

impl Controls {
    /// Builds the controls. `vault` already has its keys and its store.
    pub(crate) async fn new(
        config: &Config,
        vault: PrivacyBuilder,
        previous: Option<&Self>,
    ) -> Result<Self, ConfigError> {
        let zeros = [
            ("policy_timeout_ms", config.policy_timeout_ms == 0),
            ("audit_retention_s", config.audit_retention_s == Some(0)),
            ("approvals.timeout_s", config.approvals.timeout_s == 0),
            ("privacy.retention_s", config.privacy.retention_s == 0),
        ];
        if let Some((setting, _)) = zeros.iter().find(|(_, is_zero)| *is_zero) {
            return Err(ConfigError::invalid(setting, "must be more than zero"));
        }
        if !cfg!(feature = "models") && !config.models.is_empty() {
            return Err(ConfigError::MissingFeature { setting: "models", feature: "models" });
        }
        let rules = Rules::new(&config.tools, &config.allow)?;
        let privacy =
            PrivacyControls::new(config, vault, previous.and_then(|it| it.privacy.as_ref()))?;
        check_grants(config, &privacy)?;
        if let Some(variable) =
            config.credential_required_by.as_ref().filter(|_| rules.admit_anyone())
        {
            return Err(ConfigError::invalid(
                variable,
                "it is true, which conflicts with a tool rule that has call = \"anonymous\"",
            ));
        }
        let previous_jwt =
            previous.map(|it| jwt::Previous { jwt: &it.jwt, auth: it.auth.as_ref() });
        let tls = tls::acceptor(config)?;
        if previous.is_some_and(|previous| previous.tls.is_some() != tls.is_some()) {
            return Err(ConfigError::invalid("tls_cert", "turning TLS on or off needs a restart"));
        }
        Ok(Self {
            mode: Mode::of(config),
            rules,
            tls,
            intent: intent(config)?,
            policy: policy::engine(config)?,
            auth: jwt::auth(config, previous_jwt).await?,
            jwt: config.jwt.clone().unwrap_or_default(),
            rate_limiter: config.plugins.rate_limiter.clone(),
            approvals: config.approvals,
            returning: Returning::new(config),
            #[cfg(feature = "models")]
            models: models::Models::new(config)?,
            audit_retention_s: config.audit_retention_s,
            audit_arguments: config.audit_arguments.then(|| AuditProtector(privacy.policy.clone())),
            privacy: privacy.overrides.is_ever_on().then_some(privacy),
            grant_flag: config.grant_flag,
        })
    }

    /// What the operator must do for `tool` to be given a type or class.
    pub(crate) fn how_to_grant(&self, tool: &str, needs: impl Display) -> String {
        match self.grant_flag {
            Some(flag) => format!("add {flag} '{tool}={needs}'"),
            None => format!("add \"{needs}\" to tools.{tool:?}.grant"),
        }
    }
}

fn check_grants(config: &Config, privacy: &PrivacyControls) -> Result<(), ConfigError> {
    let in_rules =
        config.tools.iter().map(|(tools, it)| (format!("tools.{tools}.grant"), &it.grant));
    let allowed = config.allow.iter().map(|it| ("allow.grant".into(), &it.grant));
    for (setting, grants) in in_rules.chain(allowed) {
        for grant in grants {
            if let Grant::Type(entity) = grant
                && !privacy.overrides.knows(*entity)
            {
                let problem = format_args!("{entity} is neither built in nor in privacy.policy");
                return Err(ConfigError::invalid(&setting, problem));
            }
        }
    }
    Ok(())
}

fn intent(config: &Config) -> Result<Option<Arc<dyn IntentExtractor>>, ConfigError> {
    match config.plugins.intent.clone().or(config.intent.extractor()?) {
        None if config.is_intent_required => Err(ConfigError::invalid(
            "INTENTGATE_REQUIRE_INTENT",
            "it is true, but no intent extractor is set in [intent]",
        )),
        extractor => Ok(extractor.map(|extractor| config.intent.cached(extractor))),
    }
}
