/* A graph that owns its temporary memory, on two devices. It passes a message from the host through a buffer on each
 * device and back. Usage: emdev run --devices 2xh100 -- graph_allocation
 *
 *   allocate on 0 -> upload ---+-> copy 0 to 1 -+-> free on 0
 *   allocate on 1 -------------+                +-> download -> free on 1
 */
#include <stdint.h>

#include "check.h"

enum { COUNT = 1 << 20, LAUNCHES = 3 };
static const size_t BYTES = COUNT * sizeof(uint32_t);

static CUgraph graph;
static CUcontext context;

/* The address is fixed now. The memory exists only while a launch is between this node and the free. */
static CUgraphNode allocate(CUdevice owner, CUdevice peer, CUdeviceptr *out_address) {
  const CUmemAccessDesc peer_access = {{CU_MEM_LOCATION_TYPE_DEVICE, peer}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  params.alloc = (CUDA_MEM_ALLOC_NODE_PARAMS_v2){
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, owner}},
      .accessDescs = &peer_access,
      .accessDescCount = 1,
      .bytesize = BYTES};
  CUgraphNode node;
  CHECK(cuGraphAddNode(&node, graph, NULL, NULL, 0, &params));
  *out_address = params.alloc.dptr;
  return node;
}

static CUgraphNode copy(CUdeviceptr to, CUdeviceptr from, const CUgraphNode *after, size_t after_count) {
  const CUDA_MEMCPY3D params = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = from,
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = to,
                                .WidthInBytes = BYTES,
                                .Height = 1,
                                .Depth = 1};
  CUgraphNode node;
  CHECK(cuGraphAddMemcpyNode(&node, graph, after, after_count, &params, context));
  return node;
}

static void build(const uint32_t *input, uint32_t *output) {
  CUdeviceptr first, second;
  CUgraphNode freed;
  CHECK(cuGraphCreate(&graph, 0));
  const CUgraphNode first_allocated = allocate(0, 1, &first), second_allocated = allocate(1, 0, &second);
  const CUgraphNode uploaded = copy(first, (CUdeviceptr)input, &first_allocated, 1);
  const CUgraphNode crossed = copy(second, first, (CUgraphNode[]){uploaded, second_allocated}, 2);
  const CUgraphNode downloaded = copy((CUdeviceptr)output, second, &crossed, 1);
  CHECK(cuGraphAddMemFreeNode(&freed, graph, &crossed, 1, first));
  CHECK(cuGraphAddMemFreeNode(&freed, graph, &downloaded, 1, second));
}

static void show_graph_memory(const char *when) {
  cuuint64_t reserved[2];
  for (CUdevice device = 0; device < 2; device++)
    CHECK(cuDeviceGetGraphMemAttribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved[device]));
  printf("%s: graphs hold %d MiB on device 0 and %d MiB on device 1\n", when, (int)(reserved[0] >> 20),
         (int)(reserved[1] >> 20));
}

static size_t launch_and_count_wrong(CUgraphExec executable, uint32_t first, uint32_t *input, const uint32_t *output) {
  for (uint32_t i = 0; i < COUNT; i++) input[i] = first + i;
  CHECK(cuGraphLaunch(executable, NULL));
  CHECK(cuStreamSynchronize(NULL));
  size_t wrong = 0;
  for (uint32_t i = 0; i < COUNT; i++) wrong += output[i] != first + i;
  return wrong;
}

int main(void) {
  int device_count;
  CHECK(cuInit(0));
  CHECK(cuDeviceGetCount(&device_count));
  if (device_count < 2) {
    fputs("this needs two devices; try emdev run --devices 2xh100\n", stderr);
    return EXIT_FAILURE;
  }
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));

  void *input, *output;
  CUgraphExec executable;
  CHECK(cuMemAllocHost(&input, BYTES));
  CHECK(cuMemAllocHost(&output, BYTES));
  build(input, output);
  CHECK(cuGraphInstantiate(&executable, graph, 0));
  show_graph_memory("instantiated");

  size_t wrong = 0;
  for (uint32_t launch = 1; launch <= LAUNCHES; launch++) {
    wrong += launch_and_count_wrong(executable, launch * COUNT, input, output);
    show_graph_memory("launched");
  }
  for (CUdevice device = 0; device < 2; device++) CHECK(cuDeviceGraphMemTrim(device));
  show_graph_memory("trimmed");
  printf("%d values in each of %d launches, %zu wrong\n", COUNT, LAUNCHES, wrong);

  CHECK(cuGraphExecDestroy(executable));
  CHECK(cuGraphDestroy(graph));
  CHECK(cuMemFreeHost(input));
  CHECK(cuMemFreeHost(output));
  CHECK(cuDevicePrimaryCtxRelease(0));
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
