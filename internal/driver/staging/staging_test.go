package staging

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/pattern"
)

const (
	mib = 1 << 20
	// arena is the size of the memory on each side, within which the copies lie.
	arena = 6 * mib
)

var bothMovers = []op.Mover{op.ByEngine, op.ByKernel}

// trial is two sides that hold different noise, so that a byte too many shows as well as one too few.
type trial struct {
	*testing.T
	crew           *Crew
	gpu            *fakeGPU
	device, onHost driver.Ptr
	seed           uint64
}

func newTrial(t *testing.T) *trial {
	crew, gpu := newCrew(t)
	return &trial{T: t, crew: crew, gpu: gpu, device: memory(t, arena), onHost: memory(t, arena)}
}

func (t *trial) request(mover op.Mover, up bool, size int64) driver.StagedCopy {
	return driver.StagedCopy{
		Staging: op.Staging{Up: up, Mover: mover, Threads: 2},
		Device:  t.device, Host: t.onHost, Size: size,
		Stop: func() bool { return false },
	}
}

// check makes a copy, and compares all of both sides with what a plain loop gives.
func (t *trial) check(c driver.StagedCopy) driver.Staged {
	t.Helper()
	t.seed += 2
	pattern.Random(t.device.Bytes(arena), t.seed)
	pattern.Random(t.onHost.Bytes(arena), t.seed+1)
	wantDevice := bytes.Clone(t.device.Bytes(arena))
	wantHost := bytes.Clone(t.onHost.Bytes(arena))
	inRow := wantDevice[c.Device-t.device:][:c.Size]
	exchange := func(inRow []byte, address driver.Ptr) {
		if onHost := wantHost[address-t.onHost:][:len(inRow)]; c.Up {
			copy(inRow, onHost)
		} else {
			copy(onHost, inRow)
		}
	}
	switch {
	case c.File != nil:
		copy(inRow, must(os.ReadFile(c.File.Name))[c.File.Offset:])
	case c.Blocks != nil:
		for i := range c.Blocks.Count() {
			exchange(inRow[i*c.Blocks.Width:][:c.Blocks.Width], c.HostBlock(i))
		}
	default:
		exchange(inRow, c.Host)
	}

	outcome, err := t.crew.Copy(t.gpu, host.AnyNode, c)
	if err != nil || !bytes.Equal(t.device.Bytes(arena), wantDevice) || !bytes.Equal(t.onHost.Bytes(arena), wantHost) {
		t.Fatalf("the bytes are wrong after %+v, which gave %+v and %v", c, outcome, err)
	}
	return outcome
}

func TestAnySizeAndAlignmentArrives(t *testing.T) {
	trial := newTrial(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, mover := range bothMovers {
		for _, size := range []int64{0, 1, 15, 4096, 256<<10 + 1, mib - 1, 5*mib + 3} {
			for _, up := range []bool{true, false} {
				c := trial.request(mover, up, size)
				c.Device = c.Device.Add(random.Int64N(300))
				c.Host = c.Host.Add(random.Int64N(300))
				c.Threads = 1 + random.IntN(3)
				c.Slot = []int64{0, 100003, 2*mib + 8}[random.IntN(3)]
				got := trial.check(c)
				allByKernel := got.ByKernel == size
				if got.Setback != "" || size > 0 && allByKernel != (mover == op.ByKernel) {
					t.Errorf("%d bytes by the %s: %+v", size, mover, got)
				}
			}
		}
	}
}

func TestTheRingIsUsedManyTimesOver(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 1))
	trial := newTrial(t)
	// With little room the ring has only two slots for each stager.
	for _, room := range []int64{0, 100 << 10, mib} {
		trial.crew.ringRoom = room
		for range 12 {
			c := trial.request(op.ByEngine, random.IntN(2) == 0, 1+random.Int64N(arena-300))
			c.Device = c.Device.Add(random.Int64N(300))
			c.Threads = 1 + random.IntN(4)
			c.Slot = []int64{0, 4096, 40001}[random.IntN(3)]
			trial.check(c)
		}
	}
}

