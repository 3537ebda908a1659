package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"quorate.example/quorate"
)

// Operator takes a validator's part in runs, gives the application its keys, and erases them once they are handed
// over. It finds what is due from the final blocks and its files alone, so it may be killed at any point.
type Operator struct {
	app      *App
	root     string
	identity *quorate.Identity
	public   []byte
	backend  *quorate.Backend
	post     func(tx []byte) error

	settled  int // how many runs need nothing more
	active   *quorate.Run
	fed      int   // how many blocks that has had
	retiring []run // settled handovers whose old keys may still be here
	members  map[*epoch]*quorate.Member
}

// NewOperator keeps keys and run files below root. Post submits a transaction, which may get lost.
func NewOperator(app *App, root string, identity *quorate.Identity, post func(tx []byte) error) (*Operator, error) {
	public, publicErr := identity.PublicKey()
	backend, backendErr := quorate.Software()
	if err := errors.Join(publicErr, backendErr, os.MkdirAll(root, 0o700)); err != nil {
		return nil, err
	}
	members := map[*epoch]*quorate.Member{}
	return &Operator{app: app, root: root, identity: identity, public: public, backend: backend, post: post, members: members}, nil
}

// Run works after each block, beside consensus, until the context ends. Start it once the stored blocks are
// replayed, or it would take part in runs that are long over.
func (o *Operator) Run(ctx context.Context) {
	for {
		if err := o.step(); err != nil {
			o.app.logger.Error("the operator will try again after the next block", "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-o.app.committed:
		}
	}
}

func (o *Operator) step() error {
	o.app.mu.Lock()
	s := o.app.state
	runs, present, revealed := slices.Clone(s.epochs.runs[o.settled:]), s.epochs.present, int64(len(s.coins))
	o.app.mu.Unlock()

	// Trouble with a run must not keep the keys that are here from the application.
	return errors.Join(o.settle(runs), o.offerKeys(present), o.retire(revealed))
}

func (o *Operator) settle(runs []run) error {
	for _, r := range runs {
		err := o.drive(r)
		if err == nil && !r.over {
			return nil
		}
		err, o.active = errors.Join(err, o.active.Close()), nil
		if err == nil && r.made == nil {
			err = quorate.EraseRunFile(o.directory(r.opened))
		}
		if err != nil {
			return fmt.Errorf("the run that opened at height %d: %w", r.opened, err)
		}
		if r.proof != nil {
			o.retiring = append(o.retiring, r)
		}
		o.settled++
	}
	return nil
}

func (o *Operator) directory(opened int64) string {
	return filepath.Join(o.root, fmt.Sprint("opened-", opened))
}

// drive starts or resumes a run if there is anything to do in it, and does what its new blocks call for.
func (o *Operator) drive(r run) error {
	if o.active == nil {
		// A run that succeeded while this node was down has left its keys in the run file.
		_, err := os.Stat(o.directory(r.opened) + ".run")
		holdsKeys := r.made != nil && !errors.Is(err, fs.ErrNotExist)
		if !r.lists(o.public) || r.over && !holdsKeys {
			return nil
		}
		old, err := o.member(r.previous)
		if err != nil {
			return err
		}
		o.active, err = quorate.StartRun(quorate.RunOptions{
			Roster: r.roster, Identity: o.identity, Backend: o.backend, Directory: o.directory(r.opened),
			Previous: r.previousCommittee(), PreviousMember: old,
		})
		if o.fed = 0; err != nil {
			return err
		}
	}
	for ; o.fed < len(r.blocks); o.fed++ {
		if err := o.active.Finalize(uint64(r.opened)+uint64(o.fed)+1, r.blocks[o.fed]); err != nil {
			return err
		}
	}
	for {
		action, err := o.active.Poll()
		if action == nil {
			return err
		}
		o.act(r, action)
	}
}

// act has no letters to send, since only common keys need them.
func (o *Operator) act(r run, action *quorate.Action) {
	logger := o.app.logger.With("run", r.opened)
	switch action.Kind {
	case quorate.ActionPost:
		if err := o.post(tagged(kindEntry, action.Bytes)); err != nil {
			logger.Info("an entry was not taken, and will be posted again", "err", err)
		}
	case quorate.ActionStored:
		logger.Info("stored the new keys")
	case quorate.ActionNoKeys:
		logger.Info("the new committee does not have this operator")
	case quorate.ActionAbandoned:
		logger.Error("the run was abandoned", "cause", action.Text)
	default:
		logger.Info(action.Text)
	}
}

// member gives this operator's member of an epoch, or nil if its keys are not here.
func (o *Operator) member(e *epoch) (*quorate.Member, error) {
	if e == nil || o.members[e] != nil {
		return o.members[e], nil
	}
	member, err := quorate.OpenMember(o.directory(e.run), o.backend)
	if errors.Is(err, quorate.ErrNotFound) {
		return nil, nil
	}
	if err == nil {
		o.members[e] = member
	}
	return member, err
}

func (o *Operator) offerKeys(present *epoch) error {
	a := o.app
	member, err := o.member(present)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.own != nil && a.ownEpoch != present {
		err, a.own = a.own.close(), nil
	}
	if err == nil && a.own == nil && member != nil {
		a.ownEpoch = present
		a.own, err = takeKeys(a.state.epochs.chain, member)
	}
	return err
}

// retire erases old keys once their successor is proved, and every block of their epoch is revealed.
func (o *Operator) retire(revealed int64) error {
	for len(o.retiring) > 0 && o.retiring[0].made.since <= revealed {
		r := o.retiring[0]
		if err := o.members[r.previous].Close(); err != nil {
			return err
		}
		delete(o.members, r.previous)
		err := quorate.Retire(o.directory(r.previous.run), r.made.committee, r.proof)
		if err == nil {
			o.app.logger.Info("erased the old keys", "run", r.previous.run)
		} else if !errors.Is(err, quorate.ErrNotFound) {
			return err
		}
		o.retiring = o.retiring[1:]
	}
	return nil
}
