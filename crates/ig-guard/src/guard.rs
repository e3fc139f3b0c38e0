use std::{fmt, sync::Arc};

use ig_capability::{KeyRing, Limits, Token};
use ig_core::header::bearer_token_any_case;
use ig_store::InMemoryStore;
use ig_store_traits::{CounterStore, KillSwitch, Revocation, RevocationStore};
use ig_store_traits::{StoreError, Target, UnixMillis};

use crate::arguments::Arguments;
use crate::caller::{Caller, Prices};
use crate::error::Error;
use crate::steps::{self, Bill, Operation, TokenCache};
use crate::sweeper::Sweeper;

/// Decides whether the bearer of a capability token may make a call. Clones share their state.
///
/// Make one for the whole server. A second one has budgets and revocations of its own.
///
/// ```
/// use ig_guard::{Error, Guard, MasterKey, Mint};
/// use serde_json::json;
///
/// # pollster::block_on(async {
/// let key = MasterKey::generate()?;
/// let token = Mint::new("bot").issue(&key)?;
/// let header = format!("Bearer {}", token.encode().expose());
///
/// let guard = Guard::new(key);
/// guard.admit(&header, "refund", &json!({"order": 7})).await?;
///
/// guard.revoke_token(&token, "it leaked").await?;
/// let refused = guard.admit(&header, "refund", &json!({"order": 8})).await;
/// assert!(matches!(refused, Err(Error::Revoked)));
/// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Guard {
    tokens: Arc<TokenCache>,
    counters: Arc<dyn CounterStore>,
    revocations: Arc<dyn RevocationStore>,
    prices: Arc<Prices>,
    /// Set only for the built-in store. The owner of any other store must sweep it.
    sweeper: Option<Arc<Sweeper>>,
}

/// A call that has passed every check and was charged to its budgets. Only a [`Guard`] makes one.
#[derive(Debug)]
pub struct Admitted {
    caller: Caller,
    bill: Bill,
    charged_at: UnixMillis,
}

impl Admitted {
    /// Who made the call.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }
}

impl Guard {
    /// Accepts the tokens of a [`MasterKey`](crate::MasterKey), or of any key in a [`KeyRing`].
    ///
    /// Budgets and revocations are kept in memory, so a restart forgets both.
    pub fn new(keys: impl Into<KeyRing>) -> Self {
        let store = Arc::new(InMemoryStore::default());
        Self {
            tokens: Arc::new(TokenCache::new(keys.into(), Limits::default())),
            counters: store.clone(),
            revocations: store.clone(),
            prices: Arc::default(),
            sweeper: Some(Arc::new(Sweeper::new(store, steps::now()))),
        }
    }

    /// Keeps budgets and revocations in `store`, such as one of `ig-store`'s.
    #[must_use]
    pub fn with_store(self, store: Arc<impl CounterStore + RevocationStore + 'static>) -> Self {
        self.with_counters(store.clone()).with_revocations(store)
    }

    /// Keeps budgets in `counters`. Call its [`sweep_counters`](CounterStore::sweep_counters) from
    /// time to time, unless a gateway that shares it does.
    #[must_use]
    pub fn with_counters(self, counters: Arc<dyn CounterStore>) -> Self {
        Self { counters, sweeper: None, ..self }
    }

    /// Keeps revocations and kill switches in `revocations`.
    #[must_use]
    pub fn with_revocations(self, revocations: Arc<dyn RevocationStore>) -> Self {
        Self { revocations, ..self }
    }

    /// Sets what a call of `tool` costs. A token with a `max_cost` can call only tools with a price.
    #[must_use]
    pub fn with_price_cents(mut self, tool: impl Into<String>, cents: u64) -> Self {
        Arc::make_mut(&mut self.prices).insert(tool.into(), cents);
        self
    }

