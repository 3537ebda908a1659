//! What one caller or peer may take up. `docs/service.md` states each of these.

use std::time::Duration;

use crate::files::{KIB, MIB};

/// The most bytes in a call's body.
pub const BODY: usize = 4 * MIB;
/// The most bytes in a call's line and headers.
pub const HEAD: usize = 16 * KIB;
/// The time for a handshake or a body to arrive.
pub const ARRIVAL: Duration = Duration::from_secs(10);
/// The time for a call's head to arrive, which is also how long a connection may be idle.
pub const IDLE: Duration = Duration::from_secs(60);

/// Each token's slots. A call holds one, and another for each [`SLOT_BYTES`] of its body.
pub const SLOTS: usize = 256;
pub const SLOT_BYTES: usize = 128 * KIB;
/// Each token's connections.
pub const CONNECTIONS: usize = 512;
/// The connections that have shown no token.
pub const STRANGERS: usize = 512;

/// The most bytes in a peer's frame. Evidence against the largest batch fits.
pub const FRAME: usize = 8 * MIB;
/// The most bytes that wait to be sent to one peer.
pub const BACKLOG: usize = 16 * MIB;
/// What is held of one peer's unread frames, and again of the shares and signatures that one token's calls left.
pub const SHELF_BYTES: usize = 16 * MIB;
pub const SHELF_FRAMES: usize = 8192;
/// How long a peer's frame waits for its session.
pub const EARLY: Duration = Duration::from_secs(60);
/// How long a share or a signature is kept for members that are asked late.
pub const KEPT: Duration = Duration::from_secs(600);
/// How many of one peer's frames a session takes in one step.
pub const FRAMES_PER_STEP: usize = 8;

/// How long a link may be silent.
pub const SILENCE: Duration = Duration::from_secs(10);
/// How long open calls get to finish once the service is told to stop.
pub const GRACE: Duration = Duration::from_secs(5);
