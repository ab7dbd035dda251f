package lab

import (
	"cmp"
	"slices"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/units"
)

func copyPath(dst, src *Buffer) op.Path {
	switch {
	case dst.Kind == op.Managed || src.Kind == op.Managed:
		return op.Mixed
	case dst.onHost() && src.onHost():
		return op.HostCopy
	case src.onHost():
		return op.Up
	case dst.onHost():
		return op.Down
	case dst.Device != src.Device:
		return op.Peer
	}
	return op.DeviceCopy
}

// copying finishes the description of a copy whose two accesses are in place. The promises are
// those of "API synchronization behavior" in the driver's reference.
func (c *call) copying(dst, src *Buffer, async bool) {
	c.apart()
	c.Bytes, c.Path, c.Async = c.Accesses[0].Touched(), copyPath(dst, src), async
	switch {
	case c.Bytes == 0:
	case c.Path == op.HostCopy:
		c.Promise = op.Complete
	case async:
	case c.lab.current.flags&driver.SyncMemops != 0:
		c.Promise = op.Complete
	case c.Path == op.DeviceCopy || c.Path == op.Peer:
	case c.Accesses[1].Pageable:
		c.Promise = op.Staged
	default:
		c.Promise = op.Complete
	}
	c.Blocks = c.Promise != op.Queued || c.Accesses[0].Pageable || c.Accesses[1].Pageable || c.Path == op.Mixed
}

func named(name string, async bool) string {
	if async {
		return name + "Async"
	}
	return name
}

// Memcpy copies. The synchronous form takes no stream.
func (l *Lab) Memcpy(dst, src *Buffer, bytes int64, s *Stream, async bool) error {
	c := l.begin(op.Copy, "memcpy")
	s = c.on(s)
	c.touch(dst, bytes, true)
	c.touch(src, bytes, false)
	c.copying(dst, src, async)
	if !async {
		return c.run(func() error { return l.drv.Copy(dst.ptr(), src.ptr(), bytes) })
	}
	c.Name = "memcpyAsync"
	return c.run(func() error { return l.drv.CopyAsync(dst.ptr(), src.ptr(), bytes, s.handle()) })
}

// Memcpy2D copies rows. A pitch of 0 is the buffer's own, or else the width.
func (l *Lab) Memcpy2D(dst, src *Buffer, r driver.Rect, s *Stream, async bool) error {
	c := l.begin(op.Copy, named("memcpy2D", async))
	s = c.on(s)
	r.Dst, r.DstPitch = dst.ptr(), c.rows(dst, r.Rect, r.DstPitch, true)
	r.Src, r.SrcPitch = src.ptr(), c.rows(src, r.Rect, r.SrcPitch, false)
	c.copying(dst, src, async)
	c.Detail = r.Rect
	if !async {
		return c.run(func() error { return l.drv.Copy2D(r) })
	}
	return c.run(func() error { return l.drv.Copy2DAsync(r, s.handle()) })
}

func (c *call) rows(b *Buffer, r op.Rect, pitch int64, write bool) int64 {
	pitch = cmp.Or(pitch, b.Pitch, r.Width)
	if pitch < r.Width {
		c.failf("a pitch of %d is less than the width of %d; rows cannot overlap", pitch, r.Width)
	}
	extent := min(float64(r.Height-1)*float64(pitch)+float64(r.Width), 2*units.MaxSize)
	a := c.touch(b, int64(extent), write)
	a.Stride, a.Width = pitch, r.Width
	return pitch
}

// Pair is one copy of a batch.
type Pair struct {
	Dst, Src *Buffer
	Bytes    int64
}

// MemcpyBatch queues copies that have no order among themselves.
func (l *Lab) MemcpyBatch(pairs []Pair, s *Stream) error {
	c := l.begin(op.Copy, "memcpyBatchAsync")
	if s = c.on(s); s.Legacy {
		c.failf("CUDA refuses a batch on the legacy stream; pass stream()")
	}
	pieces := make([]driver.Piece, len(pairs))
	for i, p := range pairs {
		pieces[i] = driver.Piece{Dst: p.Dst.ptr(), Src: p.Src.ptr(), Size: p.Bytes}
		to, from := *c.touch(p.Dst, p.Bytes, true), *c.touch(p.Src, p.Bytes, false)
		c.Bytes, c.Path = c.Bytes+p.Bytes, c.Path.Join(copyPath(p.Dst, p.Src))
		c.Blocks = c.Blocks || to.Pageable || from.Pageable
	}
	if a, found := firstConflict(c.Accesses); found {
		c.failf("two pieces overlap at offset %d of %s, and a batch has no order; split it", a.Offset, a.Memory)
	}
	// A long batch can fill the queue by itself.
	c.Async, c.Detail, c.Blocks = true, op.Batch{}, c.Blocks || c.Path > op.DeviceCopy || len(pairs) > 64
	return c.run(func() error { return l.drv.CopyBatch(pieces, s.handle()) })
}

