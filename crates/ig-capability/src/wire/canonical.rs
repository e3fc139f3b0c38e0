//! A short cut for tokens that are already canonical and have no escapes, as nearly all are.
//!
//! Their text is what the signature covers, so nothing has to be written again. At the first byte
//! that the canonical writer would not have put there, this reader gives up and leaves the verdict
//! to the general one.

use alloc::{string::String, vec::Vec};

use ig_core::canonical_json::split_plain;

use super::Transcript;
use crate::{Caveat, Header, Token};

pub(super) fn read(json: &str) -> Option<Token> {
    let mut cursor = Cursor(json);
    // A caveat takes about forty bytes after a header and signature of about two hundred.
    let likely_caveats = json.len().saturating_sub(160) / 32;
    let mut transcript = Transcript::with_capacity(json.len(), likely_caveats);
    let mut caveats = Vec::with_capacity(likely_caveats.min(16));

    let header = cursor.header()?;
    transcript.push_unclosed(cursor.read_since(json)?);
    if cursor.skip(",\"cav\":[") {
        loop {
            let start = cursor.0;
            let kind = cursor.after("{\"t\":")?.string()?.into();
            cursor.caveat_fields(caveats.push_mut(Caveat::new(kind)))?;
            transcript.push_unclosed(cursor.read_since(start)?);
            if !cursor.skip("},") {
                break;
            }
        }
        cursor.after("}]")?;
    }
    let signature = cursor.after(",\"sig\":")?.string()?.into();
    (cursor.0 == "}").then_some(Token { header, caveats, transcript, signature })
}

/// The text that is still unread.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn header(&mut self) -> Option<Header> {
        Some(Header {
            version: self.after("{\"v\":")?.non_zero()?,
            id: self.after(",\"jti\":")?.string()?.into(),
            root_id: self.after(",\"root_jti\":")?.string()?.into(),
            issuer: self.after(",\"iss\":")?.string()?.into(),
            tenant: self.after(",\"tenant\":")?.string()?.into(),
            zone: self.after(",\"zone\":")?.string()?.into(),
            subject: self.after(",\"sub\":")?.string()?.into(),
            issued_at: self.after(",\"iat\":")?.non_zero()?,
            not_before: if self.skip(",\"nbf\":") { self.non_zero()? } else { 0 },
        })
    }

    fn caveat_fields(&mut self, caveat: &mut Caveat) -> Option<()> {
        self.optional(",\"tools\":", Self::non_empty_list, &mut caveat.tools)?;
        self.optional(",\"agent\":", Self::non_empty_string, &mut caveat.agent)?;
        self.optional(",\"exp\":", Self::non_zero, &mut caveat.exp)?;
        self.optional(",\"max_calls\":", Self::non_zero, &mut caveat.max_calls)?;
        self.optional(",\"step_up_at\":", Self::non_zero, &mut caveat.step_up_at)?;
        self.optional(",\"callees\":", Self::non_empty_list, &mut caveat.callees)?;
        self.optional(",\"callee_zones\":", Self::non_empty_list, &mut caveat.callee_zones)?;
        self.optional(",\"servers\":", Self::non_empty_list, &mut caveat.servers)?;
        self.optional(",\"rate_per_min\":", Self::non_zero, &mut caveat.rate_per_min)?;
        self.optional(",\"max_cents\":", Self::non_zero, &mut caveat.max_cents)?;
        self.optional(",\"risk_max\":", Self::non_zero, &mut caveat.risk_max)
    }

    #[inline(always)]
    fn optional<T>(&mut self, key: &str, value: fn(&mut Self) -> Option<T>, field: &mut T) -> Option<()> {
        if self.skip(key) {
            *field = value(self)?;
        }
        Some(())
    }

    fn non_empty_list(&mut self) -> Option<Vec<String>> {
        self.after("[")?;
        let mut items = Vec::with_capacity(4);
        loop {
            items.push(self.string()?.into());
            if !self.skip(",") {
                return self.skip("]").then_some(items);
            }
        }
    }

    fn non_empty_string(&mut self) -> Option<String> {
        self.string().filter(|text| !text.is_empty()).map(String::from)
    }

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

    #[inline(always)]
    fn after(&mut self, literal: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(literal)?;
        Some(self)
    }

    #[inline(always)]
    fn skip(&mut self, literal: &str) -> bool {
        self.after(literal).is_some()
    }

    fn read_since(&self, earlier: &'a str) -> Option<&'a str> {
        earlier.get(..earlier.len().checked_sub(self.0.len())?)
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

    fn assert_agreement(json: &[u8]) {
        if let Ok(json) = str::from_utf8(json)
            && let Some(token) = read(json)
        {
            assert_eq!(any_spelling::read(json).ok(), Some(token), "{json}");
        }
    }

    #[test]
    fn takes_every_field() {
        assert_eq!(read(EVERY_FIELD), Some(any_spelling::read(EVERY_FIELD).unwrap()));
    }

    #[test]
    fn agrees_with_the_general_reader_after_any_edit_of_one_byte() {
        let original = EVERY_FIELD.as_bytes();
        for at in 0..original.len() {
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
            at: Index,
            removed in 0..40_usize,
            inserted in "[\u{2028}é\"0-1,\\[\\]{}]{0,2}",
        ) {
            let mut json = EVERY_FIELD.as_bytes().to_vec();
            let at = at.index(json.len());
            json.splice(at..json.len().min(at + removed), inserted.bytes());
            assert_agreement(&json);
        }
    }
}
