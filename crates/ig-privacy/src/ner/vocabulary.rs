//! Cuts a text into words, and a word into the pieces that the model knows.

use std::ops::Range;

use ig_privacy_traits::DetectorError;
use regex_automata::Input;
use regex_automata::meta::Regex;
use serde::Deserialize;
use tokenizers::Tokenizer;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;

use super::NerError;
use super::files::ModelSource;
use crate::text::Text;

const TOKENIZER: &str = "tokenizer.json";
const VOCABULARY: &str = "vocab.txt";
const SETTINGS: &str = "tokenizer_config.json";

/// Matches one word. BERT's own rule keeps an emoji or a Japanese suffix attached to the name
/// before it, which makes the whole word unknown. Here a word also ends at a symbol, and where a
/// script without spaces starts.
const WORD: &str = r"(?x)
      \[~+\]  # a placeholder that the engine has overwritten
    | \p{Han}
    | \p{Hiragana}+ | [\p{Katakana}ー]+ | \p{Hangul}+ | \p{Thai}+
    | [\p{L}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]
      (?: \p{Cf}*  # such as a soft hyphen
          [\p{L}\p{N}\p{Mn}\p{Mc}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Variation_Selector}]
      )*
    | \S
";

/// A word of over 100 characters always becomes one unknown token, so longer words are truncated.
const LONGEST_WORD_BYTES: usize = 512;

pub(super) struct Vocabulary {
    word: Regex,
    tokenizer: Tokenizer,
    /// The pieces that open and close every window.
    frame: [u32; 2],
}

/// Tokenizer settings that `vocab.txt` does not contain.
#[derive(Default, Deserialize)]
struct Settings {
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
}

impl Vocabulary {
    /// Loads the vocabulary of a model that knows `size` pieces.
    pub(super) fn load(source: &ModelSource, size: usize) -> Result<Self, NerError> {
        // Behind a mirror, the cache does not record that a file is absent. Do not ask each time.
        let has_only_vocabulary = source.has_at_hand(VOCABULARY) && !source.has_at_hand(TOKENIZER);
        let json = if has_only_vocabulary { None } else { source.read(TOKENIZER)? };
        let (file, tokenizer) = match json {
            Some(json) => (TOKENIZER, Tokenizer::from_bytes(json)),
            None => {
                let pieces = source.read(VOCABULARY)?;
                let pieces = pieces.ok_or_else(|| source.missing("tokenizer.json or vocab.txt"))?;
                (VOCABULARY, word_piece(&pieces, Settings::load(source)?))
            }
        };
        tokenizer
            .and_then(|tokenizer| Self::new(tokenizer, size))
            .map_err(|error| NerError::unusable(file, error))
    }

    fn new(mut tokenizer: Tokenizer, size: usize) -> tokenizers::Result<Self> {
        // A saved tokenizer keeps the truncation and the padding that it was trained with.
        tokenizer.with_truncation(None)?.with_padding(None);
        if tokenizer.get_vocab(true).values().any(|&id| id as usize >= size) {
            return Err(format!("it has more than the model's {size} pieces").into());
        }
        let id = |piece| tokenizer.token_to_id(piece).ok_or(format!("it has no {piece}"));
        id("[UNK]")?;
        Ok(Self { word: Regex::new(WORD)?, frame: [id("[CLS]")?, id("[SEP]")?], tokenizer })
    }

    /// The first word or symbol at or after byte `from`.
    pub(super) fn next_word(&self, text: &str, from: usize) -> Option<Range<usize>> {
        self.word.find(Input::new(text).range(from..)).map(|word| word.range())
    }

    /// The pieces of a word. An invisible character has none.
    pub(super) fn pieces(&self, word: &str) -> Result<Vec<u32>, DetectorError> {
        let word = word.after(0, LONGEST_WORD_BYTES);
        // The cause is left out, because it may quote the word.
        let failed = |_| DetectorError::new("the NER model's tokenizer refused a word");
        Ok(self.tokenizer.encode_fast(word, false).map_err(failed)?.get_ids().to_vec())
    }

    /// A window as the model expects it.
    pub(super) fn framed(&self, pieces: impl Iterator<Item = u32>) -> Vec<u32> {
        let [open, close] = self.frame;
        [open].into_iter().chain(pieces).chain([close]).collect()
    }
}

impl Settings {
    fn load(source: &ModelSource) -> Result<Self, NerError> {
        let Some(json) = source.read(SETTINGS)? else { return Ok(Self::default()) };
        serde_json::from_slice(&json).map_err(|error| NerError::unusable(SETTINGS, error))
    }
}

fn word_piece(pieces: &[u8], settings: Settings) -> tokenizers::Result<Tokenizer> {
    let model = WordPiece::builder().vocab(WordPiece::read_bytes(pieces)?).build()?;
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
    let mut normalizer = BertNormalizer::default();
    normalizer.lowercase = settings.do_lower_case.unwrap_or(true);
    normalizer.strip_accents = settings.strip_accents;
    tokenizer.with_normalizer(Some(normalizer))?;
    Ok(tokenizer)
}
