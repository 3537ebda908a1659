package quorate

// #include <quorate.h>
import "C"

import "time"

// Policy says what counts as an enclave, as a roster file's [attestation] does.
type Policy struct {
	// Kind is "software", "simulation" or "dcap".
	Kind string
	// Measurements are the images allowed, of 32 bytes each. For "simulation", none means any.
	Measurements [][]byte
	// TCBStatuses are those that "dcap" accepts, by Intel's names. None means "UpToDate".
	TCBStatuses []string
	// Advisories are those that a machine may have under "dcap".
	Advisories []string
	// Collateral is Intel's JSON, for "dcap".
	Collateral []byte
}

// Draft is the roster of a run over a chain's log, before it is checked. The order of its lists means nothing.
type Draft struct {
	// Name and Chain name the committee and its chain, in up to 64 bytes each.
	Name, Chain string
	// Start comes from the last block, and counts in whole seconds. An operator takes part only within a day of it.
	Start time.Time
	// Patience is the most blocks that an honest member needs for one phase, even after t faulty leaders in a row.
	Patience uint64
	// Until is the height at which the run is abandoned. Allow ten times Patience.
	Until uint64
	// Faults is t: how much weight may be faulty.
	Faults uint16
	// Absent is how much weight may be left out, or fail to endorse. It is at most t, and 2*Absent + t < n.
	Absent uint16
	Policy Policy
	// Members are those of the new committee.
	Members []Seat
	// Keys are its keys. In a handover, one whose name the old committee has is carried over.
	Keys []KeySpec
	// Previous is, in a handover, the old committee's fingerprint.
	Previous *Fingerprint
	// Leaving are, in a handover, the old members who help and then leave.
	Leaving []MemberID
	// ExposedKeys allows common keys without "dcap", where any one host can read them.
	ExposedKeys bool
}

// Roster is a draft that has been checked.
type Roster struct{ h *handle[*C.QuorateRoster] }

func freeRoster(roster *C.QuorateRoster) { C.quorate_roster_free(roster) }

// NewRoster checks a draft. Every node must make the same one after the same block.
func NewRoster(draft Draft) (*Roster, error) {
	if draft.Start.Unix() < 0 {
		return nil, &Error{Code: ErrRoster, Message: "the draft's Start is not set, or is before 1970"}
	}
	var l loan
	defer l.Unpin()
	lent := C.QuorateDraft{
		name:         l.text(draft.Name),
		chain:        l.text(draft.Chain),
		start:        C.uint64_t(draft.Start.Unix()),
		patience:     C.uint64_t(draft.Patience),
		until:        C.uint64_t(draft.Until),
		faults:       C.uint16_t(draft.Faults),
		absent:       C.uint16_t(draft.Absent),
		policy:       l.policy(draft.Policy),
		keys:         l.keySpecs(draft.Keys),
		exposed_keys: C.bool(draft.ExposedKeys),
	}
	lent.members.items, lent.members.len = lend(&l, draft.Members, l.seat)
	lent.leaving.items, lent.leaving.len = lend(&l, draft.Leaving, func(id MemberID) C.uint16_t { return C.uint16_t(id) })
	if draft.Previous != nil {
		lent.previous = l.bytes(draft.Previous[:])
	}
	if l.err != nil {
		return nil, l.err
	}
	return wrap[Roster](create(freeRoster, func(out **C.QuorateRoster) *C.QuorateError {
		return C.quorate_roster_new(&lent, out)
	}))
}

func (l *loan) policy(policy Policy) C.QuoratePolicy {
	lent := C.QuoratePolicy{
		kind:         l.text(policy.Kind),
		measurements: l.list(policy.Measurements),
		collateral:   l.bytes(policy.Collateral),
	}
	lent.tcb_statuses.items, lent.tcb_statuses.len = lend(l, policy.TCBStatuses, l.text)
	lent.advisories.items, lent.advisories.len = lend(l, policy.Advisories, l.text)
	return lent
}

// ID gives the hash of its meaning.
func (r *Roster) ID() ([]byte, error) {
	return read(unwrap(r), 32, func(r *C.QuorateRoster, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_roster_id(r, room, length)
	})
}
