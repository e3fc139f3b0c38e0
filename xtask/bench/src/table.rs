//! Markdown tables, as `docs/performance.md` has them.

/// Prints a caption and the head of a table. `columns` has ` | ` between the names.
pub fn start(caption: &str, columns: &str) {
    println!("\n{caption}\n\n| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// A whole number, with commas between the thousands.
pub fn grouped(number: f64) -> String {
    let mut digits = format!("{number:.0}");
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}
