//! Implements the plugin traits for `Arc<T>`, so that a host can keep a handle to a plugin that it
//! gives the gate.

use std::sync::Arc;

use crate::*;

#[async_trait]
impl<T: AuthPlugin + ?Sized> AuthPlugin for Arc<T> {
    async fn verify(&self, credential: &str) -> Option<VerifiedClaims> {
        T::verify(self, credential).await
    }

    async fn try_verify(&self, credential: &str) -> Result<Option<VerifiedClaims>, PluginError> {
        T::try_verify(self, credential).await
    }

    fn can_verify(&self) -> bool {
        T::can_verify(self)
    }

    fn check_scope(&self, claims: &VerifiedClaims, scope: &str, is_listed: bool) -> bool {
        T::check_scope(self, claims, scope, is_listed)
    }
}

#[async_trait]
impl<T: RateLimiter + ?Sized> RateLimiter for Arc<T> {
    async fn take(&self, spec: RateSpec, key: RateKey<'_>) -> Result<RateOutcome, PluginError> {
        T::take(self, spec, key).await
    }
}

#[async_trait]
impl<T: EntitlementResolver + ?Sized> EntitlementResolver for Arc<T> {
    async fn resolve(&self, query: EntitlementQuery<'_>) -> Result<bool, PluginError> {
        T::resolve(self, query).await
    }
}

#[async_trait]
impl<T: LiveBinding + ?Sized> LiveBinding for Arc<T> {
    fn tag(&self) -> &str {
        T::tag(self)
    }

    async fn call_action(&self, name: &str, arguments: Vec<Value>) -> Result<Value, ActionError> {
        T::call_action(self, name, arguments).await
    }

    async fn call_action_as(
        &self,
        caller: Option<&VerifiedClaims>,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, ActionError> {
        T::call_action_as(self, caller, name, arguments).await
    }

    fn get_signal(&self, name: &str) -> Result<Value, ActionError> {
        T::get_signal(self, name)
    }

    fn set_signal(&self, name: &str, value: Value) -> Result<(), ActionError> {
        T::set_signal(self, name, value)
    }

    fn scope(&self) -> Option<&str> {
        T::scope(self)
    }

    fn rate_limit(&self) -> Option<RateSpec> {
        T::rate_limit(self)
    }
}
