//! An encrypted mempool on simplex: transactions are ordered first, and read only afterwards.
//!
//! Four validators run on the engine's simulated network, with split keys. The first admits
//! anything to its mempool, and its enclave makes wrong decryption shares. Some clients send malformed
//! transactions. All the same, every validator and a latecomer must find what the clients sent.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::unwrap_used)]

mod chain;
mod clients;
mod latecomer;
#[path = "../../simulation/mod.rs"]
mod simulation;
mod validator;

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use bytes::Bytes;
use commonware_p2p::{Receiver, Recipients, Sender};
use commonware_runtime::{Clock, Runner, Spawner, Supervisor, deterministic};
use quorate::Scheme::{SplitCoinBls, SplitEncryption, SplitSignature};
use quorate::testing::Dealer;
use quorate::{Committee, Decrypt, Flaw, KeySpec, MemberId, Quorum};
use quorate_commonware::{Config, width};

use chain::{BLOCK_SIZE, State, genesis};
use clients::Transaction;
use simulation::{Channel, Context, NAMESPACE, Network, Peer, faults, link, peer, spec, validators};
use validator::{Application, TRANSACTION};

type Scheme = quorate_commonware::Scheme<Peer, { width::SPLIT + width::SPLIT }>;
type Failure = Box<dyn std::error::Error>;

const VALIDATORS: u16 = 4;
const FAULTY: u16 = 1;
const TRANSACTIONS: u32 = 1000;
/// The application's channel. The engine's come after it.
const CHANNEL: u64 = 0;

fn main() -> ExitCode {
    match deterministic::Runner::seeded(1).start(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("failed: {failure}");
            ExitCode::FAILURE
        }
    }
}

async fn run(mut context: Context) -> Result<(), Failure> {
    // Certificates need n-f, with n > 3f. Secrecy needs only f+1, since no honest member shares before finality.
    let keys = [
        spec("votes", SplitSignature, VALIDATORS),
        spec("leaders", SplitCoinBls, VALIDATORS),
        KeySpec::new("mempool", SplitEncryption, Quorum::new(faults(VALIDATORS) + 1)?),
    ];
    let dealer = Dealer::new(1, 1..=VALIDATORS, faults(VALIDATORS), &keys)?;
    let committee = dealer.committee();
    let transactions =
        clients::transactions(&committee.key::<Decrypt>("mempool")?.public().to_bytes(), TRANSACTIONS)?;
    println!("{VALIDATORS} validators on a simulated network, with split keys from a test dealer");
    println!("the enclaves are software, which hides nothing from its host");

    // Peer 0 stands for all clients.
    let peers: Vec<_> = (0..=VALIDATORS).map(peer).collect();
    let network = Network::start(&context, &peers, link(100), true).await;
    // All listen before any starts, since no block is sent twice.
    let (mut channels, mut nodes) = (Vec::new(), Vec::new());
    for me in &peers[1..] {
        channels.push(network.channel(me, CHANNEL).await);
    }
    for (id, channel) in committee.members().zip(channels) {
        nodes.push(start_validator(&context, &network, &dealer, id, channel).await?);
    }

    let started = Instant::now();
    let (mut clients, _inbox) = network.channel(&peers[0], CHANNEL).await;
    for burst in transactions.chunks(BLOCK_SIZE) {
        for transaction in burst {
            let message = [&[TRANSACTION][..], &transaction.bytes].concat();
            if clients.send(Recipients::Some(peers[1..].to_vec()), message, false).len() < nodes.len() {
                return Err("the network did not take a transaction".into());
            }
        }
        context.sleep(Duration::from_millis(30)).await;
    }
    let payments = transactions.iter().filter(|transaction| transaction.truth.is_ok()).count();
    let progress = || nodes.iter().map(|node| node.lock().state.outcomes().flatten().count());
    let deadline = context.current() + Duration::from_secs(2);
    while progress().any(|paid| paid < payments) {
        if context.current() > deadline {
            let paid: Vec<_> = progress().collect();
            return Err(format!("of {payments} payments, the validators decrypted {paid:?}").into());
        }
        context.sleep(Duration::from_millis(100)).await;
    }
    let seconds = started.elapsed().as_secs_f64();

    let witness = nodes.last().unwrap();
    let state = witness.lock().state.clone();
    if !nodes.iter().all(|node| node.lock().state.agrees_with(&state)) {
        return Err("the validators disagree".into());
    }
    check_against_clients(witness, &transactions)?;

    let (blocks, ordered) = (state.0.len(), state.outcomes().count());
    let mut flaws = BTreeMap::<_, usize>::new();
    for flaw in state.outcomes().filter_map(|outcome| outcome.as_ref().err()) {
        *flaws.entry(format!("{flaw:?}")).or_default() += 1;
    }
    let convicted: BTreeSet<_> = nodes.iter().flat_map(|node| node.lock().convicted.clone()).collect();
    if convicted != [MemberId::new(FAULTY)?].into() {
        return Err(format!("the convicted are {convicted:?}, and should be member {FAULTY} alone").into());
    }
    println!("sent      {TRANSACTIONS} transactions; a careful validator refused {}", witness.lock().refused);
    println!("ordered   {ordered} in {blocks} blocks: {payments} payments, and malformed {flaws:?}");
    println!("blamed    member {FAULTY}, with evidence, for wrong decryption shares");
    println!("agreed    all {VALIDATORS} validators, on what the clients sent");
    serve_latecomer(&mut context, committee, witness)?;
    println!(
        "speed     {:.1} blocks/s, {:.0} transactions/s, with all validators on one thread of an unoptimised engine",
        blocks as f64 / seconds,
        ordered as f64 / seconds
    );
    Ok(())
}

