//! Writes the JSON of each result.
//!
//! A plaintext must leave no copy behind. So answers are written straight into a buffer that never grows, and is wiped.

use std::sync::Arc;

use quorate::{CoinValue, Decryption, Flaw, Signature};
use zeroize::Zeroizing;

/// Room for the names and the punctuation around one value.
const FRAMING: usize = 32;

#[derive(Clone)]
pub struct Answer(Arc<Zeroizing<Vec<u8>>>);

impl AsRef<[u8]> for Answer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Vec<u8>> for Answer {
    fn from(json: Vec<u8>) -> Self {
        Self(Arc::new(json.into()))
    }
}

/// Appends `"name":"hex"`, in constant time.
pub fn push_hex(json: &mut Vec<u8>, name: &str, bytes: &[u8]) {
    json.extend([&b"\""[..], name.as_bytes(), b"\":\""].concat());
    let start = json.len();
    json.resize(start + 2 * bytes.len(), 0);
    // It fails only for want of room.
    let _ = base16ct::lower::encode(bytes, json.get_mut(start..).unwrap_or_default());
    json.push(b'"');
}

/// In the form that `combine` writes: DER for ECDSA, unless there is a recovery id.
pub fn signature(signature: &Signature) -> Answer {
    let der = signature.to_der().ok().filter(|_| signature.recovery_id().is_none());
    let mut json = vec![b'{'];
    push_hex(&mut json, "signature", der.as_deref().unwrap_or(signature.as_bytes()));
    json.extend(b"}\n");
    json.into()
}

pub fn coin(coin: &CoinValue) -> Answer {
    let mut json = vec![b'{'];
    push_hex(&mut json, "coin", coin.as_bytes());
    if let Some(proof) = coin.proof() {
        json.push(b',');
        push_hex(&mut json, "proof", proof);
    }
    json.extend(b"}\n");
    json.into()
}

pub fn decryptions(all: &[Decryption]) -> Answer {
    let digits: usize = all.iter().map(|one| 2 * one.plaintext().map_or(0, <[u8]>::len)).sum();
    let mut json = Vec::with_capacity(digits + FRAMING * (all.len() + 1));
    json.extend(b"{\"results\":[");
    for (place, one) in all.iter().enumerate() {
        json.extend(if place == 0 { &b"{"[..] } else { b",{" });
        match one.plaintext() {
            Ok(plaintext) => push_hex(&mut json, "plaintext", plaintext),
            Err(flaw) => json.extend(format!("\"flaw\":\"{}\"", name(flaw)).bytes()),
        }
        json.push(b'}');
    }
    json.extend(b"]}\n");
    json.into()
}

fn name(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::Encoding => "encoding",
        Flaw::Version => "version",
        Flaw::Label => "label",
        Flaw::Proof => "proof",
        Flaw::Seed => "seed",
        Flaw::Body => "body",
        _ => "other",
    }
}
