//! The results that the tools return.

use std::{fs, process::Command};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::privacy::filler::Filler;
use crate::process::output;

pub const INVOICE: &str = "Invoice INV-1042 for 129.50 EUR was paid in full.";
pub(super) const CONTACT: &str = "Invoice INV-1042 was sent to jo.baker@fernmail.net today.";

/// Each call gets a number of its own in this mark's place, so no two results are the same.
pub(super) const SERIAL: &str = "{serial}";

const CUSTOMERS: usize = 1000;
const SOURCE_BYTES: usize = 20_000;

/// It has six personal fields, and is about 1.7 KB.
const ORDER: &str = r##"{
  "order_id": "#W{serial}",
  "status": "delivered",
  "created_at": "<time>",
  "customer": {
    "name": "<rare name>",
    "email": "{email}",
    "phone": "<PHONE>"
  },
  "shipping_address": {
    "address1": "<n> <surname> Street",
    "address2": "Suite <n>",
    "city": "Denver",
    "state": "CO",
    "zip": "<802##>",
    "country": "USA"
  },
  "items": [{items}
  ],
  "fulfillments": [
    {"tracking_id": ["<%###########>"], "item_ids": ["<%#########>", "<%#########>"]}
  ],
  "payment_history": [
    {"transaction_type": "payment", "amount": <n>.<##>, "payment_method_id": "paypal_<%######>"}
  ],
  "note": "The <adjective> <noun> was <verb> on <day>."
}"##;

const ITEM: &str = r#"
    {
      "name": "{product}",
      "product_id": "<%#########>",
      "item_id": "<%#########>",
      "price": <n>.<##>,
      "options": {"color": "blue", "size": "large", "material": "stainless steel"}
    }"#;

const PRODUCTS: [&str; 6] =
    ["Water Bottle", "Desk Lamp", "Mechanical Keyboard", "Hiking Boots", "Tea Kettle", "Backpack"];

pub fn result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// An order for each customer. `email` is a template for their addresses.
pub(super) fn orders(email: &str) -> Vec<String> {
    let mut filler = Filler::new();
    let mut order = || {
        let items = [(); 4].map(|()| ITEM.replace("{product}", filler.pick(&PRODUCTS)));
        filler.fill(&ORDER.replace("{items}", &items.join(",")).replace("{email}", email))
    };
    (0..CUSTOMERS).map(|_| order()).collect()
}

/// The start of each long module of the machine's Python library. Nothing was tuned to them.
pub(super) fn sources() -> Result<Vec<String>> {
    let script = "import sysconfig; print(sysconfig.get_path('stdlib'))";
    let library = output(Command::new("python3").args(["-c", script]))?;
    let entries = fs::read_dir(library.trim()).context("cannot read Python's library")?;
    let mut paths = Vec::from_iter(entries.filter_map(|entry| Some(entry.ok()?.path())));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
    paths.sort();
    let mut sources = Vec::new();
    for path in paths {
        if let Some(start) = fs::read_to_string(path)?.get(..SOURCE_BYTES) {
            sources.push(format!("# Revision {SERIAL}\n{start}"));
        }
    }
    ensure!(!sources.is_empty(), "Python's library has no long module");
    Ok(sources)
}
