//! Reads a token in any key order, spacing and escaping. This reader decides what is a token.

use alloc::{string::String, vec::Vec};

use ig_core::SecretString;
use ig_core::strict::Object;
use serde::{Deserialize, de::Error};

use super::Transcript;
use crate::{Caveat, CaveatKind, Header, Token};

/// As in Go, a field that is absent or `null` has its zero value.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    v: Option<i64>,
    jti: Option<String>,
    root_jti: Option<String>,
    iss: Option<String>,
    tenant: Option<String>,
    zone: Option<String>,
    sub: Option<String>,
    iat: Option<i64>,
    nbf: Option<i64>,
    cav: Option<Vec<Option<Object<Caveat>>>>,
    sig: Option<SecretString>,
}

pub(super) fn read(json: &str) -> serde_json::Result<Token> {
    let Object::<Fields>(fields) = serde_json::from_str(json)?;
    let header = Header {
        version: fields.v.unwrap_or_default(),
        id: fields.jti.unwrap_or_default(),
        root_id: fields.root_jti.unwrap_or_default(),
        issuer: fields.iss.unwrap_or_default(),
        tenant: fields.tenant.unwrap_or_default(),
        zone: fields.zone.unwrap_or_default(),
        subject: fields.sub.unwrap_or_default(),
        issued_at: fields.iat.unwrap_or_default(),
        not_before: fields.nbf.unwrap_or_default(),
    };
    let caveats = fields.cav.unwrap_or_default().into_iter();
    let caveats: Vec<_> = caveats.map(|caveat| caveat.unwrap_or_default().0).collect();
    // Go drops the field before it checks the signature, and so refuses such a token too.
    if caveats.iter().any(|it| it.argument.is_some() && it.kind != CaveatKind::Argument) {
        return Err(Error::custom("only an argument caveat has the field `arg`"));
    }
    let transcript = Transcript::new(&header, &caveats);
    Ok(Token { header, caveats, transcript, signature: fields.sig.unwrap_or_default() })
}
