//! Takes the chain through five epochs, and checks each thing that should happen.
//!
//! It starts and kills processes, and sends what any client could. It never tells a validator to hand over.

mod bench;
mod light_client;
mod processes;
mod record;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use commonware_runtime::Runner;
use quorate::Evidence;

use crate::Result;
use crate::network::{self, Message};
use crate::report::Report;
use bench::Bench;

/// Encrypted in the first epoch, and submitted in the last.
const KEPT: &[u8] = b"a payment from the first epoch";

pub enum Input {
    /// From a validator's standard output.
    Line(u16, String),
    Message(Message),
}

pub fn run() -> Result {
    let root = tempfile::Builder::new()
        .prefix("quorate-chain-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()?;
    println!("validator processes over TCP on loopback, with split keys for votes, leaders and the mempool");
    println!("the enclaves are software, which hides nothing from its host");
    network::runtime(root.path()).start(async |context| {
        let mut bench = Bench::found(&context, root.path(), 4, 6)?;
        story(&mut bench).inspect_err(|_| bench.record.recent.iter().for_each(|line| eprintln!("{line}")))
    })?;
    Ok(root.close()?)
}

fn require(holds: bool, otherwise: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into().into()) }
}

fn story(bench: &mut Bench) -> Result {
    let kept = bench.encrypt(KEPT)?;
    (1..=4).try_for_each(|id| bench.processes.start(id))?;
    settle(bench, 1, &[1, 2, 3, 4])?;

    join(bench, 5)?;
    settle(bench, 2, &[1, 2, 3, 4, 5])?;

    bench.processes.order(3, "hang")?;
    bench.wait("the victim is ready", |bench| bench.record.has(3, Report::WillHang, 2))?;
    join(bench, 6)?;
    crash(bench, 3, 2)?;
    settle(bench, 3, &[1, 2, 3, 4, 5, 6])?;

    bench.say("validator 1 leaves");
    bench.stake(1, false)?;
    bench.wait("validator 1 retires its keys", |bench| bench.record.has(1, Report::Retired, 3))?;
    bench.processes.kill(1)?;
    require(bench.processes.key_files(1)?.is_empty(), "validator 1 has left, and still has keys")?;
    settle(bench, 4, &[2, 3, 4, 5, 6])?;

    convict(bench, 2, &[3, 4, 5, 6])?;
    let last = [3, 4, 5, 6];
    settle(bench, 5, &last)?;
    bench.processes.kill(2)?;

    bench.payments.insert(KEPT.into(), kept);
    check_payments(bench, 5, &last)?;
    check_light_client(bench, 5)?;
    bench.say(format_args!(
        "all validators agreed on every block; the longest wait for one was {:.1} s",
        bench.longest_gap.as_secs_f64()
    ));
    Ok(())
}

/// Waits until these validators, and no others, are the committee of `epoch` and each does its part.
fn settle(bench: &mut Bench, epoch: u64, members: &[u16]) -> Result {
    bench
        .wait(&format!("epoch {epoch} is proved"), |bench| bench.client.committee().epoch().get() >= epoch)?;
    let committee = bench.client.committee().clone();
    require(
        committee.epoch().get() == epoch
            && committee.members().map(|id| id.get()).eq(members.iter().copied()),
        format!("epoch {epoch} should have {members:?}, and the newest committee is {committee:?}"),
    )?;
    require(
        epoch == 1 || committee.chain() == Some(crate::CHAIN),
        "the committee was not made on this chain",
    )?;
    bench.repeated = None;

    bench.wait(&format!("each validator has led in epoch {epoch}"), |bench| {
        bench.record.all_have(members, Report::Voting, epoch)
            && bench.record.all_have(members, Report::Led, epoch)
    })?;
    bench.wait(
        &format!("all have decrypted a block of epoch {epoch}"),
        |Bench { record, payments, .. }| {
            payments
                .keys()
                .filter_map(|payment| record.read_by(members, payment))
                .any(|at| record.epoch_at(at) == Some(epoch))
        },
    )?;
    bench.wait(&format!("all have retired the epoch before {epoch}"), |Bench { record, .. }| {
        members.iter().all(|&id| {
            !record.has(id, Report::Voting, epoch - 1) || record.has(id, Report::Retired, epoch - 1)
        })
    })?;
    for &id in members {
        let files = bench.processes.key_files(id)?;
        require(
            files == [format!("epoch-{epoch}")],
            format!("in epoch {epoch}, validator {id} holds {files:?}"),
        )?;
    }
    bench.say(format_args!(
        "epoch {epoch}: each of {members:?} has led and decrypted, and holds no other keys"
    ));
    Ok(())
}

