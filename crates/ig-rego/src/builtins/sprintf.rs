//! `sprintf`, with Go's common verbs. A verb that does not suit its value produces Go's error text,
//! such as `%!d(string=a)`, instead of failing.

use std::iter::Peekable;
use std::str::Chars;

use num_bigint::{BigInt, Sign};

use super::unicode::quoted;
use crate::value::Value;
use crate::value::float::Digits;

/// The greatest width or precision.
pub(super) const MAX_WIDTH: usize = 10_000;

/// A value as OPA hands it to Go.
enum Operand {
    Text(String),
    Integer(BigInt),
    Float(f64),
}

/// What stands between a `%` and its verb.
#[derive(Default)]
struct Options {
    is_left_aligned: bool,
    has_zeros: bool,
    has_plus: bool,
    width: usize,
    precision: Option<usize>,
}

pub(super) fn sprintf(format: &Value, values: &Value) -> Option<Value> {
    let mut operands = values.as_array()?.iter().map(Operand::new);
    let mut symbols = format.as_str()?.chars().peekable();
    let mut text = String::new();
    while let Some(symbol) = symbols.next() {
        if symbol != '%' {
            text.push(symbol);
            continue;
        }
        let options = Options::read(&mut symbols)?;
        match symbols.next().filter(|verb| *verb == '%' || verb.is_ascii_alphabetic())? {
            '%' => text.push('%'),
            verb => match operands.next() {
                Some(operand) => text += &operand?.format(verb, &options)?,
                None => text += &format!("%!{verb}(MISSING)"),
            },
        }
    }

    let unused = operands.map(|operand| operand?.with_type(&Options::default()));
    let unused = unused.collect::<Option<Vec<_>>>()?;
    if !unused.is_empty() {
        text += &format!("%!(EXTRA {})", unused.join(", "));
    }
    Some(text.into())
}

impl Options {
    fn read(symbols: &mut Peekable<Chars<'_>>) -> Option<Self> {
        let mut options = Self::default();
        while let Some(flag) = symbols.next_if(|symbol| matches!(symbol, '-' | '0' | '+')) {
            options.is_left_aligned |= flag == '-';
            options.has_zeros |= flag == '0';
            options.has_plus |= flag == '+';
        }
        options.width = read_number(symbols)?;
        if symbols.next_if_eq(&'.').is_some() {
            options.precision = Some(read_number(symbols)?);
        }
        Some(options)
    }

    fn pad(&self, sign: &str, body: &str, has_zeros: bool) -> String {
        let gap = self.width.saturating_sub(sign.len() + body.chars().count());
        if self.is_left_aligned {
            [sign, body, &" ".repeat(gap)].concat()
        } else if has_zeros {
            [sign, &"0".repeat(gap), body].concat()
        } else {
            [&" ".repeat(gap), sign, body].concat()
        }
    }

    fn sign(&self, is_negative: bool, verb: char) -> &'static str {
        if is_negative {
            "-"
        } else if self.has_plus && verb != 'v' {
            "+"
        } else {
            ""
        }
    }
}

fn read_number(symbols: &mut Peekable<Chars<'_>>) -> Option<usize> {
    let mut number = 0;
    while let Some(digit) = symbols.next_if(char::is_ascii_digit) {
        number = Some(number * 10 + digit.to_digit(10)? as usize)
            .filter(|number| *number <= MAX_WIDTH)?;
    }
    Some(number)
}

impl Operand {
    fn new(value: &Value) -> Option<Self> {
        Some(match value {
            Value::String(text) => Self::Text(text.to_string()),
            Value::Number(number) if number.looks_fractional() => Self::Float(number.nearest()),
            Value::Number(number) => Self::Integer(number.as_whole()?),
            _ => Self::Text(as_rego(value)),
        })
    }

    fn format(&self, verb: char, options: &Options) -> Option<String> {
        match (self, verb) {
            (Self::Text(text), 'v' | 's' | 'q' | 'x' | 'X') => format_text(text, verb, options),
            (Self::Integer(integer), 'v' | 'd' | 'b' | 'o' | 'x' | 'X') => {
                format_integer(integer, verb, options)
            }
            // Go's type for a large integer takes `%s` too.
            (Self::Integer(integer), 's') if i64::try_from(integer).is_err() => {
                format_integer(integer, verb, options)
            }
            (Self::Float(float), 'v' | 'f') => format_float(*float, verb, options),
            (_, 's' | 'd' | 'f' | 't') | (Self::Float(_), 'q') if !options.has_plus => {
                Some(format!("%!{verb}({})", self.with_type(options)?))
            }
            _ => None,
        }
    }

    fn with_type(&self, options: &Options) -> Option<String> {
        let name = match self {
            Self::Text(_) => "string",
            Self::Integer(integer) => i64::try_from(integer).map(|_| "int64").ok()?,
            Self::Float(_) => "float64",
        };
        Some(format!("{name}={}", self.format('v', options)?))
    }
}

fn format_text(text: &str, verb: char, options: &Options) -> Option<String> {
    let cut: String = text.chars().take(options.precision.unwrap_or(usize::MAX)).collect();
    let body = match verb {
        'v' | 's' => cut,
        _ if options.has_plus || options.precision.is_some() => return None,
        'q' => quoted(text),
        'x' => hex::encode(text),
        _ => hex::encode_upper(text),
    };
    Some(options.pad("", &body, options.has_zeros))
}

fn format_integer(integer: &BigInt, verb: char, options: &Options) -> Option<String> {
    let magnitude = integer.magnitude();
    let digits = match verb {
        'b' => format!("{magnitude:b}"),
        'o' => format!("{magnitude:o}"),
        'x' => format!("{magnitude:x}"),
        'X' => format!("{magnitude:X}"),
        _ => magnitude.to_string(),
    };
    // Go formats a large integer by other rules.
    if options.has_plus && i64::try_from(integer).is_err() {
        return None;
    }
    if options.precision == Some(0) && integer.sign() == Sign::NoSign {
        return (!options.has_plus).then(|| options.pad("", "", false));
    }
    let digits = format!("{digits:0>0$}", options.precision.unwrap_or(0));
    let sign = options.sign(integer.sign() == Sign::Minus, verb);
    Some(options.pad(sign, &digits, options.has_zeros && options.precision.is_none()))
}

fn format_float(float: f64, verb: char, options: &Options) -> Option<String> {
    let magnitude = float.abs();
    let body = match (verb, options.precision) {
        ('f', precision) => format!("{magnitude:.0$}", precision.unwrap_or(6)),
        (_, None) => {
            let shortest = format!("{magnitude:e}");
            let (mantissa, exponent) = shortest.split_once('e')?;
            Digits::new(&mantissa.replace('.', ""), exponent.parse::<i64>().ok()? + 1).general()
        }
        _ => return None,
    };
    Some(options.pad(options.sign(float.is_sign_negative(), verb), &body, options.has_zeros))
}

/// `value` as it would be written in a policy.
fn as_rego(value: &Value) -> String {
    let members = || value.values().map(as_rego).collect::<Vec<_>>().join(", ");
    match value {
        Value::Null => "null".into(),
        Value::Bool(value) => value.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(_) => format!("[{}]", members()),
        Value::Set(set) if set.is_empty() => "set()".into(),
        Value::Set(_) => format!("{{{}}}", members()),
        Value::Object(fields) => {
            let fields =
                fields.iter().map(|(key, value)| format!("{}: {}", as_rego(key), as_rego(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
    }
}
