//! Checks the server settings that decide whether a commit is durable.

use ig_store_traits::StoreError;

use super::executor::Executor;

const RISKS_WHEN_OFF: [(&str, &str); 3] = [
    ("fsync", "a power cut can lose or corrupt any data"),
    ("full_page_writes", "a power cut can corrupt data, unless the file system never tears a page"),
    (
        "synchronous_commit",
        "a crash of the server can lose the latest charges, audit records and vault records",
    ),
];

pub(super) async fn warnings(database: &Executor) -> Result<Vec<String>, StoreError> {
    let sql = "SELECT name FROM pg_settings WHERE setting = 'off'";
    let off: Vec<String> = database.rows(sql, Vec::new(), |row| Ok(row.try_get(0)?)).await?;
    let risks = RISKS_WHEN_OFF.iter().filter(|(name, _)| off.iter().any(|it| it == name));
    Ok(risks.map(|(name, risk)| format!("Postgres has {name} off: {risk}")).collect())
}
