package quorate

// #include <quorate.h>
import "C"

// Purpose is what a key is taken for.
type Purpose uint32

// The purposes.
const (
	Decrypt Purpose = C.QUORATE_DECRYPT
	Sign    Purpose = C.QUORATE_SIGN
	Coin    Purpose = C.QUORATE_COIN
)

// KeySpec has a key's name, scheme and settings, in the words of a roster file.
type KeySpec struct {
	// Name has up to 64 letters, digits, '-', '_' and '.'.
	Name string
	// Scheme is such as "standard-signature".
	Scheme string
	// Quorum is from t+1 to n-t.
	Quorum uint16
	// Approvals is, for common keys, "signed" or "mac". Empty is the scheme's default.
	Approvals string
	// Forensics is, for split keys, "direct", "combinatorial", "proved" or "none". Empty is the scheme's default.
	Forensics string
	// Digests has an ECDSA key sign 32-byte digests, with a recovery id.
	Digests bool
	// Rotate has a handover make the key anew, instead of carrying it over.
	Rotate bool
	// Exposed marks a common key that is carried over though someone may have read it.
	Exposed bool
}

func goKeySpec(spec C.QuorateKeySpec) KeySpec {
	return KeySpec{
		Name:      C.GoString(spec.name),
		Scheme:    C.GoString(spec.scheme),
		Quorum:    uint16(spec.quorum),
		Approvals: C.GoString(spec.approvals),
		Forensics: C.GoString(spec.forensics),
		Digests:   bool(spec.digests),
		Exposed:   bool(spec.exposed),
	}
}

func (l *loan) keySpecs(specs []KeySpec) (list C.QuorateKeySpecList) {
	list.items, list.len = lend(l, specs, func(spec KeySpec) C.QuorateKeySpec {
		return C.QuorateKeySpec{
			name:      l.text(spec.Name),
			scheme:    l.text(spec.Scheme),
			quorum:    C.uint16_t(spec.Quorum),
			approvals: l.optional(spec.Approvals),
			forensics: l.optional(spec.Forensics),
			digests:   C.bool(spec.Digests),
			rotate:    C.bool(spec.Rotate),
			exposed:   C.bool(spec.Exposed),
		}
	})
	return list
}

// Key signs, decrypts or tosses coins, through a [Collector] for each input.
type Key struct {
	h       *handle[*C.QuorateKey]
	purpose Purpose
}

func freeKey(key *C.QuorateKey) { C.quorate_key_free(key) }

func takeKey[T comparable](holder *handle[T], name string, purpose Purpose, call func(T, C.QuorateText, **C.QuorateKey) *C.QuorateError) (*Key, error) {
	return withText(name, func(name C.QuorateText) (*Key, error) {
		h, err := derive(holder, freeKey, func(holder T, out **C.QuorateKey) *C.QuorateError {
			return call(holder, name, out)
		})
		if err != nil {
			return nil, err
		}
		return &Key{h, purpose}, nil
	})
}

// Key gives the member's key of this name, which must be for this purpose.
func (m *Member) Key(name string, purpose Purpose) (*Key, error) {
	return takeKey(unwrap(m), name, purpose, func(m *C.QuorateMember, name C.QuorateText, out **C.QuorateKey) *C.QuorateError {
		return C.quorate_member_key(m, name, C.QuoratePurpose(purpose), out)
	})
}

// Key gives a key for an observer, who checks and combines standard and split shares, and makes none.
func (c *Committee) Key(name string, purpose Purpose) (*Key, error) {
	return takeKey(unwrap(c), name, purpose, func(c *C.QuorateCommittee, name C.QuorateText, out **C.QuorateKey) *C.QuorateError {
		return C.quorate_committee_key(c, name, C.QuoratePurpose(purpose), out)
	})
}

func (k *Key) handle() *handle[*C.QuorateKey] {
	if k == nil {
		return nil
	}
	return k.h
}

// Exclude has collectors that start from now on ignore this member. Nothing is stored. An observer does this on
// evidence; a member calls [Member.Convict].
func (k *Key) Exclude(member MemberID) error {
	return k.handle().use(func(k *C.QuorateKey) error { return check(C.quorate_key_exclude(k, C.uint16_t(member))) })
}

// Close frees the key. Its collectors go on working.
func (k *Key) Close() error { return k.handle().close() }
