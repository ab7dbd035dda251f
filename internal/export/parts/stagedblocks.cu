// Where staged blocks lie in a row on the device, and the table of the kernel that sorts them.
struct PackingRoom {
  u8 *row = nullptr;
  u64 *table = nullptr;
  size_t rowBytes = 0, tableBytes = 0;

  void fit(Blocks blocks) {
    if (rowBytes < blocks.count * blocks.width) {
      rowBytes = blocks.count * blocks.width;
      CHECK(cudaFree(row));
      CHECK(cudaMalloc(&row, rowBytes));
    }
    if (tableBytes < blocks.count * 2 * sizeof(u64)) {
      tableBytes = blocks.count * 2 * sizeof(u64);
      if (table) CHECK(cudaFreeHost(table));
      CHECK(cudaMallocHost(&table, tableBytes));
    }
  }
};

// Threads pack or unpack the blocks on the host, and a kernel does on the device. It returns when they have arrived.
void blocksByStaging(u8 *dst, u8 *src, Blocks blocks, Staging how, cudaStream_t s) {
  // The rooms are shared by all threads, so that a thread that starts finds the memory allocated.
  static std::mutex inUse;
  static std::map<int, PackingRoom> rooms;
  int device, multiprocessors;
  CHECK(cudaGetDevice(&device));
  CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  CHECK(cudaStreamSynchronize(s));
  std::lock_guard<std::mutex> lock(inUse);
  PackingRoom &room = rooms[device];
  room.fit(blocks);
  for (size_t i = 0; i < blocks.count; i++) {
    room.table[2 * i] = how.isUp() ? blocks.inDst(i) : i * blocks.width;
    room.table[2 * i + 1] = how.isUp() ? i * blocks.width : blocks.inSrc(i);
  }
  auto sortOnDevice = [&](u8 *to, u8 *from) {
    lab_move_blocks<<<multiprocessors, 1024, 0, s>>>(to, from, room.table, blocks.count, blocks.width);
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(s));
  };
  StagedCopy copy{room.row, blocks.count * blocks.width, how, [&](const Chunk &c) {
                    for (size_t done = 0, size; done < c.bytes; done += size) {
                      const size_t block = (c.offset + done) / blocks.width, into = (c.offset + done) % blocks.width;
                      size = std::min(blocks.width - into, c.bytes - done);
                      u8 *onHost = how.isUp() ? src + blocks.inSrc(block) : dst + blocks.inDst(block);
                      copy.moveOnHost(c.slot + c.lead + done, onHost + into, size);
                    }
                  }};
  if (!how.isUp()) sortOnDevice(room.row, src);
  crew().run(copy);
  if (how.isUp()) sortOnDevice(dst, room.row);
}
