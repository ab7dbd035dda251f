// ---- Reading files

enum : bool { throughCache, direct };

// Reads a range to `buffer`. A direct read takes whole pages, so the range then starts offset % pageBytes into it.
void readRange(const OpenFile &file, u8 *buffer, size_t offset, size_t bytes, bool isDirect) {
  const size_t lead = isDirect ? offset % pageBytes : 0, needed = lead + bytes;
  const size_t asked = isDirect ? wholePages(needed) : needed;
  for (size_t got = 0; got < needed;) {
    const ssize_t count = pread(file.descriptor, buffer + got, asked - got, offset - lead + got);
    if (count == 0) errno = ENODATA;
    mustSucceed(count > 0, "reading the file");
    got += count;
  }
}

// One thread reads a part into pageable memory, uploads it, and goes on.
void readAndUpload(u8 *dst, const std::string &path, size_t offset, size_t bytes, cudaStream_t s) {
  const size_t part = 8 << 20;
  OpenFile file(path);
  u8 *pageable = pages(part);
  for (size_t at = 0; at < bytes; at += part) {
    readRange(file, pageable, offset + at, std::min(part, bytes - at), throughCache);
    CHECK(cudaMemcpyAsync(dst + at, pageable, std::min(part, bytes - at), cudaMemcpyDefault, s));
    CHECK(cudaStreamSynchronize(s));
  }
  munmap(pageable, part);
}

// Several threads read straight into pinned slots, which the GPU empties meanwhile.
void readStaged(u8 *dst, const std::string &path, size_t offset, size_t bytes, bool isDirect, Staging how, cudaStream_t s) {
  CHECK(cudaStreamSynchronize(s));
  OpenFile file(path, isDirect ? O_DIRECT : 0);
  StagedCopy copy{dst, bytes, how, [&](const Chunk &c) {
                    readRange(file, isDirect ? c.slot : c.slot + c.lead, offset + c.offset, c.bytes, isDirect);
                  }};
  copy.isFromFile = true;
  if (isDirect) copy.leadAt = [=](size_t at) { return (offset + at) % pageBytes; };
  crew().run(copy);
}

// Several threads read into memory that the CPU can reach. With 0 threads it chooses.
void readToHost(u8 *dst, const std::string &path, size_t offset, size_t bytes, bool isDirect, size_t threads, cudaStream_t s) {
  CHECK(cudaStreamSynchronize(s));
  const size_t part = 4 << 20;
  OpenFile file(path, isDirect ? O_DIRECT : 0);
  std::atomic<size_t> taken{0};
  auto readParts = [&] {
    u8 *aligned = isDirect ? pages(part + slotSlack) : nullptr;
    for (size_t at = taken.fetch_add(part); at < bytes; at = taken.fetch_add(part)) {
      const size_t size = std::min(part, bytes - at);
      readRange(file, isDirect ? aligned : dst + at, offset + at, size, isDirect);
      if (isDirect) memcpy(dst + at, aligned + (offset + at) % pageBytes, size);
    }
    if (isDirect) munmap(aligned, part + slotSlack);
  };
  std::vector<std::thread> readers(std::min(threads ? threads : usualThreads(), (bytes + part - 1) / part));
  for (auto &reader : readers) reader = std::thread(readParts);
  for (auto &reader : readers) reader.join();
}
