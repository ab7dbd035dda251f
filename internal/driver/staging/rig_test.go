package staging

// These tests need no GPU. The stagers are the real ones, and so is the source of the kernels, which package
// oncpu runs on threads. The copy engine is a copy that is put off for as long as CUDA's rules allow.

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/host"
	"github.com/gpulab/gpulab/internal/oncpu"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/signature"
	"github.com/gpulab/gpulab/kernels"
)

// cpuKernels are the functions of testdata/kernels.cpp.
type cpuKernels struct{ stage, moveBlocks uintptr }

var builtKernels *cpuKernels

func kernelsOnCPU(t *testing.T) *cpuKernels {
	t.Helper()
	if builtKernels != nil {
		return builtKernels
	}
	read := func(name string) string { return string(must(kernels.Sources.ReadFile(name))) }
	common, _, _ := strings.Cut(read("builtin.cu"), "#include")
	source := "#include <device.h>\n" + common + read("wait.cu") + read("moves.cu") +
		string(must(os.ReadFile("testdata/kernels.cpp")))
	library := must(purego.Dlopen(oncpu.Build(t, source, "-shared", "-fPIC"), purego.RTLD_NOW))
	builtKernels = &cpuKernels{
		stage:      must(purego.Dlsym(library, "runStage")),
		moveBlocks: must(purego.Dlsym(library, "runMoveBlocks")),
	}
	return builtKernels
}

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// fakeGPU is shared by all the threads of a crew.
type fakeGPU struct {
	kernels *cpuKernels
	// room is how many blocks can run at a time.
	room           uintptr
	launchesBlock  bool
	launches, pins int
	// free is closed while no other work fills the GPU.
	free chan struct{}
	// kernelOver is closed when the latest kernel has ended.
	kernelOver   chan struct{}
	kernelStream driver.Stream

	mutex sync.Mutex
	// fault is what every query returns once it is set.
	fault   error
	handles uintptr
	queries int
	// queued has each stream's copies, which are nil once made, and recorded how many come before each event.
	queued   map[driver.Stream][]func()
	recorded map[driver.Event]place
}

type place struct {
	stream driver.Stream
	copies int
}

func closed() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}

// newCrew returns a crew that is patient enough for a busy machine.
func newCrew(t *testing.T) (*Crew, *fakeGPU) {
	gpu := &fakeGPU{
		kernels: kernelsOnCPU(t), room: 1000, free: closed(), kernelOver: closed(),
		queued: map[driver.Stream][]func(){}, recorded: map[driver.Event]place{},
	}
	crew := NewCrew(func() (GPU, error) { return gpu, nil })
	crew.kernel.patience = time.Minute
	crew.kernel.lifetime = time.Hour
	t.Cleanup(crew.Dismiss)
	return crew, gpu
}

func (g *fakeGPU) Alloc(r driver.Request) (driver.Ptr, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.pins++
	address, err := host.Map(r.Mapping)
	return driver.Ptr(address), err
}

func (*fakeGPU) Free(r driver.Request, p driver.Ptr) error { return host.Unmap(uintptr(p), r.Size) }

func (g *fakeGPU) LaunchesBlock() bool { return g.launchesBlock }

func (g *fakeGPU) newHandle() uintptr {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.handles++
	return g.handles
}

func (g *fakeGPU) NewStream(_ bool, priority int) (driver.Stream, error) {
	s := driver.Stream(g.newHandle())
	if priority != 0 {
		g.kernelStream = s
	}
	return s, nil
}

func (g *fakeGPU) NewEvent(bool, bool) (driver.Event, error) { return driver.Event(g.newHandle()), nil }

func (g *fakeGPU) CopyAsync(dst, src driver.Ptr, size int64, s driver.Stream) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.queued[s] = append(g.queued[s], func() { copy(dst.Bytes(size), src.Bytes(size)) })
	return nil
}

func (g *fakeGPU) Record(e driver.Event, s driver.Stream) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.recorded[e] = place{stream: s, copies: len(g.queued[s])}
	return nil
}

func (g *fakeGPU) runUpTo(end place) {
	for i, copyIt := range g.queued[end.stream][:end.copies] {
		if copyIt != nil {
			copyIt()
			g.queued[end.stream][i] = nil
		}
	}
}

// QueryEvent usually says no, so that copies pile up.
func (g *fakeGPU) QueryEvent(e driver.Event) (bool, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.queries++
	if g.fault != nil || g.queries%16 != 0 {
		return false, g.fault
	}
	g.runUpTo(g.recorded[e])
	return true, nil
}

func (g *fakeGPU) SyncStream(s driver.Stream) error {
	if s == g.kernelStream {
		<-g.kernelOver
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.runUpTo(place{stream: s, copies: len(g.queued[s])})
	return g.fault
}

func (g *fakeGPU) QueryStream(driver.Stream) (bool, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	select {
	case <-g.kernelOver:
		return g.fault == nil, g.fault
	default:
		return false, g.fault
	}
}

func (g *fakeGPU) Launch(_ driver.Function, l *op.Launch, _ driver.Stream) error {
	g.launches++
	args := signature.Stage.Unpack(l.Args)
	over := make(chan struct{})
	g.kernelOver = over
	go func() {
		defer close(over)
		<-g.free
		purego.SyscallN(g.kernels.stage,
			uintptr(args[signature.Signals]), uintptr(args[signature.Deadline]), uintptr(l.Grid[0]), g.room)
	}()
	return nil
}

// memory returns zeros that are not Go's, until the test ends.
func memory(t *testing.T, size int64) driver.Ptr {
	address := must(host.Map(host.Mapping{Size: size}))
	t.Cleanup(func() { _ = host.Unmap(address, size) })
	return driver.Ptr(address)
}
