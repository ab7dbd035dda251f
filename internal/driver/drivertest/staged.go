package drivertest

import (
	"encoding/binary"

	"github.com/gpulab/gpulab/internal/builtin"
	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/op"
)

// stagedCases check the copies that gpulab builds itself.
var stagedCases = []testCase{
	{"staged copies", stagedCopies},
	{"a staged copy while a kernel fills the GPU", stagedCopyOnFullGPU},
	{"reading files", fileReads},
	{"reading a file by cuFile", cuFileRead},
	{"the kernel that moves blocks", movedBlocks},
}

var movers = []op.Mover{op.ByEngine, op.ByKernel}

func (r rig) stage(c driver.StagedCopy) driver.Staged {
	r.Helper()
	c.Kernel = r.kernels.Stager()
	c.Stop = never
	return must(r.CopyStaged(c))(r)
}

func stagedCopies(r rig) {
	// This goes round the copy engine's ring more than once.
	const largest = 40*mib + 3
	unaligned := r.alloc(op.Pageable, largest+1) + 1
	back := r.alloc(op.Pageable, largest)
	device := r.alloc(op.Device, largest+5) + 5
	var seed uint64
	var byKernel int64
	for _, mover := range movers {
		// The small slot is used many times over, so that stale bytes would show. The large one is pinned anew.
		up := op.Staging{Up: true, Mover: mover, Threads: 3, Slot: 64 << 10}
		down := op.Staging{Mover: mover, Threads: 2, Slot: 5*mib + 8}
		for _, size := range []int64{0, 1, mib, mib + 1, largest} {
			seed++
			data := noise(size, seed)
			r.put(unaligned, data)
			byKernel += r.stage(driver.StagedCopy{Staging: up, Device: device, Host: unaligned, Size: size}).ByKernel
			r.stage(driver.StagedCopy{Staging: down, Device: device, Host: back, Size: size})
			r.expectBytes(back, data, "%d bytes by the %s", size, mover)
		}
	}
	if byKernel == 0 {
		r.Error("the kernel moved nothing on an idle GPU")
	}
}

// stagedCopyOnFullGPU accepts either mover, since a GPU may make room for work of a higher priority.
func stagedCopyOnFullGPU(r rig) {
	const size, steps = 4 * mib, 1 << 20
	device := r.alloc(op.Device, size)
	onHost := r.alloc(op.Pageable, size)
	busy := r.alloc(op.Device, size)
	data := noise(size, 1)
	r.put(onHost, data)
	r.launch(r.kernels.Compute(busy, steps, size, builtin.Shape{}), r.nonBlockingStream())
	how := op.Staging{Up: true, Mover: op.ByKernel}
	got := r.stage(driver.StagedCopy{Staging: how, Device: device, Host: onHost, Size: size})
	if (got.ByKernel < size) != (got.Setback != "") {
		r.Errorf("a reason must be given just if the engine took over: %+v", got)
	}
	r.expectBytes(device, data, "%+v", got)
}

// rangeOf returns an odd range of a new file, with its bytes.
func (r rig) rangeOf(direct bool) (host.FileRange, []byte) {
	const offset, size = 4099, 9*mib + 5
	data := noise(offset+size, 7)
	path := r.fileOf(data).Name()
	file, err := host.OpenFile(path, path, direct)
	r.okOrSkip(err)
	r.Cleanup(func() { r.ok(file.Close()) })
	return host.FileRange{File: file, Name: path, Offset: offset, Size: size, Direct: direct}, data[offset:]
}

func fileReads(r rig) {
	for _, direct := range []bool{false, true} {
		from, want := r.rangeOf(direct)
		for _, mover := range movers {
			device := r.alloc(op.Device, from.Size)
			r.ok(r.Set(device, 0, from.Size))
			r.ok(r.Sync())
			how := op.Staging{Up: true, Mover: mover}
			r.stage(driver.StagedCopy{Staging: how, Device: device, File: &from, Size: from.Size})
			r.expectBytes(device, want, "by the %s, direct %v", mover, direct)
		}
		for _, kind := range kindsFrom(op.SystemAllocator, op.PinnedAllocator, op.ManagedAllocator) {
			p := r.alloc(kind, from.Size)
			r.put(p, make([]byte, from.Size))
			must(r.ReadFile(p, from, 0, never))(r)
			r.expectBytes(p, want, "into %s memory, direct %v", kind, direct)
		}
	}
}

func cuFileRead(r rig) {
	from, want := r.rangeOf(true)
	device := r.alloc(op.Device, from.Size+1) + 1
	r.put(device, make([]byte, from.Size))
	route, err := r.ReadByCuFile(device, from, never)
	r.okOrSkip(err)
	r.expectBytes(device, want, "by route %d", route)
}

func movedBlocks(r rig) {
	const size = mib
	places := []int64{0, 500000, 300004, 16, 600001, 700003, 900016, 32}
	table := r.alloc(op.Pinned, size)
	r.put(table, must(binary.Append(nil, binary.LittleEndian, places))(r))
	data := noise(size, 1)
	for _, kinds := range [][2]op.MemoryKind{{op.Device, op.Pinned}, {op.Pinned, op.Device}, {op.Device, op.Device}} {
		dst := r.alloc(kinds[0], size)
		src := r.alloc(kinds[1], size)
		r.put(src, data)
		for _, shape := range []builtin.Shape{{Width: 1}, {Width: 16 << 10}, {Width: 100001, Grid: 3, Block: 64}} {
			want := make([]byte, size)
			r.put(dst, want)
			for i := 0; i < len(places); i += 2 {
				copy(want[places[i]:][:shape.Width], data[places[i+1]:])
			}
			onDevice := kinds[0] == kinds[1]
			r.launch(r.kernels.MoveBlocks(dst, src, table, int64(len(places)/2), shape, onDevice), driver.Legacy)
			r.expectBytes(dst, want, "%s from %s, %+v", kinds[0], kinds[1], shape)
		}
	}
}
