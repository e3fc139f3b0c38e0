//! Splits a layout into fields and plain text.

#[rustfmt::skip]
pub(super) const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

const NAMED_LAYOUTS: [(&str, &str); 10] = [
    ("ANSIC", "Mon Jan _2 15:04:05 2006"),
    ("UnixDate", "Mon Jan _2 15:04:05 MST 2006"),
    ("RubyDate", "Mon Jan 02 15:04:05 -0700 2006"),
    ("RFC822", "02 Jan 06 15:04 MST"),
    ("RFC822Z", "02 Jan 06 15:04 -0700"),
    ("RFC850", "Monday, 02-Jan-06 15:04:05 MST"),
    ("RFC1123", "Mon, 02 Jan 2006 15:04:05 MST"),
    ("RFC1123Z", "Mon, 02 Jan 2006 15:04:05 -0700"),
    ("RFC3339", "2006-01-02T15:04:05Z07:00"),
    ("RFC3339Nano", "2006-01-02T15:04:05.999999999Z07:00"),
];

/// The fields of a layout. Each is listed before any field that is a prefix of it.
#[rustfmt::skip]
const FIELDS: [&str; 33] = [
    "January", "Jan", "Monday", "Mon", "MST",
    "2006", "002", "__2", "01", "02", "03", "04", "05", "06", "15", "_2", "1", "2", "3", "4", "5",
    "PM", "pm",
    "-070000", "-07:00:00", "-0700", "-07:00", "-07",
    "Z070000", "Z07:00:00", "Z0700", "Z07:00", "Z07",
];

#[derive(Clone, Copy)]
pub(super) enum LayoutPart<'a> {
    Plain(char),
    /// One of [`FIELDS`].
    Field(&'a str),
    /// A point or a comma, and then zeros for a fixed width, or nines if zeros are dropped.
    Fraction(&'a str),
}

pub(super) fn parts(layout: &str) -> impl Iterator<Item = LayoutPart<'_>> + Clone {
    let named = NAMED_LAYOUTS.iter().find(|(name, _)| *name == layout);
    let mut rest = named.map_or(layout, |(_, layout)| layout);
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (part, length) = match (field_at(rest), fraction_at(rest)) {
            (Some(field), _) => (LayoutPart::Field(field), field.len()),
            (_, Some(fraction)) => (LayoutPart::Fraction(fraction), fraction.len()),
            _ => (LayoutPart::Plain(first), first.len_utf8()),
        };
        rest = rest.get(length..)?;
        Some(part)
    })
}

fn field_at(layout: &str) -> Option<&'static str> {
    let field = FIELDS.into_iter().find(|field| layout.starts_with(field))?;
    let after = layout.strip_prefix(field)?;
    // These are plain text in `Janet`, `Month` and `_2006`.
    let is_plain = match field {
        "Jan" | "Mon" => after.starts_with(|symbol: char| symbol.is_ascii_lowercase()),
        "_2" => after.starts_with("006"),
        _ => false,
    };
    (!is_plain).then_some(field)
}

fn fraction_at(layout: &str) -> Option<&str> {
    let digits = layout.strip_prefix(['.', ','])?;
    let digit = digits.chars().next().filter(|digit| matches!(digit, '0' | '9'))?;
    let after = digits.trim_start_matches(digit);
    layout
        .strip_suffix(after)
        .filter(|_| !after.starts_with(|symbol: char| symbol.is_ascii_digit()))
}
