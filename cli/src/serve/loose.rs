//! The routes under `/v1/loose`.

use hyper::Method;
use hyper::body::{Bytes, Incoming};
use quorate::loose::{Keyring, LooseKey};
use quorate::{Error, Fingerprint};
use serde_json::{Value, json};

use super::audit;
use super::calls::{self, Call, Work};
use super::session::loose::{self as session, Add, Export, Generate, Import, Plain};
use super::session::{AnyKey, Cause, Refusal, Verb};
use super::tokens::ANY_LOOSE;

#[derive(Clone, Copy)]
pub enum Route {
    List,
    Show(Fingerprint),
    Generate,
    Offer,
    Import,
    Add,
    Sign(Fingerprint),
    Export(Fingerprint),
    Delete(Fingerprint),
}

fn name(id: Fingerprint) -> String {
    format!("loose/{id}")
}

fn missing(error: Error) -> Refusal {
    match error {
        Error::NotFound { .. } => {
            Refusal::new(Cause::NotFound, "this member holds no loose key with that id")
        }
        error => error.into(),
    }
}

impl Route {
    /// `rest` follows `/v1/loose`.
    pub fn read(rest: &str) -> Option<Self> {
        Some(match rest.splitn(3, '/').collect::<Vec<_>>()[..] {
            [""] => Self::List,
            ["", "generate"] => Self::Generate,
            ["", "offer"] => Self::Offer,
            ["", "import"] => Self::Import,
            ["", "add"] => Self::Add,
            ["", id] => Self::Show(id.parse().ok()?),
            ["", id, "sign"] => Self::Sign(id.parse().ok()?),
            ["", id, "export"] => Self::Export(id.parse().ok()?),
            ["", id, "delete"] => Self::Delete(id.parse().ok()?),
            _ => return None,
        })
    }

    pub fn method(self) -> Method {
        if matches!(self, Self::List | Self::Show(_)) { Method::GET } else { Method::POST }
    }

    /// What tokens and the audit log call its key.
    pub fn key(self) -> String {
        match self {
            Self::Show(id) | Self::Sign(id) | Self::Export(id) | Self::Delete(id) => name(id),
            _ => ANY_LOOSE.into(),
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::List | Self::Show(_) => "read",
            Self::Generate => "generate",
            Self::Offer | Self::Import => "import",
            Self::Add => "add",
            Self::Sign(_) => "sign",
            Self::Export(_) => "export",
            Self::Delete(_) => "delete",
        }
    }

    pub async fn answer(self, call: Call, body: Incoming) -> Result<Bytes, Refusal> {
        let keyring = Keyring::of(&call.service.node.member)?;
        if self.method() == Method::POST {
            call.permit()?;
        }
        let caller = call.caller.clone();
        let answer = call.answer(body, move |call, body| self.approve(call, &keyring, body)).await?;
        match self {
            // Unlike other answers, a list can be far longer than its call.
            Self::List => caller.reserve(answer.len()).map(|slots| calls::hold(answer, slots)),
            _ => Ok(answer),
        }
    }

    fn approve(self, call: &Call, keyring: &Keyring, body: &[u8]) -> Result<Work, Refusal> {
        let open = |id| keyring.key(id).map_err(missing);
        let answered = |json: Value| Ok(Work::Answered(session::answer(&json)));
        let member = &call.service.node.member;
        let making = |making, timeout, needs: &str| {
            Ok(Work::Session {
                approved: session::drive(making, member.id(), call.pace()),
                timeout,
                needs: needs.into(),
            })
        };
        let enough = "its quorum and t more holders";
        match self {
            Self::List => {
                answered(json!({ "keys": Vec::from_iter(keyring.ids()?.iter().map(Fingerprint::to_string)) }))
            }
            Self::Show(id) => answered(session::describe(open(id)?.record())),
            Self::Generate => {
                let (ask, timeout) = Generate::read(body)?;
                let terms = ask.terms(member.committee())?;
                let generation = keyring.generate(&terms, &ask.label.0)?;
                call.audit(json!({ "label": hex::encode(&ask.label.0), "terms": session::terms(&terms) }))?;
                making(generation, timeout, "every holder")
            }
            Self::Offer => {
                Plain::read(body)?;
                answered(json!({ "member": member.id().get(), "offer": hex::encode(keyring.offer()?) }))
            }
            Self::Import => {
                let (Import { deal, .. }, timeout) = Import::read(body)?;
                call.audit(json!({ "sha256": audit::hash(&deal.0) }))?;
                making(keyring.import(&deal.0)?, timeout, enough)
            }
            Self::Add => {
                let (ask, timeout) = Add::read(body)?;
                let [one, other] = ask.ids()?;
                call.audit(json!({ "keys": [name(one), name(other)] }))?;
                making(keyring.add(one, other).map_err(missing)?, timeout, enough)
            }
            Self::Sign(id) => call.request(&signing_key(call, &open(id)?)?, Verb::Sign, body),
            Self::Export(id) => {
                let recipient = Export::read(body)?.0.recipient()?;
                let parcel = open(id)?.export(&recipient)?;
                call.audit(json!({ "recipient": hex::encode(recipient) }))?;
                answered(json!({ "member": member.id().get(), "parcel": hex::encode(parcel) }))
            }
            Self::Delete(id) => {
                Plain::read(body)?;
                call.audit(json!({}))?;
                answered(json!({ "deleted": keyring.delete(id)? }))
            }
        }
    }
}

#[cfg_attr(not(feature = "cggmp"), allow(unused_variables))]
fn signing_key(call: &Call, key: &LooseKey) -> Result<AnyKey, Refusal> {
    #[cfg(feature = "cggmp")]
    if key.record().terms.protocol == quorate::Protocol::Cggmp {
        call.service.node.member.prepare(None)?;
    }
    Ok(AnyKey::Sign(key.signing_key()?))
}
