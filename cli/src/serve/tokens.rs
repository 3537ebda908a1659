//! The token file: on each line a token, then any of `name=NAME`, `keys=A,B` and `verbs=sign,decrypt,toss`.
//!
//! Any word of the file may be a secret, so no error quotes one.

use std::collections::BTreeSet;

use ctutils::CtEq;
use sha2::{Digest, Sha256};

/// What a token may do if it lists no verbs.
const DEFAULT_VERBS: [&str; 6] = ["sign", "decrypt", "toss", "generate", "import", "add"];
/// What cannot be undone, and so is allowed only to a token that lists it.
const OPT_IN_VERBS: [&str; 2] = ["export", "delete"];
/// In `keys=`, every loose key. One is `loose/ID`.
pub const ANY_LOOSE: &str = "loose/*";

const MOST_TOKENS: usize = 64;
const SHORTEST: usize = 32;
const FEWEST_SYMBOLS: usize = 8;

pub struct Token {
    hash: [u8; 32],
    /// What the audit log calls it.
    pub name: String,
    keys: Option<Vec<String>>,
    verbs: Vec<&'static str>,
}

impl Token {
    /// `keys` are the names of the committee's keys.
    pub fn read_all(file: &[u8], keys: &[&str]) -> Result<Vec<Self>, String> {
        let file = str::from_utf8(file).map_err(|_| "is not text")?;
        let mut tokens: Vec<Self> = Vec::new();
        for (number, line) in (1..).zip(file.lines()) {
            let mut words = line.split_whitespace();
            let Some(secret) = words.next().filter(|word| !word.starts_with('#')) else { continue };
            let token = Self::read(number, secret, words, keys).and_then(|token| {
                match tokens.iter().any(|other| other.hash == token.hash || other.name == token.name) {
                    true => Err("an earlier line has the same token or name".into()),
                    false if tokens.len() == MOST_TOKENS => Err(format!("the limit is {MOST_TOKENS} tokens")),
                    false => Ok(token),
                }
            });
            tokens.push(token.map_err(|problem| format!("line {number}: {problem}"))?);
        }
        if tokens.is_empty() { Err("holds no token".into()) } else { Ok(tokens) }
    }

    fn read<'a>(
        number: usize,
        secret: &str,
        options: impl Iterator<Item = &'a str>,
        known: &[&str],
    ) -> Result<Self, String> {
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token must be printable ASCII".into());
        }
        let symbols = secret.bytes().fold(0u128, |seen, byte| seen | 1 << byte).count_ones() as usize;
        if secret.len() < SHORTEST || symbols < FEWEST_SYMBOLS {
            return Err(format!(
                "the token is weak: it needs at least {SHORTEST} characters, and {FEWEST_SYMBOLS} different ones"
            ));
        }
        let hash = Sha256::digest(secret).into();
        let mut token =
            Self { hash, name: format!("line-{number}"), keys: None, verbs: DEFAULT_VERBS.into() };
        let mut seen = BTreeSet::new();
        for option in options {
            let (name, value) = option.split_once('=').unwrap_or_default();
            match name {
                _ if !seen.insert(name) => return Err("an option is repeated".into()),
                "name" if (1..=64).contains(&value.len()) => token.name = value.into(),
                "name" => return Err("a name has from 1 to 64 bytes".into()),
                "keys" if value.split(',').all(|key| known.contains(&key) || is_loose(key)) => {
                    token.keys = Some(value.split(',').map(String::from).collect());
                }
                "keys" => {
                    return Err(format!(
                        "`keys` may list only: {}, {ANY_LOOSE} and loose/ID",
                        known.join(", ")
                    ));
                }
                "verbs" => {
                    let all = [&DEFAULT_VERBS[..], &OPT_IN_VERBS].concat();
                    let verbs = value.split(',').map(|verb| all.iter().copied().find(|known| *known == verb));
                    let verbs = verbs.collect::<Option<_>>();
                    token.verbs =
                        verbs.ok_or_else(|| format!("`verbs` may list only: {}", all.join(", ")))?;
                }
                _ => return Err("only name=, keys= and verbs= may follow a token".into()),
            }
        }
        Ok(token)
    }

    /// The place of the token that is `shown`. Hashes are compared, all of them and in constant time, so the time
    /// tells nothing of any token, not even its length.
    pub fn find<'a>(tokens: impl Iterator<Item = &'a Self>, shown: &[u8]) -> Option<usize> {
        let hash: [u8; 32] = Sha256::digest(shown).into();
        let matches = Vec::from_iter(tokens.map(|token| token.hash.as_slice().ct_eq(hash.as_slice())));
        matches.into_iter().position(|is_match| is_match.to_bool())
    }

    pub fn allows(&self, verb: &str, key: &str) -> bool {
        let covers = |name: &String| name == key || (name == ANY_LOOSE && is_loose(key));
        self.verbs.contains(&verb) && self.keys.as_ref().is_none_or(|keys| keys.iter().any(covers))
    }
}

fn is_loose(key: &str) -> bool {
    let is_id = |id: &str| id.parse::<quorate::Fingerprint>().is_ok_and(|parsed| parsed.to_string() == id);
    key == ANY_LOOSE || key.strip_prefix("loose/").is_some_and(is_id)
}
