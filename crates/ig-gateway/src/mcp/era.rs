//! Tells a request of 2026-07-28 from one of the revisions before it.

use std::borrow::Cow;

use ig_core::ErrorCode;
use serde_json::Value;

use crate::object::ObjectText;
use crate::protocol::{self, LEGACY, MODERN, meta};
use crate::request::{Method, Request};
use crate::upstream::Abilities;
use crate::verdict::{Denial, Fault};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Era {
    Legacy,
    Modern,
}

impl Era {
    /// `announced` is the revision that the transport names, if it does.
    pub(crate) fn of(request: &Request<'_>, announced: Option<&[u8]>) -> Self {
        let is_legacy = |revision: &[u8]| LEGACY.iter().any(|legacy| legacy.as_bytes() == revision);
        let said = revision_in(request);
        let announced =
            announced.filter(|_| !matches!(request.method, Ok(Method::Initialize { .. })));
        let is_modern = said.is_some_and(|said| !is_legacy(said.as_bytes()))
            || announced.is_some_and(|announced| !is_legacy(announced))
            || matches!(request.method, Ok(Method::Discover));
        if is_modern { Self::Modern } else { Self::Legacy }
    }

    /// The request's method, if this era has it and the request is as the era wants.
    pub(super) fn served<'a>(self, request: &'a Request<'a>) -> Result<&'a Method<'a>, Denial> {
        let method = request.method.as_ref().map_err(Denial::clone);
        let is_unknown =
            matches!(method, Err(Denial::Refused { code: ErrorCode::MethodNotFound, .. }));
        if self == Self::Modern && request.id.is_some() && (method.is_ok() || is_unknown) {
            check_envelope(request)?;
        }
        let only_in = match request.name.as_str() {
            "subscriptions/listen" => Self::Modern,
            "initialize"
            | "ping"
            | "logging/setLevel"
            | "resources/subscribe"
            | "resources/unsubscribe" => Self::Legacy,
            _ => self,
        };
        let elsewhere = || {
            Denial::refused(
                ErrorCode::MethodNotFound,
                format_args!("{:?} is not in this revision", request.name),
            )
        };
        if only_in == self { method } else { Err(elsewhere()) }
    }
}

pub(crate) fn revision_in<'a>(request: &'a Request<'_>) -> Option<Cow<'a, str>> {
    request.meta.string(meta::VERSION)
}

fn check_envelope(request: &Request<'_>) -> Result<(), Fault> {
    let said = &request.meta;
    let revision = revision_in(request).ok_or(Fault::Envelope(meta::VERSION))?;
    said.get(meta::CAPABILITIES)
        .filter(|it| it.starts_with('{'))
        .ok_or(Fault::Envelope(meta::CAPABILITIES))?;
    if said.get(meta::LOG_LEVEL).is_some() && log_level(said).is_none() {
        return Err(Fault::Envelope(meta::LOG_LEVEL));
    }
    if revision == MODERN { Ok(()) } else { Err(Fault::Version(format!("{revision:.100}"))) }
}

pub(super) fn modern_abilities(said: &ObjectText<'_>, allow_roots: bool) -> Abilities {
    let mut abilities = Abilities::default();
    (abilities.is_modern, abilities.log_level) = (true, log_level(said));
    if said.get(meta::CAPABILITIES) != Some("{}") {
        abilities.declare(&said.parse(meta::CAPABILITIES).unwrap_or(Value::Null), allow_roots);
    }
    abilities
}

fn log_level(said: &ObjectText<'_>) -> Option<usize> {
    protocol::severity(&said.parse::<String>(meta::LOG_LEVEL)?)
}
