package staging

// This file has what both movers know of a copy, and moves a chunk between its slot and its place on the host.

import (
	"sync/atomic"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
)

const (
	// chunkAlignment is a page of the system's.
	chunkAlignment = 4096
	// lineBytes is a line of the GPU's caches.
	lineBytes = 128
)

// job is one copy, which its stagers share.
type job struct {
	driver.StagedCopy
	// node is the NUMA node of the thread that asked for the copy.
	node int
	// maySpin says that there is a CPU for each stager and for the caller, so that spinning holds none of them up.
	maySpin bool
	// pinned is the first of the slots.
	pinned driver.Ptr
	// fillsPastCaches says that an upload's slots are written straight to memory.
	fillsPastCaches bool
	// abandoned says that some thread has failed, so the others must stop.
	abandoned atomic.Bool
	// taken counts the bytes that have been handed out for the kernel, from the start.
	taken atomic.Int64
	// byKernel counts those that the kernel has moved.
	byKernel atomic.Int64
}

// chunk is a part of a copy, with the place in a slot that it passes through. The zero value is no chunk.
type chunk struct {
	offset, size int64
	// slot is the start of the slot, and pinned the chunk's first byte in it.
	slot, pinned driver.Ptr
}

func (j *job) hasMore() bool { return j.taken.Load() < j.Size }

// abandon leaves no chunk to take.
func (j *job) abandon() {
	j.abandoned.Store(true)
	j.taken.Store(j.Size)
}

func wholePages(size int64) int64 {
	return (size + chunkAlignment - 1) / chunkAlignment * chunkAlignment
}

// leadAt says how far into its slot a chunk starts. A kernel can move wide words only between addresses
// that are aligned alike, but a direct read leaves no choice.
func (j *job) leadAt(offset int64) int64 {
	if j.File != nil && j.File.Direct {
		return j.File.Part(offset, 0).Lead()
	}
	return int64(j.Device.Add(offset) % lineBytes)
}

// ends returns the addresses of the GPU's step.
func (j *job) ends(c chunk) (dst, src driver.Ptr) {
	if j.Up {
		return j.Device.Add(c.offset), c.pinned
	}
	return c.pinned, j.Device.Add(c.offset)
}

// beforeGPU does what comes before the GPU's step, which for an upload is to fill the slot.
func (j *job) beforeGPU(c chunk) error {
	switch {
	case j.Stop():
		return host.ErrStopped
	case !j.Up:
		return nil
	case j.File != nil && j.File.Direct:
		return j.File.Part(c.offset, c.size).Read(c.slot.Bytes(wholePages(int64(c.pinned-c.slot) + c.size)))
	case j.File != nil:
		return j.File.Part(c.offset, c.size).Read(c.pinned.Bytes(c.size))
	}
	j.eachHostRange(c, j.fill)
	return nil
}

func (j *job) fill(inSlot, onHost []byte) {
	if j.fillsPastCaches {
		host.CopyPastCaches(inSlot, onHost)
	} else {
		copy(inSlot, onHost)
	}
}

// afterGPU empties the slot of a download.
func (j *job) afterGPU(c chunk) {
	if !j.Up && c.size > 0 {
		j.eachHostRange(c, func(inSlot, onHost []byte) { host.CopyPastCaches(onHost, inSlot) })
	}
}

// eachHostRange pairs the parts of a slot with the host's memory that they stand for.
func (j *job) eachHostRange(c chunk, visit func(inSlot, onHost []byte)) {
	if j.Blocks == nil {
		visit(c.pinned.Bytes(c.size), j.Host.Add(c.offset).Bytes(c.size))
		return
	}
	width := j.Blocks.Width
	for done := int64(0); done < c.size; {
		block := (c.offset + done) / width
		intoBlock := (c.offset + done) % width
		size := min(width-intoBlock, c.size-done)
		visit(c.pinned.Add(done).Bytes(size), j.HostBlock(block).Add(intoBlock).Bytes(size))
		done += size
	}
}
