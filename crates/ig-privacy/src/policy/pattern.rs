use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType};
use regex_automata::meta::Regex;

use crate::ConfigError;

const VALUE_GROUP: &str = "value";

/// A user's regular expression.
pub(super) struct Pattern {
    entity: EntityType,
    regex: Regex,
}

impl Pattern {
    pub(super) fn compile(entity: EntityType, pattern: &str) -> Result<Self, ConfigError> {
        let regex = Regex::new(pattern).map_err(|error| {
            let problem = error.syntax_error().map_or(error.to_string(), ToString::to_string);
            // The lines before the last one quote the pattern.
            let problem = problem.lines().last().unwrap_or_default().trim_start_matches("error: ");
            ConfigError::invalid(format_args!("a pattern for {entity}"), problem)
        })?;
        Ok(Self { entity, regex })
    }
}

impl Detector for Pattern {
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
        let detection = |range| Detection::new(self.entity, range, 1.0);
        if self.regex.group_info().all_names().any(|(_, _, name)| name == Some(VALUE_GROUP)) {
            let matches = self.regex.captures_iter(text);
            let values = matches.filter_map(|groups| groups.get_group_by_name(VALUE_GROUP));
            found.extend(values.map(|value| detection(value.range())));
        } else {
            found.extend(self.regex.find_iter(text).map(|value| detection(value.range())));
        }
        Ok(())
    }
}
