use ig_core::Printable;

/// Why the JWT plugin cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JwtError {
    /// The issuer or audience is missing, so a token meant for another service would pass.
    #[error("an issuer and an audience are required")]
    NoIssuerOrAudience,
    /// The secret has only this many bytes.
    #[error("the secret has {0} bytes, and HS256 needs at least 32")]
    ShortSecret(usize),
    /// The key cannot be used, for this reason.
    #[error("unusable key: {0}")]
    UnusableKey(&'static str),
    /// The key set cannot be loaded, for this reason.
    #[error("cannot load the JWKS: {}", Printable(.0))]
    Jwks(String),
}

impl JwtError {
    pub(super) fn jwks(cause: impl ToString) -> Self {
        Self::Jwks(cause.to_string())
    }
}

/// Which check a JWT failed. The message is for the operator and quotes no reusable credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JwtRefusal {
    /// It is too long, or is not a signed JWT that this plugin can read.
    #[error("it is not a signed JWT of up to 32 KiB with a known algorithm and no `crit` header")]
    Malformed,
    /// None of the keys has its id and its algorithm.
    #[error("the issuer has no key for the algorithm {algorithm} and the kid {id:?}")]
    NoKey {
        /// The `alg` of its header.
        algorithm: String,
        /// The start of the `kid` of its header.
        id: String,
    },
    /// The key set could not be loaded to look up the token's key. This is an outage, not a
    /// refusal.
    #[error(transparent)]
    Unavailable(JwtError),
    /// It was not signed by the key that it names.
    #[error("its signature does not verify")]
    Signature,
    /// It lacks this claim, or has it with the wrong type.
    #[error("it has no usable `{0}`")]
    Claim(&'static str),
    /// It is from another issuer.
    #[error("its `iss` is {:.300}, and the issuer is set to {expected:?}", Printable(found).to_string())]
    Issuer {
        /// The claim, as JSON.
        found: String,
        /// What it must be.
        expected: String,
    },
    /// It is for another service.
    #[error("it is for {:.300}, and the audience is set to {expected:?}", Printable(found).to_string())]
    Audience {
        /// Its `aud`, or else its `client_id`, as JSON.
        found: String,
        /// What it must include.
        expected: String,
    },
    /// Its `exp` has passed.
    #[error("it expired {seconds} seconds ago")]
    Expired {
        /// How long ago.
        seconds: u64,
    },
    /// Its `nbf` is still to come.
    #[error("it is not valid for another {seconds} seconds; check the clocks")]
    NotYetValid {
        /// How long until then.
        seconds: u64,
    },
}
