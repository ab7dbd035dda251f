package staging

// This file cuts a copy into chunks for the kernel. The copy engine's are cut by its ring.

import (
	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
)

// leastChunk keeps the cost of signalling the kernel small beside that of copying a chunk.
const leastChunk = 128 << 10

// slotStride is the distance between the kernel's slots. A chunk need not start at the start of its slot.
func (j *job) slotStride() int64 { return wholePages(j.Slot) + host.DirectSlack }

// take hands out the next part of the copy, for a free slot of the kernel. Its size is 0 once there is none.
func (j *job) take(slot driver.Ptr) chunk {
	for {
		offset := j.taken.Load()
		size := j.chunkSizeAt(offset)
		if j.taken.CompareAndSwap(offset, offset+size) {
			return chunk{offset: offset, size: size, slot: slot, pinned: slot.Add(j.leadAt(offset))}
		}
	}
}

// chunkSizeAt chooses the size of a chunk. Large chunks need fewer signals, but the
// link is idle while the CPU fills the first ones of an upload, or empties the last ones of a
// download. Chunks are therefore small at that edge of the copy, and grow with their distance from
// it.
func (j *job) chunkSizeAt(offset int64) int64 {
	left := j.Size - offset
	fromIdleEdge := left
	if j.Up {
		fromIdleEdge = offset
	}
	share := fromIdleEdge / int64(j.Threads*kernelSlots)
	share -= share % chunkAlignment
	return min(max(share, leastChunk), j.Slot, left)
}
