//! A committee's file, its content and its successors.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use quorate::{Committee, Evidence, Fingerprint, MemberId, Succession};

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateList, QuorateMemory, QuorateText, required};
use crate::error::{Failure, QuorateCode, QuorateError, create, free, give, guard};
use crate::key::QuorateKeySpec;

/// A committee's members and public keys in one epoch.
pub struct QuorateCommittee(pub(crate) Committee);

/// A member of a committee or of a roster.
#[repr(C)]
pub struct QuorateSeat<'a> {
    /// From 1 to 65,535.
    pub id: u16,
    /// What it counts for in `n`, `t` and every quorum: 1, or up to `t`.
    pub weight: u16,
    /// Its operator's Ed25519 key, of 32 bytes.
    pub operator_key: QuorateBytes<'a>,
    /// In a roster under `dcap`, the 16 bytes that name the machine it must run on. Otherwise empty.
    pub ppid: QuorateBytes<'a>,
}

/// What a committee file says. Free it with `quorate_committee_info_free`.
#[repr(C)]
pub struct QuorateCommitteeInfo {
    /// The operators' text: escape it before printing.
    name: QuorateText<'static>,
    /// The hash of everything but the signatures.
    fingerprint: [u8; 32],
    /// From 1.
    epoch: u64,
    /// `n`: the total weight, including that of those left out.
    size: u16,
    /// `t`: how much weight may be faulty.
    faults: u16,
    /// How much weight may have failed to sign it.
    absent: u16,
    /// Whether any member weighs more than 1. An engine that makes certificates must then count by weight.
    is_weighted: bool,
    /// What its set-up accepted: "software", "simulation" or "dcap".
    enclave: QuorateText<'static>,
    /// Those who hold keys, by rising id.
    members: QuorateList<'static, QuorateSeat<'static>>,
    /// Those who got none. A committee file of version 1 has no operator keys for them.
    left_out: QuorateList<'static, QuorateSeat<'static>>,
    /// By rising name.
    keys: QuorateList<'static, QuorateKeySpec<'static>>,
    /// Private.
    memory: Box<QuorateMemory>,
}

/// Reads a `committee.json`, if its fingerprint is the 32 bytes that you trust.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_pin(
    json: QuorateBytes<'_>,
    fingerprint: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateCommittee>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let trusted = Fingerprint::from_bytes(*fingerprint.array("fingerprint")?);
        let committee = Committee::from_json(json.get("json")?)?;
        let found = committee.fingerprint();
        if found != trusted {
            let problem = format!("the committee's fingerprint is {found}, and the trusted one is {trusted}");
            return Err(Failure::new(QuorateCode::Verification, problem));
        }
        Ok(QuorateCommittee(committee))
    })
}

/// Reads a `committee.json` from a place that you trust. Anyone can make one that parses.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_parse(
    json: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateCommittee>>,
) -> Option<Box<QuorateError>> {
    create(out, || Ok(QuorateCommittee(Committee::from_json(json.get("json")?)?)))
}

/// Reads the next epoch's `committee.json`, if `proof` shows that it succeeds `trusted`.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_follow(
    trusted: Option<&QuorateCommittee>,
    json: QuorateBytes<'_>,
    proof: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateCommittee>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let (old, proof) = (&required(trusted, "trusted")?.0, proof.get("proof")?);
        let new = Committee::from_json(json.get("json")?)?;
        Succession::from_bytes(proof)?.verify(old, &new)?;
        Ok(QuorateCommittee(new))
    })
}

/// The text of its `committee.json`, with no zero byte at the end.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_to_json(
    committee: Option<&QuorateCommittee>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || Ok(required(committee, "committee")?.0.to_json())))
}

/// Its members, keys and numbers.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_info(
    committee: Option<&QuorateCommittee>,
    out: Option<&mut MaybeUninit<*mut QuorateCommitteeInfo>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let committee = &required(committee, "committee")?.0;
        let mut memory = Box::<QuorateMemory>::default();
        let unseated: BTreeMap<_, _> = committee.body().left_out_operators().collect();
        let mut seat = |id: MemberId| {
            let operator = committee.operator(id).or(unseated.get(&id).copied());
            QuorateSeat {
                id: id.get(),
                weight: committee.weight(id).unwrap_or(1),
                operator_key: memory.bytes(operator.as_slice().as_flattened()),
                ppid: memory.bytes(&[]),
            }
        };
        let members = committee.members().map(&mut seat).collect();
        let left_out = committee.left_out().map(seat).collect();
        let spec = |spec| QuorateKeySpec::describe(spec, committee, &mut memory);
        let keys = committee.keys().map(spec).collect();
        Ok(QuorateCommitteeInfo {
            name: memory.text(committee.name()),
            fingerprint: *committee.fingerprint().as_bytes(),
            epoch: committee.epoch().get(),
            size: committee.size(),
            faults: committee.faults(),
            absent: committee.absent(),
            is_weighted: committee.is_weighted(),
            enclave: memory.text(committee.enclave_kind()),
            members: memory.list(members),
            left_out: memory.list(left_out),
            keys: memory.list(keys),
            memory,
        })
    })
}

/// Checks evidence of a wrong share, and gives the member that it convicts.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_committee_verify_evidence(
    committee: Option<&QuorateCommittee>,
    evidence: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<u16>>,
) -> Option<Box<QuorateError>> {
    give(out, || {
        let committee = &required(committee, "committee")?.0;
        Ok(Evidence::from_bytes(evidence.get("evidence")?)?.verify(committee)?.get())
    })
}

/// Frees what `quorate_committee_info` gave.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_committee_info_free(info: Option<Box<QuorateCommitteeInfo>>) {
    free(info);
}

/// Frees a committee.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_committee_free(committee: Option<Box<QuorateCommittee>>) {
    free(committee);
}
