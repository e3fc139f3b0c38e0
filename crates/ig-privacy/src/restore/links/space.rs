/// Whether it is white space that ends a URL in every renderer. Other kinds do so only in some.
pub(super) fn is_space(char: char) -> bool {
    matches!(char, ' ' | '\t' | '\n')
}
