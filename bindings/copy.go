package bindings

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/lab"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/units"
)

const pair = "local h, d = alloc.pinned(4*MiB):random(), alloc.device(4*MiB)\n"

var copyBindings = []binding{{
	name: "memcpy", params: "dst Buffer, src Buffer, bytes? size", cuda: "cuMemcpy; cudaMemcpy",
	summary: "Copies all of src, or its first bytes, on the legacy stream. It waits for a copy to or from pinned memory. It does not wait for one within the device, and from pageable memory it can return before the data has landed.",
	example: pair + "memcpy(d, h)", fn: func(c *call) int { return memcpy(c, false) },
}, {
	name: "memcpyAsync", params: "dst Buffer, src Buffer, bytes? size, stream? Stream", cuda: "cuMemcpyAsync; cudaMemcpyAsync, cudaMemcpyPeerAsync",
	summary: "Queues a copy. With pageable memory, or from host to host, it can hold the host all the same.",
	example: pair + "local s = stream()\nmemcpyAsync(d, h, s)\ns:sync()", fn: func(c *call) int { return memcpy(c, true) },
}, {
	name: "memset", params: "b Buffer, byte integer, bytes? size", cuda: "cuMemsetD8; cudaMemset",
	summary: "Sets bytes on the legacy stream. It does not wait for device memory, and CUDA promises a wait only for pinned memory.",
	example: "memset(alloc.device(4*MiB), 0)", fn: func(c *call) int { return memset(c, false) },
}, {
	name: "memsetAsync", params: "b Buffer, byte integer, bytes? size, stream? Stream", cuda: "cuMemsetD8Async; cudaMemsetAsync",
	summary: "Queues setting bytes.",
	example: "memsetAsync(alloc.device(4*MiB), 255, 1*MiB, stream())", fn: func(c *call) int { return memset(c, true) },
}, {
	name: "memcpy2D", params: "dst Buffer, src Buffer, shape table", cuda: "cuMemcpy2DUnaligned; cudaMemcpy2D",
	summary: "Copies height rows of width bytes. dstPitch and srcPitch default to the buffer's pitch, or else to the width.",
	example: "memcpy2D(alloc.pitched(1000, 64), alloc.pinned(64000), {width = 1000, height = 64})", fn: func(c *call) int { return memcpy2D(c, false) },
}, {
	name: "memcpy2DAsync", params: "dst Buffer, src Buffer, shape table, stream? Stream", cuda: "cuMemcpy2DAsync; cudaMemcpy2DAsync",
	summary: "Queues a memcpy2D.",
	example: pair + "memcpy2DAsync(d, h, {width = 256, height = 1024, srcPitch = 4096}, stream())", fn: func(c *call) int { return memcpy2D(c, true) },
}, {
	name: "memcpyBatchAsync", params: "copies table[], stream Stream", cuda: "cuMemcpyBatchAsync; cudaMemcpyBatchAsync",
	summary: "Queues a list of {dst, src [, bytes]} in one call, in no order among themselves. It needs CUDA 12.8, and a stream other than the legacy one.",
	example: pair + "memcpyBatchAsync({{d, h, 4096}, {d:slice(1*MiB), h:slice(2*MiB)}}, stream())",
	fn: func(c *call) int {
		var pairs []lab.Pair
		for _, item := range c.arg("copies").items() {
			t := item.table()
			p := lab.Pair{Dst: value{c, "each copy's dst", t.RawGetInt(1)}.buffer(), Src: value{c, "each copy's src", t.RawGetInt(2)}.buffer()}
			if p.Bytes = p.Src.Size; t.Len() > 2 {
				p.Bytes = value{c, "each copy's bytes", t.RawGetInt(3)}.size()
			}
			pairs = append(pairs, p)
		}
		s := object[*lab.Stream](c.arg("stream"))
		if c.end(); len(pairs) == 0 {
			c.failf("the list is empty; pass {{dst, src}, ...}")
		}
		return c.done(c.Lab.MemcpyBatch(pairs, s))
	},
}, {
	name: "memcpyStaged", params: "dst Buffer, src Buffer, options? table", cuda: "cuMemcpyAsync, on gpulab's own threads and streams",
	summary: "Copies between pageable and device memory, either way, through pinned slots on several threads. It waits for the option stream (the legacy one by default), and returns when the data has arrived. threads and slot (bytes) tune it. The first call pins the slots.",
	example: "memcpyStaged(alloc.device(16*MiB), alloc.pageable(16*MiB):random(), {threads = 4})",
	fn: func(c *call) int {
		dst, src, o := c.bufferArg("dst"), c.bufferArg("src"), c.options("threads", "slot", "stream")
		c.end()
		how := op.Staging{Threads: int(o.integer("threads", 0, 1, 64)), Slot: option(o, "slot", 0, value.positiveSize)}
		if how.Slot != 0 && (how.Slot < 4*units.KiB || how.Slot > 16*units.MiB) {
			c.failf("slot must be from 4 KiB to 16 MiB")
		}
		return c.done(c.Lab.MemcpyStaged(dst, src, how, option(o, "stream", nil, object[*lab.Stream])))
	},
}}

