use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, iter};

use super::escape::{ordinary_len, plain_len, unescape};
use crate::Error;
use crate::text::Text;

/// The deepest nesting allowed, since parsing is recursive. JSON inside a string adds to the depth
/// around it.
const MAX_DEPTH: usize = 512;

/// The values of a JSON text, in the order in which they start. A member is its key, then its value.
pub struct Tree<'a> {
    source: &'a str,
    nodes: Vec<Slot>,
}

/// What kind of value a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "JSON has no other kinds")]
pub enum NodeKind {
    /// An object.
    Object,
    /// An array.
    Array,
    /// A string, which may be a key.
    String {
        /// Whether it contains escapes, so that its source differs from its text.
        has_escapes: bool,
    },
    /// A number.
    Number,
    /// `true`, `false`, `null`, or Python's `NaN`, `Infinity` or `-Infinity`.
    Word,
}

#[derive(Clone, Copy)]
struct Slot {
    kind: NodeKind,
    start: u32,
    end: u32,
    /// The index of the first node that is not inside this one.
    next: u32,
}

/// One value of a [`Tree`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
    slot: Slot,
}

impl<'a> Tree<'a> {
    /// Reads one value, or objects and arrays that each start a line.
    ///
    /// # Errors
    ///
    /// The text is not JSON, or is nested deeper than 512 levels.
    pub fn parse(source: &'a str) -> Result<Self, Error> {
        Self::parse_within(source, MAX_DEPTH)
    }

    fn parse_within(source: &'a str, levels: usize) -> Result<Self, Error> {
        let nodes = Vec::with_capacity((source.len() / 12 + 8).min(1024));
        let mut parser = Parser { source, at: 0, nodes };
        match parser.document(levels) {
            Ok(()) => Ok(Self { source, nodes: parser.nodes }),
            Err(problem) => Err(Error::Json { problem, offset: parser.at }),
        }
    }

    /// Reads `text` if it is an object, an array, or one of those serialised again. `around` is how many
    /// containers it is inside.
    pub(crate) fn nested_in(text: &'a str, around: usize) -> Option<Self> {
        let start = text.trim_ascii_start();
        let start = start.strip_prefix('"').unwrap_or(start);
        if !start.starts_with(['{', '[', '\\']) {
            return None;
        }
        Self::parse_within(text, MAX_DEPTH.saturating_sub(around)).ok()
    }

    /// Returns the top-level values.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.siblings(0..self.nodes.len())
    }

    fn siblings(&self, mut indices: Range<usize>) -> impl Iterator<Item = Node<'_>> + Clone {
        iter::from_fn(move || {
            let index = indices.next()?;
            let slot = *self.nodes.get(index)?;
            indices.start = slot.next as usize;
            Some(Node { tree: self, index, slot })
        })
    }
}

impl<'a> Node<'a> {
    /// What kind of value it is.
    pub fn kind(self) -> NodeKind {
        self.slot.kind
    }

    /// Returns the node's byte range in the source, without a string's quotes.
    pub fn range(self) -> Range<usize> {
        self.slot.start as usize..self.slot.end as usize
    }

    /// Returns the source text in the node's [`range`](Self::range).
    pub fn source(self) -> &'a str {
        self.tree.source.piece(self.range())
    }

    /// All of its source, with a string's quotes.
    pub fn json(self) -> &'a str {
        let Range { start, end } = self.range();
        let quote = usize::from(matches!(self.kind(), NodeKind::String { .. }));
        self.tree.source.piece(start - quote..end + quote)
    }

    /// Its source, with a string's escapes undone.
    pub fn text(self) -> Cow<'a, str> {
        match self.kind() {
            NodeKind::String { has_escapes: true } => unescape(self.source()).into(),
            _ => self.source().into(),
        }
    }

    /// The items of an array.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.tree.siblings(self.index + 1..self.slot.next as usize)
    }

    /// The keys and values of an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut items = self.items();
        iter::from_fn(move || items.next().zip(items.next()))
    }
}

impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tree(..)")
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("kind", &self.kind()).finish_non_exhaustive()
    }
}

type Parsed<T = ()> = Result<T, &'static str>;

struct Parser<'a> {
    source: &'a str,
    at: usize,
    nodes: Vec<Slot>,
}

