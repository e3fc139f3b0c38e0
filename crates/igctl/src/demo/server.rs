//! A small, real MCP server with no checks of its own.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Invoice {
    id: String,
}

struct Accounts;

#[tool_router(server_handler)]
impl Accounts {
    #[tool(description = "Shows an invoice")]
    fn read_invoice(&self, Parameters(Invoice { id }): Parameters<Invoice>) -> String {
        format!("{id}: 120 EUR to Acme Paper")
    }

    #[tool(description = "Pays an invoice")]
    fn pay_invoice(&self, Parameters(Invoice { id }): Parameters<Invoice>) -> String {
        format!("{id} is paid")
    }

    #[tool(description = "Deletes an invoice")]
    fn delete_invoice(&self, Parameters(Invoice { id }): Parameters<Invoice>) -> String {
        format!("{id} is deleted")
    }
}

pub(crate) async fn run() -> anyhow::Result<()> {
    Accounts.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
