package trial

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"quorate.example/cometbft/app"
	"quorate.example/cometbft/node"
	"quorate.example/quorate"
)

const (
	chain = "quorate-trial"
	// stepTime only ends a trial that is stuck. On an idle machine a step takes seconds.
	stepTime = 4 * time.Minute
)

// network has the nodes, and plays the admin and a client.
type network struct {
	nodes   []*process
	admin   ed25519.PrivateKey
	changes uint64
	trusted *quorate.Committee // the first
	mempool *quorate.PublicKey
	written map[string]string
}

// newNetwork makes a home for each stake. Those with none are no validators at first.
func newNetwork(root string, stakes ...uint64) (*network, error) {
	public, admin, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	n := &network{admin: admin, written: map[string]string{}}
	for i := range stakes {
		p := &process{home: node.Home(filepath.Join(root, fmt.Sprint("node-", i+1)))}
		if p.Validator, p.id, err = p.home.Create(); err != nil {
			return nil, err
		}
		p.ID = quorate.MemberID(i + 1)
		n.nodes = append(n.nodes, p)
	}
	genesis, now := app.Genesis{Admin: public, TotalWeight: 25, Patience: 20, Validators: n.staked(stakes)}, time.Now()
	for _, p := range n.nodes {
		err = errors.Join(err, p.home.WriteGenesis(chain, now, genesis))
	}
	return n, err
}

func (n *network) staked(stakes []uint64) (validators []app.Validator) {
	for i, p := range n.nodes {
		if p.Stake = stakes[i]; p.Stake > 0 {
			validators = append(validators, p.Validator)
		}
	}
	return validators
}

func (n *network) running() []*process {
	return slices.DeleteFunc(slices.Clone(n.nodes), func(p *process) bool { return p.command == nil })
}

func (n *network) start(ctx context.Context, p *process) error {
	if err := p.start(n.running()); err != nil {
		return err
	}
	return n.await(ctx, func() error {
		_, err := query[app.Status](ctx, p, "/status", "", 0)
		return err
	})
}

// await tries until there is no error. It gives up if a node ends, or with the last error when time is up.
func (n *network) await(ctx context.Context, try func() error) error {
	deadline := time.After(stepTime)
	for err := try(); err != nil; err = try() {
		for _, p := range n.nodes {
			if err := p.checkAlive(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("after %v: %w", stepTime, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// awaitAll waits for each running node in turn.
func (n *network) awaitAll(ctx context.Context, try func(*process) error) error {
	for _, p := range n.running() {
		if err := n.await(ctx, func() error { return try(p) }); err != nil {
			return fmt.Errorf("node %d: %w", p.ID, err)
		}
	}
	return nil
}

// submit gives the reason for which the mempool refuses a transaction, or "" if it takes it. A node takes none
// while it catches up, or checks its mempool again.
func (n *network) submit(ctx context.Context, p *process, tx []byte) (refusal string, err error) {
	err = n.await(ctx, func() error {
		verdict, err := p.BroadcastTxSync(ctx, tx)
		if err == nil {
			refusal = verdict.Log
		}
		return err
	})
	return refusal, err
}

func (n *network) send(ctx context.Context, p *process, tx []byte) error {
	refusal, err := n.submit(ctx, p, tx)
	if refusal != "" {
		return fmt.Errorf("node %d refused a transaction: %s", p.ID, refusal)
	}
	return err
}

func (n *network) restake(ctx context.Context, stakes ...uint64) error {
	n.changes++
	tx, err := app.Change(chain, n.admin, n.changes, n.staked(stakes))
	if err != nil {
		return err
	}
	return n.send(ctx, n.nodes[1], tx)
}

// write sends two new writes to each running node, and waits until each has executed all so far.
func (n *network) write(ctx context.Context) error {
	for _, p := range slices.Repeat(n.running(), 2) {
		key, value := fmt.Sprint("key ", len(n.written)), rand.Text()
		tx, err := app.Write(chain, n.mempool, key, value)
		if err == nil {
			err = n.send(ctx, p, tx)
		}
		if err != nil {
			return err
		}
		n.written[key] = value
	}
	return n.awaitAll(ctx, func(p *process) error {
		for key, want := range n.written {
			if got, err := query[[]byte](ctx, p, "/value", key, 0); err != nil || string(got) != want {
				return errors.Join(fmt.Errorf("%q is %q, and should be %q", key, got, want), err)
			}
		}
		return nil
	})
}
