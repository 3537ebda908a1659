use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

/// An operator that has its port, and has not started yet.
struct Node {
    identity: Identity,
    listener: TcpListener,
    peer: Peer,
}

impl Node {
    async fn new(id: u16) -> Self {
        let identity = Identity::generate().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let peer =
            Peer { id, address: listener.local_addr().unwrap().to_string(), operator: identity.public_key() };
        Self { identity, listener, peer }
    }

    fn start(self, peer: &Peer, change: impl FnOnce(&mut Config)) -> Network {
        let network = self.start_closed(peer, change);
        network.open();
        network
    }

    fn start_closed(self, peer: &Peer, change: impl FnOnce(&mut Config)) -> Network {
        let mut config = config(peer);
        change(&mut config);
        Network::start(vec![self.listener], &self.identity, config).unwrap()
    }
}

fn config(peer: &Peer) -> Config {
    Config {
        roster_id: [7; 32],
        peers: vec![peer.clone()],
        max_message_len: 1 << 16,
        backlog: None,
        silence: Duration::from_secs(30),
        max_inbound: usize::MAX,
        clock: SystemTime::now,
        // A name here is its addresses, with commas between.
        resolve: |name| Ok(name.split(',').map(|address| address.parse().unwrap()).collect()),
    }
}

async fn pair() -> (Node, Peer, Node, Peer) {
    let (a, b) = (Node::new(1).await, Node::new(2).await);
    let (to_a, to_b) = (a.peer.clone(), b.peer.clone());
    (a, to_a, b, to_b)
}

