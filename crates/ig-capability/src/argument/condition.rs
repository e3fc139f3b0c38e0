use alloc::borrow::Cow;
use core::{cell::OnceCell, ops::RangeInclusive};

use super::{literal::Literal, path::PlainPath};

/// What a rule asks of a value.
pub(crate) enum Condition<'a> {
    OneOf(&'a [Literal]),
    Range(RangeInclusive<i128>),
    Under(PlainPath),
}

/// An argument's value, reduced to what conditions need to inspect.
pub(crate) enum Value<'a> {
    String {
        text: Cow<'a, str>,
        /// Cached, so that a long path is parsed once however many rules check it.
        as_path: OnceCell<Option<PlainPath>>,
    },
    Integer(i128),
    Boolean(bool),
    /// An object, a list, `null`, or a number that is not written as an integer of 64 bits.
    Other,
}

/// What is wrong with an argument. It holds neither the value nor what was expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentFault {
    /// The [`Context`](crate::Context) has no arguments.
    #[error("is restricted, and no arguments were given")]
    NotGiven,
    /// The arguments are not JSON that can be judged.
    #[error("is restricted, and the arguments cannot be read as JSON")]
    Unreadable,
    /// The argument is absent.
    #[error("is missing")]
    Missing,
    /// Its key, or one on the way to it, appears again in the same or another case.
    #[error("is ambiguous: a key is repeated, or differs from another only by case")]
    Ambiguous,
    /// It is none of the allowed values.
    #[error("is not an allowed value")]
    NotAllowed,
    /// A range needs an integer.
    #[error("is not an integer of at most 64 bits")]
    NotAnInteger,
    /// It is too small or too large.
    #[error("is outside the allowed range")]
    OutOfRange,
    /// It is not a string that every server would read as the same absolute path.
    #[error(r"is not an absolute path free of .., \, %-escapes and control characters")]
    NotAPlainPath,
    /// It is a path to somewhere else.
    #[error("is not under the allowed path")]
    OutsidePath,
    /// Its text is under the folder, but the file that it names may not be.
    #[error("may lead out of the allowed path through a symbolic link")]
    LinkedOutside,
}

impl Condition<'_> {
    pub(crate) fn judge(&self, value: &Value<'_>) -> Result<(), ArgumentFault> {
        match self {
            Self::OneOf(allowed) if allowed.iter().any(|literal| value.is(literal)) => Ok(()),
            Self::OneOf(_) => Err(ArgumentFault::NotAllowed),
            Self::Range(range) if range.contains(&value.integer()?) => Ok(()),
            Self::Range(_) => Err(ArgumentFault::OutOfRange),
            Self::Under(folder) if value.path()?.is_under(folder) => Ok(()),
            Self::Under(_) => Err(ArgumentFault::OutsidePath),
        }
    }
}

impl<'a> Value<'a> {
    pub(crate) fn string(text: Cow<'a, str>) -> Self {
        Self::String { text, as_path: OnceCell::new() }
    }

    fn is(&self, literal: &Literal) -> bool {
        match (self, literal) {
            (Self::String { text, .. }, Literal::String(expected)) => text == expected,
            (Self::Integer(number), Literal::Integer(expected)) => *number == i128::from(*expected),
            (Self::Boolean(truth), Literal::Boolean(expected)) => truth == expected,
            _ => false,
        }
    }

    fn integer(&self) -> Result<i128, ArgumentFault> {
        match self {
            Self::Integer(number) => Ok(*number),
            _ => Err(ArgumentFault::NotAnInteger),
        }
    }

    fn path(&self) -> Result<&PlainPath, ArgumentFault> {
        let path = match self {
            Self::String { text, as_path } => as_path.get_or_init(|| PlainPath::new(text)).as_ref(),
            _ => None,
        };
        path.ok_or(ArgumentFault::NotAPlainPath)
    }
}
