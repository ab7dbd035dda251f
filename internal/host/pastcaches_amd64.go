package host

import "unsafe"

const (
	cacheLine = 64
	// leastPastCaches is enough bytes to pay for the fence that must follow them.
	leastPastCaches = 4096
)

// CopyPastCaches is copy, for slices of one length that do not overlap. It writes straight to memory, so the old
// bytes need not be read first, and the new ones push nothing out of the CPU's caches.
func CopyPastCaches(dst, src []byte) {
	if len(dst) < leastPastCaches {
		copy(dst, src)
		return
	}
	head := int(-uintptr(unsafe.Pointer(&dst[0])) % cacheLine)
	lines := (len(dst) - head) / cacheLine
	tail := head + lines*cacheLine
	copy(dst[:head], src)
	copy(dst[tail:], src[tail:len(dst)])
	storeLines(&dst[head], &src[head], lines)
}

// storeLines copies one or more whole lines to an address at which a line starts.
//
//go:noescape
func storeLines(dst, src *byte, lines int)
