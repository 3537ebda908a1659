package app

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	abci "github.com/cometbft/cometbft/abci/types"

	"quorate.example/quorate"
)

// Coin is the coin of one block.
type Coin struct {
	Value []byte `json:"value"`
	// Proof is for PublicKey.VerifyCoin, with the chain's id as the label and the block's height as the number.
	Proof []byte `json:"proof"`
	// RevealedAt is the height of the block that brought its shares.
	RevealedAt int64 `json:"revealed_at"`
}

// state depends on the final blocks alone, and holds no secret.
type state struct {
	epochs  epochs
	changes uint64                     // how many the admin has made
	ordered map[[sha256.Size]byte]bool // every ciphertext so far
	sealed  []sealed                   // oldest first
	values  map[string][]byte
	coins   []Coin   // of the blocks from 1 that are revealed
	hashes  [][]byte // of the state after each block from 1
}

func newState(chain string, appState []byte) (*state, error) {
	genesis := new(Genesis)
	err := json.Unmarshal(appState, genesis)
	if err == nil {
		err = genesis.check()
	}
	e := epochs{chain: chain, genesis: genesis}
	if err == nil {
		e.voting, err = e.weigh(genesis.Validators)
	}
	if err != nil {
		return nil, fmt.Errorf("the genesis file's app_state: %w", err)
	}
	e.wanted = e.voting
	return &state{epochs: e, ordered: map[[sha256.Size]byte]bool{}, values: map[string][]byte{}}, nil
}

func (s *state) height() int64 { return int64(len(s.hashes)) }

func (s *state) hash() []byte {
	if len(s.hashes) == 0 {
		return nil
	}
	return s.hashes[len(s.hashes)-1]
}

// due gives the blocks that are revealed next. All of them are final.
func (s *state) due() []sealed { return s.sealed[:min(window, len(s.sealed))] }

// effects is all that a block has changed. The app hash is the hash of this.
type effects struct {
	Previous    []byte
	Coins       []Coin
	Writes      [][]byte
	Ciphertexts [][]byte
	Changes     uint64
	Runs        int
	Committee   quorate.Fingerprint
}

// apply executes a final block.
func (s *state) apply(b *block, now time.Time) ([]abci.ValidatorUpdate, error) {
	height, done := s.height()+1, effects{Previous: s.hash(), Ciphertexts: b.ciphertexts}
	for _, shown := range b.reveals {
		done.Coins = append(done.Coins, Coin{shown.coin.Value, shown.coin.Witness, height})
		done.Writes = append(done.Writes, shuffled(shown)...)
	}
	// A malformed ciphertext has no plaintext, and so no effect.
	for _, write := range done.Writes {
		if key, value, isWrite := bytes.Cut(write, []byte("=")); isWrite {
			s.values[string(key)] = value
		}
	}
	s.coins = append(s.coins, done.Coins...)
	s.sealed = append(s.sealed[len(b.reveals):], sealed{height, b.ciphertexts})
	for _, ciphertext := range b.ciphertexts {
		s.ordered[sha256.Sum256(ciphertext)] = true
	}

	if b.wanted != nil {
		s.changes, s.epochs.wanted = s.changes+1, b.wanted
	}
	updates, err := s.epochs.finalize(height, now, b.entries)
	if err != nil {
		return nil, err
	}
	done.Changes, done.Runs = s.changes, len(s.epochs.runs)
	if s.epochs.present != nil {
		done.Committee = s.epochs.present.fingerprint
	}
	digest := sha256.New()
	err = json.NewEncoder(digest).Encode(done)
	s.hashes = append(s.hashes, digest.Sum(nil))
	return updates, err
}

// shuffled gives a block's plaintexts in the order that its coin picks, so that its proposer cannot.
func shuffled(shown *revealed) (plaintexts [][]byte) {
	byRank := map[string][]byte{}
	for i, write := range shown.writes {
		rank := sha256.Sum256(binary.BigEndian.AppendUint64(bytes.Clone(shown.coin.Value), uint64(i)))
		byRank[string(rank[:])] = write.Value
	}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		plaintexts = append(plaintexts, byRank[rank])
	}
	return plaintexts
}
