//! Finds keys and tokens by their well-known prefixes.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::{is_specimen, looks_random};
use crate::detect::confidence;
use crate::detect::lazy_regex::LazyRegex;
use crate::text::marks::{self, BLOCK};
use crate::text::{Text, is_identifier};

pub(crate) const SHORTEST: usize = 19;

/// Signed tokens have three parts, and encrypted ones five.
static JWT: LazyRegex = LazyRegex::new(
    r"ey[JA][\w-]{8,} \. (ey[\w-]{4,} \. [\w-]* | [\w-]* (\.[\w-]+){3} | [\w-]+ \. [\w-]{16,})",
);

/// Prefixes that nothing but a key has.
static VENDOR_KEY: LazyRegex = LazyRegex::new(
    r"(AKIA|ASIA|ABIA|ACCA) [A-Z0-9]{16} \b       # AWS
    | (gh[pousr]_ | github_pat_) \w{16,}           # GitHub
    | gl(pat|ptt|rt|dt|cbt)- [\w-]{16,} (\.\w+\.\w+)?  # GitLab
    | (AIza | GOCSPX- | ya29\.) [\w-]{16,}         # Google
    | (xox[abeoprs] | xapp)- \d [\w-]{10,}         # Slack
    | ([sr]k_(live|test)_ | whsec_) \w{10,}        # Stripe
    | sk-(ant|proj|svcacct|admin|or)- [\w-]{16,}   # Anthropic, OpenAI, OpenRouter
    | sk- [[:alnum:]]{20,}
    | SG\. [\w-]{16,} \. [\w-]{16,}                # SendGrid
    | shp(at|ca|pa|ss)_ [[:xdigit:]]{16,}          # Shopify
    | sq0(atp|csp)- [\w-]{16,}                     # Square
    | do[opr]_v1_ [[:xdigit:]]{16,}                # DigitalOcean
    | pypi-Ag [\w-]{16,}
    | AGE-SECRET-KEY-1 \w{16,}
    ",
);

/// Prefixes that identifiers in code also have, so the rest must look randomly generated.
static SHORT_PREFIXED_KEY: LazyRegex = LazyRegex::new(
    r"(hf | npm | gsk | r8 | sbp | ntn | secret | lin_api | glsa | pul)_ \w{16,}
    | (sk | xai | pplx | tvly | nvapi | PMAK | NRAK | xkeysib | tskey)- [\w-]{16,}
    | (dckr_pat_ | sntry[su]_ | glc_ | ATATT | hv[sb]\. | dp\.(pt|st)\.) [\w=-]{16,}
    | (SK | dapi | key-) [0-9a-f]{32} \b
    ",
);

pub(crate) fn scan(text: &str, stretches: &[Range<usize>], found: &mut Vec<Detection>) {
    for stretch in stretches {
        scan_stretch(text, stretch, found);
    }
}

fn scan_stretch(text: &str, stretch: &Range<usize>, found: &mut Vec<Detection>) {
    let mut at = stretch.start;
    while at + SHORTEST <= stretch.end {
        // A bit stays set where a run of 1 + 1 + 2 + 4 + 8 + 3 token bytes starts.
        let bytes = marks::mask(text, at, |_, byte| is_in_token(byte));
        let long_runs = [1, 2, 4, 8, 3].iter().fold(bytes, |runs, shift| runs & runs >> shift);
        if long_runs == 0 {
            // Only the run at the end of the block can still turn out to be long.
            at += BLOCK - bytes.leading_ones() as usize;
            continue;
        }
        let offset = long_runs.trailing_zeros();
        let start = at + offset as usize;
        let end_in_block = start + (bytes >> offset).trailing_ones() as usize;
        let end = text.run_end(end_in_block, text.len(), is_in_token);
        let detection = token(text, start, end);
        at = detection.as_ref().map_or(end, |detection| end.max(detection.range.end));
        found.extend(detection);
    }
}

fn is_in_token(byte: u8) -> bool {
    is_identifier(byte) | (byte == b'-') | (byte == b'.')
}

fn token(text: &str, run_start: usize, run_end: usize) -> Option<Detection> {
    // Only the start of the run is tried, past an escape or an ellipsis.
    let is_percent_escape =
        text.behind(run_start, 1) == b'%' && text.byte(run_start).is_ascii_digit();
    let start = text.past_escape(run_start) + if is_percent_escape { 2 } else { 0 };
    let start = text.run_end(start, 3, |byte| matches!(byte, b'.' | b'-' | b'_'));
    // Most long runs are hashes and UUIDs, and no prefix starts as they do.
    if text.run_end(start, 3, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) == start + 3 {
        return None;
    }
    let limit = run_end.saturating_sub(start) + 16;
    let (entity, end) = if text.after(start, 2) == "ey" {
        (EntityType::JWT, JWT.end(text, start, limit)?)
    } else {
        let end = VENDOR_KEY.end(text, start, limit).or_else(|| {
            let end = SHORT_PREFIXED_KEY.end(text, start, limit)?;
            looks_random(text.piece(start..end)).then_some(end)
        })?;
        (EntityType::API_KEY, end)
    };
    (!is_specimen(text.piece(start..end)))
        .then(|| Detection::new(entity, start..end, confidence::CERTAIN))
}
