use alloc::{string::String, vec::Vec};

use ig_core::SecretString;
use ig_core::canonical_json::{ObjectWriter, write_array, write_string};

use super::argument_rule;
use crate::{Caveat, Header};

/// The canonical JSON of a header and of each caveat, end to end. It holds no secret.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Transcript {
    text: String,
    /// Where the header ends, then where each caveat ends.
    ends: Vec<usize>,
}

impl Transcript {
    pub(crate) fn new(header: &Header, caveats: &[Caveat]) -> Self {
        let mut transcript = Self {
            text: String::with_capacity(192 + 64 * caveats.len()),
            ends: Vec::with_capacity(caveats.len() + 1),
        };
        ObjectWriter::new(&mut transcript.text)
            .integer("v", header.version)
            .string("jti", &header.id)
            .string("root_jti", &header.root_id)
            .string("iss", &header.issuer)
            .string("tenant", &header.tenant)
            .string("zone", &header.zone)
            .string("sub", &header.subject)
            .integer("iat", header.issued_at)
            .omit_zero("nbf", header.not_before)
            .finish();
        transcript.ends.push(transcript.text.len());
        for caveat in caveats {
            transcript.push(caveat);
        }
        transcript
    }

    /// Appends `caveat` and returns its canonical bytes.
    pub(crate) fn push(&mut self, caveat: &Caveat) -> &[u8] {
        let start = self.text.len();
        ObjectWriter::new(&mut self.text)
            .string("t", caveat.kind.as_str())
            .omit_empty_list("tools", &caveat.tools)
            .omit_empty("agent", &caveat.agent)
            .omit_zero("exp", caveat.exp)
            .omit_zero("max_calls", caveat.max_calls)
            .omit_zero("step_up_at", caveat.step_up_at)
            .omit_empty_list("callees", &caveat.callees)
            .omit_empty_list("callee_zones", &caveat.callee_zones)
            .omit_empty_list("servers", &caveat.servers)
            .omit_zero("rate_per_min", caveat.rate_per_min)
            .omit_zero("max_cents", caveat.max_cents)
            .omit_zero("risk_max", caveat.risk_max)
            .finish();
        if let Some(rule) = &caveat.argument {
            self.text.pop();
            argument_rule::write(argument_rule::key(&mut self.text, "arg"), rule);
            self.text.push('}');
        }
        self.ends.push(self.text.len());
        self.between(start, self.text.len()).as_bytes()
    }

    pub(crate) fn header(&self) -> &[u8] {
        self.prefix(0).as_bytes()
    }

    pub(crate) fn caveats(&self) -> impl Iterator<Item = &[u8]> {
        self.caveat_texts().map(str::as_bytes)
    }

    /// The header and the first `caveats` caveats.
    fn prefix(&self, caveats: usize) -> &str {
        self.between(0, self.end_of(caveats))
    }

    /// Returns the text from `start`, which is zero or the end of a part, to the end of the first
    /// `caveats` caveats.
    pub(crate) fn prefix_from(&self, start: usize, caveats: usize) -> &str {
        self.between(start, self.end_of(caveats))
    }

    fn end_of(&self, caveats: usize) -> usize {
        self.ends.get(caveats).copied().unwrap_or(self.text.len())
    }

    pub(crate) fn to_json(&self, signature: &str) -> SecretString {
        // Allocate once, because reallocating would leave an unwiped copy of the signature in
        // memory.
        let mut json =
            String::with_capacity(self.text.len() + self.ends.len() + signature.len() + 32);
        json.push_str(self.prefix(0));
        json.pop();
        if self.ends.len() > 1 {
            json.push_str(",\"cav\":");
            write_array(&mut json, self.caveat_texts(), String::push_str);
        }
        json.push_str(",\"sig\":");
        write_string(&mut json, signature);
        json.push('}');
        json.into()
    }

    fn caveat_texts(&self) -> impl Iterator<Item = &str> {
        self.ends.array_windows().map(|&[start, end]| self.between(start, end))
    }

    #[expect(clippy::string_slice, reason = "every offset is a length that `text` once had")]
    fn between(&self, start: usize, end: usize) -> &str {
        &self.text[start..end]
    }
}
