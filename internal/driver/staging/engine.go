package staging

// This file is the calling thread's side of the ring (ring.go). It alone calls the driver, so nobody queues for the
// driver's lock. The link is idle for some microseconds between two copies, so each moves as long a run of chunks
// as it can without leaving the link or the stagers waiting.

import (
	"cmp"

	"github.com/gpulab/gpulab/internal/driver"
)

const (
	// mostQueued is how many copies may be in the stream, each with its event.
	mostQueued = 4
	// runsInRing limits a run, so that the stagers have slots to work on meanwhile.
	runsInRing = 4
	// The stagers cannot start on a download's run until all of it has come. So a run is at most this part of what
	// is left, down to shortestRun bytes, and they have little to do after the last.
	partOfRest  = 8
	shortestRun = 1 << 20
)

// copyEngine is what a crew keeps from one copy to the next.
type copyEngine struct {
	stream driver.Stream
	events []driver.Event
	// nextSlot is where the next copy starts.
	nextSlot int64
}

// move does what is left of a job. However that ends, neither the stagers nor the engine are still at work.
func (e *copyEngine) move(gpu GPU, stagers []*stager, j *job, shape ringShape) error {
	if err := e.prepare(gpu); err != nil {
		return err
	}
	r := newRing(j, shape, e.nextSlot)
	e.nextSlot = r.slotOf(r.chunks)
	j.fillsPastCaches = j.Size-r.start <= shape.bytes()
	results := handOut(stagers, j, r.serve)
	d := dispatcher{copyEngine: e, ring: r, gpu: gpu}
	err := d.run()
	if err != nil {
		j.abandon()
	}
	if j.abandoned.Load() {
		err = cmp.Or(err, gpu.SyncStream(e.stream))
	}
	return cmp.Or(collect(results, j), err)
}

func (e *copyEngine) prepare(gpu GPU) error {
	if e.stream == 0 {
		// The stream is non-blocking, so that it does not wait for the legacy stream.
		stream, err := gpu.NewStream(true, 0)
		if err != nil {
			return err
		}
		e.stream = stream
	}
	for len(e.events) < mostQueued {
		const timing, blocking = false, false
		event, err := gpu.NewEvent(timing, blocking)
		if err != nil {
			return err
		}
		e.events = append(e.events, event)
	}
	return nil
}

// dispatcher queues the copies of one job.
type dispatcher struct {
	*copyEngine
	*ring
	gpu GPU
	// These count chunks from the first: those that the stagers have finished, and those given to the engine.
	staged, queued int64
	// These count copies, and ends has the chunk at which each of the latest ends.
	copiesQueued, copiesDone int
	ends                     [mostQueued]int64
}

func (d *dispatcher) run() error {
	for d.doneByEngine.Load() < d.chunks && !d.job.abandoned.Load() {
		if err := d.noteFinishedCopy(); err != nil {
			return err
		}
		d.noteStagedChunks()
		length := d.nextRun()
		if length == 0 {
			d.job.pause()
		} else if err := d.queue(length); err != nil {
			return err
		}
	}
	return nil
}

// noteFinishedCopy gives the slots of the oldest copy to the stagers, if it is done.
func (d *dispatcher) noteFinishedCopy() error {
	if d.copiesDone == d.copiesQueued {
		return nil
	}
	oldest := d.copiesDone % mostQueued
	done, err := d.gpu.QueryEvent(d.events[oldest])
	if done {
		d.doneByEngine.Store(d.ends[oldest])
		d.copiesDone++
	}
	return err
}

// noteStagedChunks passes over the chunks that the stagers have finished, as far as they have left no gap.
func (d *dispatcher) noteStagedChunks() {
	for d.doneByCPU[d.slotOf(d.staged)].Load() == d.staged+1 {
		d.staged++
	}
}

// nextRun says how many chunks to queue now, which may be none.
func (d *dispatcher) nextRun() int64 {
	if d.copiesQueued-d.copiesDone == mostQueued {
		return 0
	}
	ready := d.readyChunks()
	longest := d.longestRun()
	// While the engine has more to do than is ready, the run can be left to grow.
	withEngine := d.queued - d.doneByEngine.Load()
	if ready < min(longest, withEngine) {
		return 0
	}
	return min(ready, longest)
}

// readyChunks counts the next chunks whose slots the engine may have.
func (d *dispatcher) readyChunks() int64 {
	if d.job.Up {
		return d.staged - d.queued
	}
	// A download may use every slot but those of the chunks that have been queued and not yet taken out.
	return d.slots - (d.queued - d.staged)
}

// longestRun is the most chunks that the next copy may move.
func (d *dispatcher) longestRun() int64 {
	left := d.chunks - d.queued
	beforeRingEnds := d.slots - d.slotOf(d.queued)
	longest := min(left, beforeRingEnds, max(d.slots/runsInRing, 1))
	if d.job.Up {
		return longest
	}
	return min(longest, max(left/partOfRest, shortestRun/d.slot, 1))
}

func (d *dispatcher) queue(length int64) error {
	run := d.span(d.queued, d.queued+length)
	dst, src := d.job.ends(run)
	if err := d.gpu.CopyAsync(dst, src, run.size, d.stream); err != nil {
		return err
	}
	newest := d.copiesQueued % mostQueued
	d.queued += length
	d.ends[newest] = d.queued
	d.copiesQueued++
	return d.gpu.Record(d.events[newest], d.stream)
}
