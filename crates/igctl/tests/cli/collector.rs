//! An OTLP collector on loopback, which speaks only TLS.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use axum::{Router, body::Bytes, routing::post, serve::Listener};
use ig_client::transport::rustls::{ServerConfig, crypto, pki_types::PrivatePkcs8KeyDer};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

pub(crate) struct Collector {
    pub(crate) url: String,
    pub(crate) certificate: NamedTempFile,
    bodies: mpsc::Receiver<Bytes>,
}

impl Collector {
    pub(crate) async fn start() -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let certificate = NamedTempFile::new().unwrap();
        std::fs::write(&certificate, identity.cert.pem()).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let tls = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();

        let tcp = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", tcp.local_addr().unwrap());
        let (log, bodies) = mpsc::channel();
        let routes = Router::new().route("/v1/traces", post(async move |it| log.send(it).unwrap()));
        tokio::spawn(axum::serve(TlsListener(tcp, Arc::new(tls).into()), routes).into_future());
        Self { url, certificate, bodies }
    }

    pub(crate) fn take_batches(&self) -> Vec<ResourceSpans> {
        let decode = |body| ExportTraceServiceRequest::decode(body).unwrap().resource_spans;
        self.bodies.try_iter().flat_map(decode).collect()
    }
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (tcp, peer) = Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(tcp).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
