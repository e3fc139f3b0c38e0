//! The floating point that OPA uses for fractions. It has 64 significant bits where `f64` has 53,
//! so that, for example, `0.1 + 0.2 == 0.3` holds.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

use super::number::Number;

const USUAL_PRECISION: u64 = 64;

/// `mantissa` times two to the power `exponent`. A mantissa that is not zero has `precision` bits.
pub(crate) struct Float {
    is_negative: bool,
    mantissa: BigUint,
    exponent: i64,
    precision: u64,
}

impl Float {
    pub(crate) fn new(number: &Number) -> Self {
        Self::with_precision(number, USUAL_PRECISION)
    }

    /// An operation keeps the precision of its left operand.
    pub(crate) fn with_precision(number: &Number, precision: u64) -> Self {
        let (numerator, denominator) = number.ratio();
        let is_negative = number.nearest().is_sign_negative();
        let zero = Self { is_negative, mantissa: BigUint::ZERO, exponent: 0, precision };
        zero.rounded(numerator.magnitude(), denominator.magnitude(), 0)
    }

    pub(crate) fn with_sign(self, is_negative: bool) -> Self {
        Self { is_negative, ..self }
    }

    pub(crate) fn plus(self, other: &Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let scaled = |float: &Self| float.signed_mantissa() << (float.exponent - exponent);
        let sum = scaled(&self) + scaled(other);
        let is_negative = sum.sign() == Sign::Minus || (self.is_negative && other.is_negative);
        self.with_sign(is_negative).rounded(sum.magnitude(), &1_u8.into(), exponent)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        let is_negative = !other.is_negative;
        self.plus(&other.with_sign(is_negative))
    }

    pub(crate) fn times(self, other: &Self) -> Self {
        let product = &self.mantissa * &other.mantissa;
        let exponent = self.exponent + other.exponent;
        let is_negative = self.is_negative != other.is_negative;
        self.with_sign(is_negative).rounded(&product, &1_u8.into(), exponent)
    }

    pub(crate) fn over(self, other: &Self) -> Option<Self> {
        if other.mantissa == BigUint::ZERO {
            return None;
        }
        let dividend = self.mantissa.clone();
        let exponent = self.exponent - other.exponent;
        let is_negative = self.is_negative != other.is_negative;
        Some(self.with_sign(is_negative).rounded(&dividend, &other.mantissa, exponent))
    }

    /// The whole part.
    pub(crate) fn truncated(&self) -> BigInt {
        BigInt::from_biguint(self.sign(), shifted(&self.mantissa, self.exponent))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.mantissa.trailing_zeros().is_none_or(|zeros| zeros.cast_signed() >= -self.exponent)
    }

    /// The shortest decimal that identifies it, unless that is beyond the range of a number.
    pub(crate) fn to_number(&self) -> Option<Number> {
        if self.exponent.abs() > 1200 {
            return None;
        }
        let digits = self.shortest_digits();
        let sign = if self.is_negative { "-" } else { "" };
        let magnitude = if self.is_whole() { digits.plain() } else { digits.general() };
        Number::parse(&format!("{sign}{magnitude}"))
    }

    fn sign(&self) -> Sign {
        if self.is_negative { Sign::Minus } else { Sign::Plus }
    }

    fn signed_mantissa(&self) -> BigInt {
        BigInt::from_biguint(self.sign(), self.mantissa.clone())
    }

    /// The float with this one's sign and precision that is nearest to a ratio times a power of two.
    fn rounded(self, numerator: &BigUint, denominator: &BigUint, exponent: i64) -> Self {
        if *numerator == BigUint::ZERO {
            return Self { mantissa: BigUint::ZERO, exponent: 0, ..self };
        }
        // The quotient gets at least two bits too many, which decide the rounding.
        let scale = (self.precision + 2 + denominator.bits()).saturating_sub(numerator.bits());
        let scaled = numerator << scale;
        let quotient = &scaled / denominator;
        let mut dropped = quotient.bits() - self.precision;
        let mut mantissa = &quotient >> dropped;

        let is_tie =
            quotient.trailing_zeros() == Some(dropped - 1) && &quotient * denominator == scaled;
        if quotient.bit(dropped - 1) && (!is_tie || mantissa.bit(0)) {
            mantissa += 1_u8;
        }
        if mantissa.bits() > self.precision {
            mantissa >>= 1_u8;
            dropped += 1;
        }
        Self { mantissa, exponent: exponent + dropped.cast_signed() - scale.cast_signed(), ..self }
    }

