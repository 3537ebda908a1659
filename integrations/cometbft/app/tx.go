package app

import (
	"crypto/ed25519"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"quorate.example/quorate"
)

// A transaction's first byte says what the rest is.
const (
	kindWrite  = 'w' // a ciphertext of "key=value"
	kindChange = 'v' // the admin's signature, and a change in JSON
	kindEntry  = 'e' // an operator's entry in a run
	kindReveal = 'r' // a quorum of shares for one earlier block, which only a proposer adds
)

// The names of the committee's keys. Both use the chain's id as their label.
const (
	MempoolKey = "mempool"
	CoinKey    = "coin"
)

// A share has a point of 32 bytes for each ciphertext and unit of weight. These keep a vote extension below
// maxExtension, which CometBFT could carry twice over.
const (
	maxTotalWeight = 100
	maxWrites      = 64 // in one block
	window         = 4  // the most blocks that one vote has shares for, and that one block reveals
	maxExtension   = 512 << 10
	maxCiphertext  = 4 << 10
)

// Write makes the transaction that sets a key, which must hold no '='. Nobody can read it until it is final.
func Write(chain string, mempool *quorate.PublicKey, key, value string) ([]byte, error) {
	ciphertext, err := mempool.Encrypt([]byte(chain), []byte(key+"="+value))
	if err != nil {
		return nil, err
	}
	return tagged(kindWrite, ciphertext), nil
}

type change struct {
	Sequence   uint64      `json:"sequence"`
	Validators []Validator `json:"validators"`
}

// Change makes the transaction that asks for these validators. The chain's changes are numbered from 1.
func Change(chain string, admin ed25519.PrivateKey, sequence uint64, validators []Validator) ([]byte, error) {
	body, err := json.Marshal(change{sequence, validators})
	if err != nil {
		return nil, err
	}
	return tagged(kindChange, slices.Concat(ed25519.Sign(admin, statement(chain, body)), body)), nil
}

func readChange(chain string, admin ed25519.PublicKey, signed []byte) (c change, err error) {
	signature := signed[:min(len(signed), ed25519.SignatureSize)]
	body := signed[len(signature):]
	if !ed25519.Verify(admin, statement(chain, body), signature) {
		return c, errors.New("the admin did not sign the change")
	}
	err = json.Unmarshal(body, &c)
	return c, err
}

func statement(chain string, body []byte) []byte {
	return fmt.Appendf(nil, "validators of %q: %s", chain, body)
}

func tagged(kind byte, body []byte) []byte { return append([]byte{kind}, body...) }

// shares are those for one final block: one validator's in a vote extension, and a quorum's in a reveal.
type shares struct {
	Height int64
	Coin   [][]byte
	Writes [][]byte
}

func decode[T any](der []byte) (value T, err error) {
	rest, err := asn1.Unmarshal(der, &value)
	if err == nil && len(rest) > 0 {
		err = errors.New("bytes follow the shares")
	}
	return value, err
}

// readExtension checks only the form. The shares are judged by the proposer who uses them.
func readExtension(extension []byte) ([]shares, error) {
	if len(extension) == 0 {
		return nil, nil
	}
	if len(extension) > maxExtension {
		return nil, errors.New("the vote extension is too long")
	}
	all, err := decode[[]shares](extension)
	if err != nil {
		return nil, err
	}
	if len(all) > window || slices.ContainsFunc(all, func(s shares) bool { return len(s.Coin) > 1 || len(s.Writes) > 1 }) {
		return nil, errors.New("the vote extension has too many shares")
	}
	return all, nil
}
