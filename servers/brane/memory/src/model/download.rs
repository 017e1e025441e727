//! The one request that Backchannel makes to another machine.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

/// How long the hub may say nothing.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, which a public file with a known hash does not need"
)]
pub fn open(url: &str) -> Result<impl Read + use<>, String> {
    // The platform's certificates, so that a company's proxy is trusted here as it is elsewhere.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder().tls_config(tls.build());
    let agent = config.timeout_connect(PATIENCE).timeout_per_read(PATIENCE).build().new_agent();
    agent.get(url).call().map(|response| response.into_body().into_reader()).map_err(|error| error.to_string())
}
