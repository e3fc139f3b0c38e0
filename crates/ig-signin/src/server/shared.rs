//! What every endpoint works with.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use ig_core::KeyRing;
use ig_store::{RecordKeeper, Records};
use url::Url;

use super::clients::{Client, Documents, Registry, Throttle};
use super::config::Settings;
use super::error::OAuthError;
use super::grants::{Codes, Request, Services, SignIns};
use super::host::Host;
use crate::{OpenId, Person, PublicUrl};

/// What an [`AuthorizationServer`](crate::AuthorizationServer) is made of.
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct Parts {
    /// Where clients reach it.
    pub public_url: PublicUrl,
    /// The paths there that accept its tokens, such as `/mcp`.
    pub resources: &'static [&'static str],
    /// The provider that people sign in with. Serve its callback too.
    pub openid: OpenId,
    /// The keys that sign the tokens.
    pub keys: KeyRing,
    /// Where codes, registrations and sign-ins are kept. Replicas share it.
    pub records: RecordKeeper,
    /// The program that accepts the tokens.
    pub host: Arc<dyn Host>,
}

pub(super) struct Shared {
    pub(super) public_url: PublicUrl,
    resources: &'static [&'static str],
    pub(super) openid: OpenId,
    pub(super) registry: Registry,
    pub(super) registrations: Throttle,
    documents: Documents,
    pub(super) consents: Records<PendingConsent>,
    pub(super) codes: Codes,
    pub(super) sign_ins: SignIns,
    pub(super) services: Services,
    settings: RwLock<Arc<Settings>>,
}

/// A request that waits for its person to allow or deny it.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct PendingConsent {
    pub(super) request: Request,
    pub(super) person: Person,
}

impl Shared {
    pub(super) fn new(parts: Parts, settings: Settings) -> Self {
        let Parts { public_url, resources, openid, keys, records, host } = parts;
        Self {
            public_url,
            resources,
            openid,
            registry: Registry::new(&records),
            registrations: Throttle::default(),
            documents: Documents::default(),
            consents: records.records("signin-consent"),
            codes: Codes::new(&records),
            sign_ins: SignIns::new(&records, keys, host),
            services: Services::new(&records),
            settings: RwLock::new(Arc::new(settings)),
        }
    }

    /// The current settings. A request reads them once, so that a reload cannot change them midway.
    pub(super) fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn replace_settings(&self, settings: Settings) {
        *self.settings.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(settings);
    }

    /// The client with this id, from its metadata document or its registration.
    pub(super) async fn client(&self, id: &str) -> Result<Client, OAuthError> {
        if !Documents::is_named_by(id) {
            return self.registry.find(id).await;
        }
        match &self.settings().documents {
            Some(transport) => self.documents.fetch(transport, id).await,
            None => Err(OAuthError::invalid_client("signin.client_metadata_documents is off")),
        }
    }

    /// Refuses a `resource` that is not one of ours. Older clients send none.
    pub(super) fn check_resource(&self, resource: Option<&str>) -> Result<(), OAuthError> {
        let Some(resource) = resource else { return Ok(()) };
        let ours: Vec<_> = self.resources.iter().map(|path| self.public_url.join(path)).collect();
        let is_ours = |url: Url| ours.iter().any(|it| it == url.as_str().trim_end_matches('/'));
        if Url::parse(resource).is_ok_and(is_ours) {
            return Ok(());
        }
        Err(OAuthError::new(
            "invalid_target",
            format!("tokens are only for {}", ours.join(" and ")),
        ))
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").field("public_url", &self.public_url).finish_non_exhaustive()
    }
}
