//! The rows of SQL's `INSERT`.

use super::OpenTable;
use super::columns::{Columns, Extent, Visit};
use super::schema::{Definitions, table_name};
use super::sql_syntax::{SqlReader, past_space};
use crate::text::Text;

const KEYWORD: &str = "VALUES";
const LONGEST_COLUMN_LIST: usize = 4096;
const LONGEST_NAME: usize = 256;

/// Reads the rows of `INSERT INTO t (columns) VALUES`, if its last word is at `keyword`. Without
/// the list, the columns are those of the table's definition.
pub(super) fn read<'a>(
    text: &'a str,
    keyword: usize,
    schema: &mut Definitions<'a>,
    visit: Visit<'_>,
) -> Option<Extent> {
    let body = keyword + KEYWORD.len();
    if !text.get(keyword..body)?.eq_ignore_ascii_case(KEYWORD) {
        return None;
    }
    let (start, columns) = columns_before(text, keyword, schema)?;
    // Only MySQL quotes names with backticks, and there a backslash always escapes.
    let reader = SqlReader { text, is_mysql: text.piece(start..keyword).contains('`') };
    let mut open = OpenTable { header: start..body, last_row: body, unfinished_row: None };
    let mut cells = Vec::new();
    let mut end = body;
    loop {
        let mut row = past_space(text, end);
        if text.byte(row) == b',' {
            row = past_space(text, row + 1);
        }
        if text.byte(row) != b'(' {
            return Some(Extent { end, open: (row == text.len()).then_some(open) });
        }
        let close = reader.row(row, &mut cells);
        columns.visit(cells.drain(..), visit);
        if text.byte(close) != b')' {
            open.unfinished_row = Some(row);
            return Some(Extent { end: close, open: (close == text.len()).then_some(open) });
        }
        open.last_row = row;
        end = close + 1;
    }
}

/// The columns, and where the words that give them start.
fn columns_before<'a>(
    text: &'a str,
    keyword: usize,
    schema: &mut Definitions<'a>,
) -> Option<(usize, Columns)> {
    let before_space = |at| text.run_start(at, 32, |byte| byte.is_ascii_whitespace());
    let end = before_space(keyword);
    if text.behind(end, 1) == b')' {
        let list =
            text.run_start(end - 1, LONGEST_COLUMN_LIST, |byte| !matches!(byte, b'(' | b')'));
        let columns = Columns::new(text.piece(list..end - 1).split(','))?;
        return Some((text.floor_char_boundary(list.saturating_sub(1)), columns));
    }
    let name = text.run_start(end, LONGEST_NAME, |byte| !byte.is_ascii_whitespace());
    let into = before_space(name).checked_sub("INTO".len())?;
    if !text.get(into..into + "INTO".len())?.eq_ignore_ascii_case("INTO") {
        return None;
    }
    Some((into, schema.columns(text, table_name(text.piece(name..end)))?))
}