// lastStream ends the arguments of a call that takes a stream in its asynchronous form only.
func (c *call) lastStream(async bool) *lab.Stream {
	s := c.stream()
	if c.end(); s != nil && !async {
		c.failf("it takes no stream; use %sAsync", c.entry.Name)
	}
	return s
}

func memcpy(c *call, async bool) int {
	dst, src := c.bufferArg("dst"), c.bufferArg("src")
	bytes := c.sizeOr("bytes", src.Size)
	return c.done(c.Lab.Memcpy(dst, src, bytes, c.lastStream(async), async))
}

func memset(c *call, async bool) int {
	b, value := c.bufferArg("b"), c.arg("byte").byte()
	bytes := c.sizeOr("bytes", b.Size)
	return c.done(c.Lab.Memset(b, value, bytes, c.lastStream(async), async))
}

func memcpy2D(c *call, async bool) int {
	dst, src, o := c.bufferArg("dst"), c.bufferArg("src"), c.arg("shape").options("width", "height", "dstPitch", "srcPitch")
	r := driver.Rect{
		Rect:     op.Rect{Width: option(o, "width", 0, value.positiveSize), Height: o.integer("height", 0, 1, 1<<40)},
		DstPitch: option(o, "dstPitch", 0, value.positiveSize), SrcPitch: option(o, "srcPitch", 0, value.positiveSize),
	}
	if r.Width == 0 || r.Height == 0 {
		c.failf("the shape needs a width in bytes and a height in rows, as in {width = 256, height = 64}")
	}
	return c.done(c.Lab.Memcpy2D(dst, src, r, c.lastStream(async), async))
}

var managedBindings = []binding{{
	name: "prefetch", params: "b Buffer, where string|integer, stream? Stream", cuda: "cuMemPrefetchAsync; cudaMemPrefetchAsync",
	summary: `Queues moving managed memory to "device", "host" or a device's number.`,
	example: "prefetch(alloc.managed(4*MiB):fill(1), \"device\")\nsync()",
	fn: func(c *call) int {
		b, where := c.bufferArg("b"), location(c.arg("where"))
		return c.done(c.Lab.Prefetch(b, where, c.lastStream(true)))
	},
}, {
	name: "advise", params: "b Buffer, advice string, where? string|integer", cuda: "cuMemAdvise; cudaMemAdvise",
	summary: `Says how managed memory will be used: "readMostly", "preferredLocation" or "accessedBy", or one of them with unset in front, as in "unsetReadMostly". where is as for prefetch, and "device" if left out.`,
	example: `advise(alloc.managed(4*MiB), "preferredLocation", "host")`,
	fn: func(c *call) int {
		b := c.bufferArg("b")
		advice := op.Advice{Code: driver.Advices[c.arg("advice").oneOf(sortedKeys(driver.Advices)...)], Where: op.Location(c.Lab.Device())}
		if c.has(lua.LTString, lua.LTNumber) {
			advice.Where = location(c.arg("where"))
		}
		c.end()
		return c.done(c.Lab.Advise(b, advice))
	},
}}

func location(v value) op.Location {
	switch {
	case v.Type() == lua.LTNumber:
		return op.Location(v.number())
	case value{v.c, "place", v.LValue}.oneOf("device", "host") == "host":
		return op.OnHost
	}
	return op.Location(v.c.Lab.Device())
}
