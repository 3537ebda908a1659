// Package quorate gives BFT consensus threshold encryption, threshold signatures and common coins. It calls
// Quorate's C library, which pkg-config must be able to find.
//
// A [Committee] of n members, of whom at most t are faulty, holds named keys. Each [Member] takes a [Key],
// starts a [Collector] for an [Input], sends its one share to the others, and inserts theirs until it has the
// [Result]. A client needs only a [PublicKey]. A chain makes and hands over its keys with a [Ledger] at every
// node and a [Run] at every operator.
//
// Any number of goroutines may use a value at once, even while one closes it. Values that hold secrets or
// files have a Close method, after which their methods return [ErrClosed]. The garbage collector frees those
// that are not closed, and all others. No call keeps or changes a slice that it is given.
//
// Every error is an [*Error].
//
// The library is unaudited. The software back end hides nothing from its host, so split and common keys need
// an SGX enclave to mean anything.
package quorate
