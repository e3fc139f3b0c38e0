//! Passwords that a command takes as an option, as in `mysql -u app -phunter2`.

use std::iter;
use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::is_stand_in;
use crate::detect::confidence;
use crate::detect::labels::quoted;
use crate::text::{Text, is_digit};

const MOST_ARGUMENTS: usize = 24;
const LONGEST_ARGUMENT: usize = 128;

/// How a program is given its password. The same letter means other things to other programs.
#[derive(Clone, Copy)]
pub(crate) enum PasswordOption {
    /// The password is joined to the option. Alone, the option asks for it.
    Joined(&'static str),
    /// The password follows the option, with or without a space.
    Anywhere(&'static str),
    /// Like `Anywhere`, but only as the first argument, since another command follows.
    First(&'static str),
}

/// The password among the arguments of the program whose name ends at `program_end`.
pub(crate) fn password(
    text: &str,
    program_end: usize,
    option: PasswordOption,
) -> Option<Detection> {
    let program_start = text.run_start(program_end, 32, |byte| byte.is_ascii_graphic());
    let program = text.piece(program_start..program_end);
    // As in `find /var/lib/mysql -print` and `backup.zip`.
    if program.contains(['/', '.']) && !program.contains("bin/") {
        return None;
    }
    let (flag, most) = match option {
        PasswordOption::Joined(flag) | PasswordOption::Anywhere(flag) => (flag, MOST_ARGUMENTS),
        PasswordOption::First(flag) => (flag, 1),
    };
    let mut arguments = arguments(text, program_end).take(most);
    let given = arguments.find(|argument| text.piece(argument.clone()).starts_with(flag))?;
    let range = match option {
        _ if given.len() > flag.len() => value_at(text, given.start + flag.len()),
        PasswordOption::Joined(_) => return None,
        _ => value_at(text, self::arguments(text, given.end).next()?.start),
    };
    let value = text.piece(range.clone());
    // A container may be named after its program: `docker run --name mysql -p3306:3306`.
    let is_port_mapping =
        value.contains(':') && value.bytes().all(|byte| is_digit(byte) || b":.".contains(&byte));
    let is_slot = value.starts_with(['-', '$', '[']) && !value.contains(|it: char| it.is_numeric());
    (!value.is_empty() && !is_port_mapping && !is_slot && !is_stand_in(value))
        .then(|| Detection::new(EntityType::PASSWORD, range, confidence::CUED))
}

/// The words from `at` to the end of the command, which a backslash carries over a line break.
fn arguments(text: &str, mut at: usize) -> impl Iterator<Item = Range<usize>> {
    iter::from_fn(move || {
        let mut start = text.run_end(at, 16, |byte| byte == b' ');
        if start == at {
            return None;
        }
        if text.byte(start) == b'\\' && matches!(text.byte(start + 1), b'\n' | b'\r') {
            start = text.run_end(start + 1, 32, |byte| byte.is_ascii_whitespace());
        }
        at = text.run_end(start, LONGEST_ARGUMENT, |byte| byte > b' ' && !b"|;".contains(&byte));
        (start < at && text.byte(start) != b'&').then_some(start..at)
    })
}

/// The inside of the quotes at `start`, or else the word there.
fn value_at(text: &str, start: usize) -> Range<usize> {
    let is_in_word = |byte| byte > b' ' && !b"|;\"'`\\".contains(&byte);
    quoted(text, start).unwrap_or_else(|| start..text.run_end(start, LONGEST_ARGUMENT, is_in_word))
}
