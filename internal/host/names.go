package host

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// naming keeps two threads from making the same link.
var naming sync.Mutex

// WhileNamed calls use while the name that Linux gives for an open file leads to that file. A temporary file has no
// name of its own, but some libraries open a file again by that one, which ends in " (deleted)".
func WhileNamed(file *os.File, use func() error) error {
	descriptor := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
	var status unix.Stat_t
	if err := unix.Stat(descriptor, &status); err != nil || status.Nlink > 0 {
		return use()
	}

	naming.Lock()
	defer naming.Unlock()
	name, err := os.Readlink(descriptor)
	if err == nil {
		err = os.Symlink(descriptor, name)
	}
	if err != nil {
		return fmt.Errorf("%w: a temporary file could not be given a name (%w); use a file of your own",
			ErrUnsupported, err)
	}
	// A link that could not be removed takes no room.
	defer func() { _ = os.Remove(name) }()
	return use()
}
