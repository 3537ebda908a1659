package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"quorate.example/cometbft/app"
	"quorate.example/quorate"
)

// follow does what a light client does, from the first committee to the last that a node lists.
func (n *network) follow(ctx context.Context, p *process) (quorate.CommitteeInfo, error) {
	epochs, err := query[[]app.Epoch](ctx, p, "/epochs", "", 0)
	if err != nil || len(epochs) == 0 {
		return quorate.CommitteeInfo{}, errors.Join(errors.New("it has no committee"), err)
	}
	if n.trusted == nil {
		// A real client gets this one from a place that it trusts.
		if n.trusted, err = quorate.ParseCommittee([]byte(epochs[0].Committee)); err != nil {
			return quorate.CommitteeInfo{}, err
		}
	}
	committee := n.trusted
	for _, next := range epochs[1:] {
		if committee, err = committee.Follow([]byte(next.Committee), next.Proof); err != nil {
			return quorate.CommitteeInfo{}, err
		}
	}
	return committee.Info()
}

// awaitEpoch waits until every node has this epoch's committee of these weights, CometBFT votes by them, and only
// its members hold keys, of no other epoch. A node with no weight is no member.
func (n *network) awaitEpoch(ctx context.Context, epoch uint64, weights ...int64) error {
	err := n.awaitAll(ctx, func(p *process) error {
		info, err := n.follow(ctx, p)
		if err != nil {
			return err
		}
		voting, err := p.Validators(ctx, nil, nil, nil)
		if err != nil {
			return err
		}
		inCommittee, inEngine := make([]int64, len(n.nodes)), make([]int64, len(n.nodes))
		for i, other := range n.nodes {
			for _, seat := range info.Members {
				if bytes.Equal(seat.Operator, other.Operator) {
					inCommittee[i] = int64(seat.Weight)
				}
			}
			for _, validator := range voting.Validators {
				if bytes.Equal(validator.PubKey.Bytes(), other.ConsensusKey) {
					inEngine[i] = validator.VotingPower
				}
			}
		}
		if info.Epoch != epoch || !slices.Equal(inCommittee, weights) || !slices.Equal(inEngine, weights) {
			return fmt.Errorf("it is in epoch %d, with weights %v and voting power %v", info.Epoch, inCommittee, inEngine)
		}
		if keys, runs := p.files("*/keys.sealed"), p.files("*.run"); int64(keys) != min(1, weights[p.ID-1]) || runs > 0 {
			return fmt.Errorf("it has the keys of %d epochs, and %d run files", keys, runs)
		}
		return nil
	})
	if err == nil {
		fmt.Printf("  epoch %d has weights and voting power %v\n", epoch, weights)
	}
	return err
}

// compare goes through every block that one node has revealed.
func (n *network) compare(ctx context.Context) error {
	last, err := query[app.Status](ctx, n.nodes[1], "/status", "", 0)
	if err != nil {
		return err
	}
	err = n.awaitAll(ctx, func(p *process) error {
		_, err := query[[]byte](ctx, p, "/hash", "", last.Height)
		return err
	})
	if err != nil {
		return err
	}
	var hash []byte
	for height := int64(1); height <= last.Height; height++ {
		for i, p := range n.nodes {
			own, err := query[[]byte](ctx, p, "/hash", "", height)
			if err != nil || i > 0 && !bytes.Equal(own, hash) {
				return errors.Join(fmt.Errorf("node %d differs at height %d", p.ID, height), err)
			}
			hash = own
		}
		if err := n.checkBlock(ctx, height, height <= last.Revealed); err != nil {
			return fmt.Errorf("block %d: %w", height, err)
		}
	}
	fmt.Printf("  %d nodes agree after each of %d blocks, with %d writes and %d proved coins, on state %x\n",
		len(n.nodes), last.Height, len(n.written), last.Revealed, hash)
	return nil
}

func (n *network) checkBlock(ctx context.Context, height int64, isRevealed bool) error {
	p := n.nodes[height%int64(len(n.nodes))]
	stored, err := p.Block(ctx, &height)
	if err != nil {
		return err
	}
	for _, tx := range stored.Block.Txs {
		for _, value := range n.written {
			if bytes.Contains(tx, []byte(value)) {
				return errors.New("it holds a write in the clear")
			}
		}
	}
	if !isRevealed {
		return nil
	}
	coin, coinErr := query[app.Coin](ctx, p, "/coin", "", height)
	key, keyErr := n.trusted.PublicKey(app.CoinKey)
	if err := errors.Join(coinErr, keyErr); err != nil {
		return err
	}
	if proved, err := key.VerifyCoin([]byte(chain), uint64(height), coin.Proof); err != nil || !bytes.Equal(proved, coin.Value) {
		return errors.Join(errors.New("the first committee's key does not prove its coin"), err)
	}
	// Shares in the next block would have come with the votes for this one.
	if coin.RevealedAt < height+2 {
		return errors.New("its shares were out before it was final")
	}
	return nil
}
