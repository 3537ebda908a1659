package quorate

// #include <quorate.h>
import "C"

// Flaw is what is wrong with a ciphertext. Every honest member finds the same.
type Flaw int

// The flaws.
const (
	// NoFlaw is none.
	NoFlaw Flaw = C.QUORATE_FLAW_NONE
	// FlawEncoding says that it is no ciphertext of the key's scheme.
	FlawEncoding Flaw = C.QUORATE_FLAW_ENCODING
	// FlawVersion says that its format version is unknown to this release.
	FlawVersion Flaw = C.QUORATE_FLAW_VERSION
	// FlawLabel says that it has another label.
	FlawLabel Flaw = C.QUORATE_FLAW_LABEL
	// FlawProof says that its proof does not hold.
	FlawProof Flaw = C.QUORATE_FLAW_PROOF
	// FlawSeed says that its masked seed is wrong.
	FlawSeed Flaw = C.QUORATE_FLAW_SEED
	// FlawBody says that its body does not open.
	FlawBody Flaw = C.QUORATE_FLAW_BODY
)

// Output is what one input gave.
type Output struct {
	// Value is the signature, the plaintext or the coin. It is nil if there is a flaw.
	Value []byte
	// Witness is a ciphertext's opening, which is as secret as its plaintext, or a BLS coin's proof, or nil.
	Witness []byte
	// Flaw is an outcome and no error, since any client can send a malformed ciphertext.
	Flaw Flaw
}

// BadShare is a share that did not count.
type BadShare struct {
	// Member is the one that it names. Without evidence, anyone may have made it.
	Member MemberID
	// Reason has words that follow "the share".
	Reason string
	// Evidence is nil, unless the member's enclave signed a wrong share. Only this is blame.
	Evidence []byte
}

// Result has a collector's outputs, and how they came about.
type Result struct {
	// Outputs has one for each input, in order.
	Outputs []Output
	// BadShares are those that were noticed. A result that passes its check at once clears no one.
	BadShares []BadShare
	// Proof is nil, unless a ciphertext has [FlawSeed], which no opening shows. Then it is a quorum of shares with
	// which any collector finds the same.
	Proof [][]byte
}

// goResult converts and frees what a C function gave.
func goResult(result *C.QuorateResult, err error) (*Result, error) {
	if result == nil {
		return nil, err
	}
	defer C.quorate_result_free(result)
	return &Result{
		Outputs: each(result.outputs.items, result.outputs.len, func(output C.QuorateOutput) Output {
			return Output{Value: copied(output.value), Witness: copied(output.witness), Flaw: Flaw(output.flaw)}
		}),
		BadShares: each(result.bad_shares.items, result.bad_shares.len, func(bad C.QuorateBadShare) BadShare {
			return BadShare{Member: MemberID(bad.member), Reason: C.GoString(bad.reason), Evidence: copied(bad.evidence)}
		}),
		Proof: each(result.proof.items, result.proof.len, copied),
	}, nil
}

// Pick turns a coin's 32 bytes into a number below choices, each exactly as likely.
func Pick(coin []byte, choices uint64) (uint64, error) {
	var picked C.uint64_t
	err := check(C.quorate_coin_pick(view(coin), C.uint64_t(choices), &picked))
	return uint64(picked), err
}
