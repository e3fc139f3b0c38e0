//! The values of HTML's attributes, and the bodies of its styles and scripts.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::tail::Tail;

const MAX_TAG_LEN: usize = 2048;

/// Matches a tag that every renderer treats as one, and that ends any bare URL. It has attributes
/// or ends a line or a cell, and contains nothing at which Markdown could split it.
#[expect(clippy::expect_used, reason = "the pattern is fixed, and tests use it")]
static ENDS_A_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let attribute = r#" +[a-z][a-z0-9-]*(="[^"`()<>|\n]*"|='[^'`()<>|\n]*')?"#;
    let tag = format!("(?i)^<([a-z][a-z0-9]*({attribute})+|br|/(a|div|li|p|td|th)) */?>$");
    Regex::new(&tag).expect("the pattern is valid")
});

/// Where in a tag a browser's tokenizer is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Opened,
    TagName,
    BeforeName,
    Name,
    BeforeValue,
    Quoted(char),
    Unquoted,
}

#[derive(Default)]
pub(super) struct Html {
    /// The active tokenizer states, without duplicates. Any `<` may be the one that opens a tag,
    /// since a code span or comment can hide the others, so all are tracked at once.
    states: Vec<State>,
    tail: Tail,
    is_in_style: bool,
    is_in_script: bool,
    /// The text from the latest `<` on, while it may be a tag.
    tag: Option<String>,
}

impl Html {
    pub(super) fn is_in_value(&self) -> bool {
        let is_value = |state: &State| {
            matches!(state, State::BeforeValue | State::Quoted(_) | State::Unquoted)
        };
        self.is_in_style || self.is_in_script || self.states.iter().any(is_value)
    }

    /// Whether the `>` just read sets what follows apart from any address before it.
    pub(super) fn has_ended_a_word(&mut self) -> bool {
        self.tag.take().is_some_and(|tag| ENDS_A_WORD.is_match(&tag))
    }

    pub(super) fn read(&mut self, char: char) {
        let mut states = Vec::new();
        let opened = (char == '<').then_some(State::Opened);
        for state in self.states.iter().filter_map(|state| state.after(char)).chain(opened) {
            if !states.contains(&state) {
                states.push(state);
            }
        }
        self.states = states;

        if char == '<' {
            self.tag = (!self.tail.ends_with_any(&["\\"])).then(String::new);
        }
        self.tag.take_if(|tag| tag.len() > MAX_TAG_LEN);
        if let Some(tag) = &mut self.tag {
            tag.push(char);
        }

        self.tail.push(char);
        self.is_in_style |= self.tail.ends_with_any(&["<style"]);
        self.is_in_style &= !self.tail.ends_with_any(&["</style>"]);
        self.is_in_script |= self.tail.ends_with_any(&["<script"]);
        self.is_in_script &= !self.tail.ends_with_any(&["</script>"]);
    }
}

impl State {
    /// `None` once the tag has ended, or has turned out to be none.
    fn after(self, char: char) -> Option<Self> {
        let is_space = char.is_ascii_whitespace();
        Some(match self {
            Self::Opened if char.is_ascii_alphabetic() => Self::TagName,
            Self::Opened => return None,
            Self::Quoted(quote) if char == quote => Self::BeforeName,
            Self::Quoted(_) => self,
            _ if char == '>' => return None,
            Self::TagName | Self::BeforeName | Self::Name if char == '/' => Self::BeforeName,
            Self::TagName | Self::BeforeName | Self::Unquoted if is_space => Self::BeforeName,
            Self::BeforeName => Self::Name,
            Self::Name if char == '=' => Self::BeforeValue,
            Self::BeforeValue if matches!(char, '"' | '\'') => Self::Quoted(char),
            Self::BeforeValue if !is_space => Self::Unquoted,
            _ => self,
        })
    }
}
