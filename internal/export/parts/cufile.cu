// ---- cuFile. The library is loaded at run time, so that the program builds without it.

#include <dlfcn.h>

void readByCuFile(u8 *dst, const std::string &path, size_t offset, size_t bytes, cudaStream_t s) {
  // These are CUfileError_t and CUfileDescr_t of cufile.h.
  struct Status { int error, cudaError; };
  struct Description { int kind; union { int descriptor; void *other; }; void *operations; };
  const int byDescriptor = 1;

  static void *const library = dlopen(getenv("GPULAB_CUFILE") ? getenv("GPULAB_CUFILE") : "libcufile.so.0", RTLD_NOW);
  CHECK(library ? cudaSuccess : cudaErrorSharedObjectInitFailed);
  static const Status opened = ((Status(*)())dlsym(library, "cuFileDriverOpen"))();
  static const auto enrol = (Status(*)(void **, Description *))dlsym(library, "cuFileHandleRegister");
  static const auto release = (void (*)(void *))dlsym(library, "cuFileHandleDeregister");
  static const auto readSome = (ssize_t(*)(void *, void *, size_t, off_t, off_t))dlsym(library, "cuFileRead");

  CHECK(cudaStreamSynchronize(s));
  OpenFile file(path, O_DIRECT);
  Description description = {byDescriptor, {file.descriptor}, nullptr};
  void *handle;
  // cuFile opens the file again by the name that Linux gives for it, which for a temporary one leads nowhere.
  char name[4096] = {};
  const std::string descriptor = "/proc/self/fd/" + std::to_string(file.descriptor);
  const bool isLinked = readlink(descriptor.c_str(), name, sizeof name - 1) > 0 && symlink(descriptor.c_str(), name) == 0;
  const bool failed = opened.error || enrol(&handle, &description).error;
  if (isLinked) unlink(name);
  CHECK(failed ? cudaErrorNotSupported : cudaSuccess);
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = readSome(handle, dst + done, bytes - done, offset + done, 0);
    mustSucceed(count > 0, "cuFileRead");
    done += count;
  }
  release(handle);
}
