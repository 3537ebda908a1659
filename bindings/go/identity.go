package quorate

// #include <quorate.h>
import "C"

// Identity is an operator's Ed25519 key, which signs its part in a run.
type Identity struct{ h *handle[*C.QuorateIdentity] }

func freeIdentity(identity *C.QuorateIdentity) { C.quorate_identity_free(identity) }

// IdentityFromSeed gives the identity whose private key is seed: 32 secret, random bytes.
func IdentityFromSeed(seed []byte) (*Identity, error) {
	return wrap[Identity](create(freeIdentity, func(out **C.QuorateIdentity) *C.QuorateError {
		return C.quorate_identity_from_seed(view(seed), out)
	}))
}

// ReadIdentity reads the file that "quorate identity new" wrote. The passphrase is nil unless it is encrypted.
func ReadIdentity(path string, passphrase []byte) (*Identity, error) {
	return withText(path, func(path C.QuorateText) (*Identity, error) {
		return wrap[Identity](create(freeIdentity, func(out **C.QuorateIdentity) *C.QuorateError {
			return C.quorate_identity_read(path, view(passphrase), out)
		}))
	})
}

// PublicKey gives the 32 bytes that a roster lists.
func (i *Identity) PublicKey() ([]byte, error) {
	return read(unwrap(i), 32, func(i *C.QuorateIdentity, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_identity_public_key(i, room, length)
	})
}

// Close wipes the identity. A run keeps a copy of its own.
func (i *Identity) Close() error { return unwrap(i).close() }
