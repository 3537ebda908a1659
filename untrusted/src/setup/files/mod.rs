//! The files that operators keep and edit: rosters and identities.

mod collateral;
mod error;
mod pem;
mod roster;
mod schema;
pub mod spelling;

use zeroize::Zeroizing;

pub use error::RosterFileError;
pub use pem::IdentityFile;
pub use roster::RosterFile;

/// Decodes a file from any common editor or shell, with `\n` for every line end.
fn lines_of(bytes: &[u8]) -> Zeroizing<String> {
    let decoded = Zeroizing::new(crate::file::decode(bytes).into_owned());
    // It may be a private key, so it is built in one buffer that never grows.
    let mut text = Zeroizing::new(String::with_capacity(decoded.len() + 1));
    for line in decoded.trim_end_matches('\u{1a}').split('\n') {
        text.extend(line.trim_end_matches('\r').split('\r').flat_map(|part| [part, "\n"]));
    }
    text
}
