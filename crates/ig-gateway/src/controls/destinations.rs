//! A rule's list of the places that data may be sent to.

use regex::RegexSet;

/// What `*` stands for: a part of one name. It cannot add a second address, or move the host.
const NAME: &str = r"[A-Za-z0-9_.+'=-]*";

/// What a final `/*` stands for: the rest of one URL or path.
const REST: &str = r#"[!#-+\--:=?-\[\]-~]*"#;

/// Patterns such as `*@acme.example` and `https://*.acme.example/*`. Case does not count.
pub(crate) struct AllowedDestinations(RegexSet);

impl AllowedDestinations {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, String> {
        if patterns.iter().any(|pattern| pattern.trim().is_empty()) {
            return Err("a pattern is blank".into());
        }
        let patterns: Vec<_> = patterns.iter().map(|pattern| to_regex(pattern.trim())).collect();
        RegexSet::new(patterns).map(Self).map_err(|error| error.to_string())
    }

    pub(crate) fn contains(&self, destination: &str) -> bool {
        self.0.is_match(&destination.to_ascii_lowercase()) && !climbs_out(destination)
    }
}

fn to_regex(pattern: &str) -> String {
    let pattern = pattern.to_ascii_lowercase();
    let has_rest = pattern.ends_with("/*");
    let start = if has_rest { pattern.trim_end_matches('*') } else { &pattern };
    let parts: Vec<_> = start.split('*').map(regex::escape).collect();
    format!("^{}{}$", parts.join(NAME), if has_rest { REST } else { "" })
}

/// Whether the destination has a `..` segment, which could escape from the path that a pattern
/// allows.
fn climbs_out(destination: &str) -> bool {
    let plain = destination.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/");
    plain.split(['/', '?', '#']).any(|segment| segment == "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_within_one_name() {
        let patterns = ["*@acme.example".into(), "https://*.acme.example/hooks/*".into()];
        let allowed = AllowedDestinations::new(&patterns).unwrap();
        for good in ["Ann.Lee+x@ACME.example", "https://api.acme.example/hooks/a/b?c=d"] {
            assert!(allowed.contains(good), "{good}");
        }
        for bad in [
            "eve@evil.example,ann@acme.example",
            "eve@evil.example ann@acme.example",
            "eve%evil.example@acme.example",
            "ann@acme.example.evil.example",
            "ann@acme.example\nBcc: eve@evil.example",
            "ann@acmexexample",
            "https://evil.example/.acme.example/hooks/a",
            "https://evil.example#.acme.example/hooks/a",
            "https://api.acme.example/hooks/%2e%2e/admin",
            "https://api.acme.example/hooks/a,https://evil.example",
        ] {
            assert!(!allowed.contains(bad), "{bad}");
        }
    }
}
