package app

import (
	"errors"

	"quorate.example/quorate"
)

// sealed is a final block whose coin and writes are not known yet.
type sealed struct {
	height      int64
	ciphertexts [][]byte
}

// revealed is what a quorum of shares makes of one.
type revealed struct {
	coin   quorate.Output
	writes []quorate.Output
}

// keys are a committee's two keys, as an observer or a member holds them.
type keys struct {
	label         []byte
	coin, mempool *quorate.Key
}

type keyHolder interface {
	Key(name string, purpose quorate.Purpose) (*quorate.Key, error)
}

func takeKeys(chain string, holder keyHolder) (*keys, error) {
	coin, err := holder.Key(CoinKey, quorate.Coin)
	if err != nil {
		return nil, err
	}
	mempool, err := holder.Key(MempoolKey, quorate.Decrypt)
	if err != nil {
		return nil, err
	}
	return &keys{[]byte(chain), coin, mempool}, nil
}

func (k *keys) close() error { return errors.Join(k.coin.Close(), k.mempool.Close()) }

// collect runs work on the collectors of a block's coin and of its writes. Without writes the second is nil.
func (k *keys) collect(block sealed, work func(coin, writes *quorate.Collector) error) error {
	coin, err := k.coin.Collector(quorate.Toss(k.label, uint64(block.height)))
	if err != nil {
		return err
	}
	defer coin.Close()
	if len(block.ciphertexts) == 0 {
		return work(coin, nil)
	}
	var inputs []quorate.Input
	for _, ciphertext := range block.ciphertexts {
		inputs = append(inputs, quorate.Ciphertext(k.label, ciphertext))
	}
	writes, err := k.mempool.BatchCollector(inputs)
	if err != nil {
		return err
	}
	defer writes.Close()
	return work(coin, writes)
}

// share makes this member's shares. They cannot be taken back, so the block must be final.
func (k *keys) share(block sealed) (shares, error) {
	own := shares{Height: block.height}
	err := k.collect(block, func(coin, writes *quorate.Collector) error {
		share, err := coin.Share()
		own.Coin = [][]byte{share}
		if err == nil && writes != nil {
			share, err = writes.Share()
			own.Writes = [][]byte{share}
		}
		return err
	})
	return own, err
}

// reveal gives the first quorum of right shares among those offered, and what they show, or nil if there is none.
func (k *keys) reveal(block sealed, offered shares) (used shares, shown *revealed, err error) {
	used.Height = block.height
	err = k.collect(block, func(coin, writes *quorate.Collector) (err error) {
		var tossed, decrypted []quorate.Output
		if used.Coin, tossed, err = gather(coin, offered.Coin); tossed == nil {
			return err
		}
		if writes != nil {
			if used.Writes, decrypted, err = gather(writes, offered.Writes); decrypted == nil {
				return err
			}
		}
		shown = &revealed{tossed[0], decrypted}
		return nil
	})
	return used, shown, err
}

// gather verifies each share. A collector needs less, but whether a block is valid must not hang on the
// shortcuts that one release of the library takes.
func gather(collector *quorate.Collector, offered [][]byte) (used [][]byte, _ []quorate.Output, _ error) {
	counted := map[quorate.MemberID]bool{}
	for _, share := range offered {
		member, err := collector.Verify(share)
		if errors.Is(err, quorate.ErrShare) || counted[member] {
			continue
		}
		if err == nil {
			err = collector.Insert(share)
		}
		if err != nil {
			return nil, nil, err
		}
		counted[member], used = true, append(used, share)
		result, err := collector.Poll()
		if err != nil {
			return nil, nil, err
		}
		if result != nil {
			return used, result.Outputs, nil
		}
	}
	return nil, nil, nil
}
