package sim

// The numbers in this file are the same in every profile. Some are facts about CUDA or about all
// recent cards. The others are estimates, which calibration does not measure.

// These estimates give the costs that a profile lacks as multiples of those that it has.
const (
	// callsPerSlowCall is the cost, in plain calls, of making or destroying a stream or a mapping.
	callsPerSlowCall = 10
	// clockReadingsPerCall is how many readings of the clock take as long as a plain call.
	clockReadingsPerCall = 10
	// copiesPerStagedStart is the fixed cost of a staged copy, in those of a plain one. It stands
	// for waking the threads and waiting for them.
	copiesPerStagedStart = 10
)

// Calibration times pinning and unpinning together. This estimate divides that time between them.
const (
	pinningShare   = 0.7
	unpinningShare = 1 - pinningShare
)

// Calibration times a batch of small pieces and the wait for it together. As on an H200, this divides a
// piece's time between the host, which prepares every piece before the call returns, and the card.
const (
	batchHostShare = 0.87
	batchCardShare = 1 - batchHostShare
)

// These describe copies whose source and destination are not aligned alike. Each share is the part of
// its usual rate that such a copy keeps.
const (
	// misalignedCopyShare is for the driver's copy within a card, as measured on an H200. A
	// distance of a multiple of deviceCopyAlignment bytes costs it nothing.
	misalignedCopyShare = 0.63
	deviceCopyAlignment = 4
	// The kernel that copies moves single bytes unless it can move words of u32Size. These are
	// what it keeps then on an H200, within the card and across the link.
	bytewiseLocalShare = 0.58
	bytewiseLinkShare  = 0.36
)

// These describe memory.
const (
	// pageSize is the unit in which the model tracks pages. It is the smallest block that NVIDIA's
	// driver usually migrates. The system's pages are smaller, but only their total matters here.
	pageSize = 64 << 10
	// cpuCacheBytes is an estimate of the largest range that stays in the CPU's cache. Calibration
	// measures the cached rates on 3 MiB and the others on 96 MiB, and this lies between.
	cpuCacheBytes = 8 << 20
	// pitchAlignment is what cuMemAllocPitch rounds a row up to on recent cards.
	pitchAlignment = 512
	// cardPageSize is what a larger allocation on the card is rounded up to.
	cardPageSize = 2 << 20
	// contextBytes is about what a process's context takes on an H200. Only a second process is charged it.
	contextBytes = 512 << 20
	// largestInlineUpload is the most that an H200 was seen to upload past a busy copy engine.
	largestInlineUpload = 24 << 10
	// poolChunk is the step by which the driver's memory pool grows and shrinks on recent cards.
	poolChunk = 32 << 20
	// usableL2Share is an estimate of how much of L2 caches one thread's loads. Hopper's L2 is in
	// two halves, and a multiprocessor is attached to one of them.
	usableL2Share = 0.5
)

// These describe kernels.
const (
	// mostThreadsPerBlock is CUDA's limit on every card that it supports.
	mostThreadsPerBlock = 1024
	// lineBytes is a line of the GPU's caches, which is the most that one request to the host
	// fetches.
	lineBytes = 128
	// sectorBytes is a quarter of a line, and the least that the GPU's memory moves.
	sectorBytes = 32
	// bytesInFlight is what one thread asks for before it has to wait for memory. The kernels of
	// kernels/transfer.cu keep up to four loads of 16 bytes in flight.
	bytesInFlight = 64
	// threadsToFillProcessor is an estimate of how many threads keep the arithmetic units of one
	// multiprocessor busy.
	threadsToFillProcessor = 256
)

// defaultStagingThreads is what package staging picks on a host with 16 CPUs, which the built-in profiles come from.
const defaultStagingThreads = 12

// These are as in package staging: the least work for one more thread, and the seconds for which a copy waits
// for its kernel to start.
const (
	bytesPerStager  = 1 << 20
	stagingPatience = 5e-3
)

// diskRate is invented. It is the bytes a second of a modest NVMe disk, however it is read.
const diskRate = 2e9
