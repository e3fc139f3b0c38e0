//! Reads TOML, and says where a mistake is.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ig_core::crypto::sha256;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::error::ConfigError;

/// Where the keys of a file are. It does not keep the text, which may hold a credential.
#[derive(Clone, Debug)]
pub(super) struct SettingsFile {
    pub(super) path: PathBuf,
    /// The hash of the text that was parsed.
    pub(super) hash: [u8; 32],
    keys: Vec<Key>,
}

#[derive(Clone, Debug)]
struct Key {
    /// The key's full dotted path, including its enclosing tables.
    path: String,
    line: usize,
    name_span: Range<usize>,
    value_span: Range<usize>,
}

impl SettingsFile {
    /// An error names the file, the line and the key.
    pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<(T, Self), ConfigError> {
        let mistake = |problem| ConfigError::File { path: path.into(), problem };
        let text = fs::read_to_string(path).map_err(|error| mistake(error.to_string()))?;
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_at = |offset| line_ends.partition_point(|end| *end < offset) + 1;
        let mut keys = Vec::new();
        let (table, _errors) = DeTable::parse_recoverable(&text);
        list_keys(table.get_ref(), "", &line_at, &mut keys);

        // The parser's own report quotes the line.
        let value = toml::from_str(&text).map_err(|error| {
            let at = error.span().unwrap_or_default().start;
            let innermost = keys
                .iter()
                .rfind(|key| key.name_span.contains(&at) || key.value_span.contains(&at));
            let key = innermost.map(|key| format!("{}: ", key.path)).unwrap_or_default();
            mistake(format!("line {}: {key}{}", line_at(at), error.message()))
        })?;
        Ok((value, Self { path: path.into(), hash: sha256(text.as_bytes()), keys }))
    }

    pub(super) fn locate(&self, error: ConfigError) -> ConfigError {
        let setting = match &error {
            ConfigError::Invalid { setting, .. } => setting.as_str(),
            ConfigError::MissingFeature { setting, .. } => setting,
            _ => return error,
        };
        let leads_to_it = |key: &&Key| {
            setting
                .strip_prefix(&key.path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        match self.keys.iter().filter(leads_to_it).max_by_key(|key| key.path.len()) {
            Some(Key { line, .. }) => ConfigError::File {
                path: self.path.clone(),
                problem: format!("line {line}: {error}"),
            },
            None => error,
        }
    }
}

fn list_keys(
    table: &DeTable<'_>,
    prefix: &str,
    line_at: &dyn Fn(usize) -> usize,
    keys: &mut Vec<Key>,
) {
    for (key, value) in table {
        let path = [prefix, key.get_ref()].concat();
        let inner = format!("{path}.");
        keys.push(Key {
            path,
            line: line_at(key.span().start),
            name_span: key.span(),
            value_span: value.span(),
        });
        let items = value.get_ref().as_array().into_iter().flatten();
        for nested in items.chain([value]) {
            if let DeValue::Table(table) = nested.get_ref() {
                list_keys(table, &inner, line_at, keys);
            }
        }
    }
}
