// ---- Staging by the copy engine
//
// The slots form a ring, which the chunks go round. The stagers never call the driver, so chunks can be small, while
// the calling thread moves a whole run of them with one copy. The engine is slow on slots that a CPU has just used.
// So each copy starts in the slot after the last one's, and a short upload is written past the CPU's caches.

struct RingShape {
  size_t slot, slots;
  RingShape(const StagedCopy &copy) {
    const size_t usualRing = 32 << 20;
    slot = copy.isFromFile ? 1 << 20 : 256 << 10;
    // A few stagers cannot get ahead of the engine, so a long upload of theirs has slots larger than a core's cache.
    if (copy.how.isUp() && copy.how.threads < 8 && copy.bytes > usualRing) slot = 4 << 20;
    if (copy.how.slot) slot = wholePages(copy.how.slot);
    slots = std::max(usualRing / slot, 2 * copy.how.threads);
  }
};

struct Ring : RingShape {
  StagedCopy &copy;
  const size_t firstSlot;
  // The ring starts at the first byte that the kernel has not moved, which is `lead` bytes into the first slot.
  const size_t start = copy.taken, lead = copy.leadAt(start);
  const size_t chunks = (lead + copy.bytes - start + slot - 1) / slot;
  std::atomic<size_t> handedOut{0}, doneByEngine{0};
  // For each slot, one more than the number of the last chunk that a stager finished there.
  std::vector<std::atomic<size_t>> doneByCPU;
  // The chunks that the stagers have finished, and those given to the engine. Only the calling thread uses them.
  size_t staged = 0, queued = 0;

  Ring(StagedCopy &copy, RingShape shape, size_t firstSlot) : RingShape(shape), copy(copy), firstSlot(firstSlot), doneByCPU(slots) {}

  size_t slotOf(size_t n) { return (firstSlot + n) % slots; }

  Chunk span(size_t first, size_t end) {
    const size_t ownLead = first == 0 ? lead : 0;
    const size_t from = start + first * slot + ownLead - lead, to = std::min(start + end * slot - lead, copy.bytes);
    return {from, to - from, ownLead, copy.pinned + slotOf(first) * slot};
  }

  void serve(Stagers &stagers) {
    for (size_t n = handedOut++; n < chunks; n = handedOut++) {
      // A download needs the chunk itself to have come, and an upload the slot's previous chunk to have gone.
      while (doneByEngine + (copy.how.isUp() ? slots : 0) <= n) stagers.pause();
      copy.exchange(span(n, n + 1));
      doneByCPU[slotOf(n)] = n + 1;
    }
  }

  // Says how many chunks to queue now. The link is idle for some microseconds between copies, so long runs are best.
  size_t nextRun() {
    while (doneByCPU[slotOf(staged)] == staged + 1) staged++;
    const size_t left = chunks - queued, ready = staged + (copy.how.isUp() ? 0 : slots) - queued;
    size_t longest = std::min({left, slots - slotOf(queued), std::max(slots / 4, (size_t)1)});
    // A download's runs shrink towards its end, so that the stagers have little to do after the last.
    if (!copy.how.isUp()) longest = std::min(longest, std::max({left / 8, (1 << 20) / slot, (size_t)1}));
    // While the engine has more to do than is ready, the run can be left to grow.
    return ready < std::min(longest, queued - doneByEngine) ? 0 : std::min(ready, longest);
  }
};

struct CopyEngine {
  static constexpr size_t mostQueued = 4;
  cudaStream_t stream;
  cudaEvent_t events[mostQueued];
  size_t nextSlot = 0;

  CopyEngine() {
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (auto &e : events) CHECK(cudaEventCreateWithFlags(&e, cudaEventDisableTiming));
  }

  bool hasHappened(cudaEvent_t e) {
    const cudaError_t status = cudaEventQuery(e);
    if (status != cudaErrorNotReady) CHECK(status);
    return status == cudaSuccess;
  }

  void move(StagedCopy &copy, RingShape shape, Stagers &stagers) {
    Ring ring(copy, shape, nextSlot);
    nextSlot = ring.slotOf(ring.chunks);
    copy.fillsPastCaches = copy.bytes - ring.start <= shape.slot * shape.slots;
    stagers.handOut(copy.how.threads, [&](size_t) { ring.serve(stagers); });
    size_t ends[mostQueued];  // the chunk at which each of the latest copies ends
    for (size_t made = 0, done = 0; ring.doneByEngine < ring.chunks; stagers.pause()) {
      if (done < made && hasHappened(events[done % mostQueued])) ring.doneByEngine = ends[done++ % mostQueued];
      const size_t length = made - done < mostQueued ? ring.nextRun() : 0;
      if (length == 0) continue;
      const Chunk run = ring.span(ring.queued, ring.queued + length);
      CHECK(cudaMemcpyAsync(copy.dst(run), copy.src(run), run.bytes, cudaMemcpyDefault, stream));
      CHECK(cudaEventRecord(events[made % mostQueued], stream));
      ring.queued += length;
      ends[made++ % mostQueued] = ring.queued;
    }
    stagers.collect();
  }
};