async fn next<T>(network: &mut Network, mut pick: impl FnMut(Event) -> Option<T>) -> T {
    let wanted = async {
        loop {
            if let Some(found) = pick(network.events.recv().await.unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(15), wanted).await.expect("the event never came")
}

async fn message(network: &mut Network) -> Vec<u8> {
    next(network, |event| match event {
        Event::Message { bytes, .. } => Some(bytes),
        _ => None,
    })
    .await
}

/// The first state of the link in which the peer answered.
async fn verdict(network: &mut Network) -> Link {
    next(network, |event| match event {
        Event::Link { state: Link::Down(_), .. } => None,
        Event::Link { state, .. } => Some(state),
        Event::Message { .. } => panic!("a message got through"),
        _ => None,
    })
    .await
}

/// Forwards `budget` bytes of each connection to `peer`, then cuts it or lets it hang.
async fn faulty_path(peer: &Peer, budget: u64, hang: bool) -> (Peer, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let via = Peer { address: listener.local_addr().unwrap().to_string(), ..peer.clone() };
    let (target, connections) = (peer.address.clone(), Arc::new(AtomicUsize::new(0)));
    let counter = connections.clone();
    tokio::spawn(async move {
        let mut hanging = Vec::new();
        for _ in 0..200 {
            let (mut near, _) = listener.accept().await.unwrap();
            let mut far = TcpStream::connect(&target).await.unwrap();
            counter.fetch_add(1, Ordering::Relaxed);
            let ((near_in, mut near_out), (mut far_in, mut far_out)) = (near.split(), far.split());
            let mut near_in = near_in.take(budget);
            tokio::select! {
                _ = tokio::io::copy(&mut near_in, &mut far_out) => {}
                _ = tokio::io::copy(&mut far_in, &mut near_out) => {}
            }
            if hang {
                hanging.push((near, far));
            }
        }
    });
    (via, connections)
}

async fn forty_messages_cross(budget: u64, hang: bool) -> usize {
    let (a, to_a, b, to_b) = pair().await;
    let (via, connections) = faulty_path(&to_b, budget, hang).await;
    let a = a.start(&via, |config| config.silence = Duration::from_secs(2));
    let mut b = b.start(&to_a, |config| config.silence = Duration::from_secs(2));
    for i in 0..40 {
        a.send(2, vec![i; 9000].into());
    }
    for i in 0..40 {
        assert_eq!(message(&mut b).await, vec![i; 9000]);
    }
    connections.load(Ordering::Relaxed)
}

#[tokio::test]
async fn messages_arrive_once_and_in_order_across_cut_connections() {
    assert!(forty_messages_cross(50_000, false).await > 5);
}

#[tokio::test]
async fn a_link_that_falls_silent_is_dialled_again() {
    assert!(forty_messages_cross(250_000, true).await > 1);
}

#[tokio::test]
async fn a_key_from_outside_the_roster_is_turned_away() {
    let (_a, to_a, b, to_b) = pair().await;
    let mut b = b.start(&to_a, |_| ());
    let mut stranger = Node::new(1).await.start(&to_b, |_| ());
    stranger.send(2, vec![1].into());
    assert_eq!(verdict(&mut stranger).await, Link::Disowned);
    next(&mut b, |event| match event {
        Event::Stranger { .. } => Some(()),
        Event::Message { .. } => panic!("a stranger's message got through"),
        _ => None,
    })
    .await;
}

#[tokio::test]
async fn another_key_at_a_members_address_is_not_taken_for_it() {
    let (a, to_a, _b, to_b) = pair().await;
    let other = Node::new(2).await;
    let mut a = a.start(&Peer { address: other.peer.address.clone(), ..to_b }, |_| ());
    let _other = other.start(&to_a, |_| ());
    assert_eq!(verdict(&mut a).await, Link::WrongKey);
}

#[tokio::test]
async fn different_rosters_are_named_on_both_sides() {
    let (a, to_a, b, to_b) = pair().await;
    let mut a = a.start(&to_b, |_| ());
    let mut b = b.start(&to_a, |config| config.roster_id = [8; 32]);
    a.send(2, vec![1].into());
    assert_eq!(verdict(&mut a).await, Link::OtherRoster([8; 32]));
    assert_eq!(verdict(&mut b).await, Link::OtherRoster([7; 32]));
}

#[tokio::test]
async fn a_skewed_clock_is_measured_with_its_sign() {
    let (a, to_a, b, to_b) = pair().await;
    let mut a = a.start(&to_b, |_| ());
    let mut b = b.start(&to_a, |config| config.clock = || SystemTime::now() + Duration::from_secs(600));
    assert!(matches!(verdict(&mut a).await, Link::Up { skew: 580_000..=600_001 }));
    assert!(matches!(verdict(&mut b).await, Link::Up { skew: -600_001..=-580_000 }));
}

#[tokio::test]
async fn a_message_above_the_limit_is_refused() {
    let (a, to_a, b, to_b) = pair().await;
    let a = a.start(&to_b, |_| ());
    let mut b = b.start(&to_a, |config| config.max_message_len = 100);
    a.send(2, vec![0; 100].into());
    a.send(2, vec![0; 101].into());
    assert_eq!(message(&mut b).await.len(), 100);
    let refused = next(&mut b, |event| match event {
        Event::Oversized { peer, len } => Some((peer, len)),
        Event::Message { .. } => panic!("the message got through"),
        _ => None,
    });
    assert_eq!(refused.await, (1, 101));
}

#[tokio::test]
async fn stalled_connections_are_bounded_and_keep_no_member_out() {
    let (a, to_a, b, to_b) = pair().await;
    let mut b = b.start(&to_a, |_| ());
    let mut stalled = Vec::new();
    for _ in 0..listen::SPARE_HANDSHAKES + 20 {
        let mut stream = TcpStream::connect(&to_b.address).await.unwrap();
        stream.write_all(&[0x16, 3, 1]).await.unwrap();
        stalled.push(stream);
    }
    let a = a.start(&to_b, |_| ());
    a.send(2, vec![5].into());
    assert_eq!(message(&mut b).await, [5]);
    let oldest = tokio::time::timeout(HANDSHAKE_TIMEOUT / 4, stalled[0].read_u8()).await;
    assert!(oldest.expect("the oldest connection is still held").is_err());
}

#[tokio::test]
async fn a_reader_that_does_not_keep_up_holds_its_sender_back() {
    let (a, to_a, b, to_b) = pair().await;
    let a = a.start(&to_b, |_| ());
    let mut b = b.start(&to_a, |_| ());
    for _ in 0..3 * WINDOW {
        a.send(2, vec![0].into());
    }
    assert!(tokio::time::timeout(Duration::from_secs(1), a.shared.outboxes[&2].settled()).await.is_err());
    let arrived = b.arrived().iter().filter(|event| matches!(event, Event::Message { .. })).count();
    assert!(arrived <= WINDOW);
    for _ in arrived..3 * WINDOW {
        message(&mut b).await;
    }
}

#[tokio::test]
async fn flushing_delivers_the_last_message() {
    let (a, to_a, b, to_b) = pair().await;
    let a = a.start(&to_b, |_| ());
    let mut b = b.start(&to_a, |_| ());
    a.send(2, vec![9].into());
    assert!(a.flush(&[2].into(), Duration::from_secs(15)).await.is_empty());
    assert_eq!(message(&mut b).await, [9]);
}

/// Takes each call, writes `answer`, and then holds the connection or drops it.
async fn impostor(answer: &'static [u8], hold: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        let mut held = Vec::new();
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.write_all(answer).await;
            held.extend(hold.then_some(stream));
        }
    });
    address
}

