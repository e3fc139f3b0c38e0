use alloc::{string::String, vec::Vec};
use core::fmt;

use zeroize::Zeroize;

use crate::constant_time::constant_time_eq;

/// A value that is wiped on drop, hidden from `Debug` and compared in constant time.
///
/// ```
/// let token = ig_core::SecretString::from("hunter2");
/// assert_eq!(format!("{token:?}"), "Secret(..)");
/// assert_eq!(token.expose(), "hunter2");
/// ```
#[derive(Clone, Default)]
pub struct Secret<T: Wipe>(T);

/// Secret text, such as a bearer token.
pub type SecretString = Secret<String>;

/// Secret bytes of any length.
pub type SecretBytes = Secret<Vec<u8>>;

impl<T: Wipe> Secret<T> {
    /// Takes ownership of `value`.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// Borrows the secret value. The caller is responsible for wiping any copy it makes.
    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl<T: Wipe> Drop for Secret<T> {
    fn drop(&mut self) {
        self.0.wipe();
    }
}

impl<T: Wipe> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl<T: Wipe + AsRef<[u8]>> PartialEq for Secret<T> {
    fn eq(&self, other: &Self) -> bool {
        constant_time_eq(self.0.as_ref(), other.0.as_ref())
    }
}

impl<T: Wipe + AsRef<[u8]>> Eq for Secret<T> {}

impl From<String> for SecretString {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for SecretString {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<&String> for SecretString {
    fn from(text: &String) -> Self {
        Self(text.clone())
    }
}

impl From<&SecretString> for SecretString {
    fn from(secret: &SecretString) -> Self {
        secret.clone()
    }
}

impl<'de> serde::Deserialize<'de> for SecretString {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self)
    }
}

/// What a [`Secret`] can hold: text, bytes or a byte array.
///
/// This trait exists because `Zeroize` clears these types one byte at a time, which measurably
/// slows token verification.
pub trait Wipe {
    /// Overwrites the value, and any spare room that it owns, with zeros.
    fn wipe(&mut self);
}

impl<const N: usize> Wipe for [u8; N] {
    fn wipe(&mut self) {
        self.as_mut_slice().zeroize();
    }
}

impl Wipe for Vec<u8> {
    #[inline]
    fn wipe(&mut self) {
        self.resize(self.capacity(), 0);
        self.as_mut_slice().zeroize();
    }
}

impl Wipe for String {
    #[inline]
    fn wipe(&mut self) {
        core::mem::take(self).into_bytes().wipe();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wiping_reaches_bytes_that_were_cut_off() {
        let mut bytes = alloc::vec![7; 40];
        bytes.truncate(8);
        bytes.wipe();
        assert_eq!(bytes, [0; 40]);
    }
}
