//! One validator's process. It follows the chain whether or not it is in the committee, and votes while it is.
//!
//! The runtime's thread has the network and the engine. This one has all the rest, and blocks as it likes.

mod blocks;
mod engine;
mod node;
mod proposals;
mod reader;
mod store;

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use commonware_runtime::{Runner, Supervisor};

use crate::genesis::{Genesis, Secrets};
use crate::network::{self, Message};
use crate::{Certificate, Digest, Result};
use engine::{Engines, Question};
use node::Node;

/// How often a node asks for what it lacks.
const TICK: Duration = Duration::from_millis(250);

pub enum Input {
    Message(u16, Message),
    Question(Box<Question>),
    Relay(Digest),
    /// A certificate that this node's engine has checked.
    Final(Box<Certificate>),
    Scheme(Box<quorate_commonware::Event>),
    /// The trial has this validator's enclave broken into.
    Break,
    /// The trial wants it to hang after its next deal, so that the kill cannot come too late.
    Hang,
}

pub fn run(home: &Path) -> Result {
    // A validator with a dead task must not look alive.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1)
    }));
    let (genesis, secrets) = (Genesis::read(home)?, Secrets::read(home)?);
    let (inbox, inputs) = mpsc::channel();
    let orders = inbox.clone();
    // Its input closes when the trial ends, however that ends.
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
            match &*line {
                "break" => _ = orders.send(Input::Break),
                "hang" => _ = orders.send(Input::Hang),
                _ => {}
            }
        }
        std::process::exit(0)
    });

    network::runtime(home).start(async |context| {
        let messages = inbox.clone();
        let deliver = Box::new(move |from, message| drop(messages.send(Input::Message(from, message))));
        let (link, channel, oracle) = network::start(&context, &secrets, &genesis.addresses, deliver);
        let mut engines = Engines::new(context.child("engines"), channel, oracle, inbox);
        let mut node = Node::open(home, &genesis, &secrets, link)?;
        let mut next_tick = Instant::now();
        loop {
            let first = inputs.recv_timeout(Duration::from_millis(20)).ok();
            first.into_iter().chain(inputs.try_iter().take(256)).try_for_each(|input| node.take(input))?;
            node.work()?;
            let is_voting = engines.keep_only(node.epoch());
            if !is_voting && let Some((member, first_parent)) = node.seat()? {
                engines.start(&member, first_parent, &genesis.addresses).await?;
            }
            if Instant::now() >= next_tick {
                node.ask(is_voting);
                node.publish_again();
                next_tick = Instant::now() + TICK;
            }
        }
    })
}
