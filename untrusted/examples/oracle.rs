//! Answers questions about what a client accepts, so that other implementations can be compared with this one.
//!
//! Each line of the input is a JSON array: a question's name, then its arguments, with bytes in hex and numbers
//! in decimal strings. Each answer is a line of JSON: `{"ok": …}`, or `{"error": KIND}`. The tests in
//! `bindings/js` and `bindings/solidity` ask the questions.
#![allow(clippy::expect_used, clippy::panic)]

use std::io::{self, BufRead, Write};

use quorate::{
    Ciphertext, Coin, Committee, Decrypt, Error, Operation, PublicKey, Result, Scheme, Sign, Succession, Toss,
};
use serde_json::{Value, json};

fn main() -> io::Result<()> {
    let mut out = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let question: Vec<String> = serde_json::from_str(&line?)?;
        let reply = match answer(&question.iter().map(String::as_str).collect::<Vec<_>>()) {
            Ok(value) => json!({ "ok": value }),
            Err(error) => json!({ "error": kind(&error) }),
        };
        writeln!(out, "{reply}")?;
    }
    Ok(())
}

fn answer(question: &[&str]) -> Result<Value> {
    Ok(match *question {
        ["schemes"] => Scheme::ALL
            .iter()
            .map(|scheme| json!([scheme.name(), scheme.code(), scheme.purpose().name()]))
            .collect(),
        ["committee", file] => describe(&committee(file)?),
        ["key-of", "encryption", file, name] => key_of::<Decrypt>(file, name)?,
        ["key-of", "signature", file, name] => key_of::<Sign>(file, name)?,
        ["key-of", "coin", file, name] => key_of::<Coin>(file, name)?,
        ["key", "encryption", bytes] => text(key::<Decrypt>(bytes)?.raw()),
        ["key", "signature", bytes] => text(key::<Sign>(bytes)?.raw()),
        ["key", "coin", bytes] => text(key::<Coin>(bytes)?.raw()),
        ["verify", public, message, signature] => {
            key::<Sign>(public)?.verify(&bytes(message), &bytes(signature))?.into()
        }
        ["verify-der", public, message, der] => {
            text(key::<Sign>(public)?.verify_der(&bytes(message), &bytes(der))?.as_bytes())
        }
        ["coin", public, label, number, proof, choices] => {
            let label = bytes(label);
            let toss = Toss::new(&label, number.parse().expect("a toss's number"));
            let coin = key::<Coin>(public)?.verify(toss, &bytes(proof))?;
            json!([text(coin.as_bytes()), coin.pick(choices.parse().expect("a count")).to_string()])
        }
        ["encrypt", public, random, label, plaintext] => {
            let random = bytes(random).try_into().expect("32 random bytes");
            text(&key::<Decrypt>(public)?.encrypt_with(&random, &bytes(label), &bytes(plaintext))?)
        }
        ["check", public, label, data] => {
            let checked = key::<Decrypt>(public)?.check(Ciphertext::new(&bytes(label), &bytes(data)));
            checked.map_err(Error::Malformed)?.into()
        }
        ["open", public, label, data, opening] => {
            let (label, data) = (bytes(label), bytes(data));
            let opened =
                key::<Decrypt>(public)?.decrypt_with(Ciphertext::new(&label, &data), &bytes(opening))?;
            text(opened.plaintext().map_err(Error::Malformed)?)
        }
        ["label", data] => text(Ciphertext::label_of(&bytes(data))?),
        ["follow", old, new, ref proofs @ ..] => follow(&committee(old)?, &committee(new)?, proofs)?,
        _ => panic!("no such question: {:?}", question.first()),
    })
}

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text).expect("bytes in hex")
}

fn text(bytes: &[u8]) -> Value {
    hex::encode(bytes).into()
}

fn committee(file: &str) -> Result<Committee> {
    Committee::from_json(&bytes(file))
}

fn key<O: Operation>(encoding: &str) -> Result<PublicKey<O>> {
    PublicKey::from_bytes(&bytes(encoding))
}

fn key_of<O: Operation>(file: &str, name: &str) -> Result<Value> {
    Ok(text(&committee(file)?.key::<O>(name)?.public().to_bytes()))
}

fn follow(old: &Committee, new: &Committee, proofs: &[&str]) -> Result<Value> {
    let proofs =
        proofs.iter().map(|proof| Succession::from_bytes(&bytes(proof))).collect::<Result<Vec<_>>>()?;
    let mut whole = Succession::new(old, new)?;
    proofs.iter().try_for_each(|proof| whole.merge(old, proof))?;
    whole.verify(old, new)?;
    Ok(new.fingerprint().to_string().into())
}

fn describe(committee: &Committee) -> Value {
    let member = |id: quorate::MemberId| {
        let operator = committee.operator(id).map(hex::encode);
        json!({ "id": id.get(), "operator": operator, "weight": committee.weight(id) })
    };
    let keys = committee.keys().map(|key| {
        json!({
            "name": key.name,
            "scheme": key.scheme.name(),
            "quorum": key.quorum.get(),
            "approvals": key.approvals.name(),
            "forensics": key.forensics.name(),
            "digests": key.digests,
            "protocol": key.protocol.map(|protocol| protocol.name()),
            "exposed": committee.is_exposed(&key.name),
        })
    });
    json!({
        "fingerprint": committee.fingerprint().to_string(),
        "name": committee.name(),
        "epoch": committee.epoch().to_string(),
        "previous": committee.previous().map(|previous| previous.to_string()),
        "chain": committee.chain(),
        "enclave": committee.enclave_kind().name(),
        "size": committee.size(),
        "faults": committee.faults(),
        "absent": committee.absent(),
        "members": committee.members().map(member).collect::<Value>(),
        "leftOut": committee.left_out().map(|id| id.get()).collect::<Value>(),
        "keys": keys.collect::<Value>(),
    })
}

fn kind(error: &Error) -> String {
    match error {
        Error::Invalid { .. } => "invalid".into(),
        Error::Version { .. } => "version".into(),
        Error::Limit { .. } => "limit".into(),
        Error::UnknownKey { .. } => "unknown-key".into(),
        Error::Unsupported { .. } => "unsupported".into(),
        Error::TooFewSigners { .. } => "too-few-signers".into(),
        Error::VerificationFailed { .. } => "verification-failed".into(),
        Error::Malformed(flaw) => format!("malformed {flaw:?}").to_lowercase(),
        other => panic!("no client should meet this error: {other}"),
    }
}
