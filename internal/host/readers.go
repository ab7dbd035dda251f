package host

import (
	"errors"
	"runtime"
	"sync/atomic"
)

// ErrStopped ends a long transfer whose script was interrupted.
var ErrStopped = errors.New("it was stopped, and the destination has only a part of the data")

// ErrMemoryGone is what a fault on a buffer becomes. Only a mapped file can cause one.
var ErrMemoryGone = errors.New("the CPU could not access the pageable memory; do not shrink a mapped file")

// mostCopyingThreads was chosen by measurement on an H200 with 16 CPUs, from 8 to 16.
const mostCopyingThreads = 12

// UsableCPUs goes by the CPUs that the calling thread may run on, and by GOMAXPROCS, which Go sets from a
// container's quota.
func UsableCPUs() int { return min(countAllowedCPUs(), runtime.GOMAXPROCS(0)) }

// CopyingThreads is how many threads a transfer should use.
func CopyingThreads() int {
	// A quarter of them are left for the driver and for everything else.
	return min(max(UsableCPUs()*3/4, 1), mostCopyingThreads)
}

// readChunk is large enough to keep a disk busy, and small enough for threads to share a file evenly.
const readChunk = 4 << 20

// Readers is how many of some threads ReadInto has work for.
func (r FileRange) Readers(threads int) int {
	return int(min(int64(threads), max((r.Size+readChunk-1)/readChunk, 1)))
}

// ReadInto reads the range into memory that the CPU can reach. Any of the threads may call stop.
func (r FileRange) ReadInto(dst []byte, threads int, stop func() bool) error {
	job := &reading{from: r, dst: dst, stop: stop}
	var failure atomic.Pointer[error]
	fault := OnThreads(r.Readers(threads), func() {
		if err := job.readChunks(); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	})
	if fault != nil {
		return ErrMemoryGone
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// reading is one call of ReadInto, which its threads share.
type reading struct {
	from FileRange
	dst  []byte
	stop func() bool
	// taken counts the bytes that have been handed out.
	taken atomic.Int64
}

func (job *reading) readChunks() error {
	// After an error or a fault, this leaves the other threads nothing to take.
	defer job.taken.Add(job.from.Size)

	// A direct read needs aligned memory of the system's own, which the destination may not be.
	var between []byte
	if job.from.Direct {
		const size = readChunk + DirectSlack
		address, err := Map(Mapping{Size: size})
		if err != nil {
			return err
		}
		defer func() { _ = Unmap(address, size) }()
		between = Bytes(address, size)
	}

	for {
		at := job.taken.Add(readChunk) - readChunk
		if at >= job.from.Size {
			return nil
		}
		if job.stop() {
			return ErrStopped
		}
		part := job.from.Part(at, min(readChunk, job.from.Size-at))
		if err := part.readBy(between, job.dst[at:at+part.Size]); err != nil {
			return err
		}
	}
}

func (r FileRange) readBy(between, dst []byte) error {
	if !r.Direct {
		return r.Read(dst)
	}
	if err := r.Read(between); err != nil {
		return err
	}
	copy(dst, between[r.Lead():])
	return nil
}
