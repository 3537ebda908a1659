package app

import (
	"bytes"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
	"testing"

	abci "github.com/cometbft/cometbft/abci/types"

	"quorate.example/quorate"
)

func TestPrecommitsRevealNothingOfTheBlockThatTheyAreFor(t *testing.T) {
	c := newChain(t)
	tx := c.write("bid", "10")
	block := sealed{c.state().height() + 1, [][]byte{tx[1:]}}
	// This tries every share in the votes, whatever height it claims.
	opens := func(votes []abci.ExtendedVoteInfo) (coin, writes bool) {
		var all [][]byte
		for _, vote := range votes {
			for _, one := range must(readExtension(vote.VoteExtension)) {
				all = slices.Concat(all, one.Coin, one.Writes)
			}
		}
		counts := func(collector *quorate.Collector) bool {
			return slices.ContainsFunc(all, func(share []byte) bool { return collector.Insert(share) == nil })
		}
		must(0, c.state().epochs.present.observer.collect(block, func(tossing, decrypting *quorate.Collector) error {
			coin, writes = counts(tossing), counts(decrypting)
			return nil
		}))
		return coin, writes
	}

	c.mempool = [][]byte{tx}
	if coin, writes := opens(c.precommit(c.propose())); coin || writes {
		t.Fatal("a round that may still fail has released a share")
	}
	c.step()
	c.step()
	if coin, writes := opens(c.votes); !coin || !writes || c.state().values["bid"] != nil {
		t.Fatal("the next block's votes lack the shares, or came too late")
	}
	if c.step(); string(c.state().values["bid"]) != "10" {
		t.Fatal("the write is not executed two blocks later")
	}
}

func TestFaultyVotesAndProposersOnlyDelayAReveal(t *testing.T) {
	c := newChain(t)
	c.mempool = [][]byte{c.write("bid", "10")}
	for range 2 * window {
		c.votes = nil
		c.step()
	}
	if c.state().values["bid"] != nil {
		t.Fatal("a write is executed without shares")
	}
	c.until(func() bool {
		// The heaviest validator spoils its shares, another's vote comes twice, and one is unreadable.
		spoiled := must(readExtension(c.votes[0].VoteExtension))
		for _, one := range spoiled {
			for _, share := range slices.Concat(one.Coin, one.Writes) {
				share[len(share)-9] ^= 1
			}
		}
		c.votes = append([]abci.ExtendedVoteInfo{{VoteExtension: must(asn1.Marshal(spoiled))}, {VoteExtension: []byte("junk")}, c.votes[1]}, c.votes[1:]...)
		return len(c.state().sealed) == 2
	})
	if string(c.state().values["bid"]) != "10" {
		t.Fatal("the write is lost")
	}
}

func TestAProposalWithAWrongRevealIsRejected(t *testing.T) {
	c := newChain(t)
	c.mempool = [][]byte{c.write("bid", "10")}
	c.step()
	c.step()
	right := c.propose()[0]
	if !c.accepts(right) || c.accepts(right, right) || c.refusal(right) == "" {
		t.Fatal("a right reveal must count once, and only in a proposal")
	}
	for name, spoil := range map[string]func(*shares){
		"a later block":    func(s *shares) { *s = must(c.apps[0].own.share(c.state().sealed[1])) },
		"another height":   func(s *shares) { s.Height++ },
		"too little":       func(s *shares) { s.Writes = s.Writes[:1] },
		"one member twice": func(s *shares) { s.Coin[1] = s.Coin[0] },
		"a wrong share":    func(s *shares) { s.Writes[0][len(s.Writes[0])-9] ^= 1 },
		"padding":          func(s *shares) { s.Coin = append(s.Coin, []byte("junk")) },
	} {
		reveal := must(decode[shares](bytes.Clone(right[1:])))
		if spoil(&reveal); c.accepts(tagged(kindReveal, must(asn1.Marshal(reveal)))) {
			t.Error("accepted:", name)
		}
	}
}

func TestOnlyNewAndWellFormedWritesAreOrdered(t *testing.T) {
	c := newChain(t)
	first := c.write("bid", "10")
	c.mempool = [][]byte{first, first}
	for i := range maxWrites {
		c.mempool = append(c.mempool, c.write(fmt.Sprint(i), "x"))
	}
	if c.accepts(c.mempool[:2]...) || c.accepts(c.mempool[1:]...) {
		t.Fatal("a block may repeat a write, or have too many")
	}
	c.until(func() bool { return len(c.state().values) == maxWrites+1 })
	for reason, tx := range map[string][]byte{
		"earlier block": first,
		"label":         must(Write("another chain", c.state().epochs.present.mempool, "bid", "10")),
		"malformed":     c.write("bid", "10")[:100],
		"may have":      c.write("bid", strings.Repeat("0", maxCiphertext)),
		"empty":         nil,
		"no known kind": []byte("bid=10"),
		"no run":        []byte("entry"),
	} {
		if refusal := c.refusal(tx); !strings.Contains(refusal, reason) || c.accepts(tx) {
			t.Errorf("got %q, want %q", refusal, reason)
		}
	}
}

func TestTheCoinPicksTheOrderOfABlocksWrites(t *testing.T) {
	writes, orders := []quorate.Output{{Value: []byte("a")}, {Value: []byte("b")}, {Value: []byte("c")}}, map[string]bool{}
	for coin := range 64 {
		orders[string(bytes.Join(shuffled(&revealed{quorate.Output{Value: seed(coin)}, writes}), nil))] = true
	}
	if len(orders) != 6 || !orders["cba"] {
		t.Fatal(orders)
	}
}

// FuzzPeers gives the application a hostile transaction, proposal and vote extension.
func FuzzPeers(f *testing.F) {
	c := newChain(f)
	c.mempool = [][]byte{c.write("bid", "10")}
	c.step()
	c.step()
	change := must(Change(testChain, admin, 1, staked(30, 20, 30, 20)))
	for _, input := range [][]byte{nil, c.propose()[0], c.votes[0].VoteExtension, c.write("bid", "20"), change} {
		f.Add(input)
	}
	honest := c.votes
	f.Fuzz(func(t *testing.T, input []byte) {
		c.TB = t
		if c.refusal(input) == "" != c.accepts(input) && !isKind(input, kindReveal) {
			t.Fatal("the mempool and the voters disagree")
		}
		c.mempool, c.votes = [][]byte{input}, append([]abci.ExtendedVoteInfo{{VoteExtension: input}}, honest...)
		if txs := c.propose(); !c.accepts(txs...) || !isKind(txs[0], kindReveal) {
			t.Fatal("the input spoils an honest proposal")
		}
	})
}
