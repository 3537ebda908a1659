//! The file of final blocks, certificates and decryption shares: messages, each after its length.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use bytes::{Buf, Bytes};

use crate::Result;
use crate::network::Message;

pub struct Store(File);

impl Store {
    /// Gives what it holds. A crash can tear the last record, which is cut off.
    pub fn open(path: &Path) -> Result<(Self, Vec<Message>)> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        let (mut rest, mut records, mut whole) = (Bytes::from(content), Vec::new(), 0);
        while let Some(len) = rest.try_get_u32().ok().filter(|&len| len as usize <= rest.len())
            && let Some(record) = Message::from_bytes(rest.split_to(len as usize))
        {
            records.push(record);
            whole += 4 + u64::from(len);
        }
        file.set_len(whole)?;
        Ok((Self(file), records))
    }

    pub fn append(&mut self, records: &[Message]) -> Result {
        for record in records.iter().map(Message::to_bytes) {
            self.0.write_all(&[&u32::try_from(record.len())?.to_be_bytes()[..], &record].concat())?;
        }
        Ok(self.0.sync_data()?)
    }
}
