package quorate

// #include <quorate.h>
import "C"

import (
	"bytes"
	"runtime"
	"strings"
	"unsafe"
)

// view lends bytes to one C call, as its argument.
func view(data []byte) C.QuorateBytes {
	return C.QuorateBytes{data: (*C.uint8_t)(unsafe.SliceData(data)), len: C.size_t(len(data))}
}

// loan lends memory that C reaches through a pointer to other Go memory, which cgo allows only if it is pinned.
// Look at err before the call, and call Unpin after it.
type loan struct {
	runtime.Pinner
	err error
}

// bytes lends a copy. The original may be an array in a struct with pointers, for which cgo would panic.
func (l *loan) bytes(data []byte) C.QuorateBytes {
	if len(data) == 0 {
		return C.QuorateBytes{}
	}
	data = bytes.Clone(data)
	l.Pin(&data[0])
	return view(data)
}

// text ends a string with a zero byte. One that already holds a zero would be cut short, and name another file
// or key, so it is refused.
func (l *loan) text(s string) C.QuorateText {
	if strings.IndexByte(s, 0) >= 0 {
		l.err = &Error{Code: ErrInvalid, Message: "a name or path holds a zero byte"}
	}
	return C.QuorateText(unsafe.Pointer(l.bytes(append([]byte(s), 0)).data))
}

// optional is text, but the empty string stands for the default.
func (l *loan) optional(s string) C.QuorateText {
	if s == "" {
		return nil
	}
	return l.text(s)
}

func (l *loan) list(items [][]byte) (list C.QuorateBytesList) {
	list.items, list.len = lend(l, items, l.bytes)
	return list
}

// lend converts each item, and gives the two fields of a C list.
func lend[T, U any](l *loan, items []T, convert func(T) U) (*U, C.size_t) {
	if len(items) == 0 {
		return nil, 0
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	l.Pin(&converted[0])
	return &converted[0], C.size_t(len(items))
}

// withText runs work on one string.
func withText[V any](s string, work func(C.QuorateText) (V, error)) (none V, err error) {
	var l loan
	defer l.Unpin()
	text := l.text(s)
	if l.err != nil {
		return none, l.err
	}
	return work(text)
}

// onPath runs a C function that takes a path, and gives nothing.
func onPath(path string, call func(C.QuorateText) *C.QuorateError) error {
	_, err := withText(path, func(path C.QuorateText) (struct{}, error) { return struct{}{}, check(call(path)) })
	return err
}

// copied gives C's bytes in Go's memory, and nil for none.
func copied(data C.QuorateBytes) []byte {
	return bytes.Clone(unsafe.Slice((*byte)(data.data), data.len))
}

// each converts the items of a C list, and gives nil for none.
func each[T, U any](items *T, length C.size_t, convert func(T) U) []U {
	if length == 0 {
		return nil
	}
	converted := make([]U, length)
	for i, item := range unsafe.Slice(items, length) {
		converted[i] = convert(item)
	}
	return converted
}

// fill runs a C function that writes to a buffer, with more room until the result fits.
func fill(guess int, call func(C.QuorateBuffer, *C.size_t) *C.QuorateError) ([]byte, error) {
	for length := C.size_t(guess); ; {
		room := make([]byte, length)
		failure := call(C.QuorateBuffer{data: view(room).data, capacity: length}, &length)
		if failure == nil {
			return room[:length], nil
		}
		if failure.code != C.QUORATE_CODE_SHORT_BUFFER {
			return nil, check(failure)
		}
		C.quorate_error_free(failure)
	}
}
