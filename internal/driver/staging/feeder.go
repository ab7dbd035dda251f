package staging

import (
	"time"

	"github.com/gpulab/gpulab/internal/driver"
)

// fedSlot is one slot during one launch of the kernel.
type fedSlot struct {
	*signal
	address driver.Ptr
	// count is how many chunks have been posted, and pending is the latest until it has been settled.
	count   uint32
	pending chunk
}

// feed is one stager's part of a launch. Unless it fails, all the chunks that it took have arrived when it returns.
func (k *runningKernel) feed(s *stager, j *job) error {
	var slots [kernelSlots]fedSlot
	for i := range slots {
		number := s.number*kernelSlots + i
		slots[i] = fedSlot{signal: &k.signals[number], address: j.pinned.Add(int64(number) * j.slotStride())}
	}
	oldest, err := k.postChunks(s, j, &slots)
	if err != nil {
		return err
	}
	for i := range kernelSlots {
		if err := k.settle(s, j, &slots[(oldest+i)%kernelSlots]); err != nil {
			return err
		}
	}
	return nil
}

// postChunks goes round the slots, and gives each a chunk as it comes free. It stops when there are no more, when
// the kernel's time is nearly up, or when no block has started in time. It returns the slot whose turn is next.
func (k *runningKernel) postChunks(s *stager, j *job, slots *[kernelSlots]fedSlot) (next int, err error) {
	anyServed := false
	for ; j.hasMore(); next = (next + 1) % kernelSlots {
		// The clock is read first, so a thread that the system holds up does not blame the GPU for that.
		elapsed := time.Since(k.launched)
		slot := &slots[next]
		if err := k.settle(s, j, slot); err != nil {
			return next, err
		}
		isServing := slot.state.Load() == serving
		anyServed = anyServed || isServing

		// Half of the kernel's life is left for the last chunks to be moved in.
		timeIsUp := elapsed > k.lifetime/2
		hasLookedAtAll := next == kernelSlots-1
		neverStarted := !anyServed && hasLookedAtAll && elapsed > k.patience
		if timeIsUp || neverStarted {
			break
		}
		if !isServing {
			continue
		}
		if err := slot.post(j); err != nil {
			return next, err
		}
	}
	return next, nil
}

// post gives the slot's block the next chunk, if there is one.
func (slot *fedSlot) post(j *job) error {
	c := j.take(slot.address)
	if c.size == 0 {
		return nil
	}
	if err := j.beforeGPU(c); err != nil {
		return err
	}
	dst, src := j.ends(c)
	slot.dst.Store(uint64(dst))
	slot.src.Store(uint64(src))
	slot.bytes.Store(uint64(c.size))
	slot.pending = c
	slot.count++
	slot.posted.Store(slot.count)
	return nil
}

// settle finishes the slot's chunk. If its block has ended without it, the copy engine moves it.
func (k *runningKernel) settle(s *stager, j *job, slot *fedSlot) error {
	c := slot.pending
	if c.size == 0 {
		return nil
	}
	slot.pending = chunk{}
	moved, err := k.await(s.gpu, slot)
	if err != nil {
		return err
	}
	if moved {
		j.byKernel.Add(c.size)
	} else if err := s.copyAndWait(j, c); err != nil {
		return err
	}
	j.afterGPU(c)
	return nil
}

// spinsPerQuery takes some milliseconds, which is far longer than a chunk does.
const spinsPerQuery = 1 << 24

// await waits until the slot's block has moved its chunk, or has ended.
func (k *runningKernel) await(gpu GPU, slot *fedSlot) (moved bool, err error) {
	for spins := 1; slot.moved.Load() != slot.count && slot.state.Load() != ended; spins++ {
		if spins%spinsPerQuery != 0 {
			continue
		}
		// Any kernel's fault ends this one too, and only the driver can tell of that.
		over, err := gpu.QueryStream(k.stream)
		if err != nil {
			return false, err
		}
		if over {
			break
		}
	}
	return slot.moved.Load() == slot.count, nil
}

func (s *stager) copyAndWait(j *job, c chunk) error {
	dst, src := j.ends(c)
	if err := s.gpu.CopyAsync(dst, src, c.size, s.stream); err != nil {
		return err
	}
	return s.gpu.SyncStream(s.stream)
}
