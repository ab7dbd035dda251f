package export

// Staged copies and scattered blocks each become one call of a function that the program holds whole, so
// that a reader can take it into a program of their own.

import (
	"fmt"

	"github.com/gpulab/gpulab/internal/op"
	"github.com/gpulab/gpulab/internal/signature"
)

func (w *writer) useStaging() {
	w.sources[signature.MovesSource] = true
	w.use("staging.cu")
	w.use("stagingengine.cu")
	w.use("stagingkernel.cu")
	w.use("stagingcrew.cu")
}

// staging writes a value of the program's struct Staging.
func (w *writer) staging(how op.Staging) string {
	w.useStaging()
	direction := "down"
	if how.Up {
		direction = "up"
	}
	mover := "byEngine"
	if how.Mover == op.ByKernel {
		mover = "byKernel"
	}
	return fmt.Sprintf("{%s, %s, /* threads */ %d, /* slot */ %d}", direction, mover, how.Threads, how.Slot)
}

func (w *writer) stagedCopy(how op.Staging) {
	dst := w.op.Accesses[0]
	src := w.op.Accesses[1]
	w.call("memcpyStaged", w.start(dst), w.start(src), w.number(w.op.Bytes), w.staging(how), w.stream(w.op.Stream))
}

// blocks writes the ways that are a Copy. The kernel's way is an ordinary launch.
func (w *writer) blocks(blocks op.Blocks) {
	w.use("blocks.cu")
	table := blocks.Table
	args := []string{
		w.address(blocks.Dst.Memory, blocks.Dst.Offset),
		w.address(blocks.Src.Memory, blocks.Src.Offset),
		fmt.Sprintf("{%s, %d, %d}", w.offsetTable(table.Offsets), table.Count(), table.Width),
	}
	stream := w.stream(w.op.Stream)
	switch blocks.Way {
	case op.LoopBlocks:
		w.call("blocksByLoop", append(args, stream)...)
	case op.BatchBlocks:
		w.use("batch.cu")
		w.use("batchedblocks.cu")
		w.call("blocksByBatch", append(args, stream)...)
	case op.StagedBlocks:
		how := w.staging(blocks.Staging)
		w.use("stagedblocks.cu")
		w.call("blocksByStaging", append(args, how, stream)...)
	default:
		w.refuse(w.op, w.op.Name)
	}
}
