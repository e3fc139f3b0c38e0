//! A short cut for the two spellings that nearly every token has: canonical with no escapes, and
//! the same with the Python SDK's space after each comma and colon.
//!
//! At the first byte that neither would have, this reader gives up and leaves the verdict to the
//! general one.

use alloc::{boxed::Box, string::String, vec::Vec};

use ig_core::canonical_json::split_plain;
use serde::Deserialize;

use super::{Transcript, argument_rule};
use crate::{ArgumentRule, Caveat, CaveatKind, Header, Token};

pub(super) fn read(json: &str) -> Option<Token> {
    if json.starts_with("{\"v\": ") { read_as::<true>(json) } else { read_as::<false>(json) }
}

fn read_as<const SPACED: bool>(json: &str) -> Option<Token> {
    let mut cursor = Cursor::<SPACED>(json);
    // A caveat takes about forty bytes, after a header and signature of about two hundred.
    let likely_caveats = (json.len().saturating_sub(160) / 32).min(256);
    let mut caveats = Vec::with_capacity(likely_caveats);
    // Canonical text is what the signature covers, so it need not be written again.
    let mut copied = (!SPACED).then(|| Transcript::with_capacity(json.len(), likely_caveats));
    let mut copy = |from: &str, to: &str| match &mut copied {
        Some(copied) => from.get(..from.len() - to.len()).map(|read| copied.push_unclosed(read)),
        None => Some(()),
    };

    let header = cursor.header()?;
    copy(json, cursor.0)?;
    if cursor.next_key("cav").is_some() {
        cursor.list(|cursor| {
            let start = cursor.0;
            let kind = cursor.after("{")?.key("t")?.string()?.into();
            cursor.caveat_fields(caveats.push_mut(Caveat::new(kind)))?;
            copy(start, cursor.0)?;
            cursor.after("}").map(drop)
        })?;
    }
    let signature = cursor.next_key("sig")?.string()?.into();
    let transcript = copied.unwrap_or_else(|| Transcript::new(&header, &caveats));
    (cursor.0 == "}").then_some(Token { header, caveats, transcript, signature })
}

/// The text that is still unread. Inlining turns each literal below into one comparison.
struct Cursor<'a, const SPACED: bool>(&'a str);

impl<'a, const SPACED: bool> Cursor<'a, SPACED> {
    const COMMA: &'static str = if SPACED { ", " } else { "," };
    const COLON: &'static str = if SPACED { "\": " } else { "\":" };

    fn header(&mut self) -> Option<Header> {
        let mut header = Header {
            version: self.after("{")?.key("v")?.non_zero()?,
            id: self.next_key("jti")?.string()?.into(),
            root_id: self.next_key("root_jti")?.string()?.into(),
            issuer: self.next_key("iss")?.string()?.into(),
            tenant: self.next_key("tenant")?.string()?.into(),
            zone: self.next_key("zone")?.string()?.into(),
            subject: self.next_key("sub")?.string()?.into(),
            issued_at: self.next_key("iat")?.non_zero()?,
            not_before: 0,
        };
        self.optional("nbf", Self::non_zero, &mut header.not_before)?;
        Some(header)
    }

    fn caveat_fields(&mut self, caveat: &mut Caveat) -> Option<()> {
        if caveat.kind == CaveatKind::Argument {
            caveat.argument = Some(self.next_key("arg")?.argument_rule()?);
            return Some(());
        }
        self.optional("tools", Self::non_empty_list, &mut caveat.tools)?;
        self.optional("agent", Self::non_empty_string, &mut caveat.agent)?;
        self.optional("exp", Self::non_zero, &mut caveat.exp)?;
        self.optional("max_calls", Self::non_zero, &mut caveat.max_calls)?;
        self.optional("step_up_at", Self::non_zero, &mut caveat.step_up_at)?;
        self.optional("callees", Self::non_empty_list, &mut caveat.callees)?;
        self.optional("callee_zones", Self::non_empty_list, &mut caveat.callee_zones)?;
        self.optional("servers", Self::non_empty_list, &mut caveat.servers)?;
        self.optional("rate_per_min", Self::non_zero, &mut caveat.rate_per_min)?;
        self.optional("max_cents", Self::non_zero, &mut caveat.max_cents)?;
        self.optional("risk_max", Self::non_zero, &mut caveat.risk_max)
    }

    /// Leaves the rule to serde, and takes it if the text was canonical.
    #[inline(never)]
    fn argument_rule(&mut self) -> Option<Box<ArgumentRule>> {
        let rule = Box::deserialize(&mut serde_json::Deserializer::from_str(self.0)).ok()?;
        let mut canonical = String::with_capacity(128);
        argument_rule::write(&mut canonical, &rule);
        self.after(&canonical).map(|_| rule)
    }

