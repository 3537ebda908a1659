package quorate

// #include <quorate.h>
import "C"

import (
	"encoding/hex"
	"unsafe"
)

// MemberID names a member. It is from 1 to 65,535.
type MemberID uint16

// Fingerprint is the hash of a committee file, without its signatures.
type Fingerprint [32]byte

// String gives the hex that the quorate command prints.
func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// ParseFingerprint reads what [Fingerprint.String] gives.
func ParseFingerprint(text string) (Fingerprint, error) {
	decoded, err := hex.DecodeString(text)
	if err != nil || len(decoded) != len(Fingerprint{}) {
		return Fingerprint{}, &Error{Code: ErrInvalid, Message: "a fingerprint must have 64 hex digits"}
	}
	return Fingerprint(decoded), nil
}

// Seat is a member of a committee or of a roster.
type Seat struct {
	ID MemberID
	// Weight is what it counts for in n, t and every quorum: 1, or up to t.
	Weight uint16
	// Operator is its operator's Ed25519 key.
	Operator []byte
	// PPID names, in a roster under "dcap", the machine that it must run on. It has 16 bytes or none.
	PPID []byte
}

func goSeat(seat C.QuorateSeat) Seat {
	return Seat{ID: MemberID(seat.id), Weight: uint16(seat.weight), Operator: copied(seat.operator_key)}
}

func (l *loan) seat(seat Seat) C.QuorateSeat {
	return C.QuorateSeat{
		id:           C.uint16_t(seat.ID),
		weight:       C.uint16_t(seat.Weight),
		operator_key: l.bytes(seat.Operator),
		ppid:         l.bytes(seat.PPID),
	}
}

// CommitteeInfo is what a committee file says.
type CommitteeInfo struct {
	// Name is the operators' text: escape it before printing.
	Name        string
	Fingerprint Fingerprint
	// Epoch counts from 1.
	Epoch uint64
	// Size is n: the total weight, including that of those left out.
	Size uint16
	// Faults is t: how much weight may be faulty.
	Faults uint16
	// Absent is how much weight may have failed to sign it.
	Absent uint16
	// Weighted says that a member weighs more than 1. An engine that makes certificates must then count by weight.
	Weighted bool
	// Enclave is what its set-up accepted: "software", "simulation" or "dcap".
	Enclave string
	// Members hold keys, and LeftOut got none. Both are by rising id.
	Members, LeftOut []Seat
	// Keys are by rising name.
	Keys []KeySpec
}

// Committee has the members and public keys of one epoch.
type Committee struct{ h *handle[*C.QuorateCommittee] }

func freeCommittee(committee *C.QuorateCommittee) { C.quorate_committee_free(committee) }

// PinCommittee reads a committee.json, if it has the fingerprint that you trust.
func PinCommittee(json []byte, trusted Fingerprint) (*Committee, error) {
	return wrap[Committee](create(freeCommittee, func(out **C.QuorateCommittee) *C.QuorateError {
		return C.quorate_committee_pin(view(json), view(trusted[:]), out)
	}))
}

// ParseCommittee reads a committee.json from a place that you trust. Anyone can make one that parses.
func ParseCommittee(json []byte) (*Committee, error) {
	return wrap[Committee](create(freeCommittee, func(out **C.QuorateCommittee) *C.QuorateError {
		return C.quorate_committee_parse(view(json), out)
	}))
}

// Follow reads the next epoch's committee.json, if proof shows that it succeeds this one.
func (c *Committee) Follow(json, proof []byte) (*Committee, error) {
	return wrap[Committee](derive(unwrap(c), freeCommittee, func(c *C.QuorateCommittee, out **C.QuorateCommittee) *C.QuorateError {
		return C.quorate_committee_follow(c, view(json), view(proof), out)
	}))
}

// JSON gives its committee.json.
func (c *Committee) JSON() ([]byte, error) {
	return read(unwrap(c), 0, func(c *C.QuorateCommittee, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_committee_to_json(c, room, length)
	})
}

// Info gives its members, keys and numbers.
func (c *Committee) Info() (CommitteeInfo, error) {
	info, err := get(unwrap(c), func(c *C.QuorateCommittee, out **C.QuorateCommitteeInfo) *C.QuorateError {
		return C.quorate_committee_info(c, out)
	})
	if err != nil {
		return CommitteeInfo{}, err
	}
	defer C.quorate_committee_info_free(info)
	return CommitteeInfo{
		Name:        C.GoString(info.name),
		Fingerprint: Fingerprint(unsafe.Slice((*byte)(&info.fingerprint[0]), len(info.fingerprint))),
		Epoch:       uint64(info.epoch),
		Size:        uint16(info.size),
		Faults:      uint16(info.faults),
		Absent:      uint16(info.absent),
		Weighted:    bool(info.is_weighted),
		Enclave:     C.GoString(info.enclave),
		Members:     each(info.members.items, info.members.len, goSeat),
		LeftOut:     each(info.left_out.items, info.left_out.len, goSeat),
		Keys:        each(info.keys.items, info.keys.len, goKeySpec),
	}, nil
}

// VerifyEvidence checks evidence of a wrong share, and gives the member that it convicts.
func (c *Committee) VerifyEvidence(evidence []byte) (MemberID, error) {
	id, err := get(unwrap(c), func(c *C.QuorateCommittee, out *C.uint16_t) *C.QuorateError {
		return C.quorate_committee_verify_evidence(c, view(evidence), out)
	})
	return MemberID(id), err
}
