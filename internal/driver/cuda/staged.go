package cuda

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
)

// stager is a thread with a stream and two pinned slots: the CPU works on one while the copy
// engine has the other. Stagers outlive a copy, because pinning costs more than copying.
type stager struct {
	gpu    *gpu // its own, for the frame of its calls
	jobs   chan *stagedCopy
	node   int
	stream driver.Stream
	events [2]driver.Event
	slots  driver.Request
	base   driver.Ptr
}

// stagedCopy is shared by the stagers, which each take the next chunk when they are free.
type stagedCopy struct {
	op.Staging
	dst, src driver.Ptr
	size     int64
	node     int
	taken    atomic.Int64
	results  chan error
}

// next takes a chunk. Large ones need fewer calls of the driver, but the link is idle while the
// CPU fills the first ones of an upload or empties the last ones of a download, so those are small.
func (c *stagedCopy) next() (offset, size int64) {
	const least = 256 << 10
	for {
		offset = c.taken.Load()
		fromEdge := offset
		if !c.Up {
			fromEdge = c.size - offset
		}
		size = min(max(fromEdge/int64(c.Threads)&^4095, least), c.Slot, c.size-offset)
		if c.taken.CompareAndSwap(offset, offset+size) {
			return offset, size
		}
	}
}

func (g *gpu) CopyStaged(dst, src driver.Ptr, size int64, how op.Staging) (err error) {
	c := g.current
	// Smaller slots queue for the driver's lock, and larger ones fall out of the CPU's cache.
	slot := int64(2 << 20)
	if how.Up {
		slot = 4 << 20
	}
	how.Slot, how.Threads = cmp.Or(how.Slot, slot), cmp.Or(how.Threads, min(max(runtime.NumCPU()*3/4, 1), 12))
	threads := int(min(int64(how.Threads), size>>20+1))
	for len(c.stagers) < threads {
		s := &stager{gpu: &gpu{}, jobs: make(chan *stagedCopy, 1), node: host.AnyNode}
		c.stagers = append(c.stagers, s)
		go s.serve(c)
	}
	job := &stagedCopy{Staging: how, dst: dst, src: src, size: size, node: g.node, results: make(chan error, threads)}
	for _, s := range c.stagers[:threads] {
		s.jobs <- job
	}
	for range threads {
		err = cmp.Or(err, <-job.results)
	}
	return err
}

func (c *card) dismissStagers() {
	for _, s := range c.stagers {
		close(s.jobs)
	}
	c.stagers = nil
}

func (s *stager) serve(c *card) {
	runtime.LockOSThread()
	debug.SetPanicOnFault(true)
	broken := s.start(c)
	for job := range s.jobs {
		err := broken
		if err == nil {
			err = s.run(job)
		}
		job.results <- err
	}
}

func (s *stager) start(c *card) (err error) {
	if err = c.use(); err == nil {
		s.stream, err = s.gpu.NewStream(true, 0)
	}
	for i := 0; i < len(s.events) && err == nil; i++ {
		s.events[i], err = s.gpu.NewEvent(false, false)
	}
	return err
}

func (s *stager) run(job *stagedCopy) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the CPU could not access the pageable memory; do not shrink a mapped file")
		}
		err = cmp.Or(err, s.gpu.SyncStream(s.stream))
	}()
	if s.node != job.node {
		s.node = job.node
		_ = host.BindThread(s.node) // it worked for the thread that asked
	}
	if err := s.reserve(2 * job.Slot); err != nil {
		return err
	}
	if job.Up {
		return s.upload(job)
	}
	return s.download(job)
}

func (s *stager) reserve(size int64) (err error) {
	if s.slots.Size >= size {
		return nil
	}
	if s.base != 0 {
		_ = s.gpu.Free(s.slots, s.base) // a failure shows again just below
	}
	s.slots = driver.Request{Kind: op.Pinned, Node: host.AnyNode, Mapping: host.Mapping{Size: size}}
	if s.base, err = s.gpu.Alloc(s.slots); err != nil {
		s.base, s.slots.Size = 0, 0
	}
	return err
}

func (s *stager) queue(dst, src driver.Ptr, size int64, turn int) error {
	return cmp.Or(s.gpu.CopyAsync(dst, src, size, s.stream), s.gpu.Record(s.events[turn], s.stream))
}

func (s *stager) upload(job *stagedCopy) error {
	for turn := 0; ; turn ^= 1 {
		if err := s.gpu.SyncEvent(s.events[turn]); err != nil {
			return err
		}
		offset, size := job.next()
		if size <= 0 {
			return nil
		}
		slot := s.base.Add(int64(turn) * job.Slot)
		copy(slot.Bytes(size), job.src.Add(offset).Bytes(size))
		if err := s.queue(job.dst.Add(offset), slot, size, turn); err != nil {
			return err
		}
	}
}

func (s *stager) download(job *stagedCopy) error {
	var arriving []byte // where the other slot's contents belong
	for turn := 0; ; turn ^= 1 {
		offset, size := job.next()
		if size > 0 {
			if err := s.queue(s.base.Add(int64(turn)*job.Slot), job.src.Add(offset), size, turn); err != nil {
				return err
			}
		}
		if err := s.gpu.SyncEvent(s.events[turn^1]); err != nil {
			return err
		}
		copy(arriving, s.base.Add(int64(turn^1)*job.Slot).Bytes(job.Slot))
		if size <= 0 {
			return nil
		}
		arriving = job.dst.Add(offset).Bytes(size)
	}
}
