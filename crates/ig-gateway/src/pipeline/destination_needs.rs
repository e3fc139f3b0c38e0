//! Finds the narrowest setting that would trust a destination, without storing the destination.

use ig_client::Need;
use ig_core::MasterKey;
use ig_core::crypto::hmac_sha256;
use ig_privacy::Occurrence;

use crate::controls::AllowedDestinations;

/// The hash that trusts exactly this destination, and any wider setting that would trust similar
/// ones.
///
/// `sent` is the arguments as the agent wrote them, with their placeholders.
pub(super) fn needs_of(
    destination: &str,
    is_single: bool,
    occurrences: &[Occurrence],
    sent: &str,
    key: &MasterKey,
) -> impl Iterator<Item = Need> + use<> {
    let values = occurrences.iter().filter(|it| is_single && it.stands_for(destination));
    let wider = match values.flat_map(Occurrence::origins).find(|it| it.key().is_some()) {
        Some(origin) => Some(Need::DestinationsFrom(origin.tool().into())),
        None => pattern_for(destination, sent).map(Need::DestinationPattern),
    };
    wider.into_iter().chain([Need::DestinationHash(hash(destination, key))])
}

/// It is keyed, or an address could be guessed from it. As in a pattern, case does not count.
pub(super) fn hash(destination: &str, key: &MasterKey) -> String {
    let key = key.derive(b"ig-gateway destinations", b"hashes");
    let tag = hmac_sha256(key.expose(), destination.to_ascii_lowercase().as_bytes());
    format!("{:.32}", hex::encode(tag.expose()))
}

/// Every address at a destination's domain, or every URL on its host.
fn pattern_for(destination: &str, sent: &str) -> Option<String> {
    let lower = destination.to_ascii_lowercase();
    let (host, pattern) = match lower.split_once("://") {
        Some((scheme, rest)) => {
            let host = rest.split('/').next()?;
            let is_web = matches!(scheme, "http" | "https");
            is_web.then(|| (host, format!("{scheme}://{host}/*")))?
        }
        None => {
            let (_, domain) = lower.split_once('@')?;
            (domain, format!("*@{domain}"))
        }
    };
    let is_name = host.chars().all(|it| it.is_ascii_alphanumeric() || ".-:".contains(it));
    // A host that was restored from a placeholder is part of a protected value, so it must not
    // appear in a pattern.
    let is_in_the_clear = sent.contains(destination);
    let allowed = AllowedDestinations::new(std::slice::from_ref(&pattern)).ok()?;
    (is_name && is_in_the_clear && allowed.contains(destination)).then_some(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_one_domain_or_host_that_the_agent_wrote_out() {
        let pattern = |destination| pattern_for(destination, destination);
        assert_eq!(pattern("Ann@Acme.example").unwrap(), "*@acme.example");
        assert_eq!(
            pattern("https://api.example:8443/a?b=c").unwrap(),
            "https://api.example:8443/*"
        );
        for other in [
            "ann@*",
            "ann@a.example, bo@b.example",
            "https://user:secret@api.example/a",
            "https://api.example?key=secret",
            "https://api.example/a/../b",
            "file:///etc/passwd",
            "#general",
            "+44 20 7946 0321",
        ] {
            assert_eq!(pattern(other), None, "{other}");
        }
        assert_eq!(pattern_for("ann@acme.example", r#"{"to":"[EMAIL_1]"}"#), None);
    }
}
