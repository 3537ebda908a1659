//! A member's share of one loose key, and its sealed form.

use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::Format;
use quorate_common::internal::loose::Record;
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::{Error, Refusal, RefusalKind, on_ecdsa_curve};
use zeroize::Zeroizing;

use crate::member::Opened;
use crate::platform::Platform;
use crate::state::{Secret, Secrets};

const FORMAT: Format = Format { what: "sealed loose key", magic: *b"QRlk", version: 1 };

pub struct Share {
    pub record: Record,
    pub secret: Secret,
}

impl Share {
    pub fn new(record: Record, secret: &impl Field) -> Self {
        Self { record, secret: secret.encode().into() }
    }

    pub fn seal(&self, platform: &dyn Platform) -> Result<Vec<u8>, Refusal> {
        let mut out = FORMAT.writer(self.record.len() + 32);
        self.record.write(&mut out);
        out.raw(&*self.secret);
        platform.seal(&Zeroizing::new(out.finish()))
    }

    /// Opens only what was sealed for this member of this committee.
    pub fn unseal(platform: &dyn Platform, opened: &Opened, sealed: &[u8]) -> Result<Self, Refusal> {
        let plain = platform.unseal(sealed)?;
        let read = || {
            let mut from = FORMAT.reader(&plain)?;
            let share = Self { record: Record::read(&mut from)?, secret: Zeroizing::new(*from.array()?) };
            from.finish()?;
            let Self { record, secret } = &share;
            let is_own = on_ecdsa_curve!(record.terms.scheme, |G| {
                Field::decode(secret)
                    .is_some_and(|secret| record.is_share::<G>(opened.secrets.member, &secret))
            });
            match is_own && record.committee == opened.secrets.fingerprint {
                true => Ok(share),
                false => Err(Error::invalid(FORMAT.what, "it belongs to another member, committee or epoch")),
            }
        };
        read().map_err(|error| Refusal::new(RefusalKind::Sealed, format!("{error}")))
    }

    pub fn add(&self, other: &Self) -> Result<Self, Refusal> {
        let record = self.record.add(&other.record)?;
        on_ecdsa_curve!(record.terms.scheme, |G| {
            let [a, b] =
                [self, other].map(|share| <G as Group>::Scalar::decode(&share.secret).unwrap_or_default());
            Ok(Self::new(record, &*Zeroizing::new(a + b)))
        })
    }

    /// The holders' committee, opened with this share.
    pub fn open(self, parent: &Opened) -> Result<Opened, Refusal> {
        let holders = self.record.holders(&parent.committee)?;
        let secrets = Secrets {
            fingerprint: holders.fingerprint(),
            member: parent.secrets.member,
            validity: parent.secrets.validity.clone(),
            mac: Secret::default(),
            keys: [self.secret].into(),
        };
        Opened::new(holders.into(), secrets)
    }
}