// firstConflict finds an access that overlaps another, where one of the two writes.
func firstConflict(accesses []op.Access) (op.Access, bool) {
	order := make([]int32, len(accesses))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int {
		return cmp.Or(accesses[i].Memory.ID-accesses[j].Memory.ID, cmp.Compare(accesses[i].Offset, accesses[j].Offset))
	})
	var memory *op.Memory
	var touched, written int64 // how far the accesses so far reach
	for _, i := range order {
		a := accesses[i]
		if a.Memory != memory {
			memory, touched, written = a.Memory, 0, 0
		}
		if a.Bytes > 0 && (a.Offset < written || a.Write && a.Offset < touched) {
			return a, true
		}
		if touched = max(touched, a.End()); a.Write {
			written = max(written, a.End())
		}
	}
	return op.Access{}, false
}

// MemcpyStaged copies between host and device through pinned slots, after the stream's work.
func (l *Lab) MemcpyStaged(dst, src *Buffer, how op.Staging, s *Stream) error {
	c := l.begin(op.Copy, "memcpyStaged")
	s = c.on(s)
	c.touch(dst, src.Size, true)
	c.touch(src, src.Size, false)
	c.copying(dst, src, false)
	if c.Path != op.Up && c.Path != op.Down {
		c.failf("it copies between host memory and device memory; use memcpy for %s to %s", src.Kind, dst.Kind)
	}
	how.Up = c.Path == op.Up
	c.Promise, c.Blocks, c.Detail = op.Complete, true, how
	return c.run(func() error {
		if err := l.drv.SyncStream(s.handle()); err != nil {
			return err
		}
		return l.drv.CopyStaged(dst.ptr(), src.ptr(), src.Size, how)
	})
}

// Memset sets bytes. The synchronous form takes no stream, and promises a wait only for pinned memory.
func (l *Lab) Memset(b *Buffer, value byte, bytes int64, s *Stream, async bool) error {
	c := l.begin(op.Set, named("memset", async))
	s = c.on(s)
	pageable := c.touch(b, bytes, true).Pageable
	c.Bytes, c.Path, c.Async, c.Detail = bytes, kernelPath(b, true, c.Device), async, op.Byte(value)
	if !async && bytes > 0 && (b.onHost() || l.current.flags&driver.SyncMemops != 0) {
		c.Promise = op.Complete
	}
	c.Blocks = c.Promise == op.Complete || b.Kind == op.Managed
	return c.run(func() (err error) {
		if async {
			err = l.drv.SetAsync(b.devicePtr(), value, bytes, s.handle())
		} else {
			err = l.drv.Set(b.devicePtr(), value, bytes)
		}
		return because(err, pageable, "the GPU cannot set pageable memory; use b:fill(byte)")
	})
}

// Prefetch moves managed memory. It is a hint that changes no data, so it is no access.
func (l *Lab) Prefetch(b *Buffer, to op.Location, s *Stream) error {
	c := l.begin(op.Prefetch, "prefetch")
	s = c.on(s)
	c.hint(b, op.Advice{Where: to})
	c.touch(b, 0, false)
	c.Bytes, c.Path, c.Async = b.Size, op.Mixed, true
	return c.run(func() error { return managedOnly(b, l.drv.Prefetch(b.ptr(), b.Size, to, s.handle())) })
}

// Advise tells the driver how managed memory will be used.
func (l *Lab) Advise(b *Buffer, advice op.Advice) error {
	c := l.begin(op.Advise, "advise")
	c.hint(b, advice)
	return c.run(func() error { return managedOnly(b, l.drv.Advise(b.ptr(), b.Size, advice)) })
}

func (c *call) hint(b *Buffer, advice op.Advice) {
	c.fail(b.Usable())
	if advice.Where != op.OnHost {
		c.fail(c.lab.checkDevice(int(advice.Where)))
	}
	c.Memory, c.Blocks, c.Detail = &b.Memory, true, op.Range{Offset: b.Offset, Bytes: b.Size, Advice: advice}
}

func managedOnly(b *Buffer, err error) error {
	return because(err, b.Kind != op.Managed, "it takes managed memory; use alloc.managed")
}