    /// Reads tokens up to this size, in place of the default [`Limits`].
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { tokens: Arc::new(TokenCache::new(self.tokens.keys().clone(), limits)), ..self }
    }

    /// Checks one call, and spends from the token's budgets. `bearer` is the token, or the whole
    /// value of an `Authorization` header.
    ///
    /// If a caveat confines an argument to a folder, the path's symbolic links are followed too,
    /// which blocks on the file system.
    ///
    /// # Errors
    ///
    /// The token is invalid, revoked or halted, a caveat refuses the call, a budget is exceeded, or
    /// a store is down. A refused call is not charged.
    pub async fn admit(
        &self,
        bearer: &str,
        tool: &str,
        arguments: impl Arguments,
    ) -> Result<Admitted, Error> {
        self.admit_operation(bearer, Operation::Tool(tool), arguments).await
    }

    /// Checks the token alone, for a request that runs no tool. It spends nothing.
    ///
    /// # Errors
    ///
    /// The token is missing, forged, expired, revoked or halted, or the store is down.
    pub async fn authenticate(&self, bearer: &str) -> Result<Caller, Error> {
        let caller = self.identify(bearer).await?;
        caller.cached.check_usable(steps::now())?;
        Ok(caller)
    }

    /// Keeps the `tools` that the bearer [may call](Caller::may_call). `name_of` gives a tool's name.
    ///
    /// ```
    /// # async fn run(guard: ig_guard::Guard, bearer: &str) -> Result<(), ig_guard::Error> {
    /// let shown = guard.filter_tools(bearer, ["read_file", "write_file"], |name| name).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`authenticate`](Self::authenticate).
    pub async fn filter_tools<T>(
        &self,
        bearer: &str,
        tools: impl IntoIterator<Item = T>,
        name_of: impl Fn(&T) -> &str,
    ) -> Result<Vec<T>, Error> {
        let caller = self.authenticate(bearer).await?;
        Ok(tools.into_iter().filter(|tool| caller.may_call(name_of(tool))).collect())
    }

    /// Gives back what a call spent, when it is certain that the tool did not run.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and the call may stay charged.
    pub async fn refund(&self, call: Admitted) -> Result<(), StoreError> {
        call.bill.refund(&*self.counters, call.charged_at).await
    }

    /// Revokes every token with this `jti`: the root token, its children and their renewals.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and the tokens may still work.
    pub async fn revoke(&self, jti: &str, reason: &str) -> Result<(), StoreError> {
        let revoked_at = steps::now().to_seconds();
        let revocation =
            Revocation { id: jti.into(), tenant: None, reason: reason.into(), revoked_at };
        self.revocations.revoke(revocation).await
    }

    /// Revokes `token`, its renewals and all tokens derived from them. Its ancestors stay valid.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and the tokens may still work.
    pub async fn revoke_token(&self, token: &Token, reason: &str) -> Result<(), StoreError> {
        let jti = &token.header().id;
        // A token with no caveats is the root of its whole family.
        if token.caveats().is_empty() {
            return self.revoke(jti, reason).await;
        }
        self.revoke(&steps::child_id(jti, &token.renewal_id()), reason).await?;
        self.revoke(&steps::child_id(jti, &token.fingerprint()), reason).await
    }

    /// Halts everyone, a tenant or an agent, until the switch is released.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and calls may still pass.
    pub async fn engage_kill_switch(&self, target: Target, reason: &str) -> Result<(), StoreError> {
        let set_at = steps::now().to_seconds();
        let switch =
            KillSwitch { target, reason: reason.into(), set_at, set_by: "ig-guard".into() };
        self.revocations.engage(switch).await
    }

    /// Releases the kill switch with exactly this target.
    ///
    /// # Errors
    ///
    /// The store gave no answer, and the switch may still be engaged.
    pub async fn release_kill_switch(&self, target: Target) -> Result<(), StoreError> {
        self.revocations.release(target).await
    }

    pub(crate) async fn admit_operation(
        &self,
        bearer: &str,
        operation: Operation<'_>,
        arguments: impl Arguments,
    ) -> Result<Admitted, Error> {
        let caller = self.identify(bearer).await?;
        let now = steps::now();
        let bill = caller.cached.permit(operation, caller.price_of(operation), now)?;
        caller.check_arguments(operation, arguments)?;
        if let Some(sweeper) = &self.sweeper {
            sweeper.sweep_if_due(now).await?;
        }
        bill.charge(&*self.counters, now).await?;
        Ok(Admitted { caller, bill, charged_at: now })
    }

    async fn identify(&self, bearer: &str) -> Result<Caller, Error> {
        let cached = self.tokens.verify(bearer_token_any_case(bearer).unwrap_or(bearer.trim()))?;
        cached.check_standing(&*self.revocations).await?;
        Ok(Caller { cached, prices: Arc::clone(&self.prices) })
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").field("prices", &self.prices).finish_non_exhaustive()
    }
}
