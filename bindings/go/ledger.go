package quorate

// #include <quorate.h>
import "C"

// Status says where a run stands.
type Status int

// The states of a run.
const (
	// StatusOpen says that it may still succeed.
	StatusOpen Status = C.QUORATE_STATUS_OPEN
	// StatusSucceeded says that it has made a committee, to which the chain switches.
	StatusSucceeded Status = C.QUORATE_STATUS_SUCCEEDED
	// StatusAbandoned says that the block at Until is final, and the old epoch goes on.
	StatusAbandoned Status = C.QUORATE_STATUS_ABANDONED
)

// Ledger is what every node knows of one run. It holds no secret, and depends on the final blocks alone.
// A chain must have one run open at a time, and open none from a committee that has a successor.
type Ledger struct{ h *handle[*C.QuorateLedger] }

func freeLedger(ledger *C.QuorateLedger) { C.quorate_ledger_free(ledger) }

// NewLedger starts the ledger of a run. Previous is the committee that hands over, or nil for the first.
func NewLedger(roster *Roster, previous *Committee) (ledger *Ledger, err error) {
	err = unwrap(roster).use(func(roster *C.QuorateRoster) error {
		return unwrap(previous).useOptional(func(previous *C.QuorateCommittee) error {
			ledger, err = wrap[Ledger](create(freeLedger, func(out **C.QuorateLedger) *C.QuorateError {
				return C.quorate_ledger_new(roster, previous, out)
			}))
			return err
		})
	})
	return ledger, err
}

// Check says whether the next block could admit this entry. Use it in the mempool, and to judge a proposal.
func (l *Ledger) Check(entry []byte) error {
	return unwrap(l).use(func(l *C.QuorateLedger) error { return check(C.quorate_ledger_check(l, view(entry))) })
}

// Finalize takes the entries of a final block, and passes over those that it does not admit. Heights must rise.
func (l *Ledger) Finalize(height uint64, entries [][]byte) error {
	var lent loan
	defer lent.Unpin()
	return unwrap(l).use(func(l *C.QuorateLedger) error {
		return check(C.quorate_ledger_finalize(l, C.uint64_t(height), lent.list(entries)))
	})
}

// Status says where the run stands.
func (l *Ledger) Status() (Status, error) {
	status, err := get(unwrap(l), func(l *C.QuorateLedger, out *uint32) *C.QuorateError {
		return C.quorate_ledger_status(l, out)
	})
	return Status(status), err
}

// Committee gives the new committee, or nil unless the run has succeeded.
func (l *Ledger) Committee() (*Committee, error) {
	return wrap[Committee](derive(unwrap(l), freeCommittee, func(l *C.QuorateLedger, out **C.QuorateCommittee) *C.QuorateError {
		return C.quorate_ledger_committee(l, out)
	}))
}

// Succession gives the proof that the new committee succeeds the old, or nil until the old n-t have signed.
func (l *Ledger) Succession() ([]byte, error) {
	proof, err := read(unwrap(l), 0, func(l *C.QuorateLedger, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_ledger_succession(l, room, length)
	})
	if len(proof) == 0 {
		return nil, err
	}
	return proof, nil
}

// MaxEntryLen gives the most bytes in an entry. A block must have room for one.
func (l *Ledger) MaxEntryLen() (int, error) {
	length, err := get(unwrap(l), func(l *C.QuorateLedger, out *C.size_t) *C.QuorateError {
		return C.quorate_ledger_max_entry_len(l, out)
	})
	return int(length), err
}
