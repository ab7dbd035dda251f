// ---- A whole staged copy

// One device's stagers, which make one copy at a time. They keep their slots, because pinning costs more than copying.
struct Crew {
  Stagers stagers;
  CopyEngine engine;
  RunningKernel kernel;
  u8 *pinned = nullptr;
  size_t pinnedBytes = 0;
  const size_t usual = usualThreads();
  std::mutex working;

  explicit Crew(int device) : stagers(device) {}

  void pinAtLeast(size_t bytes) {
    if (bytes <= pinnedBytes) return;
    if (pinned) CHECK(cudaFreeHost(pinned));
    CHECK(cudaHostAlloc((void **)&pinned, bytes, cudaHostAllocDefault));
    pinnedBytes = bytes;
  }

  void run(StagedCopy &copy) {
    std::lock_guard<std::mutex> alone(working);
    copy.how.threads = std::min(copy.how.threads ? copy.how.threads : usual, (copy.bytes >> 20) + 1);
    // The ring is pinned now even for the kernel, since the engine must not wait for a busy device to take over.
    const RingShape shape(copy);
    const size_t forKernel = copy.how.threads * kernel.slotsEach * kernel.slotStride(copy);
    pinAtLeast(std::max(shape.slot * shape.slots, copy.how.mover == byKernel ? forKernel : 0));
    copy.pinned = pinned;
    if (copy.how.mover == byKernel) {
      while (copy.hasMore() && kernel.launchAndFeed(copy, stagers)) continue;
      if (copy.hasMore()) fprintf(stderr, "the staging kernel did not start in time, so the copy engine took over\n");
    }
    if (copy.hasMore()) engine.move(copy, shape, stagers);
  }
};

// A crew is never destroyed, because its threads wait in it until the program ends.
Crew &crew() {
  static std::mutex finding;
  static std::map<int, Crew *> crews;
  int device;
  CHECK(cudaGetDevice(&device));
  std::lock_guard<std::mutex> lock(finding);
  if (!crews[device]) crews[device] = new Crew(device);
  return *crews[device];
}

// Copies between pageable and device memory after a stream's work, and returns when the data has arrived.
void memcpyStaged(u8 *dst, u8 *src, size_t bytes, Staging how, cudaStream_t s) {
  CHECK(cudaStreamSynchronize(s));
  StagedCopy copy{how.isUp() ? dst : src, bytes, how, [&](const Chunk &c) {
                    copy.moveOnHost(c.slot + c.lead, (how.isUp() ? src : dst) + c.offset, c.bytes);
                  }};
  crew().run(copy);
}
