//! Reads a time by a layout.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use super::parts::{LayoutPart, MONTHS, WEEKDAYS, parts};

pub(crate) fn parse(layout: &str, text: &str) -> Option<DateTime<Utc>> {
    let mut reader = TimeReader { rest: text, month: 1, day: 1, ..TimeReader::default() };
    let mut parts = parts(layout).peekable();
    while let Some(part) = parts.next() {
        match part {
            // A run of spaces in the layout matches any run of spaces, or the end of the text.
            LayoutPart::Plain(' ') => {
                while parts.next_if(|part| matches!(part, LayoutPart::Plain(' '))).is_some() {}
                if !reader.rest.is_empty() {
                    reader.rest = reader.rest.strip_prefix(' ')?.trim_start_matches(' ');
                }
            }
            LayoutPart::Plain(symbol) => reader.rest = reader.rest.strip_prefix(symbol)?,
            LayoutPart::Fraction(pattern) if pattern.ends_with('9') => {
                reader.optional_fraction()?
            }
            LayoutPart::Fraction(pattern) => reader.fraction(pattern.len() - 1)?,
            LayoutPart::Field(field) => {
                reader.field(field)?;
                // Seconds may have a fraction that the layout does not show.
                let next = || parts.clone().find(|part| !matches!(part, LayoutPart::Plain(_)));
                if matches!(field, "05" | "5") && !matches!(next(), Some(LayoutPart::Fraction(_))) {
                    reader.optional_fraction()?;
                }
            }
        }
    }
    reader.finish()
}

#[derive(Default)]
struct TimeReader<'a> {
    rest: &'a str,
    year: u32,
    month: u32,
    day: u32,
    hour: u32,
    minute: u32,
    second: u32,
    nanosecond: u32,
    is_afternoon: Option<bool>,
    /// In seconds east of UTC.
    offset: Option<i64>,
}

impl TimeReader<'_> {
    fn field(&mut self, field: &str) -> Option<()> {
        let least = if field.starts_with('0') { 2 } else { 1 };
        match field {
            "2006" => self.year = self.number(4, 4)?,
            "06" => {
                self.year =
                    self.number(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?
            }
            "January" | "Jan" => self.month = self.name(&MONTHS, field == "Jan")?,
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, field == "Mon")?),
            "01" | "1" => {
                self.month = self.number(least, 2).filter(|month| (1..=12).contains(month))?
            }
            "02" | "2" => self.day = self.number(least, 2)?,
            "_2" => {
                self.eat(" ");
                self.day = self.number(1, 2)?;
            }
            "15" => self.hour = self.number(1, 2).filter(|hour| *hour < 24)?,
            "03" | "3" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(least, 2).filter(|minute| *minute < 60)?,
            "05" | "5" => self.second = self.number(least, 2).filter(|second| *second < 60)?,
            "PM" => self.half_of_day("AM", "PM")?,
            "pm" => self.half_of_day("am", "pm")?,
            // The meaning of any other abbreviation depends on the time zone of the machine that
            // runs OPA.
            "MST" => self.set_offset(0).filter(|()| self.eat("UTC") || self.greenwich())?,
            _ if field.starts_with('Z') && self.eat("Z") => self.set_offset(0)?,
            _ if field.starts_with(['Z', '-']) => self.offset(field)?,
            _ => return None,
        }
        Some(())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn greenwich(&mut self) -> bool {
        self.eat("GMT") && !self.rest.starts_with(['+', '-'])
    }

    fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        let length = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at_checked(length).filter(|_| length >= least)?;
        self.rest = rest;
        digits.parse().ok()
    }

    /// The place, from 1, of the name that is next.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<u32> {
        names.iter().zip(1..).find_map(|(name, place)| {
            let name = if is_short { name.get(..3)? } else { name };
            let (found, rest) = self.rest.split_at_checked(name.len())?;
            found.eq_ignore_ascii_case(name).then(|| self.rest = rest).map(|()| place)
        })
    }

    fn half_of_day(&mut self, morning: &str, afternoon: &str) -> Option<()> {
        let is_afternoon = self.eat(afternoon);
        let is_found = is_afternoon || self.eat(morning);
        (is_found && *self.is_afternoon.get_or_insert(is_afternoon) == is_afternoon).then_some(())
    }

    fn offset(&mut self, field: &str) -> Option<()> {
        let sign = if self.eat("+") { 1 } else { self.eat("-").then_some(-1)? };
        let numbers = field.bytes().filter(u8::is_ascii_digit).count() / 2;
        let mut seconds = 0;
        for (unit, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(numbers) {
            if unit < 3600 && field.contains(':') && !self.eat(":") {
                return None;
            }
            seconds += unit * self.number(2, 2).filter(|number| *number <= most)?;
        }
        self.set_offset(sign * i64::from(seconds))
    }

    /// Fails if the text has named another offset.
    fn set_offset(&mut self, seconds: i64) -> Option<()> {
        (*self.offset.get_or_insert(seconds) == seconds).then_some(())
    }

    fn optional_fraction(&mut self) -> Option<()> {
        let digits = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        match digits.bytes().take_while(u8::is_ascii_digit).count() {
            0 => Some(()),
            length => self.fraction(length),
        }
    }

    fn fraction(&mut self, length: usize) -> Option<()> {
        let (digits, rest) = self.rest.strip_prefix(['.', ','])?.split_at_checked(length)?;
        self.rest = rest;
        self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(())
    }

    fn finish(self) -> Option<DateTime<Utc>> {
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let date = NaiveDate::from_ymd_opt(self.year.try_into().ok()?, self.month, self.day)?;
        let reading = date.and_hms_nano_opt(hour, self.minute, self.second, self.nanosecond)?;
        let offset = TimeDelta::try_seconds(self.offset.unwrap_or(0))?;
        reading.and_utc().checked_sub_signed(offset).filter(|_| self.rest.is_empty())
    }
}
