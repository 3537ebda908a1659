package quorate

// #include <quorate.h>
import "C"

// Apportionment has weights that stand for stakes.
type Apportionment struct {
	// Weights are in the order of the stakes.
	Weights []uint16
	// LeastStake has, for each weight from 0 to the total, the least stake of any members who weigh at least that.
	// A key with quorum q is broken by the stake at q, and stalled by that at n-q+1.
	LeastStake []uint64
}

// Apportion shares totalWeight out in proportion to stakes, with at least 1 and at most faults for each. Ties go
// to the earlier, so list the stakes by rising id. Their sum must fit 64 bits.
func Apportion(stakes []uint64, totalWeight, faults uint16) (Apportionment, error) {
	var l loan
	defer l.Unpin()
	var list C.QuorateU64List
	list.items, list.len = lend(&l, stakes, func(stake uint64) C.uint64_t { return C.uint64_t(stake) })
	var shared *C.QuorateApportionment
	if err := check(C.quorate_apportion(list, C.uint16_t(totalWeight), C.uint16_t(faults), &shared)); err != nil {
		return Apportionment{}, err
	}
	defer C.quorate_apportionment_free(shared)
	weights, least := shared.weights, shared.least_stake
	return Apportionment{
		Weights:    each(weights.items, weights.len, func(weight C.uint16_t) uint16 { return uint16(weight) }),
		LeastStake: each(least.items, least.len, func(stake C.uint64_t) uint64 { return uint64(stake) }),
	}, nil
}
