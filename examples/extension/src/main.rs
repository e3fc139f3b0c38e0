#[tokio::main]
async fn main() -> anyhow::Result<()> {
    extension::run().await?;
    println!("ok: the plugins work in the libraries and in the gateway");
    Ok(())
}
