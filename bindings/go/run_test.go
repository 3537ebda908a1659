package quorate_test

import (
	"bytes"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"quorate.example/quorate"
)

func seed(id quorate.MemberID) []byte { return bytes.Repeat([]byte{byte(id)}, 32) }

// draft gives the members from first on these weights. Its common key makes them send letters.
func draft(first quorate.MemberID, weights ...uint16) quorate.Draft {
	d := quorate.Draft{
		Name: "test", Chain: "chain 7", Start: time.Now(), Patience: 4, Until: 40, Faults: 2,
		Policy: quorate.Policy{Kind: "software"}, ExposedKeys: true,
		Keys: []quorate.KeySpec{
			{Name: "coin", Scheme: "standard-coin", Quorum: 4},
			{Name: "mempool", Scheme: "common-encryption", Quorum: 3, Approvals: "mac"},
		},
	}
	for i, weight := range weights {
		id := first + quorate.MemberID(i)
		operator := must(must(quorate.IdentityFromSeed(seed(id))).PublicKey())
		d.Members = append(d.Members, quorate.Seat{ID: id, Weight: weight, Operator: operator})
	}
	return d
}

// chain stands for a log, with operators from 1.
type chain struct {
	t       *testing.T
	root    string
	ledger  *quorate.Ledger
	blocks  [][][]byte
	options []quorate.RunOptions
	runs    []*quorate.Run
	ends    []quorate.ActionKind
}

func newChain(t *testing.T, d quorate.Draft, operators int, previous *quorate.Committee) *chain {
	roster := must(quorate.NewRoster(d))
	c := &chain{t: t, root: t.TempDir(), ledger: must(quorate.NewLedger(roster, previous))}
	c.runs, c.ends = make([]*quorate.Run, operators), make([]quorate.ActionKind, operators)
	for i := range operators {
		c.options = append(c.options, quorate.RunOptions{
			Roster: roster, Backend: software, Previous: previous,
			Identity:  must(quorate.IdentityFromSeed(seed(quorate.MemberID(i + 1)))),
			Directory: filepath.Join(c.root, strconv.Itoa(i+1)),
		})
	}
	return c
}

func (c *chain) restart(i int) {
	ok(c.t, c.runs[i].Close())
	c.runs[i] = must(quorate.StartRun(c.options[i]))
	for before, entries := range c.blocks {
		ok(c.t, c.runs[i].Finalize(uint64(before+1), entries))
	}
}

// finish makes blocks until every operator is finished. The second crashes after each.
func (c *chain) finish() {
	for i := range c.runs {
		c.restart(i)
	}
	for {
		var entries [][]byte
		finished := true
		for i, run := range c.runs {
			entries = append(entries, c.poll(i)...)
			finished = finished && must(run.Finished())
		}
		// It reads its letters before it crashes, or it would never get any.
		entries = append(entries, c.poll(1)...)
		if finished {
			return
		}
		if c.blocks = append(c.blocks, entries); len(c.blocks) > 40 {
			c.t.Fatal("the run does not end")
		}
		ok(c.t, c.ledger.Finalize(uint64(len(c.blocks)), entries))
		for _, run := range c.runs {
			ok(c.t, run.Finalize(uint64(len(c.blocks)), entries))
		}
		if must(c.ledger.Status()) == quorate.StatusOpen {
			c.restart(1)
		}
	}
}

func (c *chain) poll(i int) (entries [][]byte) {
	for action := must(c.runs[i].Poll()); action != nil; action = must(c.runs[i].Poll()) {
		switch action.Kind {
		case quorate.ActionPost:
			ok(c.t, c.ledger.Check(action.Bytes))
			fails(c.t, quorate.ErrEntry, "did not sign", c.ledger.Check(flipped(action.Bytes, 40)))
			if len(action.Bytes) > must(c.ledger.MaxEntryLen()) {
				c.t.Fatal("an entry is too long")
			}
			entries = append(entries, action.Bytes)
		case quorate.ActionSend:
			ok(c.t, c.runs[action.To-1].Receive(action.Bytes))
		case quorate.ActionStored, quorate.ActionNoKeys, quorate.ActionAbandoned:
			c.ends[i] = action.Kind
		}
	}
	return entries
}

