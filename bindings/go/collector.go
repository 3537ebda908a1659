package quorate

// #cgo noescape quorate_collector_new
// #cgo nocallback quorate_collector_new
// #cgo noescape quorate_collector_poll
// #cgo nocallback quorate_collector_poll
// #include <quorate.h>
import "C"

// Input is what to sign, decrypt or toss.
type Input struct {
	purpose     Purpose
	data, label []byte
	number      uint64
}

// Message is an input to sign.
func Message(message []byte) Input { return Input{purpose: Sign, data: message} }

// Ciphertext is an input to decrypt, if it was encrypted under this label.
func Ciphertext(label, ciphertext []byte) Input {
	return Input{purpose: Decrypt, data: ciphertext, label: label}
}

// Toss is the coin with this number in the series that label names.
func Toss(label []byte, number uint64) Input {
	return Input{purpose: Coin, label: label, number: number}
}

// RequestID is what shares name their collector by. Use it as the key of a map.
type RequestID string

// Collector makes this member's share of one input or one batch, and gathers the others' until it has the result.
type Collector struct{ h *handle[*C.QuorateCollector] }

func freeCollector(collector *C.QuorateCollector) { C.quorate_collector_free(collector) }

// Collector starts work on one input.
func (k *Key) Collector(input Input) (*Collector, error) {
	if err := k.accepts(input); err != nil {
		return nil, err
	}
	lent := C.QuorateInput{data: view(input.data), label: view(input.label), number: C.uint64_t(input.number)}
	var made *C.QuorateCollector
	err := k.handle().use(func(k *C.QuorateKey) error { return check(C.quorate_collector_new(k, lent, &made)) })
	return wrap[Collector](own(made, freeCollector), err)
}

// BatchCollector starts work on many inputs, such as a block of ciphertexts. Each member sends one share for all
// of them. A batch of one is another request than that input alone.
func (k *Key) BatchCollector(inputs []Input) (*Collector, error) {
	if err := k.accepts(inputs...); err != nil {
		return nil, err
	}
	var l loan
	defer l.Unpin()
	var list C.QuorateInputList
	list.items, list.len = lend(&l, inputs, func(input Input) C.QuorateInput {
		return C.QuorateInput{data: l.bytes(input.data), label: l.bytes(input.label), number: C.uint64_t(input.number)}
	})
	return wrap[Collector](derive(k.handle(), freeCollector, func(k *C.QuorateKey, out **C.QuorateCollector) *C.QuorateError {
		return C.quorate_collector_new_batch(k, list, out)
	}))
}

func (k *Key) accepts(inputs ...Input) error {
	for _, input := range inputs {
		if k.handle() != nil && input.purpose != k.purpose {
			return &Error{Code: ErrInvalid, Message: "the input is for another purpose than the key"}
		}
	}
	return nil
}

// Share gives this member's share, to send to the others. It is the same bytes every time, and counts here only
// if it is inserted. A single ciphertext that fails the public check has none: that is [ErrMalformed].
func (c *Collector) Share() ([]byte, error) {
	return read(unwrap(c), 320, func(c *C.QuorateCollector, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_collector_share(c, room, length)
	})
}

// Insert takes a share, and leaves the checking to the next poll. One that is unreadable, or is for something
// else, gets [ErrShare] at once. The collector goes on after that.
func (c *Collector) Insert(share []byte) error {
	return unwrap(c).use(func(c *C.QuorateCollector) error { return check(C.quorate_collector_insert(c, view(share))) })
}

// Poll works on the shares at hand. It gives nil while it needs more, and then the result, each time it is asked.
// Poll a new collector once, since a malformed ciphertext is done with no shares.
func (c *Collector) Poll() (*Result, error) {
	var result *C.QuorateResult
	err := unwrap(c).use(func(c *C.QuorateCollector) error { return check(C.quorate_collector_poll(c, &result)) })
	return goResult(result, err)
}

// Verify checks one share fully, without taking it, and gives its member. This is for engines that must judge
// each vote; inserting and polling costs less. Keys whose shares carry no proofs give [ErrUnsupported].
func (c *Collector) Verify(share []byte) (MemberID, error) {
	id, err := get(unwrap(c), func(c *C.QuorateCollector, out *C.uint16_t) *C.QuorateError {
		return C.quorate_collector_verify(c, view(share), out)
	})
	return MemberID(id), err
}

// SetBudget sets how many more subsets a key with combinatorial forensics may try, after [ErrUndecided].
func (c *Collector) SetBudget(subsets uint64) error {
	return unwrap(c).use(func(c *C.QuorateCollector) error {
		return check(C.quorate_collector_set_budget(c, C.uint64_t(subsets)))
	})
}

// RequestID gives what its shares name it by.
func (c *Collector) RequestID() (RequestID, error) {
	id, err := read(unwrap(c), 80, func(c *C.QuorateCollector, room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_collector_request_id(c, room, length)
	})
	return RequestID(id), err
}

// RequestOf gives the request that a share says it is for.
func RequestOf(share []byte) (RequestID, error) {
	id, err := fill(80, func(room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
		return C.quorate_share_request_id(view(share), room, length)
	})
	return RequestID(id), err
}

// Close frees the collector, and wipes its copy of the result. The garbage collector does not see how much
// memory that is, so close each one.
func (c *Collector) Close() error { return unwrap(c).close() }
