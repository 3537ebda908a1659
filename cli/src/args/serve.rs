//! The flags of `serve`.

use std::path::PathBuf;

use clap::Args;

use super::shared::{Enclave, Fingerprint};

#[derive(Args)]
#[command(after_help = "\
Example:
  quorate serve --dir net/1 --identity net/operators/1.pem --roster net/roster.toml \\
      --api 127.0.0.1:8001 --token-file token")]
pub struct Serve {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// This operator's private key. If it is encrypted, --passphrase-file opens it too
    #[arg(long, value_name = "FILE")]
    pub identity: PathBuf,
    /// The committee's roster, for its members' addresses
    #[arg(long, value_name = "FILE")]
    pub roster: PathBuf,
    /// Where to serve the API, such as 127.0.0.1:8001. Any address but loopback needs --tls-cert
    #[arg(long, value_name = "ADDRESS")]
    pub api: String,
    /// The callers' tokens, one to a line. Each may be followed by name=NAME, keys=A,B and verbs=sign,toss
    #[arg(long, value_name = "FILE")]
    pub token_file: PathBuf,
    /// Where to listen for peers, such as 0.0.0.0:7001 [default: this member's address in the roster]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<String>,
    /// The API's certificate and its chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Where to append a line for each approval [default: DIR/audit.log]
    #[arg(long, value_name = "FILE")]
    pub audit_log: Option<PathBuf>,
    /// How many presignatures to keep in stock for each shared ECDSA key that allows them
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(..=512))]
    pub presignatures: u16,
    #[command(flatten)]
    pub enclave: Enclave,
}
