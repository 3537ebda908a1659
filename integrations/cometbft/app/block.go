package app

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
)

// block is a block as it is read, one transaction at a time. Reading changes no state. The mempool, the proposer,
// the voters and the execution all judge a transaction here.
type block struct {
	state       *state
	taken       map[[sha256.Size]byte]bool
	ciphertexts [][]byte
	entries     [][]byte
	reveals     []*revealed
	wanted      *validatorSet
}

func (s *state) newBlock() *block { return &block{state: s, taken: map[[sha256.Size]byte]bool{}} }

func (s *state) read(txs [][]byte) (*block, error) {
	b := s.newBlock()
	for i, tx := range txs {
		if err := b.add(tx); err != nil {
			return nil, fmt.Errorf("transaction %d: %w", i, err)
		}
	}
	return b, nil
}

// add takes a transaction, or says why not and changes nothing.
func (b *block) add(tx []byte) (err error) {
	id := sha256.Sum256(tx)
	if len(tx) == 0 || b.taken[id] {
		return errors.New("the transaction is empty, or is in the block twice")
	}
	switch body := tx[1:]; tx[0] {
	case kindWrite:
		err = b.addWrite(body)
	case kindChange:
		err = b.addChange(body)
	case kindEntry:
		if err = b.state.epochs.checkEntry(body); err == nil {
			b.entries = append(b.entries, bytes.Clone(body))
		}
	case kindReveal:
		err = b.addReveal(body)
	default:
		err = errors.New("the transaction is of no known kind")
	}
	b.taken[id] = err == nil
	return err
}

func (b *block) addWrite(ciphertext []byte) error {
	present := b.state.epochs.present
	switch {
	case present == nil:
		return errNoKeys
	case len(ciphertext) > maxCiphertext:
		return fmt.Errorf("a ciphertext may have %d bytes", maxCiphertext)
	case len(b.ciphertexts) == maxWrites:
		return fmt.Errorf("a block may have %d writes", maxWrites)
	case b.state.ordered[sha256.Sum256(ciphertext)]:
		return errors.New("an earlier block has this ciphertext")
	}
	if err := present.mempool.Check([]byte(b.state.epochs.chain), ciphertext); err != nil {
		return err
	}
	b.ciphertexts = append(b.ciphertexts, bytes.Clone(ciphertext))
	return nil
}

func (b *block) addChange(signed []byte) error {
	epochs := &b.state.epochs
	c, err := readChange(epochs.chain, epochs.genesis.Admin, signed)
	if err != nil {
		return err
	}
	if b.wanted != nil || c.Sequence != b.state.changes+1 {
		return fmt.Errorf("the next block may have change %d, and no other", b.state.changes+1)
	}
	set, err := epochs.weigh(c.Validators)
	if err == nil {
		b.wanted = set
	}
	return err
}

func (b *block) addReveal(der []byte) error {
	present, due := b.state.epochs.present, b.state.due()
	if present == nil {
		return errNoKeys
	}
	offered, err := decode[shares](der)
	if err != nil {
		return err
	}
	if len(b.reveals) == len(due) || offered.Height != due[len(b.reveals)].height {
		return errors.New("the reveal is not for the oldest sealed block")
	}
	if max(len(offered.Coin), len(offered.Writes)) > len(present.set.validators) {
		return errors.New("the reveal has more shares than there are validators")
	}
	used, shown, err := present.observer.reveal(due[len(b.reveals)], offered)
	if err != nil {
		return err
	}
	if shown == nil || len(used.Coin) != len(offered.Coin) || len(used.Writes) != len(offered.Writes) {
		return errors.New("the reveal is not exactly a quorum of right shares")
	}
	b.reveals = append(b.reveals, shown)
	return nil
}
