//! Lets `openidconnect` send its requests through `ig-http`.

use std::pin::Pin;
use std::time::Duration;

use ig_http::{HttpTransport, Transport, root_cause};
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};
use url::Url;

use crate::public_url::is_confidential;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 1 << 20;

pub(super) struct ProviderHttp(HttpTransport);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct NoAnswer(String);

impl ProviderHttp {
    pub(super) fn new(transport: HttpTransport) -> Self {
        Self(transport.with_max_reply_bytes(MAX_REPLY_BYTES))
    }

    pub(super) async fn send(&self, request: HttpRequest) -> Result<HttpResponse, NoAnswer> {
        let url = request.uri().to_string();
        if !Url::parse(&url).is_ok_and(|url| is_confidential(&url)) {
            return Err(NoAnswer(format!("{url} is not an https URL")));
        }
        match tokio::time::timeout(TIMEOUT, self.0.send(request.map(Into::into))).await {
            Ok(Ok(response)) => Ok(response.map(Into::into)),
            Ok(Err(error)) => Err(NoAnswer(format!("{url}: {}", root_cause(&*error)))),
            Err(_) => Err(NoAnswer(format!("{url} gave no answer within {TIMEOUT:?}"))),
        }
    }
}

impl<'c> AsyncHttpClient<'c> for ProviderHttp {
    type Error = NoAnswer;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, NoAnswer>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(self.send(request))
    }
}