    #[inline(always)]
    fn optional<T>(
        &mut self,
        key: &str,
        value: fn(&mut Self) -> Option<T>,
        field: &mut T,
    ) -> Option<()> {
        if let Some(cursor) = self.next_key(key) {
            *field = value(cursor)?;
        }
        Some(())
    }

    /// Reads a list of at least one item.
    #[inline(always)]
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.after("[")?;
        loop {
            item(self)?;
            if self.after(Self::COMMA).is_none() {
                return self.after("]").map(drop);
            }
        }
    }

    fn non_empty_list(&mut self) -> Option<Vec<String>> {
        let mut items = Vec::with_capacity(4);
        self.list(|cursor| cursor.string().map(|item| items.push(item.into())))?;
        Some(items)
    }

    fn non_empty_string(&mut self) -> Option<String> {
        self.string().filter(|text| !text.is_empty()).map(String::from)
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&'a str> {
        let (text, rest) = split_plain(self.after("\"")?.0);
        self.0 = rest.strip_prefix('"')?;
        Some(text)
    }

    /// Negative numbers are rare enough to leave to the general reader.
    fn non_zero(&mut self) -> Option<i64> {
        let len = self.0.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.0.split_at_checked(len)?;
        self.0 = rest;
        if digits.starts_with('0') { None } else { digits.parse().ok() }
    }

    /// Moves only if a comma and this key come next.
    #[inline(always)]
    fn next_key(&mut self, key: &str) -> Option<&mut Self> {
        self.0 = Self(self.0).after(Self::COMMA)?.key(key)?.0;
        Some(self)
    }

    #[inline(always)]
    fn key(&mut self, key: &str) -> Option<&mut Self> {
        self.after("\"")?.after(key)?.after(Self::COLON)
    }

    #[inline(always)]
    fn after(&mut self, literal: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(literal)?;
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

    use super::{super::any_spelling, *};

    const EVERY_FIELD: &str = concat!(
        r#"{"v":4,"jti":"j","root_jti":"r","iss":"","tenant":"t","zone":"é","sub":"s","iat":10,"#,
        r#""nbf":2,"cav":[{"t":"exp","exp":3},{"t":"x","tools":["a",""],"agent":"b","exp":4,"#,
        r#""max_calls":5,"step_up_at":6,"callees":["c"],"callee_zones":["d"],"servers":["e"],"#,
        r#""rate_per_min":7,"max_cents":9223372036854775807,"risk_max":9}],"sig":"AAAA"}"#
    );

    const EVERY_RULE_FIELD: &str = concat!(
        r#"{"v":4,"jti":"j","root_jti":"r","iss":"","tenant":"t","zone":"z","sub":"s","iat":10,"#,
        r#""cav":[{"t":"argument","arg":{"name":"n","tools":["a"],"equals":true,"#,
        r#""one_of":["\u003c",1],"min":-1,"max":0,"under":"/"}}],"sig":"AAAA"}"#
    );

    fn spellings() -> [String; 3] {
        let spaced = EVERY_FIELD.replace(',', ", ").replace(':', ": ");
        [EVERY_FIELD.into(), spaced, EVERY_RULE_FIELD.into()]
    }

    fn assert_agreement(json: &[u8]) {
        if let Ok(json) = str::from_utf8(json)
            && let Some(token) = read(json)
        {
            assert_eq!(any_spelling::read(json).ok(), Some(token), "{json}");
        }
    }

    #[test]
    fn takes_every_field() {
        for json in spellings() {
            assert_eq!(read(&json), Some(any_spelling::read(&json).unwrap()));
        }
    }

    #[test]
    fn agrees_with_the_general_reader_after_any_edit_of_one_byte() {
        let spellings = spellings().map(String::into_bytes);
        for (original, at) in spellings.iter().flat_map(|it| (0..it.len()).map(move |at| (it, at)))
        {
            let (before, from, after) = (&original[..at], &original[at..], &original[at + 1..]);
            assert_agreement(&[before, after].concat());
            for byte in 0..0x80 {
                assert_agreement(&[before, &[byte], from].concat());
                assert_agreement(&[before, &[byte], after].concat());
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default()
        })]

        #[test]
        fn agrees_with_the_general_reader_after_a_splice(
            json in prop::sample::select(spellings().to_vec()),
            at: Index,
            removed in 0..40_usize,
            inserted in "[\u{2028}é\"0-1,\\[\\]{}]{0,2}",
        ) {
            let mut json = json.into_bytes();
            let at = at.index(json.len());
            json.splice(at..json.len().min(at + removed), inserted.bytes());
            assert_agreement(&json);
        }
    }
}
