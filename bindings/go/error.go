package quorate

// #include <quorate.h>
import "C"

import "strconv"

// Code is the kind of an [Error]. Test for one with errors.Is. Later releases may add more.
type Code int

// The kinds of error.
const (
	// ErrClosed says that a value has been closed.
	ErrClosed Code = -1
	// ErrOther is none of the others.
	ErrOther Code = C.QUORATE_CODE_OTHER
	// ErrNil says that a value is nil, or was not made by this package.
	ErrNil Code = C.QUORATE_CODE_NULL
	// ErrPanic is a fault in Quorate. Stop using the values that the call took.
	ErrPanic Code = C.QUORATE_CODE_PANIC
	// ErrInvalid says that bytes or an argument are not what they should be.
	ErrInvalid Code = C.QUORATE_CODE_INVALID
	// ErrVersion says that an encoding is from a later release.
	ErrVersion Code = C.QUORATE_CODE_VERSION
	// ErrLimit says that something is too large.
	ErrLimit Code = C.QUORATE_CODE_LIMIT
	// ErrUnknownKey says that the committee has no key of this name.
	ErrUnknownKey Code = C.QUORATE_CODE_UNKNOWN_KEY
	// ErrUnsupported says that the key cannot do this.
	ErrUnsupported Code = C.QUORATE_CODE_UNSUPPORTED
	// ErrNoEnclave says that the step needs a member's key, and this one came from a committee.
	ErrNoEnclave Code = C.QUORATE_CODE_NO_ENCLAVE
	// ErrShare says that a share does not count. No other code says that a share is bad.
	ErrShare Code = C.QUORATE_CODE_SHARE
	// ErrMalformed says that a ciphertext fails the public check.
	ErrMalformed Code = C.QUORATE_CODE_MALFORMED
	// ErrVerification says that a signature, proof, opening, fingerprint or piece of evidence does not hold.
	ErrVerification Code = C.QUORATE_CODE_VERIFICATION
	// ErrUndecided says that a key with combinatorial forensics has spent its budget. It is no verdict.
	ErrUndecided Code = C.QUORATE_CODE_UNDECIDED
	// ErrEnclave says that this member's enclave refused, as it does for a wrong passphrase.
	ErrEnclave Code = C.QUORATE_CODE_ENCLAVE
	// ErrBackend says that this member's enclave could not be run, or the system gave no randomness.
	ErrBackend Code = C.QUORATE_CODE_BACKEND
	// ErrNotFound says that there is no such file or directory.
	ErrNotFound Code = C.QUORATE_CODE_NOT_FOUND
	// ErrDisk says that the disk failed.
	ErrDisk Code = C.QUORATE_CODE_DISK
	// ErrRoster says that a roster is wrong, does not follow the old committee, or cannot be run here.
	ErrRoster Code = C.QUORATE_CODE_ROSTER
	// ErrNotInRoster says that the roster does not list this operator.
	ErrNotInRoster Code = C.QUORATE_CODE_NOT_IN_ROSTER
	// ErrConsent says that a handover makes a change that this operator has not consented to.
	ErrConsent Code = C.QUORATE_CODE_CONSENT
	// ErrEntry says that the ledger does not admit an entry.
	ErrEntry Code = C.QUORATE_CODE_ENTRY
)

func (c Code) Error() string { return "quorate: error of kind " + strconv.Itoa(int(c)) }

// Error says why a call failed.
type Error struct {
	Code Code
	// Member is, with [ErrShare], the member that the share names, or 0. Anyone may have written that name.
	Member MemberID
	// Message has the cause and the remedy.
	Message string
}

func (e *Error) Error() string { return "quorate: " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// check converts and frees what a C function returned.
func check(failure *C.QuorateError) error {
	if failure == nil {
		return nil
	}
	defer C.quorate_error_free(failure)
	return &Error{Code: Code(failure.code), Member: MemberID(failure.member), Message: C.GoString(failure.message)}
}
