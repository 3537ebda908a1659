package app

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"
)

func (c *chain) restake(stakes ...uint64) {
	c.mempool = append(c.mempool, must(Change(testChain, admin, c.state().changes+1, staked(stakes...))))
	c.step()
}

func TestAHandoverSurvivesCrashesAfterEveryBlock(t *testing.T) {
	c := newChain(t)
	early, first := c.write("bid", "10"), c.state().epochs.present.fingerprint
	c.restake(0, 30, 20, 20, 30)
	c.until(func() bool {
		// One leaves, one stays and one joins.
		for _, i := range []int{0, 2, 4} {
			c.restart(i)
		}
		erased := c.files(0, "*/keys.sealed") == 0
		if erased && c.state().epochs.live() != nil {
			t.Fatal("the old keys are erased before the proof is final")
		}
		return erased
	})
	var powers []int64
	for _, update := range c.updates {
		powers = append(powers, update.Power)
	}
	if c.state().epochs.present.fingerprint == first || !slices.Equal(powers, []int64{3, 2, 2, 3, 0}) {
		t.Fatal("the validators have not changed:", powers)
	}
	for i := 1; i < len(c.apps); i++ {
		if c.files(i, "*/keys.sealed") != 1 || c.files(i, "*.run") != 0 {
			t.Fatalf("node %d holds old keys, or no new ones", i+1)
		}
	}
	// The newcomer's shares are needed for a quorum.
	c.stop(2)
	c.stop(3)
	c.mempool = [][]byte{early}
	c.until(func() bool { return string(c.state().values["bid"]) == "10" })
}

func TestANodeCollectsTheKeysOfARunThatSucceededWhileItWasDown(t *testing.T) {
	c := newChain(t)
	first := c.state().epochs.present
	c.restake(30, 20, 30, 20)
	// The run has five phases before the endorsements, which are now in the mempool.
	for range 5 {
		c.step()
	}
	c.stop(3)
	c.until(func() bool {
		return c.state().epochs.present != first && c.state().epochs.live() == nil && len(c.state().sealed) == 2
	})
	if c.files(3, "*.run") != 1 {
		t.Fatal("the node was not stopped in the run")
	}
	if c.restart(3); c.apps[3].own == nil || c.files(3, "*/keys.sealed") != 1 || c.files(3, "*.run") != 0 {
		t.Fatal("the node has not switched to its new keys")
	}
}

func TestAnAbandonedRunChangesNothingAndADeadValidatorIsReplaced(t *testing.T) {
	c := newChain(t)
	first := c.state().epochs.present
	c.restake(30, 20, 30, 20)
	c.stop(3)
	c.restake(30, 30, 20, 0, 20)
	c.until(func() bool { return len(c.state().epochs.runs) == 3 })
	if c.state().epochs.present != first || c.state().epochs.voting != first.set || len(c.state().sealed) != 2 {
		t.Fatal("the old epoch has not gone on")
	}
	c.until(func() bool {
		return c.apps[4].own != nil && c.state().epochs.live() == nil && len(c.state().sealed) == 2
	})
	if c.files(3, "*.run") != 1 {
		t.Fatal("the node was not stopped in the run")
	}
	if c.restart(3); c.files(3, "*.run")+c.files(3, "*/keys.sealed") != 0 {
		t.Fatal("the node keeps secrets that it should have erased")
	}
}

func TestOnlyTheAdminsNextSafeChangeIsTaken(t *testing.T) {
	c := newChain(t)
	edited := func(edit func([]Validator)) []byte {
		validators := staked(30, 30, 20, 20)
		edit(validators)
		return must(Change(testChain, admin, 1, validators))
	}
	for reason, tx := range map[string][]byte{
		"did not sign":   must(Change(testChain, ed25519.NewKeyFromSeed(seed(1)), 1, staked(30, 30, 20, 20))),
		"not sign":       must(Change("another chain", admin, 1, staked(30, 30, 20, 20))),
		"may have":       must(Change(testChain, admin, 2, staked(30, 30, 20, 20))),
		"in steps":       must(Change(testChain, admin, 1, staked(30, 30, 0, 0, 20, 20))),
		"faults":         must(Change(testChain, admin, 1, staked(70, 10, 10, 10))),
		"rising":         edited(func(v []Validator) { v[0], v[1] = v[1], v[0] }),
		"of its own":     edited(func(v []Validator) { v[0].ConsensusKey = v[1].ConsensusKey }),
		"but not both":   edited(func(v []Validator) { v[3].ID = 9 }),
		"`operator_key`": edited(func(v []Validator) { v[3].ID, v[3].Operator = 9, nil }),
	} {
		if refusal := c.refusal(tx); !strings.Contains(refusal, reason) || c.accepts(tx) {
			t.Errorf("got %q, want %q", refusal, reason)
		}
	}
}
