//! A request that the console itself refuses.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use ig_store_traits::StoreError;
use serde_json::json;

/// An error in the admin API's format, so that the page shows both kinds alike.
pub(crate) struct Failure(pub(crate) StatusCode, pub(crate) &'static str);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        tracing::error!("the console cannot use the store: {error}");
        Self(StatusCode::SERVICE_UNAVAILABLE, "the store failed; the server's log says why")
    }
}
