package quorate

// #cgo pkg-config: quorate
// #include <quorate.h>
import "C"

import (
	"runtime"
	"sync"
)

// handle owns a pointer to an object of the C library. Threads may share such an object, so the lock only keeps
// it from being freed during a call. A call that holds several takes them in one order: roster, identity,
// back end, committee, member.
type handle[T comparable] struct {
	mu      sync.RWMutex
	object  T
	closed  bool
	free    func(T)
	cleanup runtime.Cleanup
}

// create runs a C function that makes an object. It gives nil if that makes none.
func create[T comparable](free func(T), call func(out *T) *C.QuorateError) (*handle[T], error) {
	var object T
	err := check(call(&object))
	return own(object, free), err
}

// own gives an object its handle, and nil for a null pointer.
func own[T comparable](object T, free func(T)) *handle[T] {
	var none T
	if object == none {
		return nil
	}
	h := &handle[T]{object: object, free: free}
	h.cleanup = runtime.AddCleanup(h, free, object)
	return h
}

// wrap gives a new handle its exported type.
func wrap[W ~struct{ h *handle[T] }, T comparable](h *handle[T], err error) (*W, error) {
	if h == nil {
		return nil, err
	}
	return &W{h}, nil
}

// unwrap gives the handle of a value that may be nil.
func unwrap[W ~struct{ h *handle[T] }, T comparable](w *W) *handle[T] {
	if w == nil {
		return nil
	}
	return struct{ h *handle[T] }(*w).h
}

// use runs work while the object is sure to live.
func (h *handle[T]) use(work func(T) error) error {
	if h == nil {
		return &Error{Code: ErrNil, Message: "a value is nil, or was not made by this package"}
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.closed {
		return &Error{Code: ErrClosed, Message: "a value was used after Close"}
	}
	return work(h.object)
}

// useOptional is use, but gives work nil for a nil handle.
func (h *handle[T]) useOptional(work func(T) error) error {
	if h == nil {
		var none T
		return work(none)
	}
	return h.use(work)
}

// close waits for the calls in progress, and frees the object.
func (h *handle[T]) close() error {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.cleanup.Stop()
		h.free(h.object)
		h.closed = true
	}
	return nil
}

// with is use, for work that gives a value.
func with[T comparable, V any](h *handle[T], work func(T) (V, error)) (value V, err error) {
	err = h.use(func(object T) error {
		value, err = work(object)
		return err
	})
	return value, err
}

// get runs a C function that gives a plain value of the object.
func get[T comparable, V any](h *handle[T], call func(object T, out *V) *C.QuorateError) (value V, err error) {
	err = h.use(func(object T) error { return check(call(object, &value)) })
	return value, err
}

// derive runs a C function that makes a new object from this one.
func derive[T, V comparable](h *handle[T], free func(V), call func(object T, out *V) *C.QuorateError) (*handle[V], error) {
	return with(h, func(object T) (*handle[V], error) {
		return create(free, func(out *V) *C.QuorateError { return call(object, out) })
	})
}

// read runs a C function that writes to a buffer. If the guess at the length is too small, it runs it again.
func read[T comparable](h *handle[T], guess int, call func(T, C.QuorateBuffer, *C.size_t) *C.QuorateError) ([]byte, error) {
	return with(h, func(object T) ([]byte, error) {
		return fill(guess, func(room C.QuorateBuffer, length *C.size_t) *C.QuorateError {
			return call(object, room, length)
		})
	})
}
