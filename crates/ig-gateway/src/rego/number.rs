//! Reads numbers so that comparing them gives the answer that their text would.
//!
//! Whole numbers are held exactly, however they are written. A fraction becomes the nearest `f64`.
//! Rounding never reverses an order, but it can make two numbers equal, so a fraction is refused
//! if it rounds to a whole number, or to the same `f64` as a different fraction.

use std::collections::BTreeMap;

use regorus::Value;

use super::error::Failure;

/// The significant digits of each fraction that has been read, by the bits of its magnitude.
#[derive(Default)]
pub(super) struct Fractions(BTreeMap<u64, String>);

impl Fractions {
    /// Reads a decimal such as `-12.50e3`. `others` are the fractions that were read elsewhere.
    pub(super) fn read(&mut self, text: &str, others: &[&Self]) -> Result<Value, Failure> {
        if let Ok(integer) = text.parse::<i64>() {
            return Ok(integer.into());
        }
        let nearest = text.parse::<f64>().ok().filter(|nearest| nearest.is_finite());
        let nearest = nearest.ok_or(Failure::Inexact)?;
        let (digits, exponent) = digits_and_exponent(text).ok_or(Failure::Inexact)?;
        if digits.is_empty() {
            return Ok(0_i64.into());
        }
        // Since `nearest` is finite, there are at most 308 zeros.
        if let Ok(zeros) = usize::try_from(exponent) {
            let sign = if nearest < 0.0 { "-" } else { "" };
            let integer = [sign, &digits, &"0".repeat(zeros)].concat();
            return Value::from_numeric_string(&integer).map_err(|_| Failure::Inexact);
        }

        let bits = nearest.abs().to_bits();
        let earlier = others.iter().find_map(|other| other.0.get(&bits)).or(self.0.get(&bits));
        if nearest.fract() == 0.0 || earlier.is_some_and(|earlier| *earlier != digits) {
            return Err(Failure::Inexact);
        }
        self.0.insert(bits, digits);
        Ok(nearest.into())
    }
}

/// The digits with no zero at either end, and the power of ten to multiply them by.
fn digits_and_exponent(text: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let mantissa = mantissa.trim_start_matches(['-', '+']);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let digits = all.trim_end_matches('0');
    let exponent = i64::from(exponent.parse::<i32>().ok()?)
        + i64::try_from(all.len() - digits.len()).ok()?
        - i64::try_from(fraction.len()).ok()?;
    Some((digits.trim_start_matches('0').into(), exponent))
}
