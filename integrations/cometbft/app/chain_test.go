package app

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	abci "github.com/cometbft/cometbft/abci/types"
	"github.com/cometbft/cometbft/libs/log"
	proto "github.com/cometbft/cometbft/proto/tendermint/types"

	"quorate.example/quorate"
)

const testChain = "test"

var admin = ed25519.NewKeyFromSeed(seed(100))

func seed(number int) []byte { return bytes.Repeat([]byte{byte(number)}, 32) }

func public(number int) ed25519.PublicKey {
	return ed25519.NewKeyFromSeed(seed(number)).Public().(ed25519.PublicKey)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// staked gives validators from 1, without those who have no stake. With a total weight of 10, t is 3.
func staked(stakes ...uint64) (validators []Validator) {
	for i, stake := range stakes {
		if stake > 0 {
			validators = append(validators, Validator{quorate.MemberID(i + 1), stake, public(50 + i), public(i + 1)})
		}
	}
	return validators
}

// chain stands for CometBFT, and drives five nodes in step.
type chain struct {
	testing.TB
	apps      [5]*App // nil while a node is down
	operators [5]*Operator
	roots     [5]string
	blocks    []*abci.RequestFinalizeBlock
	mempool   [][]byte
	votes     []abci.ExtendedVoteInfo
	updates   []abci.ValidatorUpdate
}

// newChain gives a chain that has its keys, and has revealed all that it can.
func newChain(t testing.TB) *chain {
	c := &chain{TB: t}
	for i := range c.apps {
		c.roots[i] = t.TempDir()
		c.restart(i)
	}
	c.until(func() bool { return c.state().epochs.present != nil && len(c.state().sealed) <= 2 })
	return c
}

// state is that of a node that is never down.
func (c *chain) state() *state { return c.apps[1].state }

func (c *chain) stop(i int) {
	if c.apps[i] != nil {
		must(0, c.operators[i].active.Close())
	}
	c.apps[i] = nil
}

func (c *chain) restart(i int) {
	c.stop(i)
	a := New(log.NewNopLogger())
	genesis := Genesis{Admin: public(100), TotalWeight: 10, Patience: 2, Validators: staked(30, 30, 20, 20)}
	must(a.InitChain(c.Context(), &abci.RequestInitChain{
		ChainId: testChain, InitialHeight: 1, AppStateBytes: must(json.Marshal(genesis)),
		ConsensusParams: &proto.ConsensusParams{Abci: &proto.ABCIParams{VoteExtensionsEnableHeight: 1}},
	}))
	for _, block := range c.blocks {
		must(a.FinalizeBlock(c.Context(), block))
	}
	post := func(tx []byte) error {
		c.mempool = append(c.mempool, tx)
		return nil
	}
	c.apps[i], c.operators[i] = a, must(NewOperator(a, c.roots[i], must(quorate.IdentityFromSeed(seed(i+1))), post))
	must(0, c.operators[i].step())
}

func (c *chain) propose() [][]byte {
	request := abci.RequestPrepareProposal{Txs: c.mempool, MaxTxBytes: 1 << 20, LocalLastCommit: abci.ExtendedCommitInfo{Votes: c.votes}}
	return must(c.apps[1].PrepareProposal(c.Context(), &request)).Txs
}

func (c *chain) accepts(txs ...[]byte) bool {
	return must(c.apps[1].ProcessProposal(c.Context(), &abci.RequestProcessProposal{Txs: txs})).IsAccepted()
}

// precommit gives every running node's vote for a block.
func (c *chain) precommit(txs [][]byte) (votes []abci.ExtendedVoteInfo) {
	for _, a := range c.apps {
		if a != nil {
			extension := must(a.ExtendVote(c.Context(), &abci.RequestExtendVote{Height: c.state().height() + 1, Txs: txs})).VoteExtension
			if !must(a.VerifyVoteExtension(c.Context(), &abci.RequestVerifyVoteExtension{VoteExtension: extension})).IsAccepted() {
				c.Fatal("an honest vote is rejected")
			}
			votes = append(votes, abci.ExtendedVoteInfo{VoteExtension: extension})
		}
	}
	return votes
}

// step makes one block.
func (c *chain) step() {
	block := &abci.RequestFinalizeBlock{Height: c.state().height() + 1, Time: time.Now(), Txs: c.propose()}
	if !c.accepts(block.Txs...) {
		c.Fatal("an honest proposal is rejected")
	}
	c.votes, c.blocks = c.precommit(block.Txs), append(c.blocks, block)
	c.mempool = slices.DeleteFunc(c.mempool, func(tx []byte) bool {
		return !isKind(tx, kindWrite) || slices.ContainsFunc(block.Txs, func(taken []byte) bool { return bytes.Equal(tx, taken) })
	})
	var hash []byte
	for i, a := range c.apps {
		if a != nil {
			response := must(a.FinalizeBlock(c.Context(), block))
			if hash != nil && !bytes.Equal(hash, response.AppHash) {
				c.Fatalf("node %d differs at height %d", i+1, block.Height)
			}
			if hash = response.AppHash; response.ValidatorUpdates != nil {
				c.updates = response.ValidatorUpdates
			}
			must(0, c.operators[i].step())
		}
	}
}

func (c *chain) until(done func() bool) {
	c.Helper()
	for blocks := 0; !done(); blocks++ {
		if blocks == 60 {
			c.Fatal("the chain gets nowhere")
		}
		c.step()
	}
}

func (c *chain) write(key, value string) []byte {
	return must(Write(testChain, c.state().epochs.present.mempool, key, value))
}

func (c *chain) files(i int, pattern string) int {
	return len(must(fs.Glob(os.DirFS(c.roots[i]), pattern)))
}

// refusal gives the mempool's reason, or "" if it takes the transaction.
func (c *chain) refusal(tx []byte) string {
	return must(c.apps[1].CheckTx(c.Context(), &abci.RequestCheckTx{Tx: tx})).Log
}
