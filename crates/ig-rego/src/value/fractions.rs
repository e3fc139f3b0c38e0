//! Refuses a fraction that a tool could confuse with another number.
//!
//! The policy compares numbers exactly, but most tools round them to a 64-bit float. Rounding never
//! reverses an order, but it can make two numbers equal. So a fraction is refused if it rounds to a
//! whole number, or to the same float as a different fraction.

use std::collections::BTreeMap;

use super::Value;
use super::number::{Number, digits_and_exponent};

/// The significant digits of each fraction that has been read, by the bits of its magnitude.
#[derive(Default)]
pub(crate) struct Fractions(BTreeMap<u64, String>);

impl Fractions {
    /// Reads a decimal such as `-12.50e3`. `others` are the fractions that were read elsewhere.
    pub(crate) fn read(&mut self, text: &str, others: &[&Self]) -> Option<Value> {
        let number = Number::parse(text)?;
        if !number.looks_fractional() {
            return Some(number.into());
        }
        let (digits, exponent) = digits_and_exponent(text)?;
        if digits.is_empty() || exponent >= 0 {
            return Some(number.into());
        }

        let bits = number.nearest().abs().to_bits();
        let earlier = others.iter().find_map(|other| other.0.get(&bits)).or(self.0.get(&bits));
        if number.nearest().fract() == 0.0 || earlier.is_some_and(|earlier| *earlier != digits) {
            return None;
        }
        self.0.insert(bits, digits);
        Some(number.into())
    }
}
