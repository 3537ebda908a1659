package quorate_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"quorate.example/quorate"
)

func TestABadShareIsRefusedAndTheCollectorGoesOn(t *testing.T) {
	members := open(t, fixtureRoot(t), 3)
	collector := start(members[0], "split-signature", quorate.Sign, block)
	other := must(start(members[1], "split-signature", quorate.Sign, quorate.Message(nil)).Share())
	var refusal *quorate.Error
	if !errors.As(collector.Insert(other), &refusal) || refusal.Code != quorate.ErrShare || refusal.Member != 2 {
		t.Fatalf("%#v", refusal)
	}
	fails(t, quorate.ErrShare, "share", collector.Insert(nil))
	fails(t, quorate.ErrShare, "wrong", errorOf(collector.Verify(fixture(t, "split-signature.wrong"))))

	id := must(collector.RequestID())
	for _, member := range members {
		share := must(start(member, "split-signature", quorate.Sign, block).Share())
		if must(quorate.RequestOf(share)) != id || must(quorate.RequestOf(other)) == id {
			t.Fatal("a share is taken for another request's")
		}
		if must(collector.Verify(share)) != must(member.ID()) || must(collector.Poll()) != nil {
			t.Fatal("a share has the wrong member, or too few gave a result")
		}
		ok(t, collector.Insert(share))
	}
	same(t, must(collector.Poll()).Outputs[0].Value, must(collector.Poll()).Outputs[0].Value)
}

func TestABrokenEnclaveIsConvictedAndThenIgnored(t *testing.T) {
	root := t.TempDir()
	ok(t, os.CopyFS(root, os.DirFS(fixtureRoot(t))))
	members, wrong := open(t, root, 3), fixture(t, "split-signature.wrong")
	committee := must(members[0].Committee())
	observer := must(committee.Key("split-signature", quorate.Sign))
	collector := must(observer.Collector(block))
	fails(t, quorate.ErrNoEnclave, "enclave", errorOf(collector.Share()))
	ok(t, collector.Insert(wrong))
	var result *quorate.Result
	for _, member := range members {
		ok(t, collector.Insert(must(start(member, "split-signature", quorate.Sign, block).Share())))
		result = must(collector.Poll())
	}

	evidence := result.BadShares[0].Evidence
	fails(t, quorate.ErrVerification, "evidence", errorOf(committee.VerifyEvidence(flipped(evidence, 9))))
	if must(committee.VerifyEvidence(evidence)) != 4 || must(members[0].Convict(evidence)) != 4 {
		t.Fatal("the evidence convicts another member")
	}
	ok(t, observer.Exclude(4))
	fails(t, quorate.ErrShare, "excluded", must(observer.Collector(block)).Insert(wrong))
	restarted := open(t, root, 1)[0]
	fails(t, quorate.ErrShare, "excluded", start(restarted, "split-signature", quorate.Sign, block).Insert(wrong))
}

func TestASearchWithoutBudgetIsUndecidedUntilItGetsMore(t *testing.T) {
	members := open(t, fixtureRoot(t), 3)
	collector := start(members[0], "combinatorial", quorate.Sign, block)
	ok(t, collector.SetBudget(0))
	ok(t, collector.Insert(fixture(t, "combinatorial.wrong")))
	var err error
	for _, member := range members {
		ok(t, collector.Insert(must(start(member, "combinatorial", quorate.Sign, block).Share())))
		_, err = collector.Poll()
	}
	fails(t, quorate.ErrUndecided, "budget", err)
	ok(t, collector.SetBudget(10))
	if must(collector.Poll()) == nil {
		t.Fatal("no result")
	}
}

func TestABatchGivesEachCiphertextItsOwnOutcome(t *testing.T) {
	inputs := []quorate.Input{
		quorate.Ciphertext(label, fixture(t, "ciphertext")),
		quorate.Ciphertext(label, nil),
		quorate.Ciphertext(nil, fixture(t, "ciphertext")),
		quorate.Ciphertext(label, fixture(t, "ciphertext.seed")),
	}
	var collectors []*quorate.Collector
	for _, member := range open(t, fixtureRoot(t), 3) {
		collector := must(must(member.Key("split-encryption", quorate.Decrypt)).BatchCollector(inputs))
		collectors = append(collectors, collector)
		ok(t, collectors[0].Insert(must(collector.Share())))
	}
	for _, share := range must(collectors[0].Poll()).Proof {
		ok(t, collectors[1].Insert(share))
	}
	outputs := must(collectors[1].Poll()).Outputs
	want := []quorate.Flaw{quorate.NoFlaw, quorate.FlawEncoding, quorate.FlawLabel, quorate.FlawSeed}
	if !slices.EqualFunc(outputs, want, func(output quorate.Output, flaw quorate.Flaw) bool { return output.Flaw == flaw }) {
		t.Fatalf("%+v", outputs)
	}
	same(t, outputs[0].Value, []byte("pay 10"))
}

func TestAQuorumCountsWeight(t *testing.T) {
	root, keys := t.TempDir(), []quorate.KeySpec{{Name: "votes", Scheme: "standard-signature-g2", Quorum: 4}}
	ok(t, quorate.SetupLocal(root, []uint16{2, 2, 1, 1, 1}, 2, keys, software))
	members := open(t, root, 5)
	if info := must(must(members[0].Committee()).Info()); !info.Weighted || info.Size != 7 || info.Members[1].Weight != 2 {
		t.Fatalf("%+v", info)
	}
	if combine(t, members[2:], "votes", quorate.Sign, block) != nil || combine(t, members[:2], "votes", quorate.Sign, block) == nil {
		t.Fatal("heads were counted")
	}
}
