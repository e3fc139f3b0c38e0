use serde::Serialize;

/// What an operator is shown of a server's login. It holds no token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[cfg_attr(not(feature = "oauth"), expect(dead_code, reason = "no server has a login then"))]
pub(crate) enum LoginState {
    NeedsLogin {
        /// What the operator is to run.
        command: String,
    },
    LoggedIn {
        issuer: String,
        scopes: Vec<String>,
        /// The scopes that the server has demanded since, which another login would ask for.
        missing_scopes: Vec<String>,
        /// In Unix seconds. A login that is refreshed has none.
        ends_at: Option<i64>,
    },
    PerUser {
        /// How many people have connected their accounts.
        people: usize,
    },
    /// The store that holds the logins does not answer.
    Unknown,
}