fn join(bench: &mut Bench, id: u16) -> Result {
    let height = bench.record.height();
    bench.processes.start(id)?;
    bench.wait("the newcomer has caught up", |bench| bench.record.has(id, Report::Final, height))?;
    bench.say(format_args!("validator {id} has fetched the blocks so far, and joins"));
    bench.stake(id, true)
}

/// Kills a validator in the handover from `epoch`, once it has dealt. Its enclave is then in the run's table, so
/// it can get keys only by resuming: the secrets to open the others' deals are in its run file alone.
fn crash(bench: &mut Bench, id: u16, epoch: u64) -> Result {
    bench.wait("the victim has dealt", |bench| bench.record.has(id, Report::Dealt, epoch))?;
    bench.processes.kill(id)?;
    bench.drain()?;
    let (files, stored) = (bench.processes.key_files(id)?, bench.record.last(id, Report::Final));
    require(
        matches!(&files[..], [keys, run] if *keys == format!("epoch-{epoch}") && run.ends_with(".run")),
        format!("validator {id} was not killed in the middle of a handover: it holds {files:?}"),
    )?;
    bench.say(format_args!("validator {id} has dealt, and is killed with SIGKILL"));

    let (height, sent) = (bench.record.height(), bench.payments.len());
    bench.wait("blocks are final and new payments read without the victim", |Bench { record, .. }| {
        record.height() >= height + 10 && record.plaintexts.len() > sent
    })?;
    require(
        bench.record.epoch_at(bench.record.height()) == Some(epoch),
        format!("the handover did not wait for validator {id}"),
    )?;
    bench.processes.start(id)?;
    bench.wait("the victim resumes its run", |bench| bench.record.has(id, Report::Resumed, epoch + 1))?;
    let restored = bench.record.last(id, Report::Started);
    require(
        restored >= stored,
        format!("validator {id} had {stored} blocks, and restarted with {restored}"),
    )?;
    bench.say(format_args!("validator {id} has restarted from {restored} stored blocks and its run file"));
    Ok(())
}

fn convict(bench: &mut Bench, id: u16, others: &[u16]) -> Result {
    require(bench.record.evidence.is_empty(), "there is evidence, though no enclave is broken")?;
    let committee = bench.client.committee().clone();
    bench.processes.order(id, "break")?;
    bench.say(format_args!("validator {id}'s enclave is broken, and signs wrong decryption shares"));
    bench.wait("all have evidence from a final block", |Bench { record, .. }| {
        record.evidence.first().is_some_and(|(height, _)| record.all_have(others, Report::Convicted, *height))
    })?;
    for (_, evidence) in &bench.record.evidence {
        let culprit = Evidence::from_bytes(evidence)?.verify(&committee)?;
        require(culprit.get() == id, format!("the evidence convicts member {culprit}"))?;
    }
    bench.say(format_args!(
        "validator {id} is convicted, on evidence that the light client's committee file verifies"
    ));
    Ok(())
}

/// Everyone who is left has read exactly what was sent, in whichever epoch it was ordered.
fn check_payments(bench: &mut Bench, epoch: u64, members: &[u16]) -> Result {
    bench.is_paying = false;
    bench.wait("all have read every payment", |Bench { record, payments, .. }| {
        payments.keys().all(|payment| record.read_by(members, payment).is_some())
    })?;
    require(bench.record.plaintexts.keys().eq(bench.payments.keys()), "a validator read what nobody sent")?;
    let ordered_in = bench.record.read_by(members, KEPT).and_then(|height| bench.record.epoch_at(height));
    require(ordered_in == Some(epoch), "the ciphertext from the first epoch was not ordered in the last")?;
    bench.say(format_args!("a ciphertext from epoch 1 is decrypted in epoch {epoch}"));
    bench.say(format_args!("each of {members:?} has read all {} payments", bench.payments.len()));
    Ok(())
}

fn check_light_client(bench: &mut Bench, epoch: u64) -> Result {
    bench.repeated = Some(Message::WantBlocksAbove(bench.record.height() - 1));
    bench.wait(
        "the light client has a certificate of a known block",
        |Bench { record, certificate, .. }| {
            let block =
                certificate.as_ref().map(|certificate| (epoch, certificate.proposal.payload.to_string()));
            record.blocks.values().any(|known| Some(known) == block.as_ref())
        },
    )?;
    bench.client.coin(bench.certificate.as_ref().ok_or("there is no certificate")?)?;
    bench.client.check_refuses_lies()?;
    require(bench.client.committee().epoch().get() == epoch, "the committee changed without cause")?;
    bench.say(format_args!(
        "the light client has followed {} proofs from the first committee file, and checked a last block and its coin",
        bench.client.committees.len() - 1
    ));
    Ok(())
}
