package quorate

// #include <quorate.h>
import "C"

// Backend is where enclaves run.
type Backend struct{ h *handle[*C.QuorateBackend] }

func freeBackend(backend *C.QuorateBackend) { C.quorate_backend_free(backend) }

// Software runs the trusted code in this process. It hides nothing from its host, and stores keys unencrypted.
func Software() (*Backend, error) {
	return wrap[Backend](create(freeBackend, func(out **C.QuorateBackend) *C.QuorateError {
		return C.quorate_backend_software(out)
	}))
}

// SoftwareWithPassphrase is [Software], but encrypts what it stores under the first line of passphrase.
func SoftwareWithPassphrase(passphrase []byte) (*Backend, error) {
	return wrap[Backend](create(freeBackend, func(out **C.QuorateBackend) *C.QuorateError {
		return C.quorate_backend_software_with_passphrase(view(passphrase), out)
	}))
}

// SGX runs the signed image at this path. The C library must have been built with the sgx feature.
func SGX(image string) (*Backend, error) {
	return withText(image, func(image C.QuorateText) (*Backend, error) {
		return wrap[Backend](create(freeBackend, func(out **C.QuorateBackend) *C.QuorateError {
			return C.quorate_backend_sgx(image, out)
		}))
	})
}

// Close frees the back end. What was opened on it goes on working.
func (b *Backend) Close() error { return unwrap(b).close() }
