package sim

// A staged copy gives each thread the rate of the driver's own pageable copy, up to the best rate that
// calibration saw for its mover. The running kernel is modelled by its rate alone. Files are the host's real
// ones, and so is their page cache, but what is not cached comes from an invented disk.

import (
	"cmp"
	"errors"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
)

func (g *gpu) CopyStaged(c driver.StagedCopy) (driver.Staged, error) {
	threads := cmp.Or(c.Threads, defaultStagingThreads)
	outcome := driver.Staged{Threads: int(min(int64(threads), c.Size/bytesPerStager+1))}
	slot := max(c.Slot, bytesPerStager)
	limitUp := g.Rates.StagedUp
	limitDown := g.Rates.StagedDown
	if c.Mover == op.ByKernel {
		outcome.Setback = g.setbackOfKernel()
	}
	if c.Mover == op.ByKernel && outcome.Setback == "" {
		outcome.ByKernel = c.Size
		limitUp = g.Rates.KernelUp
		limitDown = g.Rates.KernelDown
	}
	busyThreads := float64(min(int64(threads), c.Size/slot+1))

	t := &task{fixed: copiesPerStagedStart * g.Times.Copy}
	if c.Up {
		t.engine = upEngine
		t.lane = upLane
		t.flowing = float64(c.Size) / min(limitUp, g.Rates.PageableUp*busyThreads)
	} else {
		t.engine = downEngine
		t.lane = downLane
		t.flowing = float64(c.Size) / min(limitDown, g.Rates.PageableDown*busyThreads)
		t.fixed += g.supplyHostPages(&c) / float64(threads)
	}

	var readErr error
	if c.File != nil {
		t.fixed += diskSeconds(*c.File)
		t.effect = func() { readErr = g.readNow(c.Device, *c.File, c.Stop) }
	} else {
		t.fixed += g.diskSecondsOfMapping(span{c.Host, c.Size})
		t.effect = g.effectOfAll(movesOf(&c))
	}
	g.runAndWait(g.internalStream(), t)
	return outcome, cmp.Or(g.fault, readErr)
}

// setbackOfKernel says why the kernel of a staged copy cannot run now, once the host has waited to find out.
func (g *gpu) setbackOfKernel() driver.Setback {
	if g.launchesBlock {
		return driver.LaunchesBlock
	}
	g.hostTime += g.Times.QueueKernel + g.Times.Start
	g.catchUp()
	running := g.current.engines[processors]
	if running == nil {
		return ""
	}
	remaining := running.fixed + running.flowing
	g.hostTime += min(remaining, stagingPatience)
	if remaining > stagingPatience {
		return driver.GPUIsFull
	}
	return ""
}

// hostSpans lists the host's end of a copy that has no file.
func hostSpans(c *driver.StagedCopy) []span {
	if c.Blocks == nil {
		return []span{{c.Host, c.Size}}
	}
	var spans []span
	for i := range c.Blocks.Count() {
		spans = append(spans, span{c.HostBlock(i), c.Blocks.Width})
	}
	return spans
}

func (g *gpu) supplyHostPages(c *driver.StagedCopy) (seconds float64) {
	for _, onHost := range hostSpans(c) {
		seconds += g.supplyPages(g.find(c.Host), onHost)
	}
	return seconds
}

func movesOf(c *driver.StagedCopy) []move {
	var moves []move
	onDevice := c.Device
	for _, onHost := range hostSpans(c) {
		if c.Up {
			moves = append(moves, plainCopy(onDevice, onHost.start, onHost.size))
		} else {
			moves = append(moves, plainCopy(onHost.start, onDevice, onHost.size))
		}
		onDevice = onDevice.Add(onHost.size)
	}
	return moves
}

// ReadFile shares the CPU's time for writing the memory among the threads, up to the rate that staging reaches.
func (g *gpu) ReadFile(dst driver.Ptr, from host.FileRange, threads int, stop func() bool) (int, error) {
	threads = from.Readers(cmp.Or(threads, defaultStagingThreads))
	g.spend(g.Times.Call + diskSeconds(from))
	start := g.hostTime
	const write = true
	g.Touch(dst, from.Size, write)
	byOneThread := g.hostTime - start
	atBestRate := min(float64(from.Size)/g.Rates.StagedUp, byOneThread)
	g.hostTime = start + max(byOneThread/float64(threads), atBestRate)
	err := g.readNow(dst, from, stop)
	return threads, cmp.Or(g.fault, err)
}

func (*gpu) ReadByCuFile(driver.Ptr, host.FileRange, func() bool) (driver.Route, error) {
	return 0, driver.Unsupportedf(`the simulator has no cuFile; run this on a GPU, or use way = "direct"`)
}

// readNow moves a file's bytes, and like the mover writes only those that differ.
func (g *gpu) readNow(dst driver.Ptr, from host.FileRange, stop func() bool) (err error) {
	const scratchSize = moveChunk + host.DirectSlack
	address, err := host.Map(host.Mapping{Size: scratchSize})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Unmap(address, scratchSize)) }()
	scratch := host.Bytes(address, scratchSize)

	for at := int64(0); at < from.Size && g.fault == nil; at += moveChunk {
		if stop() {
			return host.ErrStopped
		}
		part := from.Part(at, min(moveChunk, from.Size-at))
		if err := part.Read(scratch); err != nil {
			return err
		}
		g.takeEffect(func() { g.writeIfDifferent(g.find(dst), dst.Add(at), scratch[part.Lead():][:part.Size]) })
	}
	return nil
}

// diskSeconds is the time for which a read waits for the disk.
func diskSeconds(from host.FileRange) float64 {
	if from.Direct {
		return float64(from.Size) / diskRate
	}
	cached, err := from.Cached()
	if err != nil {
		return 0
	}
	return float64(from.Size-cached) / diskRate
}

// diskSecondsOfMapping is diskSeconds for memory that may be a mapped file.
func (g *gpu) diskSecondsOfMapping(read span) float64 {
	r := g.find(read.start)
	if r == nil || r.Kind != op.File {
		return 0
	}
	return diskSeconds(host.FileRange{File: r.File, Offset: int64(read.start - r.base), Size: read.size})
}
