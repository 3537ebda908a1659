package quorate_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"quorate.example/quorate"
)

func TestGoroutinesShareMembersKeysAndCollectors(t *testing.T) {
	members := open(t, fixtureRoot(t), 4)
	public := must(must(members[0].Committee()).PublicKey("split-signature"))
	key := must(members[0].Key("split-signature", quorate.Sign))
	var group sync.WaitGroup
	for round := range 8 {
		message := []byte{byte(round)}
		collector := must(key.Collector(quorate.Message(message)))
		for _, member := range members {
			group.Go(func() {
				share := must(start(member, "split-signature", quorate.Sign, quorate.Message(message)).Share())
				// What the line above left open is freed while the others work.
				runtime.GC()
				if err := errors.Join(collector.Insert(share), errorOf(collector.Poll())); err != nil {
					t.Error(err)
				}
			})
		}
		defer func() { ok(t, public.Verify(message, must(collector.Poll()).Outputs[0].Value)) }()
	}
	group.Wait()
}

func TestClosingWaitsForCallsAndRefusesLaterOnes(t *testing.T) {
	member := open(t, fixtureRoot(t), 1)[0]
	for range 20 {
		collector := start(member, "standard-signature", quorate.Sign, block)
		share := must(collector.Share())
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				var err error
				for err == nil {
					_, err = collector.Verify(share)
				}
				if !errors.Is(err, quorate.ErrClosed) {
					t.Error(err)
				}
			})
			group.Go(func() { must(0, collector.Close()) })
		}
		group.Wait()
	}
}

func TestAValueOutlivesWhatItWasMadeFrom(t *testing.T) {
	member := open(t, fixtureRoot(t), 1)[0]
	key := must(member.Key("split-signature", quorate.Sign))
	message := []byte("block 7")
	collector, want := must(key.Collector(quorate.Message(message))), must(must(key.Collector(block)).Share())
	ok(t, errors.Join(member.Close(), key.Close()))
	clear(message)
	same(t, must(collector.Share()), want)
	fails(t, quorate.ErrClosed, "Close", errorOf(member.ID()))
	fails(t, quorate.ErrClosed, "Close", errorOf(key.Collector(block)))
}

func TestACallersMistakeIsAnError(t *testing.T) {
	fails(t, quorate.ErrNil, "nil", errorOf((*quorate.Member)(nil).ID()))
	fails(t, quorate.ErrNil, "nil", errorOf(new(quorate.Committee).Info()))
	fails(t, quorate.ErrNil, "nil", errorOf((*quorate.Key)(nil).Collector(block)))
	fails(t, quorate.ErrNil, "nil", errorOf(quorate.OpenMember("nowhere", nil)))
	fails(t, quorate.ErrNil, "nil", errorOf(quorate.StartRun(quorate.RunOptions{})))
	fails(t, quorate.ErrNotFound, "nowhere", errorOf(quorate.OpenMember("nowhere", software)))
	fails(t, quorate.ErrRoster, "Start", errorOf(quorate.NewRoster(quorate.Draft{})))

	member := open(t, fixtureRoot(t), 1)[0]
	fails(t, quorate.ErrUnknownKey, "nothing", errorOf(member.Key("nothing", quorate.Sign)))
	fails(t, quorate.ErrUnsupported, "cannot sign", errorOf(member.Key("split-coin", quorate.Sign)))
	fails(t, quorate.ErrInvalid, "zero byte", errorOf(member.Key("split-signature\x00-g2", quorate.Sign)))
	key := must(member.Key("split-signature", quorate.Sign))
	fails(t, quorate.ErrInvalid, "purpose", errorOf(key.Collector(quorate.Ciphertext(nil, []byte("block 7")))))
	fails(t, quorate.ErrInvalid, "purpose", errorOf(key.BatchCollector([]quorate.Input{block, {}})))
	fails(t, quorate.ErrLimit, "too many", errorOf(key.Collector(quorate.Message(make([]byte, 16<<20+1)))))
}

func TestKeysUnderAPassphraseOpenOnlyWithIt(t *testing.T) {
	root, locked := t.TempDir(), must(quorate.SoftwareWithPassphrase([]byte("correct horse")))
	keys := []quorate.KeySpec{{Name: "votes", Scheme: "standard-signature", Quorum: 1}}
	ok(t, quorate.SetupLocal(root, []uint16{1}, 0, keys, locked))
	fails(t, quorate.ErrEnclave, "passphrase", errorOf(quorate.OpenMember(filepath.Join(root, "1"), software)))
	ok(t, must(quorate.OpenMember(filepath.Join(root, "1"), locked)).Close())
}

func TestBytesMayLieBesidePointers(t *testing.T) {
	header := &struct {
		parent *int
		hash   quorate.Fingerprint
	}{parent: new(int)}
	key := must(open(t, fixtureRoot(t), 1)[0].Key("split-signature", quorate.Sign))
	ok(t, errorOf(key.Collector(quorate.Message(header.hash[:]))))
	ok(t, errorOf(key.BatchCollector([]quorate.Input{quorate.Message(header.hash[:])})))
	handover := draft(1, 2, 2, 2, 1)
	handover.Previous = &header.hash
	ok(t, errorOf(quorate.NewRoster(handover)))
}
