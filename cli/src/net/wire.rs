//! The bytes on a link. Integers are big-endian.

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The first thing that each side sends.
pub struct Hello {
    pub roster_id: [u8; 32],
    /// Milliseconds since 1970, by the sender's clock.
    pub time: i64,
    /// From a listener: how many of the dialler's messages it has taken. Zero from a dialler.
    pub taken: u64,
}

pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis().try_into().unwrap_or(i64::MAX))
}

impl Hello {
    pub async fn write(&self, stream: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let bytes = [self.roster_id.as_slice(), &self.time.to_be_bytes(), &self.taken.to_be_bytes()].concat();
        stream.write_all(&bytes).await?;
        stream.flush().await
    }

    pub async fn read(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let mut roster_id = [0; 32];
        stream.read_exact(&mut roster_id).await?;
        Ok(Self { roster_id, time: stream.read_i64().await?, taken: stream.read_u64().await? })
    }
}

/// Writes a message without flushing it.
pub async fn write_message(stream: &mut (impl AsyncWrite + Unpin), message: &[u8]) -> io::Result<()> {
    stream.write_u32(message.len().try_into().map_err(io::Error::other)?).await?;
    stream.write_all(message).await
}

/// Reads a message, or the length that it claims if that is above `limit`.
pub async fn read_message(
    stream: &mut (impl AsyncRead + Unpin),
    limit: usize,
) -> io::Result<Result<Vec<u8>, usize>> {
    let len = stream.read_u32().await? as usize;
    if len > limit {
        return Ok(Err(len));
    }
    // Memory follows the bytes that arrive, not the length that is claimed.
    let mut message = Vec::with_capacity(len.min(1 << 16));
    if stream.take(len as u64).read_to_end(&mut message).await? < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Ok(message))
}
