//! `combine`: from share files to the result.

mod tally;

use quorate::{Coin, Committee, Decrypt, Key, KeySpec, Member, MemberId, Operation, Scheme, Sign, Variant};
use serde_json::json;
use zeroize::Zeroizing;

use super::input::Input;
use crate::failure::{Exit, Failure, Result};
use crate::files::{Access, Output};
use crate::{args, load, ui};
use tally::Tally;

struct Combined {
    result: Zeroizing<Vec<u8>>,
    access: Access,
    proof: Option<Vec<u8>>,
}

impl Combined {
    fn public(result: &[u8], proof: Option<Vec<u8>>) -> Self {
        Self { result: result.to_vec().into(), access: Access::Public, proof }
    }
}

/// Where the key comes from.
struct Source<'a> {
    committee: Committee,
    member: Option<Member>,
    args: &'a args::Combine,
}

impl<'a> Source<'a> {
    fn open(args: &'a args::Combine) -> Result<Self> {
        let open = |directory| load::member(directory, &args.fingerprint, &args.enclave);
        let member = args.dir.as_deref().map(open).transpose()?;
        let committee = match (&member, &args.committee) {
            (Some(member), _) => member.committee().clone(),
            (None, Some(path)) => load::pinned_committee(path, &args.fingerprint)?,
            (None, None) => return Err(Failure::usage("pass --dir or --committee")),
        };
        Ok(Self { committee, member, args })
    }

    fn key<O: Operation>(&self) -> Result<Key<O>> {
        let name = &self.args.subject.key;
        let key = self.member.as_ref().map_or_else(|| self.committee.key(name), |member| member.key(name))?;
        for &id in &self.args.exclude {
            if !self.committee.members().chain(self.committee.left_out()).any(|member| member.get() == id) {
                return Err(Failure::usage(format_args!("--exclude: the committee has no member {id}")));
            }
            key.exclude(MemberId::new(id)?);
        }
        Ok(key)
    }

    fn combine(&self, input: &Input<'_>, tally: &mut Tally<'_>) -> Result<Combined> {
        match input {
            Input::Message(message) => {
                let signature = tally.collect(&self.key::<Sign>()?, message)?;
                // Only ECDSA has DER, and DER has no room for a recovery id.
                let der = signature.to_der().ok().filter(|_| signature.recovery_id().is_none());
                Ok(Combined::public(der.as_deref().unwrap_or(signature.as_bytes()), None))
            }
            Input::Toss(toss) => {
                let coin = tally.collect(&self.key::<Coin>()?, *toss)?;
                Ok(Combined::public(coin.as_bytes(), coin.proof().map(Vec::from)))
            }
            Input::Ciphertext(ciphertext) => {
                let key = self.key::<Decrypt>()?;
                let decryption = tally.collect(&key, ciphertext.checked(&key)?)?;
                let plaintext = decryption.plaintext().map_err(|flaw| ciphertext.malformed(flaw))?;
                Ok(Combined { result: plaintext.to_vec().into(), access: Access::Private, proof: None })
            }
        }
    }
}

pub fn combine(args: &args::Combine) -> Result {
    let out = args.out.as_deref().map(Output::new).transpose()?;
    let proof_out = args.proof_out.as_deref().map(Output::new).transpose()?;
    let to_stdout = [&out, &proof_out].into_iter().filter(|out| matches!(out, Some(Output::Stdout)));
    if to_stdout.count() + usize::from(args.json) > 1 {
        return Err(Failure::usage(
            "only one of --out, --proof-out and --json can have standard output; name a file",
        ));
    }
    let source = Source::open(args)?;
    let spec = load::one_round_key(&source.committee, &args.subject.key)?;
    check_call(args, spec)?;
    let input = Input::read(&args.subject, spec)?;

    let mut tally = Tally::new(&args.shares, spec.quorum.get().into());
    let combined = source.combine(&input, &mut tally);
    // Evidence is kept even when no result comes of it: it is the reason why.
    let kept = tally.report(&source.committee, source.member.as_ref(), args.evidence_dir.as_deref());
    let combined = kept.and(combined).and_then(|combined| {
        let mut outputs = Vec::from_iter(out.as_ref().map(|out| (out, &*combined.result, combined.access)));
        outputs.extend(
            proof_out.as_ref().zip(combined.proof.as_ref()).map(|(out, proof)| (out, proof, Access::Public)),
        );
        // A stream cannot be taken back if a file then fails, so streams go last.
        outputs.sort_by_key(|(out, ..)| !matches!(out, Output::File(_)));
        outputs.into_iter().try_for_each(|(out, bytes, access)| out.write(bytes, access)).map(|()| combined)
    });
    if out.is_none() && combined.as_ref().is_ok_and(|combined| combined.access == Access::Private) {
        ui::note("the ciphertext decrypts; a report never holds a plaintext, so pass --out to get it");
    }
    let outcome = match combined.as_ref().map_err(|failure| failure.exit) {
        Ok(_) => Some("done"),
        Err(Exit::No) => Some("malformed"),
        Err(Exit::NotYet) => Some("waiting"),
        Err(Exit::Usage | Exit::System) => None,
    };
    if let Some(outcome) = outcome.filter(|_| args.json) {
        let public = combined.as_ref().ok().filter(|combined| matches!(combined.access, Access::Public));
        ui::print_json(&json!({
            "outcome": outcome,
            "key": spec.name,
            "scheme": spec.scheme.name(),
            "quorum": spec.quorum.get(),
            "result": public.map(|combined| hex::encode(&combined.result)),
            "proof": public.and_then(|combined| combined.proof.as_ref()).map(hex::encode),
            "accepted": tally.accepted(),
            "rejected": tally.rejected(),
            "convicted": tally.convicted(),
        }))?;
    }
    combined.map(drop)
}

fn check_call(args: &args::Combine, key: &KeySpec) -> Result {
    let wrong =
        |problem| Err(Failure::usage(format_args!("key {} is a {} key, {problem}", key.name, key.scheme)));
    if key.scheme.variant() == Variant::Common && args.dir.is_none() {
        return wrong("whose result a member's enclave makes: pass --dir instead of --committee");
    }
    if args.proof_out.is_some() && !matches!(key.scheme, Scheme::StandardCoinBls | Scheme::SplitCoinBls) {
        return wrong("which has no proof for --proof-out; only the BLS coins do");
    }
    if let Some(directory) =
        args.evidence_dir.as_ref().filter(|directory| directory.exists() && !directory.is_dir())
    {
        return Err(Failure::usage("--evidence-dir needs a directory, and this is a file").in_file(directory));
    }
    Ok(())
}