func TestScatteredBlocksArePackedAndUnpacked(t *testing.T) {
	trial := newTrial(t)
	for _, width := range []int64{1, 1000, 16 << 10, mib + 7} {
		table := &op.BlockTable{Width: width}
		for _, place := range rand.New(rand.NewPCG(2, 1)).Perm(int(min(arena/(width+1), 300))) {
			table.Offsets = append(table.Offsets, int64(place)*(width+1), int64(place)*width)
		}
		for _, mover := range bothMovers {
			for _, up := range []bool{true, false} {
				c := trial.request(mover, up, table.Count()*width)
				c.Blocks = table
				trial.check(c)
			}
		}
	}
}

// fileOfNoise skips the test if it needs direct reads and the temporary folder has none.
func fileOfNoise(t *testing.T, size int64, direct bool) *host.FileRange {
	path := filepath.Join(t.TempDir(), "noise")
	data := make([]byte, size)
	pattern.Random(data, 99)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := host.OpenFile(path, path, direct)
	if errors.Is(err, host.ErrUnsupported) {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return &host.FileRange{File: file, Name: path, Size: size, Direct: direct}
}

func TestAnyRangeOfAFileArrives(t *testing.T) {
	const size = 3*mib + 1234
	for name, direct := range map[string]bool{"cached": false, "direct": true} {
		t.Run(name, func(t *testing.T) {
			trial := newTrial(t)
			trial.crew.ringRoom = mib
			whole := fileOfNoise(t, size, direct)
			for _, part := range [][2]int64{{0, size}, {4095, 2}, {4097, size - 4097}, {size - 1, 1}, {8, 2 * mib}} {
				for i, mover := range bothMovers {
					c := trial.request(mover, true, part[1])
					c.File = new(whole.Part(part[0], part[1]))
					c.Device = c.Device.Add(4 * int64(i))
					c.Slot = 300001 * (part[0] % 2)
					trial.check(c)
				}
			}
		})
	}
}

func TestACopyEndsOnAnErrorAndTheNextOneWorks(t *testing.T) {
	for _, mover := range bothMovers {
		trial := newTrial(t)
		failsWith := func(want string, c driver.StagedCopy) {
			t.Helper()
			_, err := trial.crew.Copy(trial.gpu, host.AnyNode, c)
			if idle, _ := trial.gpu.QueryStream(0); err == nil || !strings.Contains(err.Error(), want) || !idle {
				t.Errorf("by the %s: want %q and no kernel left, got %v", mover, want, err)
			}
			trial.check(trial.request(mover, true, arena))
		}

		stopped := trial.request(mover, false, arena)
		stopped.Stop = func() bool { return true }
		failsWith("it was stopped", stopped)

		file := fileOfNoise(t, arena, false)
		mapped := must(host.Map(host.Mapping{Size: arena, File: file.File, ReadOnly: true}))
		if err := os.Truncate(file.Name, mib); err != nil {
			t.Fatal(err)
		}
		fromFile := trial.request(mover, true, arena)
		fromFile.File = file
		failsWith("shrank to 1 MiB", fromFile)

		fromMapping := trial.request(mover, true, arena)
		fromMapping.Host = driver.Ptr(mapped)
		failsWith("do not shrink a mapped file", fromMapping)
	}
}

func TestTheEngineTakesOverWhileTheGPUIsFull(t *testing.T) {
	trial := newTrial(t)
	trial.crew.kernel.patience = time.Millisecond
	trial.gpu.free = make(chan struct{})
	for _, up := range []bool{true, false, true} {
		got := trial.check(trial.request(op.ByKernel, up, arena))
		if got.ByKernel != 0 || got.Setback != driver.GPUIsFull {
			t.Errorf("got %+v", got)
		}
	}
	// The signals and the slots are pinned once. More would mean that slots were freed, which waits.
	if trial.gpu.launches != 1 || trial.gpu.pins != 2 {
		t.Errorf("there were %d launches and %d allocations", trial.gpu.launches, trial.gpu.pins)
	}

	// The kernel that was left in the queue ends as soon as it starts, though its deadline is an hour away.
	close(trial.gpu.free)
	<-trial.gpu.kernelOver
	trial.crew.kernel.patience = time.Minute
	if got := trial.check(trial.request(op.ByKernel, true, arena)); got.ByKernel != arena {
		t.Errorf("once the GPU is free: %+v", got)
	}
}

func TestOneRunningBlockIsEnough(t *testing.T) {
	trial := newTrial(t)
	trial.gpu.room = 1
	for _, up := range []bool{true, false} {
		if got := trial.check(trial.request(op.ByKernel, up, arena)); got.ByKernel != arena {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAKernelEndsAtItsDeadlineAndNoChunkIsLost(t *testing.T) {
	for _, up := range []bool{true, false} {
		trial := newTrial(t)
		trial.crew.kernel.lifetime = time.Second
		c := trial.request(op.ByKernel, up, arena)
		// The host stalls in the middle of its first chunk, until the kernel has ended by itself.
		var stall sync.Once
		c.Stop = func() bool {
			stall.Do(func() { <-trial.gpu.kernelOver })
			return false
		}
		got := trial.check(c)
		if got.Setback != driver.HostWasLate || got.ByKernel == 0 || trial.gpu.launches < 2 {
			t.Errorf("got %+v after %d launches", got, trial.gpu.launches)
		}
	}
}

func TestAFaultEndsTheWaitForAChunk(t *testing.T) {
	crew, gpu := newCrew(t)
	gpu.fault = errors.New("the context is dead")
	slot := &fedSlot{signal: &signal{}, count: 1}
	slot.state.Store(serving)
	if _, err := crew.kernel.await(gpu, slot); !errors.Is(err, gpu.fault) {
		t.Errorf("got %v", err)
	}
}

func TestAFaultEndsACopyByTheEngine(t *testing.T) {
	for _, up := range []bool{true, false} {
		trial := newTrial(t)
		trial.crew.ringRoom = 0
		trial.gpu.fault = errors.New("the context is dead")
		_, err := trial.crew.Copy(trial.gpu, host.AnyNode, trial.request(op.ByEngine, up, arena))
		if !errors.Is(err, trial.gpu.fault) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoKernelIsLaunchedIfLaunchesBlock(t *testing.T) {
	trial := newTrial(t)
	trial.gpu.launchesBlock = true
	got := trial.check(trial.request(op.ByKernel, true, mib))
	if got.Setback != driver.LaunchesBlock || trial.gpu.launches > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestTheKernelThatMovesBlocksIsRightForAnyGrid(t *testing.T) {
	kernels := kernelsOnCPU(t)
	const size = mib
	dst := memory(t, size)
	src := memory(t, size)
	table := memory(t, size)
	pattern.Random(src.Bytes(size), 1)
	random := rand.New(rand.NewPCG(3, 1))
	for range 300 {
		width := []int64{1, 3, 16, 2047, 2048, 2049, 4096, 16 << 10, 100001}[random.IntN(9)]
		alignment := []int64{1, 4, 16}[random.IntN(3)]
		stride := (width + 64) / 16 * 16
		places := random.Perm(int(size / stride))
		count := 1 + random.IntN(min(len(places), 50))

		clear(dst.Bytes(size))
		want := make([]byte, size)
		offsets := unsafe.Slice((*int64)(unsafe.Pointer(&table.Bytes(size)[0])), 2*count)
		for i, place := range places[:count] {
			offsets[2*i] = int64(place)*stride + random.Int64N(3)*alignment
			offsets[2*i+1] = random.Int64N(size-width) / alignment * alignment
			copy(want[offsets[2*i]:][:width], src.Bytes(size)[offsets[2*i+1]:])
		}
		grid := 1 + random.IntN(20)
		block := 32 << random.IntN(6)
		purego.SyscallN(kernels.moveBlocks,
			uintptr(dst), uintptr(src), uintptr(table), uintptr(count), uintptr(width), uintptr(grid), uintptr(block))
		if !bytes.Equal(dst.Bytes(size), want) {
			t.Fatalf("%d blocks of %d bytes, by %d × %d threads, at %v", count, width, grid, block, offsets)
		}
	}
}
