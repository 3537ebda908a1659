package app

import (
	"errors"
	"time"

	abci "github.com/cometbft/cometbft/abci/types"

	"quorate.example/quorate"
)

// epoch is a committee that a run has made. It does not change.
type epoch struct {
	run         int64 // the height after which its run opened
	since       int64 // the height at which that succeeded
	set         *validatorSet
	committee   *quorate.Committee
	fingerprint quorate.Fingerprint
	mempool     *quorate.PublicKey
	observer    *keys
}

// run is a set-up or a handover. Its slices only grow, so a copy stays valid while later blocks come.
type run struct {
	opened   int64
	set      *validatorSet
	previous *epoch
	roster   *quorate.Roster
	ledger   *quorate.Ledger
	blocks   [][][]byte // the entries of each block after opened
	made     *epoch
	proof    []byte // that made succeeds previous
	over     bool   // it takes no more entries: it was abandoned, or has succeeded and needs no proof or has it
}

// epochs keeps the committee in step with the validators. One run is open at a time, and only from the present
// committee, so a committee has one successor at most.
type epochs struct {
	chain   string
	genesis *Genesis
	voting  *validatorSet
	wanted  *validatorSet // nil if the present committee is what was last asked for
	present *epoch        // nil until the first run has succeeded
	runs    []run
}

var errNoKeys = errors.New("the chain has not made its keys yet")

// live gives the run that takes entries, or nil.
func (e *epochs) live() *run {
	if len(e.runs) == 0 || e.runs[len(e.runs)-1].over {
		return nil
	}
	return &e.runs[len(e.runs)-1]
}

func (e *epochs) checkEntry(entry []byte) error {
	if r := e.live(); r != nil {
		return r.ledger.Check(entry)
	}
	return errors.New("no run is open")
}

// weigh gives the set of these validators, if a run for it could succeed whichever way the live one ends.
func (e *epochs) weigh(validators []Validator) (*validatorSet, error) {
	set, err := e.genesis.weigh(validators)
	if err != nil {
		return nil, err
	}
	if e.voting != nil {
		err = set.mayFollow(e.voting, e.genesis.faults())
	}
	if r := e.live(); err == nil && r != nil {
		err = set.mayFollow(r.set, e.genesis.faults())
	}
	if err == nil {
		_, err = e.roster(set, 0, time.Unix(0, 0))
	}
	return set, err
}

// roster has no Absent, so every validator with voting power has keys. One that never answers holds a run up
// until it is abandoned, and the admin then replaces it.
func (e *epochs) roster(set *validatorSet, height int64, now time.Time) (*quorate.Roster, error) {
	faults, patience := e.genesis.faults(), uint64(e.genesis.Patience)
	draft := quorate.Draft{
		Name:     e.chain,
		Chain:    e.chain,
		Start:    now,
		Patience: patience,
		Until:    uint64(height) + 10*patience,
		Faults:   faults,
		Policy:   quorate.Policy{Kind: "software"},
		Keys: []quorate.KeySpec{
			{Name: MempoolKey, Scheme: "standard-encryption", Quorum: faults + 1},
			{Name: CoinKey, Scheme: "standard-coin-bls", Quorum: faults + 1},
		},
	}
	for i, v := range set.validators {
		draft.Members = append(draft.Members, quorate.Seat{ID: v.ID, Weight: set.weights[i], Operator: v.Operator})
	}
	if e.present != nil {
		draft.Previous = &e.present.fingerprint
		for _, was := range e.present.set.validators {
			if !set.has(was.Operator) {
				draft.Leaving = append(draft.Leaving, was.ID)
			}
		}
	}
	return quorate.NewRoster(draft)
}

// finalize takes a final block. The validators change only when their committee has its keys.
func (e *epochs) finalize(height int64, now time.Time, entries [][]byte) (updates []abci.ValidatorUpdate, _ error) {
	if r := e.live(); r != nil {
		if err := r.finalize(e.chain, height, entries); err != nil {
			return nil, err
		}
		if r.made != nil && r.made != e.present {
			updates = r.set.replacing(e.voting)
			e.present, e.voting = r.made, r.set
			if e.wanted == r.set {
				e.wanted = nil
			}
		}
	}
	if e.wanted == nil || e.live() != nil {
		return updates, nil
	}
	next := run{opened: height, set: e.wanted, previous: e.present}
	var err error
	if next.roster, err = e.roster(next.set, height, now); err == nil {
		next.ledger, err = quorate.NewLedger(next.roster, next.previousCommittee())
	}
	if err != nil {
		return nil, err
	}
	e.runs = append(e.runs, next)
	return updates, nil
}

func (r *run) previousCommittee() *quorate.Committee {
	if r.previous == nil {
		return nil
	}
	return r.previous.committee
}

func (r *run) lists(operator []byte) bool {
	return r.set.has(operator) || r.previous != nil && r.previous.set.has(operator)
}

func (r *run) finalize(chain string, height int64, entries [][]byte) error {
	r.blocks = append(r.blocks, entries)
	if err := r.ledger.Finalize(uint64(height), entries); err != nil {
		return err
	}
	status, err := r.ledger.Status()
	if err != nil || status != quorate.StatusSucceeded {
		r.over = status == quorate.StatusAbandoned
		return err
	}
	if r.made == nil {
		if r.made, err = r.newEpoch(chain, height); err != nil {
			return err
		}
	}
	r.proof, err = r.ledger.Succession()
	r.over = r.previous == nil || r.proof != nil
	return err
}

func (r *run) newEpoch(chain string, height int64) (*epoch, error) {
	committee, err := r.ledger.Committee()
	if err != nil {
		return nil, err
	}
	info, infoErr := committee.Info()
	mempool, publicErr := committee.PublicKey(MempoolKey)
	observer, keysErr := takeKeys(chain, committee)
	made := &epoch{
		run: r.opened, since: height, set: r.set,
		committee: committee, fingerprint: info.Fingerprint, mempool: mempool, observer: observer,
	}
	return made, errors.Join(infoErr, publicErr, keysErr)
}
