package quorate

// #include <quorate.h>
import "C"

// Member is a member of a committee in one epoch, with its enclave running.
type Member struct{ h *handle[*C.QuorateMember] }

func freeMember(member *C.QuorateMember) { C.quorate_member_free(member) }

// SetupLocal makes a whole committee in this process, for tests: whoever runs it holds every key. The directory
// must be absent or empty. It gets committee.json, and a member's directory for each weight, named by its id from 1.
func SetupLocal(directory string, weights []uint16, faults uint16, keys []KeySpec, backend *Backend) error {
	var l loan
	defer l.Unpin()
	var list C.QuorateU16List
	list.items, list.len = lend(&l, weights, func(weight uint16) C.uint16_t { return C.uint16_t(weight) })
	path, specs := l.text(directory), l.keySpecs(keys)
	if l.err != nil {
		return l.err
	}
	return unwrap(backend).use(func(backend *C.QuorateBackend) error {
		return check(C.quorate_setup_local(path, list, C.uint16_t(faults), specs, backend))
	})
}

// OpenMember opens the directory that a [Run] or the quorate command wrote, on the back end that wrote it.
func OpenMember(directory string, backend *Backend) (*Member, error) {
	return withText(directory, func(directory C.QuorateText) (*Member, error) {
		return wrap[Member](derive(unwrap(backend), freeMember, func(backend *C.QuorateBackend, out **C.QuorateMember) *C.QuorateError {
			return C.quorate_member_open(directory, backend, out)
		}))
	})
}

// ID gives its id.
func (m *Member) ID() (MemberID, error) {
	id, err := get(unwrap(m), func(m *C.QuorateMember, out *C.uint16_t) *C.QuorateError {
		return C.quorate_member_id(m, out)
	})
	return MemberID(id), err
}

// Committee gives its committee.
func (m *Member) Committee() (*Committee, error) {
	return wrap[Committee](derive(unwrap(m), freeCommittee, func(m *C.QuorateMember, out **C.QuorateCommittee) *C.QuorateError {
		return C.quorate_member_committee(m, out)
	}))
}

// Convict checks evidence, stores it beside the member's directory, and gives the member that it convicts.
// Collectors that start from now on ignore that member, after a restart too.
func (m *Member) Convict(evidence []byte) (MemberID, error) {
	id, err := get(unwrap(m), func(m *C.QuorateMember, out *C.uint16_t) *C.QuorateError {
		return C.quorate_member_convict(m, view(evidence), out)
	})
	return MemberID(id), err
}

// Close frees the member. Its secrets are wiped once each key, collector and run made from it is closed too.
func (m *Member) Close() error { return unwrap(m).close() }

// Retire erases the keys in a member's directory, if proof shows that successor has taken over from their
// committee.
func Retire(directory string, successor *Committee, proof []byte) error {
	return unwrap(successor).use(func(successor *C.QuorateCommittee) error {
		return onPath(directory, func(directory C.QuorateText) *C.QuorateError {
			return C.quorate_retire(directory, successor, view(proof))
		})
	})
}
