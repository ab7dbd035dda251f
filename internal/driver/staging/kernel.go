package staging

// With a kernel, the slots can be so few and small that they stay in the CPU's caches, which spares the host's
// memory. lab_stage in kernels/moves.cu has a block for each slot, and the two talk through a signal in pinned
// memory. This file starts and ends the kernel, and feeder.go is a stager's side of the talk.
//
// Nothing here can wait for ever. A block ends at its deadline whatever the host does, so a long copy takes
// several launches. A stager uses only the blocks that have said that they are running. If none does, because
// other work fills the GPU, the kernel stays in its queue, told to end at once, and the copy engine takes over.

import (
	"cmp"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/signature"
)

// These were chosen by measurement on an H200 with 16 CPUs. Larger blocks were slower, most of all for downloads.
const (
	kernelSlots    = 4
	kernelSlot     = 256 << 10
	threadsPerSlot = 256
)

const (
	// usualPatience is how long a kernel may take to start, which is hundreds of times what an idle GPU needs.
	usualPatience = 5 * time.Millisecond
	// usualLifetime is the kernel's deadline. It is a quarter of the shortest watchdog that we know of.
	usualLifetime = 500 * time.Millisecond
	// highestPriority is beyond that of every card, and CUDA takes it for the card's highest.
	highestPriority = -100
)

// signal is struct Signal of kernels/moves.cu. Each half fills a line of 64 bytes.
type signal struct {
	dst, src, bytes atomic.Uint64
	posted          atomic.Uint32
	_               [36]byte

	moved, state atomic.Uint32
	_            [56]byte
}

// These are the values of a signal's state.
const (
	notStarted = iota
	serving
	ended
)

// noMore is posted to end a block.
const noMore = 0xffffffff

// runningKernel is what a crew keeps from one launch to the next.
type runningKernel struct {
	patience, lifetime time.Duration
	stream             driver.Stream
	// signals is the pinned memory at address, and is nil until the first launch.
	signals *[op.MostStagingThreads * kernelSlots]signal
	address driver.Ptr
	// launched is when the latest launch was made.
	launched time.Time
}

// move takes as much of a job as the kernel can, and says why if that was not all.
func (k *runningKernel) move(gpu GPU, stagers []*stager, j *job) (driver.Setback, error) {
	if gpu.LaunchesBlock() {
		return driver.LaunchesBlock, nil
	}
	if err := k.prepare(gpu); err != nil {
		return "", err
	}
	for j.hasMore() {
		before := j.taken.Load()
		if err := k.launchAndFeed(gpu, stagers, j); err != nil {
			return "", err
		}
		if j.taken.Load() == before {
			return driver.GPUIsFull, nil
		}
	}
	if j.byKernel.Load() < j.Size {
		return driver.HostWasLate, nil
	}
	return "", nil
}

func (k *runningKernel) prepare(gpu GPU) error {
	if k.signals != nil {
		return nil
	}
	const nonBlocking = true
	var err error
	if k.stream, err = gpu.NewStream(nonBlocking, highestPriority); err != nil {
		return err
	}
	const size = int64(unsafe.Sizeof(*k.signals))
	if k.address, err = gpu.Alloc(pinnedRequest(size)); err != nil {
		return err
	}
	k.signals = (*[op.MostStagingThreads * kernelSlots]signal)(unsafe.Pointer(&k.address.Bytes(size)[0]))
	return nil
}

func (k *runningKernel) launchAndFeed(gpu GPU, stagers []*stager, j *job) error {
	// A kernel that an earlier copy gave up on would answer the new signals, and shows that the GPU is still full.
	if idle, err := gpu.QueryStream(k.stream); !idle {
		return err
	}
	signals := k.signals[:len(stagers)*kernelSlots]
	clear(signals)
	launch := &op.Launch{
		Builtin: signature.Stage,
		Grid:    op.Dim{uint32(len(signals)), 1, 1},
		Block:   op.Dim{threadsPerSlot, 1, 1},
		Args: signature.Stage.Pack(nil, &signature.Values{
			signature.Signals:  uint64(k.address),
			signature.Deadline: uint64(k.lifetime.Nanoseconds()),
		}),
	}
	if err := gpu.Launch(j.Kernel, launch, k.stream); err != nil {
		return err
	}
	k.launched = time.Now()
	err := collect(handOut(stagers, j, k.feed), j)

	anyStarted := false
	for i := range signals {
		signals[i].posted.Store(noMore)
		anyStarted = anyStarted || signals[i].state.Load() != notStarted
	}
	if !anyStarted {
		return err
	}
	// After an error, a block may still be moving a chunk.
	return cmp.Or(err, gpu.SyncStream(k.stream))
}
