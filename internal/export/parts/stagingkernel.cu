// ---- Staging by a running kernel
//
// Each stager has a few slots, and lab_stage a block for each slot. They talk through a Signal in pinned memory.

struct RunningKernel {
  static constexpr size_t slotsEach = 4, threadsPerSlot = 256;
  static constexpr double patience = 0.005, lifetime = 0.5;  // for the kernel to start, and its deadline
  cudaStream_t stream;
  cudaStream_t forLeftovers;  // for the chunks that a block took and did not move
  volatile Signal *signals;

  RunningKernel() {
    int lowest, highest;
    CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest));
    CHECK(cudaStreamCreateWithFlags(&forLeftovers, cudaStreamNonBlocking));
    CHECK(cudaHostAlloc((void **)&signals, Stagers::most * slotsEach * sizeof(Signal), cudaHostAllocDefault));
  }

  static size_t slotBytes(const StagedCopy &copy) { return copy.how.slot ? copy.how.slot : 256 << 10; }
  static size_t slotStride(const StagedCopy &copy) { return wholePages(slotBytes(copy)) + slotSlack; }

  // Takes the next chunk, and fills it for an upload. Chunks are small at the edge where the link would be idle.
  Chunk begin(StagedCopy &copy, size_t slot) {
    size_t offset = copy.taken, size;
    do {
      const size_t fromIdleEdge = copy.how.isUp() ? offset : copy.bytes - offset;
      const size_t share = fromIdleEdge / (copy.how.threads * slotsEach) / pageBytes * pageBytes;
      size = std::min({std::max(share, (size_t)128 << 10), slotBytes(copy), copy.bytes - offset});
    } while (!copy.taken.compare_exchange_weak(offset, offset + size));
    const Chunk chunk{offset, size, copy.leadAt(offset), copy.pinned + slot * slotStride(copy)};
    if (copy.how.isUp() && size) copy.exchange(chunk);
    return chunk;
  }

  // Finishes a slot's chunk. If its block reached the deadline first, the copy engine moves it.
  void settle(StagedCopy &copy, Chunk &chunk, volatile Signal &signal) {
    if (!chunk.bytes) return;
    for (u32 spins = 1; signal.moved != signal.posted && signal.state != ENDED; spins++) {
      // Any kernel's fault ends this one too, and only the driver can tell of that.
      const cudaError_t status = spins % (1 << 24) ? cudaErrorNotReady : cudaStreamQuery(stream);
      if (status != cudaErrorNotReady) CHECK(status);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    if (signal.moved != signal.posted) {
      CHECK(cudaMemcpyAsync(copy.dst(chunk), copy.src(chunk), chunk.bytes, cudaMemcpyDefault, forLeftovers));
      CHECK(cudaStreamSynchronize(forLeftovers));
    }
    if (!copy.how.isUp()) copy.exchange(chunk);
    chunk = {};
  }

  // Gives chunks to those of one stager's blocks that are running, until well before their deadline.
  void feed(StagedCopy &copy, size_t firstSlot, double launched) {
    volatile Signal *own = signals + firstSlot;
    Chunk pending[slotsEach];
    size_t i = 0;
    for (bool anyServed = false; copy.hasMore(); i = (i + 1) % slotsEach) {
      const double elapsed = now() - launched;
      settle(copy, pending[i], own[i]);
      const bool serving = own[i].state == SERVING;
      anyServed |= serving;
      if (elapsed > lifetime / 2 || (!anyServed && i == slotsEach - 1 && elapsed > patience)) break;
      if (serving) pending[i] = begin(copy, firstSlot + i);
      if (!pending[i].bytes) continue;
      own[i].dst = (u64)copy.dst(pending[i]);
      own[i].src = (u64)copy.src(pending[i]);
      own[i].bytes = pending[i].bytes;
      std::atomic_thread_fence(std::memory_order_seq_cst);
      own[i].posted = own[i].posted + 1;
    }
    for (size_t k = i; k < i + slotsEach; k++) settle(copy, pending[k % slotsEach], own[k % slotsEach]);
  }

  // Launches the kernel once, and returns whether it took any chunk. It does not if other work fills the GPU.
  bool launchAndFeed(StagedCopy &copy, Stagers &stagers) {
    if (cudaStreamQuery(stream) == cudaErrorNotReady) return false;
    const size_t blocks = copy.how.threads * slotsEach, before = copy.taken;
    memset((void *)signals, 0, blocks * sizeof(Signal));
    lab_stage<<<blocks, threadsPerSlot, 0, stream>>>(signals, lifetime * 1e9);
    CHECK(cudaGetLastError());
    const double launched = now();
    stagers.handOut(copy.how.threads, [&](size_t number) { feed(copy, number * slotsEach, launched); });
    stagers.collect();
    for (size_t i = 0; i < blocks; i++) signals[i].posted = NO_MORE;
    if (copy.taken == before) return false;
    CHECK(cudaStreamSynchronize(stream));
    return true;
  }
};
