//! What a validator says on its standard output, a line each: a kind, a number and some text.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Report {
    /// It has started, with stored blocks up to this height.
    Started,
    /// The block at this height is final, with this epoch and digest.
    Final,
    /// The block at this height holds this plaintext, in hex.
    Read,
    /// It has keys of this epoch, and runs the engine with them.
    Voting,
    /// A block that it proposed in this epoch is final.
    Led,
    /// It has taken the order to hang after its deal, in this epoch.
    WillHang,
    /// It has saved and sent its deal, in the run from this epoch, and hangs.
    Dealt,
    /// It has resumed the run for this epoch from its run file.
    Resumed,
    /// It has erased this epoch's keys.
    Retired,
    /// The block at this height holds this evidence, in hex.
    Convicted,
    /// Something for people to read.
    Note,
}

impl Report {
    pub fn say(self, number: u64, text: impl std::fmt::Display) {
        println!("{self:?} {number} {text}");
    }

    pub fn parse(line: &str) -> Option<(Self, u64, &str)> {
        use Report::*;
        let (kind, rest) = line.split_once(' ')?;
        let (number, text) = rest.split_once(' ')?;
        let all = [Started, Final, Read, Voting, Led, WillHang, Dealt, Resumed, Retired, Convicted, Note];
        Some((all.into_iter().find(|known| format!("{known:?}") == kind)?, number.parse().ok()?, text))
    }
}
