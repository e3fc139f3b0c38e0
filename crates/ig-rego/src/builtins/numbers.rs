//! Arithmetic. As in OPA, it is exact on whole numbers, and floating point otherwise.

use num_bigint::BigInt;

use super::context::{Context, Refusal};
use crate::value::Value;
use crate::value::float::Float;
use crate::value::number::Number;

/// OPA multiplies a list with less precision than it does two numbers.
const PRODUCT_PRECISION: u64 = 53;

pub(super) fn add(a: &Value, b: &Value) -> Option<Value> {
    arithmetic(a, b, i64::checked_add, |a, b| a + b, |a, b| a.plus(&b))
}

pub(super) fn subtract(a: &Value, b: &Value) -> Option<Value> {
    arithmetic(a, b, i64::checked_sub, |a, b| a - b, Float::minus)
}

pub(super) fn multiply(a: &Value, b: &Value) -> Option<Value> {
    arithmetic(a, b, i64::checked_mul, |a, b| a * b, |a, b| a.times(&b))
}

pub(super) fn divide(a: &Value, b: &Value) -> Option<Value> {
    if let Some((a, b)) = a.as_i64().zip(b.as_i64())
        && a != 0
        && a.checked_rem(b) == Some(0)
    {
        return Some((a / b).into());
    }
    from_float(&float(a)?.over(&float(b)?)?)
}

pub(super) fn remainder(a: &Value, b: &Value) -> Option<Value> {
    on_whole(a, b, |a, b| (b != BigInt::ZERO).then(|| a % b))
}

/// Uses the cheapest of three ways that applies.
fn arithmetic(
    a: &Value,
    b: &Value,
    on_small: fn(i64, i64) -> Option<i64>,
    on_large: fn(BigInt, BigInt) -> BigInt,
    on_floats: fn(Float, Float) -> Float,
) -> Option<Value> {
    if let Some(result) = a.as_i64().zip(b.as_i64()).and_then(|(a, b)| on_small(a, b)) {
        return Some(result.into());
    }
    match whole(a).zip(whole(b)) {
        Some((a, b)) => from_whole(&on_large(a, b)),
        None => from_float(&on_floats(float(a)?, float(b)?)),
    }
}

pub(super) fn on_whole(
    a: &Value,
    b: &Value,
    operation: fn(BigInt, BigInt) -> Option<BigInt>,
) -> Option<Value> {
    from_whole(&operation(whole(a)?, whole(b)?)?)
}

pub(super) fn shift_left(number: &Value, bits: &Value) -> Option<Value> {
    on_whole(number, bits, |number, bits| Some(number << u16::try_from(bits).ok()?))
}

pub(super) fn shift_right(number: &Value, bits: &Value) -> Option<Value> {
    on_whole(number, bits, |number, bits| Some(number >> u32::try_from(bits).ok()?))
}

pub(super) fn sum(numbers: &Value) -> Option<Value> {
    if let Some(total) =
        numbers.items()?.try_fold(0_i64, |total, item| total.checked_add(item.as_i64()?))
    {
        return Some(total.into());
    }
    if let Some(total) = numbers.items()?.map(whole).sum::<Option<BigInt>>() {
        return from_whole(&total);
    }
    let zero = Float::new(&Number::Integer(0));
    from_float(&numbers.items()?.try_fold(zero, |total, item| Some(total.plus(&float(item)?)))?)
}

pub(super) fn product(numbers: &Value) -> Option<Value> {
    if numbers.items()?.all(|item| whole(item).is_some()) {
        return numbers.items()?.try_fold(1_i64.into(), |total, item| multiply(&total, item));
    }
    let one = Float::with_precision(&Number::Integer(1), PRODUCT_PRECISION);
    from_float(&numbers.items()?.try_fold(one, |total, item| Some(total.times(&float(item)?)))?)
}

pub(super) fn abs(number: &Value) -> Option<Value> {
    match number.as_i64().and_then(i64::checked_abs) {
        Some(magnitude) => Some(magnitude.into()),
        None => from_float(&float(number)?.with_sign(false)),
    }
}

pub(super) fn round(number: &Value) -> Option<Value> {
    let is_negative = number.as_number()?.nearest() < 0.0;
    let half = Float::new(&Number::parse("0.5")?).with_sign(is_negative);
    from_whole(&float(number)?.plus(&half).truncated())
}

pub(super) fn ceil(number: &Value) -> Option<Value> {
    round_towards(number, 1)
}

pub(super) fn floor(number: &Value) -> Option<Value> {
    round_towards(number, -1)
}

fn round_towards(number: &Value, direction: i8) -> Option<Value> {
    let is_negative = number.as_number()?.nearest() < 0.0;
    let float = float(number)?;
    let truncated = float.truncated();
    // Between -1 and 0, OPA's result is one too high. Fail rather than copy or contradict it.
    if is_negative && truncated == BigInt::ZERO {
        return None;
    }
    let moves = !float.is_whole() && is_negative == (direction < 0);
    from_whole(&if moves { truncated + direction } else { truncated })
}

/// The cost check has already bounded the size of the range.
pub(super) fn range(from: &Value, to: &Value, step: &Value) -> Option<Value> {
    let from = i64::try_from(whole(from)?).ok()?;
    let to = i64::try_from(whole(to)?).ok()?;
    let step = whole(step).filter(|step| *step > BigInt::ZERO)?;
    let step = usize::try_from(step).unwrap_or(usize::MAX);
    if from <= to {
        Some(Value::array((from..=to).step_by(step)))
    } else {
        Some(Value::array((to..=from).rev().step_by(step)))
    }
}

pub(super) fn format_int(number: &Value, base: &Value) -> Option<Value> {
    let Value::Number(Number::Integer(base @ (2 | 8 | 10 | 16))) = base else { return None };
    let looks_fractional = number.as_number()?.looks_fractional();
    let whole = if looks_fractional { float(number)?.truncated() } else { whole(number)? };
    Some(whole.to_str_radix(u32::try_from(*base).ok()?).into())
}

pub(super) fn to_number(arguments: &[Value], context: &mut Context<'_>) -> Result<Value, Refusal> {
    match arguments {
        [Value::Null] => Ok(0_i64.into()),
        [Value::Bool(value)] => Ok(i64::from(*value).into()),
        [number @ Value::Number(_)] => Ok(number.clone()),
        [Value::String(text)] if text.parse::<f64>().is_ok() => {
            context.read_number(text).ok_or(Refusal::Inexact)
        }
        _ => Err(Refusal::Argument),
    }
}

fn whole(value: &Value) -> Option<BigInt> {
    value.as_number()?.as_whole()
}

fn float(value: &Value) -> Option<Float> {
    value.as_number().map(Float::new)
}

pub(super) fn from_whole(whole: &BigInt) -> Option<Value> {
    Number::from_whole(whole).map(Value::from)
}

fn from_float(float: &Float) -> Option<Value> {
    float.to_number().map(Value::from)
}
