use std::fmt;
use std::net::IpAddr;
use std::sync::OnceLock;

use ig_core::{base64url, crypto::sha256};
use ig_mcp::client::HttpEndpoint;
use ig_store::{RecordKeeper, Records};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::challenge::Challenge;
use crate::config::OAuthConfig;
use crate::discovery::{Discovered, discover};
use crate::error::Error;
use crate::fetch::Fetcher;
use crate::grant::{Client, Grant, now};

/// How many logins one request to the store lists.
const PAGE: usize = 200;

const GRANTS: &str = "oauth-grant";
const CLIENTS: &str = "oauth-client";
const ISSUERS: &str = "oauth-issuer";

/// One server that may take OAuth, and the logins that are stored for it.
///
/// Every process that has the same store, name and URL sees the same logins.
pub struct HostedServer {
    pub(crate) endpoint: HttpEndpoint,
    pub(crate) config: OAuthConfig,
    url: Url,
    found_at: OnceLock<Vec<IpAddr>>,
    /// Its name and URL.
    identity: Value,
    /// The ids of its records start with this.
    prefix: String,
    pub(crate) grants: Records<Grant>,
    /// What the server has demanded of each account since its last login.
    pub(crate) demands: Records<Challenge>,
    /// Held by the one process that is refreshing an account's tokens.
    pub(crate) leases: Records<u64>,
    pub(crate) clients: Records<Client>,
    /// The issuer that a configured client belongs to.
    pub(crate) issuers: Records<String>,
}

impl HostedServer {
    /// The server that `endpoint` reaches. Its `name` tells it from others with the same URL.
    ///
    /// # Errors
    ///
    /// Fails if a setting cannot work.
    pub fn new(
        name: &str,
        endpoint: HttpEndpoint,
        config: OAuthConfig,
        keeper: &RecordKeeper,
    ) -> Result<Self, Error> {
        config.check()?;
        let url = Url::parse(&endpoint.url().to_string());
        let url = url.map_err(|error| Error::Config(format!("the URL is malformed: {error}")))?;
        // With the URL in every id, no change of the settings can send a token to another server.
        // A client's own token also depends on who the client is, and on what it asks for.
        let own = config.acts_for_itself().then(|| json!([config.client_id, config.scopes]));
        let identity = json!([name, url[..Position::AfterPath]]);
        let prefix = format!("{}/", hash(&json!([identity, own])));
        Ok(Self {
            endpoint,
            config,
            url,
            found_at: OnceLock::new(),
            identity,
            prefix,
            grants: keeper.records(GRANTS),
            demands: keeper.records("oauth-demand"),
            leases: keeper.records("oauth-lease"),
            clients: keeper.records(CLIENTS),
            issuers: keeper.records(ISSUERS),
        })
    }

    /// Its settings.
    pub fn config(&self) -> &OAuthConfig {
        &self.config
    }

    pub(crate) fn record_id(&self, key: &Value) -> String {
        format!("{}{}", self.prefix, hash(key))
    }

    /// The id under which a configured client's issuer is stored. It does not depend on the scopes.
    pub(crate) fn issuer_id(&self, client_id: &str) -> String {
        hash(&json!([self.identity, client_id]))
    }

    /// The ids of the accounts that are logged in.
    pub(crate) async fn account_ids(&self) -> Result<Vec<String>, Error> {
        let mut ids: Vec<String> = Vec::new();
        loop {
            let after = ids.last().unwrap_or(&self.prefix);
            let page = self.grants.list(Some(after), PAGE, now()).await?;
            let before = ids.len();
            ids.extend(
                page.into_iter().map(|(id, _)| id).filter(|id| id.starts_with(&self.prefix)),
            );
            if ids.len() - before < PAGE {
                return Ok(ids);
            }
        }
    }

    pub(crate) async fn fetcher(&self) -> Result<Fetcher, Error> {
        Fetcher::new(&self.url, &self.config, self.endpoint.authorities(), &self.found_at).await
    }

    pub(crate) async fn discover(
        &self,
        fetcher: &Fetcher,
        challenge: &Challenge,
    ) -> Result<Discovered, Error> {
        discover(fetcher, &self.url, &self.config, challenge).await
    }
}

/// Encrypts every lasting record again under the current key, so that an older key can be retired.
///
/// # Errors
///
/// Fails if the store does not answer.
pub async fn reseal(keeper: &RecordKeeper) -> Result<(), Error> {
    reseal_all(&keeper.records::<Grant>(GRANTS)).await?;
    reseal_all(&keeper.records::<Client>(CLIENTS)).await?;
    reseal_all(&keeper.records::<String>(ISSUERS)).await
}

async fn reseal_all<T: Serialize + DeserializeOwned>(records: &Records<T>) -> Result<(), Error> {
    for (id, _) in records.list(None, usize::MAX, now()).await? {
        // If the record has changed meanwhile, that write has already re-encrypted it.
        if let Some(seen) = records.get(&id, now()).await? {
            records.replace(&id, &seen, &seen.value, seen.expires, now()).await?;
        }
    }
    Ok(())
}

fn hash(value: &Value) -> String {
    base64url::encode(sha256(value.to_string().as_bytes()))
}

impl fmt::Debug for HostedServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostedServer").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}
