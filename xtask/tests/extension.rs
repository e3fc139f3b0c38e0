//! The project in `examples/extension`.

#[tokio::test]
async fn plugins_from_outside_work_in_the_libraries_and_the_gateway() {
    extension::run().await.unwrap();
}
