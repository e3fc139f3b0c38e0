//! Who is at the console, and which of the admin API's routes they may use.

use axum::http::Method;
use ig_signin::Person;
use serde::{Deserialize, Serialize};

/// Someone who has signed in, or opened a one-time link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Operator {
    /// The person's name. `None` for whoever opened a one-time link.
    pub name: Option<String>,
    /// What the provider said of them when they signed in.
    #[serde(default)]
    pub person: Option<Person>,
    /// What they may do.
    pub role: Role,
    /// The one tenant that they may see, or `None` for all. The admin API must enforce it.
    pub tenant: Option<String>,
    /// When they signed in or their link was made, in Unix seconds.
    pub admitted_at: i64,
}

/// What an [`Operator`] may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Sees activity and servers, and reveals and decides approvals.
    Reviewer,
    /// Also accepts tools, manages tokens and operates the kill switch.
    Admin,
}

impl Role {
    /// The least role that may use a route under `/v1/admin`. `None` if the console has no use for
    /// the route, so a new one stays closed until it is listed here.
    pub(crate) fn needed_for(method: &Method, path: &str) -> Option<Self> {
        let segments: Vec<&str> = path.split('/').collect();
        match (method.as_str(), segments.as_slice()) {
            ("GET", ["audit", id]) if id.parse::<u64>().is_ok() => Some(Self::Reviewer),
            ("GET", ["audit"] | ["audit", "histogram"])
            | ("GET", ["approvals" | "kill-switch" | "observe" | "servers" | "tools"])
            | ("POST", ["approvals", _, "decide" | "reveal"]) => Some(Self::Reviewer),
            ("GET", ["tokens"])
            | ("POST", ["mint" | "revoke" | "kill-switch"])
            | ("POST", ["kill-switch", "release"] | ["tools", "accept"] | ["tokens", _, "renew"]) => {
                Some(Self::Admin)
            }
            _ => None,
        }
    }

    pub(crate) fn covers(self, needed: Self) -> bool {
        self == Self::Admin || needed == Self::Reviewer
    }
}
