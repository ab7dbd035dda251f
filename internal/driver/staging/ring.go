package staging

// For the copy engine, the slots form a ring with no gaps, and each chunk passes through the slot after the last one's.
// The stagers take the chunks in order, and never call the driver. So chunks can be small, while the calling thread
// moves a whole run of them with one copy (engine.go). This file has the ring, and the stagers' side of it.
//
// On the Xeons that we measured, the engine ran at under half its rate on slots that a CPU had used just before, which
// suggests that it is slow on lines that are still in a core's cache. So the ring is larger than those caches, each
// copy starts in the slot after the last one's, and an upload that is too short to push its first chunks out of
// the caches is written past them. A longer one is not, because that was slower where the host's memory was busy.

import (
	"sync/atomic"

	"github.com/gpulab/gpulab/internal/driver"
)

// These sizes were chosen by measurement on an H200 with 16 CPUs.
const (
	usualRing  = 32 << 20
	memorySlot = 256 << 10
	// fileSlot is larger, because a disk prefers fewer requests.
	fileSlot = 1 << 20
	// Fewer stagers than enoughToLead cannot get ahead of the engine, which then reads each slot as soon as it is
	// full. A long upload of theirs has slots that are larger than a core's cache.
	enoughToLead = 8
	largeSlot    = 4 << 20
)

// ringShape is the size of a ring's slots, and their count.
type ringShape struct{ slot, slots int64 }

// ringShapeFor fills the room with slots, or takes more if that gives too few.
func ringShapeFor(request driver.StagedCopy, room int64) ringShape {
	slot := wholePages(request.Slot)
	switch {
	case slot > 0:
	case request.Up && request.Threads < enoughToLead && request.Size > usualRing:
		slot = largeSlot
	case request.File != nil:
		slot = fileSlot
	default:
		slot = memorySlot
	}
	// Each stager needs a slot to work on while the engine has as many others.
	return ringShape{slot: slot, slots: max(room/slot, 2*int64(request.Threads))}
}

func (shape ringShape) bytes() int64 { return shape.slot * shape.slots }

// ring is the state of one copy by the engine.
type ring struct {
	ringShape
	job *job
	// start is the first byte of the job that the kernel has not moved, and lead its place in the first slot.
	start, lead int64
	chunks      int64
	// firstSlot is that of chunk 0.
	firstSlot int64

	// handedOut counts the chunks that stagers have taken.
	handedOut atomic.Int64
	// doneByCPU has, for each slot, one more than the number of the last chunk that a stager finished there.
	doneByCPU []atomic.Int64
	// doneByEngine counts the chunks that the engine has finished, which it does in order.
	doneByEngine atomic.Int64
}

func newRing(j *job, shape ringShape, firstSlot int64) *ring {
	r := &ring{ringShape: shape, job: j, start: j.taken.Load(), firstSlot: firstSlot}
	r.lead = j.leadAt(r.start)
	r.chunks = (r.lead + j.Size - r.start + r.slot - 1) / r.slot
	r.doneByCPU = make([]atomic.Int64, r.slots)
	return r
}

func (r *ring) slotOf(number int64) int64 { return (r.firstSlot + number) % r.slots }

// span returns the chunks from first up to end as one. They must not pass the end of the ring.
func (r *ring) span(first, end int64) chunk {
	startOfSlot := r.start - r.lead + first*r.slot
	from := max(startOfSlot, r.start)
	to := min(startOfSlot+(end-first)*r.slot, r.job.Size)
	slot := r.job.pinned.Add(r.slotOf(first) * r.slot)
	return chunk{offset: from, size: to - from, slot: slot, pinned: slot.Add(from - startOfSlot)}
}

// serve is one stager's part: it fills or empties slots until there is no chunk left.
func (r *ring) serve(_ *stager, j *job) error {
	for {
		number := r.handedOut.Add(1) - 1
		if number >= r.chunks || !r.awaitSlot(number) {
			return nil
		}
		c := r.span(number, number+1)
		if err := j.beforeGPU(c); err != nil {
			return err
		}
		j.afterGPU(c)
		r.doneByCPU[r.slotOf(number)].Store(number + 1)
	}
}

// awaitSlot waits until the CPU may work on a chunk, and returns false if the copy was abandoned.
func (r *ring) awaitSlot(number int64) bool {
	// A download needs the chunk itself to have come, and an upload the slot's previous chunk to have gone.
	awaited := number
	if r.job.Up {
		awaited -= r.slots
	}
	for r.doneByEngine.Load() <= awaited && !r.job.abandoned.Load() {
		r.job.pause()
	}
	return !r.job.abandoned.Load()
}
