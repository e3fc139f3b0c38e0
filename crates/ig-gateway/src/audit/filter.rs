//! Which records a query is about.

use std::ops::RangeInclusive;

use ig_client::{AuditEvent, AuditQuery};
use ig_store_traits::UnixMillis;

use super::index::{Block, Field};
use crate::time::parse_rfc_3339;

#[derive(Default)]
pub(crate) struct AuditFilter {
    conditions: Vec<Condition>,
    after_id: Option<u64>,
    before_id: Option<u64>,
    from: Option<UnixMillis>,
    to: Option<UnixMillis>,
}

/// A record meets it if any of `fields` has `value`.
pub(super) struct Condition {
    pub(super) fields: &'static [Field],
    pub(super) value: String,
}

impl AuditFilter {
    pub(crate) fn new(query: AuditQuery) -> Result<Self, &'static str> {
        let time = |text: Option<String>| {
            let problem = "`from` and `to` are times in RFC 3339, such as 2027-01-02T09:00:00Z";
            text.map(|text| parse_query_time(&text).ok_or(problem)).transpose()
        };
        // The index checks the conditions in this order, so the most selective ones come first.
        let wanted: [(&'static [Field], _); 7] = [
            (&[Field::Elevation], query.elevation_id),
            (&[Field::Token, Field::RootToken], query.jti),
            (&[Field::Agent], query.agent_id),
            (&[Field::Tool], query.tool),
            (&[Field::Check], query.check),
            (&[Field::Decision], query.decision),
            (&[Field::Tenant], query.tenant),
        ];
        let conditions = wanted
            .into_iter()
            .filter_map(|(fields, value)| Some(Condition { fields, value: value? }));
        Ok(Self {
            conditions: conditions.collect(),
            after_id: query.after_id,
            before_id: query.before_id,
            from: time(query.from)?,
            to: time(query.to)?,
        })
    }

    pub(crate) fn tenant(&self) -> &str {
        let condition = self.conditions.iter().find(|it| it.fields == [Field::Tenant]);
        condition.map_or("", |condition| &condition.value)
    }

    pub(super) fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    pub(super) fn positions(&self) -> RangeInclusive<u64> {
        let first = self.after_id.unwrap_or(0).saturating_add(1);
        first..=self.before_id.unwrap_or(u64::MAX).saturating_sub(1)
    }

    pub(super) fn from(&self) -> Option<UnixMillis> {
        self.from
    }

    pub(super) fn to(&self) -> Option<UnixMillis> {
        self.to
    }

    pub(super) fn times(&self) -> RangeInclusive<UnixMillis> {
        self.from.unwrap_or(UnixMillis(i64::MIN))..=self.to.unwrap_or(UnixMillis::MAX)
    }

    /// The same filter for other times.
    pub(super) fn between(self, from: UnixMillis, to: UnixMillis) -> Self {
        Self { from: Some(from), to: Some(to), ..self }
    }

    /// Whether the filter has any condition besides a range of positions.
    pub(super) fn is_selective(&self) -> bool {
        !self.conditions.is_empty() || self.has_times()
    }

    /// Whether the time span of `block` overlaps the filter's.
    pub(super) fn may_admit(&self, block: &Block) -> bool {
        !self.has_times() || block.overlaps(&self.times())
    }

    pub(super) fn admits(&self, event: &AuditEvent) -> bool {
        let is_met = |it: &Condition| it.fields.iter().any(|field| field.of(event) == it.value);
        let is_in_time =
            || parse_rfc_3339(&event.ts).is_some_and(|time| self.times().contains(&time));
        self.conditions.iter().all(is_met) && (!self.has_times() || is_in_time())
    }

    fn has_times(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }
}

/// In a query, the `+` of an offset arrives as a space unless it was escaped.
fn parse_query_time(text: &str) -> Option<UnixMillis> {
    parse_rfc_3339(text).or_else(|| {
        let (local, offset) = text.rsplit_once(' ')?;
        parse_rfc_3339(&format!("{local}+{offset}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unescaped_plus_and_a_space_before_the_time_are_read() {
        for text in
            ["1970-01-01T03:00:00 01:00", "1970-01-01 03:00:00 01:00", "1970-01-01 02:00:00Z"]
        {
            assert_eq!(parse_query_time(text), Some(UnixMillis(7_200_000)), "{text}");
        }
    }
}
