//! Reads a number that is written in groups, such as `+44 (0)20 7946-0321`.

use crate::detect::checksum;
use crate::text::{Text, is_digit, is_identifier, typographic_separator};

const MOST_GROUPS: usize = 9;
/// No type has more digits, so the rest of a longer run is not worth counting.
const MOST_DIGITS: usize = 40;
/// This many digits without a space make a complete number.
const COMPLETE: usize = 9;

/// Groups of digits, and what joins them.
pub(super) struct Number<'a> {
    pub(super) text: &'a str,
    /// Where it starts, with its `+` or its opening bracket.
    pub(super) start: usize,
    pub(super) first_digit: usize,
    pub(super) end: usize,
    pub(super) digits: usize,
    pub(super) has_plus: bool,
    /// Whether one of its groups is in brackets.
    pub(super) has_brackets: bool,
    groups: usize,
    sizes: [u8; MOST_GROUPS],
    /// Where the group before the last ends.
    previous_end: Option<usize>,
    /// What comes after each group but the last: a space, `-`, `.` or `/`.
    joints: [u8; MOST_GROUPS],
}

impl<'a> Number<'a> {
    pub(super) fn read(text: &'a str, first_digit: usize) -> Self {
        let mut number = Self::open(text, first_digit);
        let mut at = first_digit;
        let mut stretch = 0;
        loop {
            let end = text.run_end(at, MOST_DIGITS, is_digit);
            number.push(end - at, end);
            stretch += end - at;
            let Some((joint, next)) = number.joint_after(at, end) else { return number };
            if joint == b' ' {
                if number.ends_at_space(stretch, next) {
                    return number;
                }
                stretch = 0;
            }
            if let Some(slot) = number.joints.get_mut(number.groups - 1) {
                *slot = joint;
            }
            number.has_brackets |= text.byte(end) == b')';
            at = next;
        }
    }

    /// The number of digits in each group.
    pub(super) fn sizes(&self) -> &[u8] {
        self.sizes.split_at(self.groups.min(MOST_GROUPS)).0
    }

    pub(super) fn joints(&self) -> &[u8] {
        self.joints.split_at(self.groups.clamp(1, MOST_GROUPS) - 1).0
    }

    pub(super) fn is_joined_by(&self, joint: u8) -> bool {
        self.joints().iter().all(|&each| each == joint)
    }

