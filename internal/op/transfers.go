package op

// This file describes the copies that gpulab builds out of many of the driver's calls, and their files.

// Mover says what carries a staged copy's slots across the link. Its value is its name in scripts.
type Mover string

// The movers.
const (
	ByEngine Mover = "engine" // The copy engine, which leaves the multiprocessors free.
	ByKernel Mover = "kernel" // One running kernel, which takes multiprocessors.
)

// MostStagingThreads is the most that one staged copy can have.
const MostStagingThreads = 64

// Staging details a Copy through pinned slots. A number that is 0 is left to the driver.
type Staging struct {
	Up      bool
	Threads int
	Slot    int64
	Mover   Mover
}

// FileRef names a file.
type FileRef struct {
	// Path opens the file, and Name is what people are told.
	Path, Name string
	// Temporary is 0 for a file of the user's, and otherwise the number of one that gpulab has made.
	Temporary int
	Size      int64
}

// ReadWay is a way to read a file. Its value is its name in scripts.
type ReadWay string

// The ways to read.
const (
	PlainReads    ReadWay = "read"    // One thread reads, and uploads from pageable memory.
	ThreadedReads ReadWay = "threads" // Several threads read, into pinned slots if the data goes to a device.
	DirectReads   ReadWay = "direct"  // The same, past the page cache.
	CuFileReads   ReadWay = "cuFile"  // NVIDIA's library reads.
)

// FileRead details a Copy out of a file. It has one access, which is the destination.
type FileRead struct {
	File    FileRef
	Offset  int64
	Way     ReadWay
	Staging Staging
}

// HasThreads reports whether several of gpulab's threads share the reading.
func (r FileRead) HasThreads() bool { return r.Way == ThreadedReads || r.Way == DirectReads }

// UsesPageCache reports whether a second read of the file could be served from memory.
func (r FileRead) UsesPageCache() bool { return r.Way == PlainReads || r.Way == ThreadedReads }

// FileAction is something that is done with a whole file.
type FileAction uint8

// The actions on files.
const (
	MakeFile FileAction = iota + 1
	DropFromCache
	AskCache
)

// FileCall details an OnFile.
type FileCall struct {
	Action FileAction
	File   FileRef
	// Bytes is how much of the file, from its start, an action on the cache is about.
	Bytes int64
}

// BlockWay is a way to move scattered blocks. Its value is its name in scripts.
type BlockWay string

// The ways to move blocks.
const (
	KernelBlocks BlockWay = "kernel"  // One launch. Its operation is a Kernel, and not a Copy.
	LoopBlocks   BlockWay = "loop"    // A copy for each block.
	BatchBlocks  BlockWay = "batch"   // One batch of those copies.
	StagedBlocks BlockWay = "staging" // Threads pack them into pinned slots, and a kernel sorts them on the device.
)

// BlockTable lists blocks of one size. It never changes, so operations share it.
type BlockTable struct {
	// Offsets has two numbers for each block: its place in the destination, and then in the source.
	Offsets []int64
	Width   int64
}

// Count is the number of blocks.
func (t *BlockTable) Count() int64 { return int64(len(t.Offsets) / 2) }

// Block returns the places of the block with an index.
func (t *BlockTable) Block(index int64) (dst, src int64) {
	return t.Offsets[2*index], t.Offsets[2*index+1]
}

// Blocks details a Copy of scattered blocks. The accesses are each block's destination and source.
type Blocks struct {
	Table *BlockTable
	// Dst and Src are where the table's offsets count from.
	Dst, Src Place
	Way      BlockWay
	Staging  Staging
}

// Staging returns the options of a copy that gpulab's own threads carry out before the call returns.
func (o *Op) Staging() (how Staging, isStaged bool) {
	if read, isRead := o.Detail.(FileRead); isRead {
		return read.Staging, true
	}
	if blocks, isBlocks := o.Detail.(Blocks); isBlocks {
		return blocks.Staging, blocks.Way == StagedBlocks
	}
	how, isStaged = o.Detail.(Staging)
	return how, isStaged
}
