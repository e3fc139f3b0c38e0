//! Checks the claims of a JWT whose signature is good.

use ig_gate_traits::{Map, Value};

use super::error::JwtRefusal;

/// The issuer and audience that a token must have.
pub(super) struct Expected {
    pub(super) issuer: String,
    pub(super) audience: String,
}

/// When a token is valid, in seconds since the Unix epoch.
#[derive(Clone, Copy)]
pub(super) struct Lifetime {
    not_before: f64,
    expires: f64,
}

impl Expected {
    pub(super) fn check(&self, claims: &Map<String, Value>) -> Result<(), JwtRefusal> {
        let issuer = claims.get("iss").ok_or(JwtRefusal::Claim("iss"))?;
        if *issuer != *self.issuer {
            return Err(JwtRefusal::Issuer {
                found: issuer.to_string(),
                expected: self.issuer.clone(),
            });
        }
        // Cognito's access tokens have no audience, and name the client that they were issued to.
        let audience =
            claims.get("aud").or(claims.get("client_id")).ok_or(JwtRefusal::Claim("aud"))?;
        let audiences = audience.as_array().map_or(std::slice::from_ref(audience), Vec::as_slice);
        if !audiences.iter().any(|audience| *audience == *self.audience) {
            return Err(JwtRefusal::Audience {
                found: audience.to_string(),
                expected: self.audience.clone(),
            });
        }
        Ok(())
    }
}

impl Lifetime {
    pub(super) fn of(claims: &Map<String, Value>) -> Result<Self, JwtRefusal> {
        let expires = claims.get("exp").and_then(Value::as_f64).ok_or(JwtRefusal::Claim("exp"))?;
        let not_before = match claims.get("nbf") {
            Some(time) => time.as_f64().ok_or(JwtRefusal::Claim("nbf"))?,
            None => f64::MIN,
        };
        Ok(Self { not_before, expires })
    }

    pub(super) fn check(self, now: f64, leeway: f64) -> Result<(), JwtRefusal> {
        if now >= self.expires + leeway {
            return Err(JwtRefusal::Expired { seconds: (now - self.expires) as u64 });
        }
        if now < self.not_before - leeway {
            return Err(JwtRefusal::NotYetValid { seconds: (self.not_before - now) as u64 });
        }
        Ok(())
    }
}
