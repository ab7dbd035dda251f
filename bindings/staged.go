package bindings

import (
	"fmt"

	"github.com/gpulab/gpulab/internal/driver"
	"github.com/gpulab/gpulab/internal/lab"
	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/units"
)

var movers = []string{string(op.ByEngine), string(op.ByKernel)}

var stagedBindings = []binding{
	{
		name:    "memcpyStaged",
		params:  "dst Buffer, src Buffer, options? table",
		options: []string{"threads", "slot", "mover", "stream"},
		choices: choices{"mover": movers},
		returns: "Delivery",
		cuda:    "cuMemcpyAsync, on gpulab's own threads and streams",
		summary: "Copies between pageable and device memory, either way, through pinned slots on several " +
			"threads. It waits for the option stream (the legacy one by default), and returns when the data has " +
			`arrived. mover is "engine" (the default), which leaves the multiprocessors free, or "kernel", which ` +
			"is often faster for an upload. threads and slot (bytes) tune it. The first call pins the slots.",
		example: "local d, h = alloc.device(16*MiB), alloc.pageable(16*MiB):random()\n" +
			`print(memcpyStaged(d, h, {threads = 4, mover = "kernel"}))`,
		fn: memcpyStaged,
	},
	field("Delivery.bytes", "integer", "How many bytes were moved.",
		func(_ *api, d lab.Delivery) any { return d.Bytes }),
	field("Delivery.threads", "integer", "How many of gpulab's threads moved them.",
		func(_ *api, d lab.Delivery) any { return d.Threads }),
	field("Delivery.mover", "string?",
		`What really carried the slots: "engine", "kernel" or "both". It is nil if there were no slots.`,
		func(_ *api, d lab.Delivery) any { return nilIfZero(moverOf(d)) }),
	field("Delivery.direct", "boolean?",
		"Whether cuFile went from the storage to the GPU without the host's memory. It is nil if that is "+
			"unknown, and for the other ways.",
		func(_ *api, d lab.Delivery) any { return directness(d.Route) }),
	field("Delivery.reason", "string?",
		"Why the copy engine did work that the kernel was asked for, or what direct rests on.",
		func(_ *api, d lab.Delivery) any { return nilIfZero(reasonOf(d)) }),
}

// These bound the memory that staging pins, which is at least two slots for each thread.
const (
	smallestSlot = 4 * units.KiB
	largestSlot  = 16 * units.MiB
)

func memcpyStaged(c *call) int {
	dst := c.bufferArg("dst")
	src := c.bufferArg("src")
	given := c.declaredOptions()
	c.end()
	s := option(given, "stream", nil, value.stream)
	return c.returnsDelivery(c.Thread.MemcpyStaged(dst, src, stagingOf(given), s))
}

func stagingOf(given options) op.Staging {
	staging := op.Staging{
		Threads: int(given.integer("threads", 0, 1, op.MostStagingThreads)),
		Slot:    given.size("slot"),
		Mover:   choice(given, "mover", op.ByEngine, movers),
	}
	if staging.Slot != 0 && (staging.Slot < smallestSlot || staging.Slot > largestSlot) {
		given.call.failf("slot must be from %s to %s", units.Bytes(smallestSlot), units.Bytes(largestSlot))
	}
	return staging
}

func (c *call) returnsDelivery(d lab.Delivery, err error) int {
	c.check(err)
	return c.returns(c.wrap("Delivery", d))
}

const bothMovers = "both"

func moverOf(d lab.Delivery) string {
	switch {
	case !d.Slotted:
		return ""
	case d.ByKernel == 0:
		return string(op.ByEngine)
	case d.ByKernel == d.Bytes:
		return string(op.ByKernel)
	}
	return bothMovers
}

func directness(route driver.Route) any {
	if route != driver.DirectRoute && route != driver.RouteThroughHost {
		return nil
	}
	return route == driver.DirectRoute
}

var routeReasons = map[driver.Route]string{
	driver.DirectRoute: "the read was direct, since cuFile was not allowed to use the host's memory",
	driver.RouteThroughHost: "the read went through the host's memory, since cuFile found no driver for " +
		"GPUDirect Storage",
	driver.UnknownRoute: "the read may have gone through the host's memory, which cuFile does not report; " +
		"set allow_compat_mode to false in cufile.json to be sure",
}

func reasonOf(d lab.Delivery) string {
	if d.Route != 0 {
		return routeReasons[d.Route]
	}
	return string(d.Setback)
}

// describeDelivery writes one line, such as "16 MiB by 4 threads and a kernel".
func (a *api) describeDelivery(d lab.Delivery) string {
	workers := units.Count(d.Threads, "thread")
	switch mover := moverOf(d); {
	case d.Route != 0:
		workers = "cuFile"
	case mover == string(op.ByEngine):
		workers += " and the copy engine"
	case mover == string(op.ByKernel):
		workers += " and a kernel"
	case mover == bothMovers:
		workers += fmt.Sprintf(", a kernel (%s) and the copy engine", units.Bytes(d.ByKernel))
	}
	line := units.Bytes(d.Bytes) + " by " + workers
	if reason := reasonOf(d); reason != "" {
		line += ": " + reason
	}
	if a.Driver.Simulated() {
		line += " (simulated)"
	}
	return line
}
