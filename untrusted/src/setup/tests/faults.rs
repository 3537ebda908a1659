//! What a faulty member may do in a simulated network or chain.

use crate::MemberId;
use crate::setup::Step;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Sends nothing from this step on.
    Crash(Step),
    /// In this step, sends nothing to some members.
    Shun(Step),
    /// In this step, sends nothing to this member.
    Snub(Step, u16),
    /// In this step, tells some members something else.
    Equivocate(Step),
    /// In this step, sends signed nonsense.
    Garbage(Step),
    /// In this step, sends what it said in another run, and its own bundles of the round before.
    Replay(Step),
    /// In this step, times each message to arrive within a clock's error of its deadline.
    LastMoment(Step),
    /// In this broadcast, shows its value to one honest member alone, as late as all faulty members'
    /// signatures allow.
    RevealLate(Step),
    /// In this broadcast, sends its value as usual, and a second one as in `RevealLate`.
    EquivocateLate(Step),
    /// As `EquivocateLate`, but in the very last round, when nobody can pass it on. The chain is
    /// short, or padded with its own signature, or with forged ones of honest members.
    EquivocateTooLate(Step, Padding),
    /// Tells some members that it holds nothing.
    LieAboutHoldings(Step),
    /// Shows evidence that binds other keys.
    WrongEvidence,
    /// Claims a validity key whose signature it cannot make.
    BorrowedValidityKey,
    /// Deals a wrong share to this member.
    WrongShare(u16),
    /// Deals one coefficient too many, or too few.
    WrongDegree(bool),
    /// Deals under an ephemeral key that is not its own.
    ForeignEphemeral,
    /// Sends its contribution to the first so many members only.
    Withhold(usize),
    /// Complains of this member's good deal, with the true Diffie-Hellman value or a false one.
    FalseComplaint(u16, bool),
    /// Publishes verification keys that it cannot prove.
    WrongKey,
    /// Forwards wrong contributions.
    WrongForwarding,
    /// Reshares a secret of its own choice.
    WrongResharing,
    /// Reshares its true share, but wrongly to this member.
    WrongReshare(u16),
    /// Hands over a common key of its own.
    OwnSeeds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Padding {
    None,
    Repeated,
    Forged,
}

/// Those of `faults` that are `member`'s.
pub fn of(faults: &[(u16, Fault)], member: MemberId) -> Vec<Fault> {
    faults.iter().filter(|(faulty, _)| *faulty == member.get()).map(|(_, fault)| *fault).collect()
}

fn wire_faults(step: Step) -> Vec<Fault> {
    use Fault::*;
    let mut faults =
        vec![Crash(step), Shun(step), Equivocate(step), Garbage(step), Replay(step), LastMoment(step)];
    if step.is_broadcast() {
        faults.extend([RevealLate(step), EquivocateLate(step), LieAboutHoldings(step)]);
        faults.extend(
            [Padding::None, Padding::Repeated, Padding::Forged]
                .map(|padding| EquivocateTooLate(step, padding)),
        );
    }
    faults
}

pub fn all_faults(handover: bool, victim: u16) -> Vec<Fault> {
    use Fault::*;
    let mut faults: Vec<_> = Step::all(handover).flat_map(wire_faults).collect();
    faults.extend([
        WrongEvidence,
        BorrowedValidityKey,
        WrongShare(victim),
        WrongDegree(true),
        WrongDegree(false),
    ]);
    faults.extend([ForeignEphemeral, Withhold(1), Withhold(3), WrongKey, WrongForwarding]);
    faults.extend([FalseComplaint(victim, true), FalseComplaint(victim, false)]);
    if handover {
        faults.extend([WrongResharing, WrongReshare(victim), OwnSeeds]);
    }
    faults
}
