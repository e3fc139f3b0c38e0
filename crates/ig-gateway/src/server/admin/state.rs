//! What the admin routes work with.

use http::StatusCode;
use ig_core::{KeyRing, crypto::sha256};

use crate::audit::Audit;
use crate::config::{Config, ConfigError, Limits};
use crate::server::message::Rejection;
use crate::state::StateError;
use crate::stores::Stores;
use crate::token_list::TokenList;

pub(crate) struct AdminState {
    pub(crate) admins: Admins,
    pub(crate) keys: KeyRing,
    pub(crate) stores: Stores,
    pub(crate) audit: Audit,
    pub(crate) token_list: TokenList,
    pub(crate) limits: Limits,
}

impl AdminState {
    /// For a process that runs no gateway.
    pub(super) fn without_gateway(admins: Admins, keys: KeyRing, stores: Stores) -> Self {
        let audit = Audit::new(&keys, &stores);
        let token_list = TokenList::new(&keys, &stores);
        Self { admins, keys, stores, audit, token_list, limits: Limits::default() }
    }

    /// Refuses a process with the wrong master key, whose audit records would permanently break the
    /// chain.
    pub(super) async fn require_own_key(&self) -> Result<(), Rejection> {
        self.stores.check_key(&self.keys).await.map_err(|error| match error {
            StateError::WrongKey => Rejection(StatusCode::FORBIDDEN, error.to_string()),
            _ => Rejection(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
        })
    }
}

/// Who may use the routes.
pub(crate) enum Admins {
    /// The hash of each token, and the one tenant that it is for, if any.
    ByToken(Vec<([u8; 32], Option<String>)>),
    /// The routes are not on a network, and their user holds the master key.
    Local,
}

impl Admins {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let global = config.admin_token.iter().map(|token| ("admin_token", None, token));
        let tenants =
            config.tenant_admins.iter().map(|(name, token)| ("tenant_admins", Some(name), token));
        let mut admins: Vec<([u8; 32], _)> = Vec::new();
        for (setting, tenant, token) in global.chain(tenants) {
            let hash = sha256(token.expose().as_bytes());
            if token.expose().trim().is_empty() || tenant.is_some_and(String::is_empty) {
                return Err(ConfigError::invalid(setting, "must not be blank"));
            } else if admins.iter().any(|(other, _)| *other == hash) {
                return Err(ConfigError::invalid(setting, "two admins have the same token"));
            }
            admins.push((hash, tenant.cloned()));
        }
        Ok(Self::ByToken(admins))
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::ByToken(admins) if admins.is_empty())
    }
}
