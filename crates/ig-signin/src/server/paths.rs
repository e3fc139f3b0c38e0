//! Where each endpoint is, under the public URL.

pub(super) const METADATA: &str = "/.well-known/oauth-authorization-server";
pub(super) const AUTHORIZE: &str = "/oauth/authorize";
pub(super) const SIGNED_IN: &str = "/oauth/signed-in";
pub(super) const CONSENT: &str = "/oauth/consent";
pub(super) const TOKEN: &str = "/oauth/token";
pub(super) const REGISTER: &str = "/oauth/register";
pub(super) const REVOKE: &str = "/oauth/revoke";
