package quorate

// #include <quorate.h>
import "C"

// Consent has the changes that an old operator agrees to, beyond the harmless ones.
type Consent struct {
	// LowerQuorum lets less weight use a carried key than before.
	LowerQuorum bool
	// DropKeys lets keys be given up.
	DropKeys bool
	// RotateKeys lets keys be replaced.
	RotateKeys bool
	// Images lets the keys go to other images, and to machines that the old committee did not accept.
	Images bool
	// ExposedKeys lets common keys that someone may have read be carried over.
	ExposedKeys bool
	// Takeover lets more weight be given out than may be faulty.
	Takeover bool
	// WeakerChecks lets a carried key get weaker checks, and a member lose its pin to a machine.
	WeakerChecks bool
}

// RunOptions is what an operator starts a run with.
type RunOptions struct {
	Roster   *Roster
	Identity *Identity
	// Backend runs its new enclave.
	Backend *Backend
	// Directory gets its new keys, for [OpenMember]. Give each run its own.
	//
	// The run resumes after a crash from the run file, whose path is this with ".run" added. Never back that up:
	// with the public log it yields this member's shares for good.
	Directory string
	// Previous is, in a handover, the committee that hands over.
	Previous *Committee
	// PreviousMember is this operator's member of that committee, or nil if it holds no old keys.
	PreviousMember *Member
	Consent        Consent
}

// ActionKind says what an [Action] is. Only the first two need more than a line in a log.
type ActionKind int

// The kinds of action.
const (
	// ActionPost asks to submit Bytes to the chain as an entry. It comes again every few blocks until that is final.
	ActionPost ActionKind = C.QUORATE_ACTION_KIND_POST
	// ActionSend asks to deliver Bytes to the [Run.Receive] of member To. It comes again too.
	ActionSend ActionKind = C.QUORATE_ACTION_KIND_SEND
	// ActionEvent says in Text how the run is going.
	ActionEvent ActionKind = C.QUORATE_ACTION_KIND_EVENT
	// ActionStored says that the run has succeeded, and this member's keys are in its directory.
	ActionStored ActionKind = C.QUORATE_ACTION_KIND_STORED
	// ActionNoKeys says that the run has succeeded, and this operator has no keys: it leaves, or was left out.
	ActionNoKeys ActionKind = C.QUORATE_ACTION_KIND_NO_KEYS
	// ActionAbandoned says in Text why the run was abandoned, and who may hold the carried keys even so.
	ActionAbandoned ActionKind = C.QUORATE_ACTION_KIND_ABANDONED
)

// Action is what a run asks of its node, or tells it.
type Action struct {
	Kind  ActionKind
	To    MemberID
	Bytes []byte
	Text  string
}

// Run is one operator's part in a set-up or handover over a chain's log. It keeps its run file, and stores its keys.
type Run struct{ h *handle[*C.QuorateRun] }

func freeRun(run *C.QuorateRun) { C.quorate_run_free(run) }

// StartRun starts this operator's part in a run, or resumes it from its files. Give it every final block of the
// run so far before the first poll, and each later one as it comes.
func StartRun(options RunOptions) (run *Run, err error) {
	var l loan
	defer l.Unpin()
	lent := C.QuorateRunOptions{
		directory: l.text(options.Directory),
		consent: C.QuorateConsent{
			lower_quorum:  C.bool(options.Consent.LowerQuorum),
			drop_keys:     C.bool(options.Consent.DropKeys),
			rotate_keys:   C.bool(options.Consent.RotateKeys),
			images:        C.bool(options.Consent.Images),
			exposed_keys:  C.bool(options.Consent.ExposedKeys),
			takeover:      C.bool(options.Consent.Takeover),
			weaker_checks: C.bool(options.Consent.WeakerChecks),
		},
	}
	if l.err != nil {
		return nil, l.err
	}
	err = unwrap(options.Roster).use(func(roster *C.QuorateRoster) error {
		return unwrap(options.Identity).use(func(identity *C.QuorateIdentity) error {
			return unwrap(options.Backend).use(func(backend *C.QuorateBackend) error {
				return unwrap(options.Previous).useOptional(func(previous *C.QuorateCommittee) error {
					return unwrap(options.PreviousMember).useOptional(func(member *C.QuorateMember) error {
						lent.roster, lent.identity, lent.backend = roster, identity, backend
						lent.previous, lent.previous_member = previous, member
						run, err = wrap[Run](create(freeRun, func(out **C.QuorateRun) *C.QuorateError {
							return C.quorate_run_start(&lent, out)
						}))
						return err
					})
				})
			})
		})
	})
	return run, err
}

// Finalize takes a final block, as [Ledger.Finalize] does. The work is left to the next poll.
func (r *Run) Finalize(height uint64, entries [][]byte) error {
	var l loan
	defer l.Unpin()
	return unwrap(r).use(func(r *C.QuorateRun) error {
		return check(C.quorate_run_finalize(r, C.uint64_t(height), l.list(entries)))
	})
}

// Receive takes a letter. Letters may come early, twice and in any order, and a forged one is dropped.
func (r *Run) Receive(letter []byte) error {
	return unwrap(r).use(func(r *C.QuorateRun) error { return check(C.quorate_run_receive(r, view(letter))) })
}

// Poll does the work that is due, and gives the next action, or nil. Call it until it gives nil, after new blocks
// and letters. It computes and syncs files, and whatever it gives out is already on disk.
//
// If the disk or the enclave fails, so does every later poll. Close the run, and start it again.
func (r *Run) Poll() (*Action, error) {
	action, err := get(unwrap(r), func(r *C.QuorateRun, out **C.QuorateAction) *C.QuorateError {
		return C.quorate_run_poll(r, out)
	})
	if action == nil {
		return nil, err
	}
	defer C.quorate_action_free(action)
	return &Action{
		Kind:  ActionKind(action.kind),
		To:    MemberID(action.to),
		Bytes: copied(action.bytes),
		Text:  C.GoString(action.text),
	}, nil
}

// Finished says whether the run has ended, and the log has all that this operator owes it. With a common key,
// keep the run a while longer: a member that is late may still want its letters.
func (r *Run) Finished() (bool, error) {
	finished, err := get(unwrap(r), func(r *C.QuorateRun, out *C.bool) *C.QuorateError {
		return C.quorate_run_is_finished(r, out)
	})
	return bool(finished), err
}

// Close frees the run, and unlocks its file. That stays, so that the run can be resumed.
func (r *Run) Close() error { return unwrap(r).close() }

// EraseRunFile overwrites and removes the run file beside directory, if there is one. A run erases its own when it
// ends. This is for one that was abandoned, or whose committee got a successor, while this operator was down.
func EraseRunFile(directory string) error {
	return onPath(directory, func(directory C.QuorateText) *C.QuorateError { return C.quorate_erase_run_file(directory) })
}
