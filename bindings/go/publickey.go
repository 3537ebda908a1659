package quorate

// #include <quorate.h>
import "C"

// PublicKey is a key's public part, with which clients encrypt and verify. A handover keeps it.
type PublicKey struct{ h *handle[*C.QuoratePublicKey] }

func freePublicKey(key *C.QuoratePublicKey) { C.quorate_public_key_free(key) }

// PublicKey gives the public part of the key of this name.
func (c *Committee) PublicKey(name string) (*PublicKey, error) {
	return withText(name, func(name C.QuorateText) (*PublicKey, error) {
		return wrap[PublicKey](derive(unwrap(c), freePublicKey, func(c *C.QuorateCommittee, out **C.QuoratePublicKey) *C.QuorateError {
			return C.quorate_committee_public_key(c, name, out)
		}))
	})
}

// ParsePublicKey reads what [PublicKey.Bytes] or "quorate pubkey --format quorate" wrote.
func ParsePublicKey(encoded []byte) (*PublicKey, error) {
	return wrap[PublicKey](create(freePublicKey, func(out **C.QuoratePublicKey) *C.QuorateError {
		return C.quorate_public_key_parse(view(encoded), out)
	}))
}

// Bytes gives an encoding that names the scheme.
func (p *PublicKey) Bytes() ([]byte, error) {
	return read(unwrap(p), 128, func(p *C.QuoratePublicKey, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_public_key_to_bytes(p, room, length)
	})
}

// Raw gives the key in its scheme's standard encoding, for other software. A common coin's is empty.
func (p *PublicKey) Raw() ([]byte, error) {
	return read(unwrap(p), 128, func(p *C.QuoratePublicKey, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_public_key_raw(p, room, length)
	})
}

// Encrypt encrypts to the committee. The label is public, and members decrypt only under the same one.
func (p *PublicKey) Encrypt(label, plaintext []byte) ([]byte, error) {
	guess := len(label) + len(plaintext) + 256
	return read(unwrap(p), guess, func(p *C.QuoratePublicKey, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_encrypt(p, view(label), view(plaintext), room, length)
	})
}

// Check is the public check, for a mempool to run on admission. A ciphertext that passes can still turn out
// malformed once it is decrypted.
func (p *PublicKey) Check(label, ciphertext []byte) error {
	return unwrap(p).use(func(p *C.QuoratePublicKey) error {
		return check(C.quorate_check_ciphertext(p, view(label), view(ciphertext)))
	})
}

// DecryptWith decrypts without shares, from the opening that a member found. A false opening is refused.
func (p *PublicKey) DecryptWith(label, ciphertext, opening []byte) (Output, error) {
	result, err := goResult(get(unwrap(p), func(p *C.QuoratePublicKey, out **C.QuorateResult) *C.QuorateError {
		return C.quorate_decrypt_with(p, view(label), view(ciphertext), view(opening), out)
	}))
	if err != nil {
		return Output{}, err
	}
	return result.Outputs[0], nil
}

// Verify checks a signature.
func (p *PublicKey) Verify(message, signature []byte) error {
	return unwrap(p).use(func(p *C.QuoratePublicKey) error {
		return check(C.quorate_verify_signature(p, view(message), view(signature)))
	})
}

// VerifyCoin checks a BLS coin's proof, and gives the coin.
func (p *PublicKey) VerifyCoin(label []byte, number uint64, proof []byte) ([]byte, error) {
	return read(unwrap(p), 32, func(p *C.QuoratePublicKey, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_verify_coin(p, view(label), C.uint64_t(number), view(proof), room, length)
	})
}
