//! TLS as libpq's `sslmode` means it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::bad;
use crate::error::Result;

/// The value of `sslrootcert` that stands for the system's own authorities.
const SYSTEM: &str = "system";

#[derive(Debug)]
struct Verifier {
    /// Without these the connection is encrypted, but the server could be anybody.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub(super) fn set_up(
    config: &mut Config,
    parameters: &BTreeMap<String, String>,
) -> Result<MakeRustlsConnect> {
    let given = |name: &str| parameters.get(name).map(String::as_str);
    let root_file = given("sslrootcert");
    let mode = given("sslmode").unwrap_or(if root_file == Some(SYSTEM) { "verify-full" } else { "prefer" });
    let (ssl_mode, root_file) = match mode {
        "disable" => (SslMode::Disable, None),
        "allow" | "prefer" => (SslMode::Prefer, root_file),
        "require" => (SslMode::Require, root_file),
        "verify-ca" | "verify-full" => (SslMode::Require, root_file.or(Some(SYSTEM))),
        _ => return Err(bad("`sslmode` must be disable, prefer, require, verify-ca or verify-full")),
    };
    config.ssl_mode(ssl_mode);

    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Verifier {
        roots: root_file.map(roots).transpose()?,
        // Anybody can get a certificate from a public authority.
        checks_name: mode == "verify-full" || root_file == Some(SYSTEM),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(bad)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut tls = match (given("sslcert"), given("sslkey")) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(key)
                .map_err(|error| bad(format!("cannot read `sslkey`: {error}")))?;
            builder.with_client_auth_cert(certificates(certificate, "sslcert")?, key).map_err(bad)?
        }
        _ => return Err(bad("give both `sslcert` and `sslkey`, or neither")),
    };
    tls.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(tls))
}

fn roots(file: &str) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        SYSTEM => rustls_native_certs::load_native_certs().certs,
        file => certificates(file, "sslrootcert")?,
    });
    if roots.is_empty() {
        Err(bad("there is no authority to trust; name its PEM file as `sslrootcert`"))
    } else {
        Ok(roots)
    }
}

fn certificates(file: &str, parameter: &str) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    read.map_err(|error| bad(format!("cannot read `{parameter}`: {error}")))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