    /// Cuts the exact digits at the first place where they are still nearer to this float than to
    /// its neighbours.
    fn shortest_digits(&self) -> Digits {
        if self.mantissa == BigUint::ZERO {
            return Digits::new("", 0);
        }
        let doubled = &self.mantissa << 1_u8;
        let exact = Digits::of_binary(&doubled, self.exponent - 1);
        let lower = Digits::of_binary(&(&doubled - 1_u8), self.exponent - 1);
        let upper = Digits::of_binary(&(&doubled + 1_u8), self.exponent - 1);
        // Ties round to the even mantissa, so its interval includes both bounds.
        let owns_bounds = !self.mantissa.bit(0);

        for length in 1..=exact.digits.len() {
            let [low, digit, high] = [&lower, &exact, &upper].map(|digits| digits.at(length - 1));
            let may_go_down = low != digit || (owns_bounds && length == lower.digits.len());
            let is_below_upper = digit + 1 < high || length < upper.digits.len();
            let may_go_up = digit != high && (owns_bounds || is_below_upper);
            if may_go_down || may_go_up {
                let goes_up = may_go_up && (!may_go_down || exact.rounds_up_at(length));
                return exact.cut(length, goes_up);
            }
        }
        exact
    }
}

fn shifted(value: &BigUint, bits: i64) -> BigUint {
    if bits < 0 { value >> bits.unsigned_abs() } else { value << bits }
}

/// A magnitude in decimal: `0.digits` times ten to the power `point`.
pub(crate) struct Digits {
    digits: String,
    point: i64,
}

impl Digits {
    pub(crate) fn new(digits: &str, point: i64) -> Self {
        Self { digits: digits.trim_end_matches('0').into(), point }
    }

    /// As Go's `%g` writes it, with an exponent if it is small or has over six whole digits.
    pub(crate) fn general(&self) -> String {
        let exponent = self.point - 1;
        match self.digits.split_at_checked(1) {
            Some(_) if (-4..6).contains(&exponent) => self.plain(),
            Some((first, "")) => format!("{first}e{exponent:+03}"),
            Some((first, rest)) => format!("{first}.{rest}e{exponent:+03}"),
            None => "0".into(),
        }
    }

    fn plain(&self) -> String {
        let width = self.point.unsigned_abs() as usize;
        match self.digits.split_at_checked(width) {
            _ if self.digits.is_empty() => "0".into(),
            _ if self.point <= 0 => format!("0.{}{}", "0".repeat(width), self.digits),
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{:0<width$}", self.digits),
        }
    }

    fn of_binary(mantissa: &BigUint, exponent: i64) -> Self {
        // Dividing by two is multiplying by five and moving the point.
        let halvings = exponent.min(0).unsigned_abs() as u32;
        let digits =
            (shifted(mantissa, exponent.max(0)) * BigUint::from(5_u8).pow(halvings)).to_string();
        Self::new(&digits, digits.len() as i64 - i64::from(halvings))
    }

    fn at(&self, index: usize) -> u8 {
        self.digits.as_bytes().get(index).map_or(0, |digit| digit - b'0')
    }

    fn rounds_up_at(&self, length: usize) -> bool {
        match self.at(length).cmp(&5) {
            Ordering::Equal if self.digits.len() == length + 1 => self.at(length - 1) % 2 == 1,
            order => order.is_ge(),
        }
    }

    fn cut(&self, length: usize, goes_up: bool) -> Self {
        let kept: BigUint =
            self.digits.get(..length).and_then(|kept| kept.parse().ok()).unwrap_or_default();
        let digits = (kept + u8::from(goes_up)).to_string();
        Self::new(&digits, self.point + i64::from(digits.len() > length))
    }
}