    /// The text from the first digit to the last.
    pub(super) fn written(&self) -> &'a str {
        self.text.piece(self.first_digit..self.end)
    }

    /// The value of the first `count` digits.
    pub(super) fn leading(&self, count: usize) -> u32 {
        let digits = checksum::digits(self.written());
        digits.take(count).fold(0, |value, digit| value * 10 + digit)
    }

    /// Whether it could count seconds, or their fractions, since 1970.
    pub(super) fn is_unix_time(&self) -> bool {
        matches!(self.sizes(), [10 | 13 | 16 | 19]) && matches!(self.leading(2), 10..=19)
    }

    /// Whether it could be a day written as `20240501`, with or without a time.
    pub(super) fn is_compact_date(&self) -> bool {
        matches!(self.sizes(), [8 | 12 | 14 | 17 | 18] | [8, 4 | 6 | 9]) && self.leading(2) == 20
    }

    /// Without its last group, if only a space joined that.
    pub(super) fn shortened(&self) -> Option<Self> {
        if self.joints().last() != Some(&b' ') {
            return None;
        }
        let size = self.sizes().last()?;
        let end = self.previous_end?;
        Some(Self {
            end,
            previous_end: None,
            groups: self.groups - 1,
            digits: self.digits - usize::from(*size),
            ..*self
        })
    }

    /// Takes in the `+` and the bracket that come before the first digit.
    fn open(text: &'a str, first_digit: usize) -> Self {
        let mut start = first_digit;
        let is_closed = || text.byte(text.run_end(first_digit, 6, is_digit)) == b')';
        // How far before the first digit the `+` or its bracket stands.
        let plus_distance = match [2, 1].map(|distance| text.behind(first_digit, distance)) {
            [b'(', b'+'] if is_closed() => Some(2),
            // EDIFACT separates its fields with plus signs.
            [b'+', b'+'] => None,
            [_, b'+'] if !text.follows_identifier(first_digit - 1) => Some(1),
            [b'+', b'('] => Some(2),
            [b'+', b' '] if matches!(text.behind(first_digit, 4), b':' | b'.') => Some(2),
            [_, b'('] if is_closed() && !text.follows_identifier(first_digit - 1) => {
                start -= 1;
                None
            }
            _ => None,
        };
        Self {
            text,
            start: start - plus_distance.unwrap_or(0),
            first_digit,
            end: first_digit,
            digits: 0,
            has_plus: plus_distance.is_some(),
            has_brackets: false,
            groups: 0,
            sizes: [0; MOST_GROUPS],
            previous_end: None,
            joints: [0; MOST_GROUPS],
        }
    }

    fn push(&mut self, size: usize, end: usize) {
        if let Some(slot) = self.sizes.get_mut(self.groups) {
            *slot = size as u8;
            self.previous_end = Some(self.end);
            self.groups += 1;
            self.digits += size;
            self.end = end;
        }
    }

    /// What joins the group at `start..end` to the next one, and where that starts.
    fn joint_after(&self, start: usize, end: usize) -> Option<(u8, usize)> {
        let text = self.text;
        let is_bracketed = text.byte(end) == b')'
            && match self.groups {
                1 => text.piece(self.start..start).contains('('),
                _ => text.behind(start, 1) == b'(',
            };
        let at = end + usize::from(is_bracketed);
        let (joint, size) = match [text.byte(at), text.byte(at + 1), text.byte(at + 2)] {
            // Spaced out, as in `030 / 123456`, only after a dialling prefix.
            [b' ', joint @ (b'-' | b'/'), b' '] if self.has_prefix() && self.digits < 8 => {
                (joint, 3)
            }
            [joint @ (b' ' | b'-' | b'.' | b'/'), ..] => (joint, 1),
            [0x80..=0xff, ..] => typographic_separator(text.after(at, 4))?,
            [b'(', ..] => (b'-', 0),
            _ if is_bracketed => (b'-', 0),
            _ => return None,
        };
        let mut next = at + size;
        if text.byte(next) == b'(' && self.is_dialling_code() {
            let close = text.run_end(next + 1, 5, is_digit);
            next += usize::from(text.byte(close) == b')');
        }
        (is_digit(text.byte(next)) && self.groups < MOST_GROUPS).then_some((joint, next))
    }

    /// Whether it starts as a dialled number does: with `+`, a bracket or a zero.
    pub(super) fn has_prefix(&self) -> bool {
        self.start < self.first_digit || self.text.byte(self.first_digit) == b'0'
    }

    /// Whether the space before `next` separates two numbers, rather than two groups of one number.
    fn ends_at_space(&self, stretch: usize, next: usize) -> bool {
        let text = self.text;
        let is_date =
            matches!(self.sizes(), [4, 2, 2] | [2, 2, 4]) && stretch == 8 && !self.has_plus;
        if is_date || stretch >= COMPLETE && !self.has_plus || stretch > COMPLETE {
            return true;
        }
        let group_end = text.run_end(next, MOST_DIGITS, is_digit);
        let starts_something_else = match (text.byte(group_end), text.byte(group_end + 1)) {
            (b'x' | b'X', b'0'..=b'9') => false,
            (b':', b'0'..=b'9') => true,
            (b'/', b'0'..=b'9') => self.digits > 5,
            (letter, _) => is_identifier(letter),
        };
        let stretch_end =
            text.run_end(next, 16, |byte| is_digit(byte) || matches!(byte, b'-' | b'.'));
        let ahead = text.piece(next..stretch_end).trim_end_matches('.');
        let is_ip_address = ahead.bytes().filter(|&byte| byte == b'.').count() == 3;
        starts_something_else
            || (ahead.len() > COMPLETE + 1 && !self.is_dialling_code())
            || (is_ip_address && !self.has_prefix())
    }

    /// Whether what has been read could be all that is dialled before an area's code.
    fn is_dialling_code(&self) -> bool {
        self.has_prefix() && self.digits <= 6 || matches!(self.written(), "1" | "7" | "8")
    }
}
