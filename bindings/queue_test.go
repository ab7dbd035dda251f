package bindings_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/gpulab/gpulab/bindings"
	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/driver/sim"
	"github.com/gpulab/gpulab/internal/lab"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/session"
)

// sink drops what is queued, so that all the time is gpulab's and the interpreter's.
type sink struct{ driver.Driver }

func (sink) CopyAsync(_, _ driver.Ptr, _ int64, _ driver.Stream) error { return nil }
func (sink) Launch(driver.Function, *op.Launch, driver.Stream) error   { return nil }

func BenchmarkQueue(b *testing.B) {
	profile, err := sim.LoadProfile("")
	if err != nil {
		b.Fatal(err)
	}
	const setup = `
local h, d, s = alloc.pinned(4*KiB), alloc.device(4*KiB), stream()
local nothing, config = loadModule("testdata/nothing.ptx").nothing, {grid = 1, block = 1, stream = s}
`
	for _, call := range [][2]string{{"bare", "rawequal(d, h, s)"}, {"copy", "memcpyAsync(d, h, s)"}, {"launch", "launch(nothing, config, d)"}} {
		for _, checked := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/checked=%v", call[0], checked), func(b *testing.B) {
				quiet := session.NewWriter(io.Discard)
				r := rig{Session: session.New(session.Config{
					Driver: sink{sim.New(profile)}, NoCheck: !checked, Install: bindings.Install, Out: quiet, Evidence: quiet, Err: quiet,
				})}
				if err := r.run("setup", setup+"function queue(n) for _ = 1, n do "+call[1]+" end end"); err != nil {
					b.Fatal(err)
				}
				b.ResetTimer()
				if err := r.run("loop", fmt.Sprintf("queue(%d)", b.N)); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

// BenchmarkLayers shows what each layer adds to the real driver's cost of an unchecked copy, by the method of
// benchmarks/calls.lua. The layers take turns, since a shared host drifts by more than they differ.
func BenchmarkLayers(b *testing.B) {
	if !onGPU {
		b.Skip("it needs a GPU")
	}
	const batch = 500
	r := start(b, "")
	r.must(b, "setup", fmt.Sprintf(`
		h, d, s = alloc.pinned(4*KiB), alloc.device(4*KiB), stream()
		local h, d, s = h, d, s
		function unguarded() for _ = 1, %[1]d do onlyTheDriver(d, h, s) end end
		function guarded() for _ = 1, %[1]d do memcpyAsync(d, h, s) end end`, batch))
	r.Lab.Observers = nil
	L, drv := r.VM.L, r.Lab.Driver()
	object := func(name string) any { return L.GetGlobal(name).(*lua.LUserData).Value }
	h, d, s := object("h").(*lab.Buffer), object("d").(*lab.Buffer), driver.Stream(object("s").(*lab.Stream).Handle)
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	queue := func(*lua.LState) int {
		check(drv.CopyAsync(driver.Ptr(d.Address), driver.Ptr(h.Address), h.Size, s))
		return 0
	}
	L.SetGlobal("onlyTheDriver", L.NewFunction(queue))
	inGo := L.NewFunction(func(*lua.LState) int {
		for range batch {
			queue(nil)
		}
		return 0
	})
	layers := map[string]lua.LValue{"go": inGo, "lua": L.GetGlobal("unguarded"), "gpulab": L.GetGlobal("guarded")}
	times := map[string][]float64{}
	// One protected call around them all keeps its cost out of the batches.
	_, err := r.VM.Call(L.NewFunction(func(L *lua.LState) int {
		for b.Loop() {
			for name, layer := range layers {
				L.Push(layer)
				before := drv.Now()
				L.Call(0, 0)
				times[name] = append(times[name], (drv.Now()-before)/batch*1e9)
				check(drv.SyncStream(s))
			}
		}
		return 0
	}))
	check(err)
	for name, t := range times {
		slices.Sort(t)
		b.ReportMetric(t[len(t)/10], name+"-ns/copy")
	}
}
