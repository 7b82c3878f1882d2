// The few calls of NVIDIA's driver that package driver makes, on the emulated card. Preloaded into a
// test or voxroom-cuda, it checks their use of gorgonia.org/cu: the context of each thread, the order
// between streams, pinned memory, and how arguments arrive.
#include "../card.cpp"

#include <cuda.h>

#include <cstdio>

struct CUctx_st {};
struct CUstream_st {
  int sends = 0;  // that are sure to be done before what comes next on this stream
};
struct CUevent_st : CUstream_st {
  int mark;
};

namespace {

Card* card = card_open();
CUctx_st primary;
thread_local CUcontext current;
std::map<const char*, size_t> pinned;
std::map<CUfunction, size_t> shared_limits;
CUstream work;  // the stream on which memory is allocated
int sends, marks;

CUresult fail(const char* why) {
  if (!why) return CUDA_SUCCESS;
  std::fprintf(stderr, "emulated driver: %s\n", why);
  return CUDA_ERROR_LAUNCH_FAILED;
}

bool is_pinned(const void* host, size_t bytes) {
  const char* begin = static_cast<const char*>(host);
  return std::any_of(pinned.begin(), pinned.end(),
                     [=](auto& p) { return p.first <= begin && begin + bytes <= p.first + p.second; });
}

}  // namespace

#define REQUIRE(condition) \
  if (!(condition)) return fail("broken: " #condition)
#define IN_CONTEXT(...)         \
  {                             \
    REQUIRE(current == &primary); \
    __VA_ARGS__;                \
    return CUDA_SUCCESS;        \
  }

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { return std::snprintf(name, size, "emulator"), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return *context = &primary, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = size_t(8) << 30, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  *value = std::map<CUdevice_attribute, int>{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, CARD_SHARED_BYTES},
  }[attribute];
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule*, const void* image) IN_CONTEXT(REQUIRE(*static_cast<const uint32_t*>(image) == 0xba55ed50))
CUresult cuModuleUnload(CUmodule) IN_CONTEXT()
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name)
    IN_CONTEXT(REQUIRE(kernels.count(name)); *function = (CUfunction)kernels.find(name)->first.c_str())
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
    IN_CONTEXT(REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES); shared_limits[function] = value)

CUresult cuStreamCreate(CUstream* stream, unsigned) IN_CONTEXT(*stream = new CUstream_st{sends})
CUresult cuStreamDestroy(CUstream stream) IN_CONTEXT(delete stream)
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) IN_CONTEXT(stream->sends = max(stream->sends, event->sends))
CUresult cuStreamSynchronize(CUstream) IN_CONTEXT(card_mark(card, 0); return fail(card_wait(card, 0)))
CUresult cuEventCreate(CUevent* event, unsigned) IN_CONTEXT(*event = new CUevent_st{{}, ++marks})
CUresult cuEventDestroy(CUevent event) IN_CONTEXT(delete event)
CUresult cuEventRecord(CUevent event, CUstream stream)
    IN_CONTEXT(REQUIRE(stream->sends == sends); event->sends = sends; if (stream == work) card_mark(card, event->mark))
CUresult cuEventSynchronize(CUevent event) IN_CONTEXT(return fail(card_wait(card, event->mark)))

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool*, CUdevice) IN_CONTEXT()
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) IN_CONTEXT()
CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) IN_CONTEXT()
CUresult cuMemAllocAsync(CUdeviceptr* at, size_t bytes, CUstream stream)
    IN_CONTEXT(REQUIRE(bytes > 0); work = stream; *at = card_alloc(card, bytes))
CUresult cuMemFreeAsync(CUdeviceptr at, CUstream stream) IN_CONTEXT(REQUIRE(stream == work); card_free(card, at))
CUresult cuMemHostAlloc(void** host, size_t bytes, unsigned) IN_CONTEXT(pinned[(char*)(*host = std::malloc(bytes))] = bytes)
CUresult cuMemFreeHost(void* host) IN_CONTEXT(REQUIRE(pinned.erase((char*)host)); std::free(host))

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream)
    IN_CONTEXT(REQUIRE(is_pinned(from, bytes)); if (stream != work) stream->sends = ++sends; card_send(card, to, from, bytes, stream == work))
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream)
    IN_CONTEXT(REQUIRE(is_pinned(to, bytes) && stream->sends == sends); card_receive(card, to, from, bytes))

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** params, void** extra) {
  REQUIRE(current == &primary && stream == work && stream->sends == sends);
  REQUIRE(grid_z == 1 && block_y == 1 && block_z == 1 && shared_bytes <= max(shared_limits[function], size_t(48) << 10) && !extra);
  const char* name = (const char*)function;
  return fail(card_launch(card, name, grid_x, grid_y, block_x, shared_bytes, params[0], card_argument_size(name)));
}