async fn start_validator(
    context: &Context,
    network: &Network,
    dealer: &Dealer,
    id: MemberId,
    (sender, mut receiver): Channel,
) -> Result<Application, Failure> {
    let (member, faulty) = (dealer.member(id)?, id.get() == FAULTY);
    let config = Config::new(NAMESPACE, member.key("votes")?).coin(member.key("leaders")?);
    let scheme = Scheme::new(config, validators(member.committee()))?;

    // Wrong votes would only get it cut off, so the faulty member keeps to wrong decryptions. The
    // others open this key apart, since excluding it from the votes would cut it off too, and this
    // example fetches a block only from its proposer.
    let key = if faulty { dealer.broken_member(id)? } else { dealer.member(id)? }.key("mempool")?;
    let application = Application::new(key, sender, faulty);
    let (context, inbox) = (context.child("validator").with_attribute("id", id), application.clone());
    context.child("inbox").spawn(|_| async move {
        while let Ok((from, message)) = receiver.recv().await {
            inbox.lock().receive(&from, Bytes::from(message));
        }
    });
    let elector = scheme.elector()?;
    network.run(&context, (1, genesis()), scheme, elector, application.clone(), application.clone()).await;
    Ok(application)
}

/// Each transaction is ordered at most once and comes out as its client meant, and none that passes
/// admission is lost.
fn check_against_clients(node: &Application, transactions: &[Transaction]) -> Result<(), Failure> {
    let mut unordered: BTreeMap<_, _> = transactions.iter().map(|sent| (&sent.bytes, sent)).collect();
    let node = node.lock();
    let ordered = node.receipts.iter().flat_map(|receipt| &receipt.block.transactions);
    for (bytes, outcome) in ordered.zip(node.state.outcomes()) {
        if unordered.remove(bytes).is_none_or(|sent| sent.truth != *outcome) {
            return Err("a transaction was ordered twice, or is not what its client sent".into());
        }
    }
    if unordered.values().any(|sent| sent.is_admissible()) {
        return Err("a transaction was lost".into());
    }
    Ok(())
}

fn serve_latecomer(
    context: &mut Context,
    committee: &Committee,
    source: &Application,
) -> Result<(), Failure> {
    let source = source.lock();
    let certified = source.receipts.iter().enumerate().rev().find_map(|(at, receipt)| {
        Some((source.receipts[..=at].to_vec(), source.certificates.get(&receipt.block.digest())?))
    });
    let (receipts, last) = certified.ok_or("no block has a certificate")?;
    let state: State = latecomer::catch_up(context, committee, &receipts, last)?;
    if !state.agrees_with(&source.state) {
        return Err("the latecomer disagrees".into());
    }

    // A source that lies about an opening, or keeps one back, must not be believed.
    for lie in [Some(vec![0; 32]), None] {
        let mut receipts = receipts.clone();
        let unproved = receipts.iter_mut().filter(|receipt| receipt.proof.is_empty());
        *unproved.flat_map(|receipt| &mut receipt.openings).find(|opening| opening.is_some()).unwrap() = lie;
        if latecomer::catch_up(context, committee, &receipts, last).is_ok() {
            return Err("the latecomer believed a false receipt".into());
        }
    }
    let openings = receipts.iter().flat_map(|receipt| &receipt.openings).flatten().count();
    let proved = state.outcomes().filter(|outcome| **outcome == Err(Flaw::Seed)).count();
    println!(
        "caught up a latecomer, on {} blocks, from {openings} openings and {proved} proofs",
        state.0.len()
    );
    Ok(())
}
