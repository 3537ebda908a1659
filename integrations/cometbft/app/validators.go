package app

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	abci "github.com/cometbft/cometbft/abci/types"

	"quorate.example/quorate"
)

// Genesis is the app_state of the genesis file.
type Genesis struct {
	// Admin signs each change of the validators.
	Admin ed25519.PublicKey `json:"admin"`
	// TotalWeight is n, which is shared out by stake. It is at most 100.
	TotalWeight uint16 `json:"total_weight"`
	// Patience is the most blocks that an honest validator needs for one phase of a run.
	Patience   uint16      `json:"patience"`
	Validators []Validator `json:"validators"`
}

// Validator is a validator, and a member of the committee.
type Validator struct {
	ID           quorate.MemberID  `json:"id"`
	Stake        uint64            `json:"stake"`
	ConsensusKey ed25519.PublicKey `json:"consensus_key"`
	Operator     ed25519.PublicKey `json:"operator"`
}

// validatorSet has each validator's weight, which is also its voting power. A commit then has more than 2t of
// weight, so its honest votes alone carry the t+1 that the keys need. Voting by stake would not ensure that.
type validatorSet struct {
	validators []Validator
	weights    []uint16
}

func (g *Genesis) faults() uint16 { return (g.TotalWeight - 1) / 3 }

func (g *Genesis) check() error {
	switch {
	case len(g.Admin) != ed25519.PublicKeySize:
		return errors.New("admin is no Ed25519 key")
	case g.TotalWeight == 0 || g.TotalWeight > maxTotalWeight:
		return fmt.Errorf("total_weight must be from 1 to %d", maxTotalWeight)
	case g.Patience == 0:
		return errors.New("patience must be at least 1")
	}
	return nil
}

func (g *Genesis) weigh(validators []Validator) (*validatorSet, error) {
	stakes, keys := make([]uint64, len(validators)), map[string]bool{}
	for i, v := range validators {
		if i > 0 && v.ID <= validators[i-1].ID {
			return nil, errors.New("list the validators by rising id")
		}
		if len(v.ConsensusKey) != ed25519.PublicKeySize || keys[string(v.ConsensusKey)] {
			return nil, fmt.Errorf("validator %d needs an Ed25519 consensus key of its own", v.ID)
		}
		stakes[i], keys[string(v.ConsensusKey)] = v.Stake, true
	}
	shared, err := quorate.Apportion(stakes, g.TotalWeight, g.faults())
	if err != nil {
		return nil, err
	}
	return &validatorSet{validators, shared.Weights}, nil
}

func (s *validatorSet) has(operator []byte) bool {
	return slices.ContainsFunc(s.validators, func(v Validator) bool { return bytes.Equal(v.Operator, operator) })
}

// mayFollow refuses a set that the old operators would not hand the keys to, since its run could never succeed.
func (s *validatorSet) mayFollow(old *validatorSet, faults uint16) error {
	var gained uint16
	for i, v := range s.validators {
		var had uint16
		for j, was := range old.validators {
			if (v.ID == was.ID) != v.Operator.Equal(was.Operator) {
				return fmt.Errorf("validator %d has the id or the operator of validator %d, but not both", v.ID, was.ID)
			}
			if v.ID == was.ID {
				had = old.weights[j]
			}
		}
		gained += s.weights[i] - min(had, s.weights[i])
	}
	if gained > faults {
		return fmt.Errorf("the change gives out %d of weight, and %d may be faulty; make it in steps", gained, faults)
	}
	return nil
}

// replacing gives what turns the old set into this one, for CometBFT.
func (s *validatorSet) replacing(old *validatorSet) (updates []abci.ValidatorUpdate) {
	for i, v := range s.validators {
		updates = append(updates, abci.Ed25519ValidatorUpdate(v.ConsensusKey, int64(s.weights[i])))
	}
	for _, was := range old.validators {
		if !slices.ContainsFunc(s.validators, func(v Validator) bool { return v.ConsensusKey.Equal(was.ConsensusKey) }) {
			updates = append(updates, abci.Ed25519ValidatorUpdate(was.ConsensusKey, 0))
		}
	}
	return updates
}
