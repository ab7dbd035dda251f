// ---- Staged copies
//
// Several threads, the stagers, copy between the host's data and small pinned slots, while the GPU empties or fills
// other slots. The GPU's side is the copy engine, or the kernel lab_stage, which needs no call for a chunk.

#include <sched.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <condition_variable>
#include <map>
#include <mutex>

enum Direction { down, up };
enum Mover { byEngine, byKernel };

// A number that is 0 takes its default.
struct Staging {
  Direction direction;
  Mover mover;
  size_t threads, slot;
  bool isUp() const { return direction == up; }
};

// A part of a copy. It passes through the pinned memory that starts `lead` bytes into a slot.
struct Chunk {
  size_t offset = 0, bytes = 0, lead = 0;
  u8 *slot = nullptr;
};

// A direct read of a file takes whole pages, so slots start on one. The kernel's have two to spare.
const size_t pageBytes = 4096, slotSlack = 2 * pageBytes;
size_t wholePages(size_t bytes) { return (bytes + pageBytes - 1) / pageBytes * pageBytes; }

// Writes straight to memory, so the old bytes need not be read first, and the new ones push nothing out of the caches.
void copyPastCaches(u8 *dst, const u8 *src, size_t bytes) {
  size_t done = 0;
#ifdef __x86_64__
  if (bytes >= pageBytes) {
    done = -(size_t)dst % 64;
    memcpy(dst, src, done);
    for (; done + 16 <= bytes; done += 16) _mm_stream_si128((__m128i *)(dst + done), _mm_loadu_si128((const __m128i *)(src + done)));
    _mm_sfence();
  }
#endif
  memcpy(dst + done, src + done, bytes - done);
}

struct StagedCopy {
  u8 *device;
  size_t bytes;
  Staging how;
  // Fills the chunk's slot for an upload, or empties it for a download.
  std::function<void(const Chunk &)> exchange;
  // A kernel moves wide words only between addresses that are aligned alike.
  std::function<size_t(size_t offset)> leadAt = [this](size_t offset) { return (size_t)(device + offset) % 128; };
  bool isFromFile = false, fillsPastCaches = false;
  u8 *pinned = nullptr;          // the first slot
  std::atomic<size_t> taken{0};  // the bytes that have been handed out for the kernel

  bool hasMore() { return taken < bytes; }
  u8 *dst(const Chunk &c) { return how.isUp() ? device + c.offset : c.slot + c.lead; }
  u8 *src(const Chunk &c) { return how.isUp() ? c.slot + c.lead : device + c.offset; }

  // Copies between a slot and the host's memory, whichever way the copy goes.
  void moveOnHost(u8 *inSlot, u8 *onHost, size_t size) {
    if (!how.isUp()) copyPastCaches(onHost, inSlot, size);
    else if (fillsPastCaches) copyPastCaches(inSlot, onHost, size);
    else memcpy(inSlot, onHost, size);
  }
};

// The CPUs that this thread may run on and that its container has a quota for.
size_t usableCPUs() {
  cpu_set_t allowed;
  size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  if (FILE *limit = fopen("/sys/fs/cgroup/cpu.max", "r")) {
    size_t quota, period;
    if (fscanf(limit, "%zu %zu", &quota, &period) == 2) cpus = std::min(cpus, (quota + period - 1) / period);
    fclose(limit);
  }
  return cpus;
}

size_t usualThreads() { return std::clamp(usableCPUs() * 3 / 4, (size_t)1, (size_t)12); }

// To wake the threads can take longer than a small copy does. So whoever waits spins first, if there are CPUs enough.
struct Stagers {
  static constexpr size_t most = 64;
  static constexpr double stagerSpin = 0.0005, callerSpin = 0.01;
  const int device;
  const size_t cpus = usableCPUs();
  size_t hired = 0;
  std::function<void(size_t number)> task;
  std::atomic<bool> hasTask[most] = {}, maySpin{false};
  std::atomic<size_t> busy{0};
  std::mutex sleeping;
  std::condition_variable hasTasks, isDone;

  explicit Stagers(int device) : device(device) {}

  void waitUntil(const std::function<bool()> &holds, double spin, std::condition_variable &change) {
    for (const double start = now(); maySpin && now() - start < spin;) {
      if (holds()) return;
    }
    std::unique_lock<std::mutex> lock(sleeping);
    change.wait(lock, holds);
  }

  void announce(std::condition_variable &change) {
    std::lock_guard<std::mutex> lock(sleeping);
    change.notify_all();
  }

  void serve(size_t number) {
    CHECK(cudaSetDevice(device));
    for (;;) {
      waitUntil([&] { return hasTask[number].load(); }, stagerSpin, hasTasks);
      task(number);
      hasTask[number] = false;
      if (--busy == 0) announce(isDone);
    }
  }

  void handOut(size_t count, std::function<void(size_t number)> work) {
    for (; hired < count; hired++) std::thread([this, number = hired] { serve(number); }).detach();
    task = std::move(work);
    maySpin = count < cpus;
    busy = count;
    for (size_t i = 0; i < count; i++) hasTask[i] = true;
    announce(hasTasks);
  }

  void collect() {
    waitUntil([&] { return busy == 0; }, callerSpin, isDone);
  }

  // Is called in a loop that waits for another thread, which may need this one's CPU.
  void pause() {
    if (!maySpin) std::this_thread::yield();
  }
};
