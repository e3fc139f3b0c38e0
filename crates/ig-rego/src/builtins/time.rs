//! Builtins on times. A time is in nanoseconds, alone or as `[ns, zone]` or `[ns, zone, layout]`.

use chrono::{
    DateTime, Datelike, FixedOffset, Local, Months, NaiveDateTime, TimeDelta, TimeZone, Timelike,
    Utc,
};
use chrono_tz::Tz;

use super::layout;
use crate::value::Value;

/// The years for which this crate's time zone rules are known to match OPA's.
const ZONE_YEARS: std::ops::Range<i32> = 1970..2100;

#[derive(Clone, Copy)]
enum Zone {
    Utc,
    Local,
    Named(Tz),
}

struct Time<'a> {
    instant: DateTime<Utc>,
    zone: Zone,
    layout: &'a str,
}

impl<'a> Time<'a> {
    fn read(value: &'a Value) -> Option<Self> {
        let parts = value.as_array().unwrap_or(std::slice::from_ref(value));
        let text = |index| parts.get(index).map_or(Some(""), Value::as_str);
        let nanoseconds = i64::try_from(parts.first()?.as_number()?.as_whole()?).ok()?;
        let zone = match text(1)? {
            "" | "UTC" => Zone::Utc,
            "Local" => Zone::Local,
            name => Zone::Named(name.parse().ok()?),
        };
        Some(Self { instant: DateTime::from_timestamp_nanos(nanoseconds), zone, layout: text(2)? })
    }

    /// The time as the clocks of its zone show it.
    fn local(&self) -> Option<DateTime<FixedOffset>> {
        match self.zone {
            Zone::Utc => Some(self.instant.fixed_offset()),
            _ if !ZONE_YEARS.contains(&self.instant.year()) => None,
            Zone::Local => Some(self.instant.with_timezone(&Local).fixed_offset()),
            Zone::Named(zone) => Some(self.instant.with_timezone(&zone).fixed_offset()),
        }
    }
}

impl Zone {
    /// Returns `None` if a clock change, such as daylight saving, skips or repeats this local time.
    fn instant_at(self, reading: NaiveDateTime) -> Option<DateTime<Utc>> {
        match self {
            Self::Utc => Some(reading.and_utc()),
            _ if !ZONE_YEARS.contains(&reading.year()) => None,
            Self::Local => Some(Local.from_local_datetime(&reading).single()?.to_utc()),
            Self::Named(zone) => Some(zone.from_local_datetime(&reading).single()?.to_utc()),
        }
    }
}

pub(super) fn clock(time: &Value) -> Option<Value> {
    let [_, _, _, clock @ ..] = fields(&Time::read(time)?.local()?);
    Some(Value::array(clock))
}

pub(super) fn date(time: &Value) -> Option<Value> {
    let [date @ .., _, _, _] = fields(&Time::read(time)?.local()?);
    Some(Value::array(date))
}

pub(super) fn weekday(time: &Value) -> Option<Value> {
    layout::format("Monday", &Time::read(time)?.local()?, None).map(Value::from)
}

/// A day that the month lacks runs over into the next: a month after 31 January is in March.
pub(super) fn add_date(arguments: &[Value]) -> Option<Value> {
    let [time, years, months, days] = arguments else { return None };
    let time = Time::read(time)?;
    let start = time.local()?.naive_local();
    let months = years.as_i64()?.checked_mul(12)?.checked_add(months.as_i64()?)?;
    let days = days.as_i64()?.checked_add(start.day0().into())?;

    let distance = Months::new(u32::try_from(months.unsigned_abs()).ok()?);
    let first = start.with_day(1)?;
    let first = if months < 0 {
        first.checked_sub_months(distance)
    } else {
        first.checked_add_months(distance)
    };
    let end = first?.checked_add_signed(TimeDelta::try_days(days)?)?;
    time.zone.instant_at(end)?.timestamp_nanos_opt().map(Value::from)
}

/// The years, months, days, hours, minutes and seconds between two times, in the first one's zone.
pub(super) fn diff(first: &Value, second: &Value) -> Option<Value> {
    let first = Time::read(first)?;
    let second = Time { zone: first.zone, ..Time::read(second)? };
    let mut times = [first.local()?, second.local()?];
    times.sort();
    let [earlier, later] = times;

    let limits =
        [None, Some(12), Some(earlier.num_days_in_month().into()), Some(24), Some(60), Some(60)];
    let mut differences = Vec::new();
    let mut borrowed = 0;
    for ((from, to), limit) in fields(&earlier).into_iter().zip(fields(&later)).zip(limits).rev() {
        let difference = to - from - borrowed;
        borrowed = i64::from(difference < 0);
        differences.push(difference + borrowed * limit.unwrap_or(0));
    }
    Some(Value::array(differences.into_iter().rev()))
}

pub(super) fn format(time: &Value) -> Option<Value> {
    let time = Time::read(time)?;
    let abbreviation = match time.zone {
        Zone::Utc => Some("UTC".into()),
        Zone::Local => None,
        Zone::Named(zone) => Some(time.instant.with_timezone(&zone).offset().to_string()),
    };
    let layout = if time.layout.is_empty() { "RFC3339Nano" } else { time.layout };
    layout::format(layout, &time.local()?, abbreviation.as_deref()).map(Value::from)
}

pub(super) fn parse(layout: &Value, text: &Value) -> Option<Value> {
    layout::parse(layout.as_str()?, text.as_str()?)?.timestamp_nanos_opt().map(Value::from)
}

fn fields(time: &DateTime<FixedOffset>) -> [i64; 6] {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i64::from);
    [time.year().into(), month, day, hour, minute, second]
}
