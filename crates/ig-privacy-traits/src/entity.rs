use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// A kind of personal data, such as `EMAIL`. Parse a name to make a type of your own.
///
/// ```
/// use ig_privacy_traits::{Class, EntityType};
///
/// let badge: EntityType = "BADGE".parse()?;
/// assert_eq!(badge.default_class(), Class::Sensitive);
/// assert!(EntityType::PASSWORD.is_credential());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityType {
    name: [u8; Self::MAX_LEN],
    len: u8,
}

/// A group of types that can be granted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[expect(clippy::exhaustive_enums, reason = "whoever grants by class must handle each one")]
pub enum Class {
    /// Data that identifies a person, or says how to contact them.
    Pii,
    /// Data that is harmful if disclosed: financial data, government ids and health data.
    Sensitive,
}

/// The text cannot name a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a type's name must be a capital letter followed by capitals, digits or underscores, with at \
     most {} characters in all; PII, SENSITIVE and names that start with BLOCKED are reserved",
    EntityType::MAX_LEN
)]
#[non_exhaustive]
pub struct InvalidEntityType;

macro_rules! built_in {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $($(#[$doc])* pub const $name: Self = Self::from_valid(stringify!($name).as_bytes());)*

        /// Every type that has a constant here.
        pub const BUILT_IN: &[Self] = &[$(Self::$name),*];
    };
}

impl EntityType {
    /// The longest name, in bytes. This bounds a placeholder's length, and so how much a stream
    /// must buffer.
    pub const MAX_LEN: usize = 31;

    built_in! {
            /// A person's name, or part of it.
            PERSON,
            /// A user name that is built from a person's name, such as `ines_okafor_61`.
            USERNAME,
    /// An email address.
            EMAIL,
            /// A phone or fax number.
            PHONE,
            /// A street address.
            ADDRESS,
            /// A date of birth.
            DATE_OF_BIRTH,
            /// An IPv4 or IPv6 address.
            IP_ADDRESS,
            /// A payment card's number.
            CREDIT_CARD,
            /// An international bank account number.
            IBAN,
            /// Any other bank account or routing number.
            BANK_ACCOUNT,
            /// A US social security or individual taxpayer number.
            US_SSN,
            /// Any other number that a state gives a person, passports and driving licences included.
            NATIONAL_ID,
            /// A diagnosis, a medication or a medical record's number.
            HEALTH,
            /// A password, passphrase or PIN.
            PASSWORD,
            /// A payment card's security code (CVV) of three or four digits.
            CARD_SECURITY_CODE,
            /// An API key, access token or other machine secret.
            API_KEY,
            /// A JSON Web Token.
            JWT,
            /// A private key.
            PRIVATE_KEY,
            /// A field that a policy or schema hides without giving it a type.
            FIELD,
            /// Input text that happens to look like a placeholder issued while reading the same
            /// file.
            LITERAL,
            /// Base64 that holds personal data, or a mail's attachment that cannot be read.
            ENCODED,
        }

    /// The name, as it appears in placeholders.
    #[expect(clippy::expect_used, reason = "a name is checked to be ASCII when it is made")]
    pub fn as_str(&self) -> &str {
        let (name, _) = self.name.split_at(self.len.into());
        str::from_utf8(name).expect("a name is ASCII")
    }

    /// Returns the type's class, which a policy may override. Custom types are sensitive.
    pub fn default_class(self) -> Class {
        match self {
            Self::PERSON
            | Self::USERNAME
            | Self::EMAIL
            | Self::PHONE
            | Self::ADDRESS
            | Self::DATE_OF_BIRTH
            | Self::IP_ADDRESS => Class::Pii,
            _ => Class::Sensitive,
        }
    }

    /// Whether this is a credential. Credentials are blocked unless a policy says otherwise.
    pub fn is_credential(self) -> bool {
        matches!(
            self,
            Self::PASSWORD
                | Self::CARD_SECURITY_CODE
                | Self::API_KEY
                | Self::JWT
                | Self::PRIVATE_KEY
        )
    }

    const fn from_valid(text: &[u8]) -> Self {
        let mut name = [0; Self::MAX_LEN];
        let (used, _) = name.split_at_mut(text.len());
        used.copy_from_slice(text);
        Self { name, len: text.len() as u8 }
    }
}

impl FromStr for EntityType {
    type Err = InvalidEntityType;

    fn from_str(name: &str) -> Result<Self, InvalidEntityType> {
        let is_valid = name.len() <= Self::MAX_LEN
            && name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
            && !name.starts_with("BLOCKED")
            && !matches!(name, "PII" | "SENSITIVE");
        is_valid.then(|| Self::from_valid(name.as_bytes())).ok_or(InvalidEntityType)
    }
}

impl fmt::Display for EntityType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for EntityType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for EntityType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for EntityType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
