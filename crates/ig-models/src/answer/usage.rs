use ig_privacy::json::Node;

use crate::json::Read;

/// Anthropic counts cached tokens apart from the others.
const INPUT_KEYS: [&str; 4] =
    ["prompt_tokens", "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

/// How many tokens a provider says that an exchange took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Those of the request, cached or not.
    pub input_tokens: Option<u64>,
    /// Those of the answer.
    pub output_tokens: Option<u64>,
}

impl Usage {
    /// Reads the `usage` of `holder`. A stream gives running totals.
    pub(super) fn read(&mut self, holder: Node<'_>) {
        let Some(usage) = holder.get("usage") else { return };
        let count = |key: &str| usage.get(key)?.number();
        // A proxy may give the total under OpenAI's name, beside Anthropic's parts.
        let [total, parts @ ..] = INPUT_KEYS.map(count);
        let input = total.or(parts.into_iter().flatten().reduce(u64::saturating_add));
        self.input_tokens = self.input_tokens.max(input);
        let output = count("completion_tokens").or(count("output_tokens"));
        self.output_tokens = self.output_tokens.max(output);
    }
}