impl Parser<'_> {
    fn document(&mut self, levels: usize) -> Parsed {
        u32::try_from(self.source.len()).map_err(|_| "it is 4 GiB or longer")?;
        self.eat("\u{feff}");
        loop {
            self.value(levels)?;
            let end = self.at;
            match self.peek() {
                None => return Ok(()),
                Some(b'{' | b'[') if self.source.piece(end..self.at).contains('\n') => {}
                Some(_) => return Err("there is more after the value"),
            }
        }
    }

    fn value(&mut self, levels: usize) -> Parsed {
        let first = self.peek();
        let start = self.at;
        let kind = match first {
            Some(b'"') => return self.string(),
            Some(b'{') => return self.container(NodeKind::Object, "}", levels),
            Some(b'[') => return self.container(NodeKind::Array, "]", levels),
            None => return Err("it ends too soon"),
            Some(b'0'..=b'9') => self.number()?,
            // Python writes the last three.
            _ if ["true", "false", "null", "NaN", "Infinity", "-Infinity"]
                .iter()
                .any(|word| self.eat(word)) =>
            {
                NodeKind::Word
            }
            Some(b'-') => self.number()?,
            Some(_) => return Err("expected a value"),
        };
        self.push(kind, start);
        Ok(())
    }

    fn container(&mut self, kind: NodeKind, close: &str, levels: usize) -> Parsed {
        if levels == 0 {
            return Err("it is nested deeper than 512 levels");
        }
        let index = self.nodes.len();
        self.push(kind, self.at);
        self.at += 1;
        while !self.eat_after_space(close) {
            if self.nodes.len() > index + 1 && !self.eat(",") {
                return Err("expected a comma or a closing bracket");
            }
            if kind == NodeKind::Object {
                self.key()?;
            }
            self.value(levels - 1)?;
        }
        let end = self.at as u32;
        let next = self.nodes.len() as u32;
        if let Some(slot) = self.nodes.get_mut(index) {
            slot.end = end;
            slot.next = next;
        }
        Ok(())
    }

    /// Reads a member's key and its colon.
    fn key(&mut self) -> Parsed {
        if self.peek() != Some(b'"') {
            return Err("expected a key");
        }
        self.string()?;
        if self.eat_after_space(":") { Ok(()) } else { Err("expected a colon") }
    }

    fn string(&mut self) -> Parsed {
        self.at += 1;
        let start = self.at;
        let mut has_escapes = false;
        loop {
            self.at += plain_len(self.rest());
            match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.at += 2,
                [b'\\', b'u', a, b, c, d, ..]
                    if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) =>
                {
                    self.at += 6;
                }
                [b'\\', ..] => return Err("a string has an unknown escape"),
                [] | [b'\n' | b'\r', ..] => return Err("a string is not closed"),
                _ => return Err("a string holds a control character"),
            }
            has_escapes = true;
            self.at += ordinary_len(self.rest());
        }
        self.push(NodeKind::String { has_escapes }, start);
        self.at += 1;
        Ok(())
    }

    fn number(&mut self) -> Parsed<NodeKind> {
        self.eat("-");
        let mut is_whole = self.eat("0") || self.skip(u8::is_ascii_digit);
        if self.eat(".") {
            is_whole &= self.skip(u8::is_ascii_digit);
        }
        if self.eat("e") || self.eat("E") {
            let _sign = self.eat("+") || self.eat("-");
            is_whole &= self.skip(u8::is_ascii_digit);
        }
        is_whole.then_some(NodeKind::Number).ok_or("a number lacks digits")
    }

    fn push(&mut self, kind: NodeKind, start: usize) {
        let start = start as u32;
        let end = self.at as u32;
        let next = self.nodes.len() as u32 + 1;
        self.nodes.push(Slot { kind, start, end, next });
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        self.rest().first().copied()
    }

    #[inline]
    fn eat_after_space(&mut self, text: &str) -> bool {
        self.peek().is_some() && self.eat(text)
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// Returns whether there was anything to skip.
    #[inline]
    fn skip(&mut self, wanted: impl Fn(&u8) -> bool) -> bool {
        let count = self.rest().iter().take_while(|byte| wanted(byte)).count();
        self.at += count;
        count > 0
    }

    fn rest(&self) -> &[u8] {
        self.source.bytes_from(self.at)
    }
}
