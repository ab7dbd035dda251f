// Package staging copies between a device and pageable memory or a file.
//
// A copy engine cannot reach such memory, so the driver copies it through pinned memory with one CPU thread,
// which is several times slower than the link. A staged copy does the same on many.
//
// Each of those threads, a stager, works on one pinned slot while the GPU has others. The stagers do not divide the
// copy in advance: each takes the next chunk whenever it is free. The GPU's side is either the copy engine (ring.go
// and engine.go) or one running kernel (kernel.go and feeder.go), and whatever the kernel leaves, the engine finishes.
package staging

import (
	"cmp"
	"sync"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
)

// GPU is the part of a driver that staging needs, as one thread uses it.
type GPU interface {
	Alloc(driver.Request) (driver.Ptr, error)
	Free(driver.Request, driver.Ptr) error
	CopyAsync(dst, src driver.Ptr, size int64, s driver.Stream) error
	Launch(driver.Function, *op.Launch, driver.Stream) error
	LaunchesBlock() bool

	NewStream(nonBlocking bool, priority int) (driver.Stream, error)
	SyncStream(driver.Stream) error
	QueryStream(driver.Stream) (done bool, err error)
	NewEvent(timing, blocking bool) (driver.Event, error)
	Record(driver.Event, driver.Stream) error
	QueryEvent(driver.Event) (done bool, err error)
}

// bytesPerStager is the least work for which one more stager is woken.
const bytesPerStager = 1 << 20

// Crew is one device's stagers. They and their slots outlive a copy, because pinning the slots costs more
// than copying through them.
type Crew struct {
	// connect makes the device's context current on a new thread, and returns that thread's GPU.
	connect func() (GPU, error)
	// ringRoom is the usual size of the copy engine's ring.
	ringRoom int64
	// working lets the crew make one copy at a time, and guards the fields below.
	working sync.Mutex
	stagers []*stager
	slots   slotMemory
	engine  copyEngine
	kernel  runningKernel
}

// NewCrew starts no thread until there is a copy to make.
func NewCrew(connect func() (GPU, error)) *Crew {
	kernel := runningKernel{patience: usualPatience, lifetime: usualLifetime}
	return &Crew{connect: connect, ringRoom: usualRing, kernel: kernel}
}

// Copy returns when the data has arrived. The GPU and the NUMA node are those of the calling thread.
func (c *Crew) Copy(gpu GPU, node int, request driver.StagedCopy) (driver.Staged, error) {
	c.working.Lock()
	defer c.working.Unlock()

	request.Threads = cmp.Or(request.Threads, host.CopyingThreads())
	stagers := c.hire(int(min(int64(request.Threads), request.Size/bytesPerStager+1)))
	request.Threads = len(stagers)
	j := &job{StagedCopy: request, node: node, maySpin: len(stagers) < host.UsableCPUs()}
	outcome := driver.Staged{Threads: len(stagers)}

	// The ring is pinned now even for the kernel, since the engine must not wait for a busy device to take over.
	shape := ringShapeFor(request, c.ringRoom)
	needed := shape.bytes()
	if request.Mover == op.ByKernel {
		j.Slot = cmp.Or(request.Slot, kernelSlot)
		needed = max(needed, int64(len(stagers))*kernelSlots*j.slotStride())
	}
	if err := c.slots.reserve(gpu, needed, node); err != nil {
		return outcome, err
	}
	j.pinned = c.slots.address

	if request.Mover == op.ByKernel {
		var err error
		outcome.Setback, err = c.kernel.move(gpu, stagers, j)
		outcome.ByKernel = j.byKernel.Load()
		if err != nil {
			return outcome, err
		}
	}
	if !j.hasMore() {
		return outcome, nil
	}
	return outcome, c.engine.move(gpu, stagers, j, shape)
}

// hire returns some of the stagers, and starts more if there are too few.
func (c *Crew) hire(count int) []*stager {
	for len(c.stagers) < count {
		c.stagers = append(c.stagers, startStager(len(c.stagers), c.connect))
	}
	return c.stagers[:count]
}

// Dismiss ends the threads.
func (c *Crew) Dismiss() {
	c.working.Lock()
	defer c.working.Unlock()
	for _, s := range c.stagers {
		close(s.tasks)
	}
	c.stagers = nil
}
