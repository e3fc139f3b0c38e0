//! Reading a recorded case, and holding our result against it.

use anyhow::{Context, Result, ensure};
use ig_core::MasterKey;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A recorded case, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Case<'a>(pub(super) &'a Value);

impl<'a> Case<'a> {
    /// The member `key`, which is null if absent.
    pub(super) fn get(self, key: &str) -> Self {
        Self(self.0.get(key).unwrap_or(&Value::Null))
    }

    pub(super) fn expected(self) -> Self {
        self.get("expected")
    }

    pub(super) fn read<T: Deserialize<'a>>(self, key: &str) -> Result<T> {
        T::deserialize(self.get(key).0).with_context(|| format!("the case's {key:?}"))
    }

    pub(super) fn text(self, key: &str) -> Result<&'a str> {
        self.read(key)
    }

    pub(super) fn hex(self, key: &str) -> Result<Vec<u8>> {
        Ok(hex::decode(self.text(key)?)?)
    }

    pub(super) fn list(self, key: &str) -> Result<impl Iterator<Item = Self> + use<'a>> {
        Ok(self.get(key).0.as_array().with_context(|| format!("no list {key:?}"))?.iter().map(Self))
    }

    /// Whether the recorded implementation succeeded. Suites that cannot fail record no `ok`.
    pub(super) fn succeeded(self) -> Result<bool> {
        Ok(self.expected().read::<Option<bool>>("ok")?.unwrap_or(true))
    }

    /// The recorded text `key`, or `None` if the implementation refused.
    pub(super) fn output(self, key: &str) -> Result<Option<&'a str>> {
        self.succeeded()?.then(|| self.expected().text(key)).transpose()
    }

    /// `None` if we refuse the key.
    pub(super) fn master_key(self) -> Result<Option<MasterKey>> {
        Ok(MasterKey::from_weak_bytes(&self.hex("master_key_hex")?).ok())
    }
}

/// The recorded value and ours, for each compared field. A refusal's value is `false`.
#[derive(Default)]
#[must_use]
pub(super) struct Comparison(Vec<Field>);

struct Field {
    name: &'static str,
    recorded: Value,
    ours: Value,
    must_match: bool,
}

impl Comparison {
    pub(super) fn of(
        name: &'static str,
        recorded: impl Into<Value>,
        ours: impl Into<Value>,
    ) -> Self {
        Self::default().and(name, recorded, ours)
    }

    pub(super) fn and(
        mut self,
        name: &'static str,
        recorded: impl Into<Value>,
        ours: impl Into<Value>,
    ) -> Self {
        // TOML has no null for a divergence to state.
        let or_false = |value: Value| if value.is_null() { false.into() } else { value };
        let (recorded, ours) = (or_false(recorded.into()), or_false(ours.into()));
        self.0.push(Field { name, recorded, ours, must_match: true });
        self
    }

    /// Compares a field only where a divergence states it: for a difference that so many cases share
    /// that listing them all would hide their other results.
    pub(super) fn and_if_stated(mut self, name: &'static str, recorded: bool, ours: bool) -> Self {
        self.0.push(Field {
            name,
            recorded: recorded.into(),
            ours: ours.into(),
            must_match: false,
        });
        self
    }

    /// Compares a field that only some recordings hold.
    pub(super) fn and_if_recorded(
        self,
        name: &'static str,
        recorded: Option<impl Into<Value>>,
        ours: impl Into<Value>,
    ) -> Self {
        match recorded {
            Some(recorded) => self.and(name, recorded, ours),
            None => self,
        }
    }

    /// Every field must be as recorded, except those for which a divergence states our result.
    pub(super) fn check(self, divergence: Option<&Map<String, Value>>) -> Result<()> {
        for Field { name, recorded, ours, must_match } in &self.0 {
            match divergence.and_then(|stated| stated.get(*name)) {
                Some(stated) => {
                    ensure!(ours == stated, "{name} is {ours}, but the divergence states {stated}")
                }
                None if !must_match => {}
                None => ensure!(ours == recorded, "{name} is {ours}, but {recorded} was recorded"),
            }
        }
        for stated in divergence.into_iter().flat_map(Map::keys) {
            let differs = self.0.iter().any(|it| it.name == stated && it.recorded != it.ours);
            ensure!(differs, "a divergence is listed for {stated}, which does not differ");
        }
        Ok(())
    }
}

/// The `N` of the first `<word> N` in a recorded error.
pub(super) fn number_after(word: &str, error: &str) -> Option<u64> {
    let (_, rest) = error.split_once(word)?;
    rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
