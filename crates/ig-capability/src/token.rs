use alloc::vec::Vec;
use core::{fmt, str::FromStr};

use ig_core::crypto::{Tag, hmac_sha256};
use ig_core::{KeyRing, MasterKey, Secret, SecretString, base64url};

use crate::wire::{self, TokenFields, Transcript};
use crate::{BuildError, Caveat, CaveatKind, Header, Restrictions, TokenError};

/// A token whose signature nobody has checked: anyone may have written its fields.
///
/// ```
/// use ig_capability::{MasterKey, Mint, Restrictions, Token};
///
/// # let bearer = Mint::new("bot").issue(&MasterKey::generate()?)?.encode().expose().clone();
/// let token: Token = bearer.parse()?;
/// let child = token.attenuate(Restrictions::new().max_calls(1))?;
/// assert_eq!(child.header().id, token.header().id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Token {
    pub(crate) header: Header,
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) transcript: Transcript,
    /// Kept as base64url, so that a token with a damaged signature can still be inspected.
    pub(crate) signature: SecretString,
}

/// The largest token that [`Token::decode_within`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "callers write it as a literal")]
pub struct Limits {
    /// The length of the encoded text. The default is 32 KiB.
    pub bytes: usize,
    /// The number of caveats. The default is 256.
    pub caveats: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 32 << 10, caveats: 256 }
    }
}

impl Token {
    /// Reads a bearer string, within the default [`Limits`]. It needs no key.
    ///
    /// # Errors
    ///
    /// The text is too long, is not base64url, or does not hold the JSON of a token.
    pub fn decode(text: &str) -> Result<Self, TokenError> {
        Self::decode_within(text, Limits::default())
    }

    /// Reads a bearer string.
    ///
    /// Any key order, spacing and escaping is accepted. A field that is unknown, repeated or
    /// spelled in another case is refused, because the signature would not cover it.
    ///
    /// # Errors
    ///
    /// The text is over a limit, is not base64url, or does not hold the JSON of a token.
    pub fn decode_within(text: &str, limits: Limits) -> Result<Self, TokenError> {
        if text.len() > limits.bytes {
            return Err(TokenError::TooLong(limits.bytes));
        }
        let json = base64url::decode(text).map_err(|_| TokenError::NotBase64)?;
        let TokenFields { header, caveats, signature } = wire::read(json)?;
        if caveats.len() > limits.caveats {
            return Err(TokenError::TooManyCaveats(limits.caveats));
        }
        // The signature is checked against the canonical form of the parsed fields, never against
        // the raw input.
        let transcript = Transcript::new(&header, &caveats);
        Ok(Self { header, caveats, transcript, signature })
    }

    /// Checks that a verifier with these limits would read the token. Minting and attenuating
    /// enforce no limits.
    ///
    /// # Errors
    ///
    /// The token is too long, or has too many caveats.
    pub fn fits(&self, limits: Limits) -> Result<(), TokenError> {
        Self::decode_within(self.encode().expose(), limits)?;
        Ok(())
    }

    /// Signs exactly these fields. [`Mint`](crate::Mint) fills them in and checks them for you.
    pub fn sign(key: &MasterKey, header: Header, caveats: Vec<Caveat>) -> Self {
        let transcript = Transcript::new(&header, &caveats);
        let signature = base64url::encode(chain(key, &transcript).expose()).into();
        Self { header, caveats, transcript, signature }
    }

    /// The bearer string. Whoever has it can use the token.
    pub fn encode(&self) -> SecretString {
        base64url::encode(self.to_json().expose()).into()
    }

    /// The canonical JSON, signature included.
    pub fn to_json(&self) -> SecretString {
        self.transcript.to_json(self.signature.expose())
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The caveats, oldest first.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// Whether this is the access token of a sign-in as issued, not attenuated by a holder.
    ///
    /// Such a token has two expiries: first that of the sign-in, and its own as the last caveat.
    pub fn is_access_token(&self) -> bool {
        let is_expiry = |caveat: &Caveat| caveat.kind == CaveatKind::Expiry;
        self.header.signed_in_with().is_some()
            && self.caveats.iter().filter(|caveat| is_expiry(caveat)).count() == 2
            && self.caveats.last().is_some_and(is_expiry)
    }

    /// The Unix second from which it is no longer valid, if it expires.
    pub fn expires_at(&self) -> Option<i64> {
        let expiries = self.caveats.iter().filter(|caveat| caveat.kind == CaveatKind::Expiry);
        expiries.map(|caveat| caveat.exp).min()
    }

    /// What the HMAC chain covers: the canonical header, then each canonical caveat.
    pub fn signed_parts(&self) -> impl Iterator<Item = &[u8]> {
        core::iter::once(self.transcript.header()).chain(self.transcript.caveats())
    }

    /// Makes a narrower child, offline.
    ///
    /// Caveats are appended in the order `tool_allow`, `tool_deny`, `max_calls`, `exp`, the other
    /// built-in types, then the [extra](Restrictions::extra) ones. The child keeps this token's id.
    ///
    /// # Errors
    ///
    /// There is no restriction, one has a mistake such as an empty allow list, or this token's
    /// header or signature is malformed.
    pub fn attenuate(&self, restrictions: Restrictions) -> Result<Self, BuildError> {
        self.header.validate()?;
        let mut link = self.last_link()?;
        let added = restrictions.for_child()?;
        if added.is_empty() {
            return Err(BuildError::NoRestriction);
        }

        let mut child = self.clone();
        for caveat in added {
            let signed = child.transcript.push(&caveat);
            link = hmac_sha256(link.expose(), signed);
            child.caveats.push(caveat);
        }
        child.signature = base64url::encode(link.expose()).into();
        Ok(child)
    }

    /// Returns the position of the key in `keys` that signed the token.
    pub(crate) fn signing_key_index(&self, keys: &KeyRing) -> Result<usize, TokenError> {
        let signature = self.last_link()?;
        let index = keys.iter().position(|key| chain(key, &self.transcript) == signature);
        index.ok_or(TokenError::SignatureMismatch)
    }

    fn last_link(&self) -> Result<Tag, TokenError> {
        let bytes = base64url::decode(self.signature.expose());
        let bytes = Secret::new(bytes.map_err(|_| TokenError::SignatureNotBase64)?);
        let link = bytes.expose().as_array().ok_or(TokenError::SignatureMismatch)?;
        Ok(Secret::new(*link))
    }
}

/// Computes the HMAC chain. Each intermediate link is the signature of a less restricted token, so
/// it is wiped as soon as the next one is computed.
fn chain(key: &MasterKey, transcript: &Transcript) -> Tag {
    let mut link = key.sign(transcript.header());
    for caveat in transcript.caveats() {
        link = hmac_sha256(link.expose(), caveat);
    }
    link
}

impl FromStr for Token {
    type Err = TokenError;

    /// The same as [`Token::decode`].
    fn from_str(text: &str) -> Result<Self, TokenError> {
        Self::decode(text)
    }
}

impl From<&Token> for SecretString {
    /// The bearer string.
    fn from(token: &Token) -> Self {
        token.encode()
    }
}

impl From<Token> for SecretString {
    /// The bearer string.
    fn from(token: Token) -> Self {
        token.encode()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token")
            .field("header", &self.header)
            .field("caveats", &self.caveats)
            .finish_non_exhaustive()
    }
}
