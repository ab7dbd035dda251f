package staging

import (
	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
)

// slotMemory is the pinned memory that holds the slots of either mover.
type slotMemory struct {
	// address and size are 0 if there is none.
	address driver.Ptr
	size    int64
	// node is the NUMA node of the thread that pinned it.
	node int
}

// reserve keeps the memory that there is, unless it is too small or on another node. Giving it up waits for the device.
func (m *slotMemory) reserve(gpu GPU, size int64, node int) error {
	if m.size >= size && m.node == node {
		return nil
	}
	if m.address != 0 {
		// Whatever makes this fail makes the next allocation fail too, which reports it.
		_ = gpu.Free(pinnedRequest(m.size), m.address)
		*m = slotMemory{}
	}
	address, err := gpu.Alloc(pinnedRequest(size))
	if err != nil {
		return err
	}
	*m = slotMemory{address: address, size: size, node: node}
	return nil
}

func pinnedRequest(size int64) driver.Request {
	return driver.Request{Kind: op.Pinned, Node: host.AnyNode, Mapping: host.Mapping{Size: size}}
}
