//! The bodies and answers of calls about loose keys, and the session that makes one.

use std::time::Duration;

use quorate::loose::{Making, Record, Step, Terms};
use quorate::{Committee, Error, Fingerprint, MemberId, Quorum, RefusalKind, limits};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ask::{Hex, invalid, object, timeout};
use super::{Answer, Approved, Cause, Context, Effects, Frame, Id, Letter, Refusal, Retry, Session};

/// Defines a body with these fields and `timeout_ms`.
macro_rules! body {
    ($name:ident { $($(#[$attribute:meta])* $visibility:vis $field:ident: $type:ty),* $(,)? }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* $visibility $field: $type,)*
            timeout_ms: Option<u64>,
        }

        impl $name {
            pub fn read(body: &[u8]) -> Result<(Self, Duration), Refusal> {
                let body: Self = object(body)?;
                let time = timeout(body.timeout_ms);
                Ok((body, time))
            }
        }
    };
}

body!(Generate {
    pub label: Hex,
    scheme: String,
    quorum: u16,
    protocol: Option<String>,
    holders: Option<Vec<u16>>,
    #[serde(default)]
    digests: bool,
    #[serde(default)]
    exportable: bool,
});
body!(Import { pub deal: Hex, });
body!(Add { keys: [String; 2] });
body!(Export { recipient: Hex });
body!(Plain {});

impl Generate {
    pub fn terms(&self, committee: &Committee) -> Result<Terms, Refusal> {
        let read = || {
            limits::check("bytes in a label", self.label.0.len(), limits::LABEL)?;
            let mut terms = Terms::new(self.scheme.parse()?, Quorum::new(self.quorum)?, committee.members());
            (terms.digests, terms.exportable) = (self.digests, self.exportable);
            if let Some(protocol) = &self.protocol {
                terms.protocol = protocol.parse()?;
            }
            if let Some(holders) = &self.holders {
                terms.holders = holders.iter().map(|&id| MemberId::new(id)).collect::<Result<_, _>>()?;
            }
            Ok::<_, Error>(terms)
        };
        read().map_err(invalid)
    }
}

impl Add {
    pub fn ids(&self) -> Result<[Fingerprint; 2], Refusal> {
        let [one, other] = &self.keys;
        Ok([one.parse().map_err(invalid)?, other.parse().map_err(invalid)?])
    }
}

impl Export {
    pub fn recipient(self) -> Result<[u8; 32], Refusal> {
        self.recipient.0.try_into().map_err(|_| invalid("a recipient has 64 hex digits"))
    }
}

pub fn answer(json: &Value) -> Answer {
    format!("{json}\n").into_bytes().into()
}

pub fn terms(terms: &Terms) -> Value {
    json!({
        "scheme": terms.scheme.name(),
        "protocol": terms.protocol.name(),
        "quorum": terms.quorum.get(),
        "holders": Vec::from_iter(terms.holders.iter().map(|id| id.get())),
        "digests": terms.digests,
        "exportable": terms.exportable,
    })
}

pub fn describe(record: &Record) -> Value {
    json!({ "id": record.id().to_string(), "public_key": hex::encode(record.public), "terms": terms(&record.terms) })
}

struct Driving {
    making: Making,
    me: MemberId,
    retry: Retry,
}

pub fn drive(making: Making, me: MemberId, pace: u32) -> Approved {
    Approved {
        id: Id::Job(making.name()),
        session: Box::new(Driving { making, me, retry: Retry::new(pace) }),
        keep: None,
    }
}

impl Session for Driving {
    fn step(&mut self, context: &Context<'_>, mail: &[Letter], out: &mut Effects) {
        for (from, bytes) in mail {
            if let Err(error) = self.making.receive(*from, bytes) {
                out.blame(*from, error);
            }
        }
        // On a repeat, the other holders may have finished long ago.
        if self.retry.is_due(context.now) || mail.iter().any(|(from, _)| *from == self.me) {
            self.making.repeat();
            out.send_each(context.peers, &Frame::want_result(&self.making.name()));
        }
        while !out.is_over {
            match self.making.poll() {
                Ok(Some(Step::Send { to, bytes })) => out.sends.push((to, bytes)),
                Ok(Some(Step::Done(record))) => out.end(Ok(answer(&describe(&record)))),
                Ok(_) => break,
                Err(error) => out.end(Err(spoiled(error))),
            }
        }
        (out.keep, out.wake) = (self.making.receipt(), Some(self.retry.at));
    }
}

/// What the enclave refuses in the middle of a making came from another holder.
fn spoiled(error: Error) -> Refusal {
    match &error {
        Error::Enclave(refusal) if matches!(refusal.kind, RefusalKind::Protocol | RefusalKind::Request) => {
            Refusal::new(
                Cause::Undecided,
                format_args!("no key was made: {error}; try again with a new label"),
            )
        }
        _ => error.into(),
    }
}