const HTTP: &[u8] = b"HTTP/1.1 400 Bad Request\r\n\r\n";

#[tokio::test]
async fn every_address_of_a_name_is_tried() {
    let (a, to_a, b, to_b) = pair().await;
    let (silent, dropping, web) =
        (impostor(b"", true).await, impostor(b"", false).await, impostor(HTTP, true).await);
    let a = a.start(&Peer { address: format!("{silent},{dropping},{web},{}", to_b.address), ..to_b }, |_| ());
    let mut b = b.start(&to_a, |_| ());
    a.send(2, vec![3].into());
    assert_eq!(message(&mut b).await, [3]);
}

#[tokio::test]
async fn a_proxy_that_speaks_http_is_named_as_a_likely_cause() {
    let (a, _, _b, to_b) = pair().await;
    let mut a = a.start(&Peer { address: impostor(HTTP, true).await, ..to_b }, |_| ());
    let why = next(&mut a, |event| match event {
        Event::Link { state: Link::Down(why), .. } => Some(why),
        _ => None,
    });
    assert!(why.await.contains("must pass TCP through"));
}

/// The same operator at a new port, which its peer knows as a second address.
async fn restarted(node: &Node) -> (Node, Peer) {
    let again = Node { identity: node.identity.clone(), ..Node::new(node.peer.id).await };
    let address = format!("{},{}", node.peer.address, again.peer.address);
    (again, Peer { address, ..node.peer.clone() })
}

#[tokio::test]
async fn an_operator_who_restarts_before_it_opens_loses_no_message() {
    let (a, to_a, b, _) = pair().await;
    let (again, to_b) = restarted(&b).await;
    let a = a.start(&to_b, |_| ());
    let mut b = b.start_closed(&to_a, |_| ());
    a.send(2, vec![4].into());
    next(&mut b, |event| matches!(event, Event::Called { peer: 1 }).then_some(())).await;
    assert!(tokio::time::timeout(Duration::from_secs(1), a.shared.outboxes[&2].settled()).await.is_err());
    drop(b);
    assert_eq!(message(&mut again.start(&to_a, |_| ())).await, [4]);
}

#[tokio::test]
async fn an_operator_who_restarts_after_it_has_sent_is_told() {
    let (a, to_a, b, _) = pair().await;
    let (again, to_b) = restarted(&b).await;
    let mut a = a.start(&to_b, |_| ());
    let b = b.start(&to_a, |_| ());
    b.send(1, vec![4].into());
    message(&mut a).await;
    drop(b);
    assert_eq!(verdict(&mut again.start_closed(&to_a, |_| ())).await, Link::RanBefore);
}

#[tokio::test]
async fn calls_are_taken_on_every_listener() {
    let (a, to_a, b, to_b) = pair().await;
    let unused = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = config(&to_a);
    let mut b = Network::start(vec![unused, b.listener], &b.identity, config).unwrap();
    b.open();
    let a = a.start(&to_b, |_| ());
    a.send(2, vec![6].into());
    assert_eq!(message(&mut b).await, [6]);
}