func TestWeightedKeysPassToANewCommitteeAcrossCrashes(t *testing.T) {
	first := newChain(t, draft(1, 2, 2, 2, 1), 4, nil)
	first.finish()
	old, oldMembers := must(first.ledger.Committee()), open(t, first.root, 4)
	ciphertext := must(must(old.PublicKey("mempool")).Encrypt(label, []byte("pay 10")))
	coin := combine(t, oldMembers[:2], "coin", quorate.Coin, quorate.Toss(label, 7)).Outputs[0].Value

	// Member 1 leaves, member 5 joins, and the quorum of a key falls.
	next, fingerprint := draft(2, 2, 2, 1, 2), must(old.Info()).Fingerprint
	next.Previous, next.Leaving, next.Keys[0].Quorum = &fingerprint, []quorate.MemberID{1}, 3
	second := newChain(t, next, 5, old)
	for i, member := range oldMembers {
		second.options[i].PreviousMember = member
		fails(t, quorate.ErrConsent, "consent", errorOf(quorate.StartRun(second.options[i])))
		second.options[i].Consent.LowerQuorum = true
	}
	if must(second.ledger.Committee()) != nil || must(second.ledger.Succession()) != nil {
		t.Fatal("an open run has a result")
	}
	second.finish()
	if second.ends[0] != quorate.ActionNoKeys || second.ends[4] != quorate.ActionStored {
		t.Fatal(second.ends)
	}

	json, proof := must(must(second.ledger.Committee()).JSON()), must(second.ledger.Succession())
	fails(t, quorate.ErrVerification, "succession", errorOf(old.Follow(json, flipped(proof, 40))))
	followed, retiring := must(old.Follow(json, proof)), first.options[0].Directory
	fails(t, quorate.ErrVerification, "succession", quorate.Retire(retiring, followed, flipped(proof, 40)))
	ok(t, quorate.Retire(retiring, followed, proof))
	fails(t, quorate.ErrNotFound, "", errorOf(quorate.OpenMember(retiring, software)))

	var members []*quorate.Member
	for _, options := range second.options[3:] {
		members = append(members, must(quorate.OpenMember(options.Directory, software)))
	}
	same(t, combine(t, members, "coin", quorate.Coin, quorate.Toss(label, 7)).Outputs[0].Value, coin)
	same(t, combine(t, members, "mempool", quorate.Decrypt, quorate.Ciphertext(label, ciphertext)).Outputs[0].Value, []byte("pay 10"))
}

func TestAnAbandonedRunLeavesNoFile(t *testing.T) {
	lost := newChain(t, draft(1, 2, 2, 2, 1), 4, nil)
	lost.restart(3)
	lost.poll(3)
	ok(t, lost.runs[3].Close())
	lost.runs = lost.runs[:3]
	lost.finish()
	if must(lost.ledger.Status()) != quorate.StatusAbandoned || lost.ends[0] != quorate.ActionAbandoned {
		t.Fatal(lost.ends)
	}
	files := func() int { return len(must(filepath.Glob(filepath.Join(lost.root, "*")))) }
	before := files()
	ok(t, quorate.EraseRunFile(lost.options[3].Directory))
	if before != 1 || files() != 0 {
		t.Fatalf("%d files, and then %d", before, files())
	}
}

func TestAPolicyIsPartOfTheRoster(t *testing.T) {
	d := draft(1, 2, 2, 2, 1)
	plain := must(must(quorate.NewRoster(d)).ID())
	d.Policy = quorate.Policy{Kind: "simulation", Measurements: [][]byte{seed(7)}}
	if bytes.Equal(plain, must(must(quorate.NewRoster(d)).ID())) {
		t.Fatal("the id is the same")
	}
	d.Policy.Advisories = []string{"INTEL-SA-00615"}
	fails(t, quorate.ErrInvalid, "would not check", errorOf(quorate.NewRoster(d)))
}
