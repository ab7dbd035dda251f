//go:build !amd64

package host

// CopyPastCaches is a plain copy here, since stores that pass the caches have been measured only on amd64.
func CopyPastCaches(dst, src []byte) { copy(dst, src) }
