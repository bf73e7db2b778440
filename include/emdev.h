/* emdev: an emulator of accelerator memory.
 *
 * Conventions
 * - Every call is thread-safe.
 * - A call that fails changes nothing, and emd_last_error() then names the cause.
 * - Handles are checked numbers: one that is stale, foreign or made up gets an error. Zero is never a handle.
 * - Nothing that frees or destroys waits. Work that is already queued keeps alive what it uses, and still runs.
 * - Set `struct_size` to the size of the struct before passing one that has it; such structs grow at the end.
 * - Outputs come last.
 */
#ifndef EMDEV_H
#define EMDEV_H

#include <stdbool.h>
#include <stdint.h>

#define EMD_VERSION_MAJOR 0
#define EMD_VERSION_MINOR 1
#define EMD_VERSION_PATCH 0
#define EMD_VERSION (EMD_VERSION_MAJOR * 10000 + EMD_VERSION_MINOR * 100 + EMD_VERSION_PATCH)

#ifndef EMD_API
#define EMD_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ---------------------------------------------------------------------------------------------------- */

typedef enum emd_status {
  EMD_OK = 0,
  EMD_NOT_READY = 1,              /* not a failure: the work has not finished yet */
  EMD_ERROR_INVALID_VALUE = 2,    /* an argument is malformed or past a limit */
  EMD_ERROR_INVALID_HANDLE = 3,   /* a handle is stale, made up or of another kind */
  EMD_ERROR_INVALID_ADDRESS = 4,  /* no live memory of the right kind is at the address */
  EMD_ERROR_OUT_OF_BOUNDS = 5,    /* a range or an index leaves the memory that it starts in */
  EMD_ERROR_MISALIGNED = 6,       /* an address, size or pitch is not a multiple of what it must be */
  EMD_ERROR_NO_ACCESS = 7,        /* the device has not been granted that access */
  EMD_ERROR_OUT_OF_MEMORY = 8,    /* the device is full */
  EMD_ERROR_OUT_OF_ADDRESSES = 9, /* the device's address space is full */
  EMD_ERROR_HOST_RESOURCES = 10,  /* the host refused memory, a mapping, a file or a thread */
  EMD_ERROR_IN_USE = 11,          /* the addresses are occupied, or the object is busy */
  EMD_ERROR_NOT_FOUND = 12,       /* no such library or symbol */
  EMD_ERROR_NOT_SUPPORTED = 13,   /* this device, this host or emdev cannot do it */
  EMD_ERROR_DEADLOCK = 14,        /* a host function or kernel waited for work that is behind it */
  EMD_ERROR_NOT_INITIALIZED = 15  /* the process was forked from one that had already made a device */
} emd_status;

/* EMD_VERSION of the loaded library. */
EMD_API uint32_t emd_version(void);

/* The constant's name, such as "EMD_ERROR_MISALIGNED". */
EMD_API const char *emd_status_name(emd_status status);

/* The sentence for this thread's latest failure, or "". It lasts until the thread's next failure. */
EMD_API const char *emd_last_error(void);

/* ---- Settings -------------------------------------------------------------------------------------------------- */

/* Process-wide. Each starts from the variable EMDEV_<NAME>, if that is set.
 *   "schedule"  when queued work starts: "eager" (default), "late" or "random:SEED"
 *   "isa"       the kernels' instruction set: "auto" (default), "avx512", "avx2", "neon" or "portable"
 *   "threads"   host threads that share one kernel: "auto" (default, one per core) or 1 to 256
 */
EMD_API emd_status emd_setting_set(const char *name, const char *value);

/* The value in force, with "auto" resolved. */
EMD_API emd_status emd_setting_get(const char *name, char *out_text, uint64_t text_capacity);

/* ---- Call sites ------------------------------------------------------------------------------------------------ */

/* Where a call was made: a return address, or a token from emd_site_create. Allocations and queued work remember it. */
typedef uint64_t emd_site;

/* The token for a source position, for callers that are not native code. Equal positions give equal tokens. */
EMD_API emd_status emd_site_create(const char *file, uint32_t line, emd_site *out_site);

/* "train.py:41" or "libapp.so+0x1a2b", cut to fit. */
EMD_API emd_status emd_site_describe(emd_site site, char *out_text, uint64_t text_capacity);

/* Lets a library that wraps emdev attribute this thread's calls to its own caller, until `call` is set to NULL.
 * `call` is the wrapper's function name, and must stay valid for the life of the process. */
EMD_API void emd_set_caller(const char *call, emd_site site);

/* ---- Devices --------------------------------------------------------------------------------------------------- */

typedef uint64_t emd_device;
typedef uint64_t emd_stream;

#define EMD_MAX_DEVICES 64

/* Timeouts, in nanoseconds. */
#define EMD_POLL 0ULL
#define EMD_FOREVER 0xFFFFFFFFFFFFFFFFULL

typedef struct emd_device_info {
  uint32_t struct_size;
  uint32_t max_block_threads;
  char profile[32];  /* "h100" */
  char name[64];     /* "NVIDIA H100 80GB HBM3" */
  emd_stream stream; /* the default stream, which lives as long as the device */
  uint64_t total_bytes;
  uint64_t free_bytes;
  uint64_t address_space_bytes;
  uint64_t granularity; /* of reservations, physical blocks and mappings */
  uint64_t l2_bytes;
  uint32_t l2_line_bytes;
  uint32_t l2_sector_bytes;
  bool cached_loads; /* runs asc_ldcg and its kin, and so the built-in kernels */
} emd_device_info;

/* Makes the devices that `spec` describes: `[COUNTx]PROFILE[,KEY=VALUE]...`, several of them joined by `+`.
 * Profiles: generic, h100, atlas-350, atlas-a3. Keys: memory, l2, address-space (sizes), cached-loads (0 or 1).
 * NULL stands for the variable EMDEV_DEVICES, or else "generic". Describing more than `capacity` is an error. */
EMD_API emd_status emd_devices_create(const char *spec, uint32_t capacity, emd_device *out_devices,
                                      uint32_t *out_count);

/* The same for a spec of exactly one device. */
EMD_API emd_status emd_device_create(const char *spec, emd_device *out_device);

/* Also ends the device's memory, reservations, blocks, streams, events and profiles. */
EMD_API emd_status emd_device_destroy(emd_device device);

EMD_API emd_status emd_device_get_info(emd_device device, emd_device_info *out_info);

/* emd_stream_synchronize on each of the device's streams, destroyed ones included. */
EMD_API emd_status emd_device_synchronize(emd_device device, uint64_t timeout_ns);

/* ---- Memory ---------------------------------------------------------------------------------------------------- */

/* One address space serves all devices. Only a pinned address is also a host pointer. */
typedef uint64_t emd_addr;
typedef uint64_t emd_block;

typedef enum emd_memory_kind {
  EMD_MEMORY_DEVICE = 1,
  EMD_MEMORY_PINNED = 2,
  EMD_MEMORY_RESERVED = 3, /* reserved, with nothing mapped at the address */
  EMD_MEMORY_MAPPED = 4
} emd_memory_kind;

typedef enum emd_access {
  EMD_ACCESS_NONE = 0,
  EMD_ACCESS_READ = 1,
  EMD_ACCESS_WRITE = 2, /* describes an operation; cannot be granted alone */
  EMD_ACCESS_READ_WRITE = 3
} emd_access;

typedef struct emd_pointer_info {
  uint32_t struct_size;
  emd_memory_kind kind;
  emd_addr base;     /* of the allocation, mapping or reservation */
  uint64_t bytes;    /* as requested */
  uint64_t id;       /* the number that messages call it by; never reused */
  emd_device device; /* whose memory it is; for a mapping, the block's device */
  emd_block block;   /* of a mapping, until the block is destroyed; otherwise 0 */
  emd_site site;
} emd_pointer_info;

/* Device memory: aligned to 512 bytes, with undefined contents. Only `device` has access at first. */
EMD_API emd_status emd_alloc(emd_device device, uint64_t bytes, emd_addr *out_address);

/* Host memory that every device can reach, and that copies use asynchronously. It takes none of the device's bytes.
 * A host access after the free does not crash, and reaches nothing that is in use. */
EMD_API emd_status emd_alloc_pinned(emd_device device, uint64_t bytes, emd_addr *out_address);

/* Frees what either call above returned for `device`. */
EMD_API emd_status emd_free(emd_device device, emd_addr address);

/* Reserves addresses below 256 TiB, with no memory behind them: exactly at `at`, or anywhere if that is 0.
 * `bytes` and `at` are multiples of the granularity; `alignment` is 0 or a power of two. */
EMD_API emd_status emd_address_reserve(emd_device device, uint64_t bytes, uint64_t alignment, emd_addr at,
                                       emd_addr *out_address);

/* Gives back a whole reservation, in which nothing may still be mapped. */
EMD_API emd_status emd_address_release(emd_device device, emd_addr address);

/* Physical memory with no address. It is returned to the device once it is both destroyed and unmapped. */
EMD_API emd_status emd_block_create(emd_device device, uint64_t bytes, emd_block *out_block);
EMD_API emd_status emd_block_destroy(emd_block block);

/* Maps part of a block at reserved addresses, with no access for any device. A block may be mapped many times. */
EMD_API emd_status emd_map(emd_addr address, uint64_t bytes, emd_block block, uint64_t block_offset);

/* Removes every mapping in a reserved range, which may have holes but must not cut through a mapping. */
EMD_API emd_status emd_unmap(emd_addr address, uint64_t bytes);

/* Sets one device's access to a whole device allocation, or to whole adjacent mappings. */
EMD_API emd_status emd_access_set(emd_addr address, uint64_t bytes, emd_device device, emd_access access);
EMD_API emd_status emd_access_get(emd_addr address, emd_device device, emd_access *out_access);

/* What is at any byte of an allocation, mapping or reservation. */
EMD_API emd_status emd_pointer_get_info(emd_addr address, emd_pointer_info *out_info);

/* ---- Streams and events ---------------------------------------------------------------------------------------- */

typedef uint64_t emd_event;
typedef void (*emd_host_function)(void *user_data);

/* Work on one stream runs in order. Only events and host waits order two streams. */
EMD_API emd_status emd_stream_create(emd_device device, emd_stream *out_stream);
EMD_API emd_status emd_stream_destroy(emd_stream stream);

/* Waits for the work queued so far, or gives EMD_NOT_READY after `timeout_ns`. The caller may run that work itself,
 * so a timeout other than EMD_POLL can be late by one copy, fill or built-in kernel.
 * A fault in a kernel is returned once, by the first wait or read that is ordered after the kernel. */
EMD_API emd_status emd_stream_synchronize(emd_stream stream, uint64_t timeout_ns);

/* Queues a call, which is made exactly once, on one of emdev's threads. It may block, and it may call emdev. */
EMD_API emd_status emd_stream_call(emd_stream stream, emd_host_function function, void *user_data);

/* Makes later work on `stream` wait for the event's latest record. The two may be on different devices. */
EMD_API emd_status emd_stream_wait_event(emd_stream stream, emd_event event);

/* Whether the next work on `stream` is certain to run after the event's latest record, by stream order, events and
 * host waits. The answer does not depend on how far the work has got. */
EMD_API emd_status emd_stream_follows(emd_stream stream, emd_event event, bool *out_follows);

/* An event that was never recorded counts as complete. */
EMD_API emd_status emd_event_create(emd_device device, emd_event *out_event);
EMD_API emd_status emd_event_destroy(emd_event event);
EMD_API emd_status emd_event_record(emd_event event, emd_stream stream);
EMD_API emd_status emd_event_synchronize(emd_event event, uint64_t timeout_ns);

/* Host time between two records, or EMD_NOT_READY. It says nothing of how long hardware would take. */
EMD_API emd_status emd_event_elapsed(emd_event start, emd_event end, int64_t *out_ns);

/* ---- Copies and fills ------------------------------------------------------------------------------------------ */

/* `depth` slices of `height` rows of `width` bytes. A pitch is the distance in bytes between the starts of two rows
 * or slices; 0 means packed. */
typedef struct emd_box {
  uint64_t width, height, depth;
  uint64_t dst_row_pitch, dst_slice_pitch;
  uint64_t src_row_pitch, src_slice_pitch;
} emd_box;

#define EMD_MAX_PATTERN_BYTES 128

/* Between any two of device, pinned and mapped memory, on any devices. Overlap acts as in memmove. */
EMD_API emd_status emd_copy(emd_stream stream, emd_addr dst, emd_addr src, uint64_t bytes);

/* From and to host memory. Pinned host memory is used when the stream gets there. Any other is done with on return:
 * a write stages it if the stream could block, and a read waits. */
EMD_API emd_status emd_write(emd_stream stream, emd_addr dst, const void *data, uint64_t data_bytes);
EMD_API emd_status emd_read(emd_stream stream, emd_addr src, void *out_data, uint64_t data_bytes);

/* Repeats a pattern whose size is a power of two, and divides the address, the width and the pitches. */
EMD_API emd_status emd_fill(emd_stream stream, emd_addr dst, uint64_t bytes, const void *pattern,
                            uint64_t pattern_bytes);

/* The same in two or three dimensions. The box must fit in `data_bytes`. Where the two sides of a copy overlap, the
 * bytes that arrive are undefined. */
EMD_API emd_status emd_copy_box(emd_stream stream, emd_addr dst, emd_addr src, const emd_box *box);
EMD_API emd_status emd_write_box(emd_stream stream, emd_addr dst, const emd_box *box, const void *data,
                                 uint64_t data_bytes);
EMD_API emd_status emd_read_box(emd_stream stream, emd_addr src, const emd_box *box, void *out_data,
                                uint64_t data_bytes);
EMD_API emd_status emd_fill_box(emd_stream stream, emd_addr dst, const emd_box *box, const void *pattern,
                                uint64_t pattern_bytes);

/* ---- Element types --------------------------------------------------------------------------------------------- */

/* The 37 types of asc_ldcg, as X(constant, value, name in kernels, type of one lane, lanes). */
/* clang-format off */
#define EMD_TYPE_LIST(X)                              \
  X(CHAR,        0, signed char,        CHAR,      1) \
  X(UCHAR,       1, unsigned char,      UCHAR,     1) \
  X(SHORT,       2, short,              SHORT,     1) \
  X(USHORT,      3, unsigned short,     USHORT,    1) \
  X(INT,         4, int,                INT,       1) \
  X(UINT,        5, unsigned int,       UINT,      1) \
  X(LONG,        6, long,               LONG,      1) \
  X(ULONG,       7, unsigned long,      ULONG,     1) \
  X(LONGLONG,    8, long long,          LONGLONG,  1) \
  X(ULONGLONG,   9, unsigned long long, ULONGLONG, 1) \
  X(FLOAT,      10, float,              FLOAT,     1) \
  X(HALF,       11, half,               HALF,      1) \
  X(BFLOAT16,   12, bfloat16_t,         BFLOAT16,  1) \
  X(CHAR2,      13, char2,              CHAR,      2) \
  X(UCHAR2,     14, uchar2,             UCHAR,     2) \
  X(CHAR4,      15, char4,              CHAR,      4) \
  X(UCHAR4,     16, uchar4,             UCHAR,     4) \
  X(SHORT2,     17, short2,             SHORT,     2) \
  X(USHORT2,    18, ushort2,            USHORT,    2) \
  X(SHORT4,     19, short4,             SHORT,     4) \
  X(USHORT4,    20, ushort4,            USHORT,    4) \
  X(INT2,       21, int2,               INT,       2) \
  X(UINT2,      22, uint2,              UINT,      2) \
  X(INT4,       23, int4,               INT,       4) \
  X(UINT4,      24, uint4,              UINT,      4) \
  X(LONG2,      25, long2,              LONG,      2) \
  X(ULONG2,     26, ulong2,             ULONG,     2) \
  X(LONG4,      27, long4,              LONG,      4) \
  X(ULONG4,     28, ulong4,             ULONG,     4) \
  X(LONGLONG2,  29, longlong2,          LONGLONG,  2) \
  X(ULONGLONG2, 30, ulonglong2,         ULONGLONG, 2) \
  X(LONGLONG4,  31, longlong4,          LONGLONG,  4) \
  X(ULONGLONG4, 32, ulonglong4,         ULONGLONG, 4) \
  X(FLOAT2,     33, float2,             FLOAT,     2) \
  X(FLOAT4,     34, float4,             FLOAT,     4) \
  X(HALF2,      35, half2,              HALF,      2) \
  X(BFLOAT16X2, 36, bfloat16x2_t,       BFLOAT16,  2)
/* clang-format on */
#define EMD_TYPE_COUNT 37

#define EMD_TYPE_CONSTANT(constant, value, name, lane, lanes) EMD_TYPE_##constant = (value),
typedef enum emd_type { EMD_TYPE_LIST(EMD_TYPE_CONSTANT) } emd_type;
#undef EMD_TYPE_CONSTANT

typedef struct emd_type_info {
  uint32_t struct_size;
  uint32_t bytes; /* also the alignment */
  uint32_t lanes;
  emd_type lane_type;
  char name[24]; /* as in kernels: "unsigned int", "float4" */
} emd_type_info;

EMD_API emd_status emd_type_get_info(emd_type type, emd_type_info *out_info);

/* ---- Built-in kernels ------------------------------------------------------------------------------------------ */

/* Each acts as a kernel with one thread per element, in blocks of 256, that uses asc_ldcg and asc_stcg. Counts and
 * strides are in elements. Ranges, alignment and access are checked by the call; an output must not overlap an input.
 */

/* dst[i] = src[i] */
EMD_API emd_status emd_launch_copy(emd_stream stream, emd_type type, emd_addr dst, emd_addr src, uint64_t count);

/* dst[i] = src[i * stride], where src has `src_count` elements. */
EMD_API emd_status emd_launch_strided(emd_stream stream, emd_type type, emd_addr dst, uint64_t count, emd_addr src,
                                      uint64_t src_count, uint64_t stride);

/* dst[i][j] = table[index[i]][j], for `count` indices of a 32- or 64-bit integer type and rows of `row_length`.
 * An index outside [0, table_rows) is a fault that names the first such index. It leaves dst undefined. */
EMD_API emd_status emd_launch_gather(emd_stream stream, emd_type type, emd_addr dst, emd_addr table,
                                     uint64_t table_rows, uint64_t row_length, emd_type index_type, emd_addr index,
                                     uint64_t count);

/* dst[i] = src[i], between scalar types. Floating-point results are rounded to nearest, ties to even. Integers wrap,
 * except that floating point goes to an integer by truncating and saturating, with NaN as 0. */
EMD_API emd_status emd_launch_convert(emd_stream stream, emd_type dst_type, emd_addr dst, emd_type src_type,
                                      emd_addr src, uint64_t count);

/* Writes 8 bytes at dst: the wrapping int64_t or uint64_t sum of integers, or the double sum of floating point.
 * The bits depend on the values alone, not on the instruction set, the threads or the address. */
EMD_API emd_status emd_launch_sum(emd_stream stream, emd_type type, emd_addr dst, emd_addr src, uint64_t count);

/* ---- Native kernels -------------------------------------------------------------------------------------------- */

/* A C or C++ function, built by the host compiler against simt_api/, that is called once per thread of a grid. */
typedef uint64_t emd_kernel;

typedef struct emd_dim3 {
  uint32_t x, y, z;
} emd_dim3;

#define EMD_MAX_PARAMETERS 64
#define EMD_MAX_ARGUMENT_BYTES 4096

typedef enum emd_parameter_kind {
  EMD_PARAMETER_POINTER = 1, /* passed as an emd_addr, or 0 */
  EMD_PARAMETER_VALUE = 2,   /* of an emd_type */
  EMD_PARAMETER_DOUBLE = 3,
  EMD_PARAMETER_STRUCT = 4 /* passed as its bytes */
} emd_parameter_kind;

typedef struct emd_parameter_info {
  uint32_t struct_size;
  emd_parameter_kind kind;
  emd_type type;   /* for EMD_PARAMETER_VALUE */
  uint32_t offset; /* in the argument buffer */
  uint32_t bytes;
} emd_parameter_info;

typedef struct emd_kernel_info {
  uint32_t struct_size;
  uint32_t parameter_count;
  uint32_t argument_bytes;
  char name[256];
} emd_kernel_info;

/* Loads `name` from a shared object, or from the program itself if `path` is NULL. `signature` is a C parameter list,
 * such as "float *dst, const float *src, size_t n"; NULL takes the one that EMD_KERNEL exported. */
EMD_API emd_status emd_kernel_load(const char *path, const char *name, const char *signature, emd_kernel *out_kernel);

/* The same for a function whose address the caller has. */
EMD_API emd_status emd_kernel_create(void (*function)(void), const char *name, const char *signature,
                                     emd_kernel *out_kernel);

EMD_API emd_status emd_kernel_destroy(emd_kernel kernel);
EMD_API emd_status emd_kernel_get_info(emd_kernel kernel, emd_kernel_info *out_info);
EMD_API emd_status emd_kernel_get_parameter(emd_kernel kernel, uint32_t index, emd_parameter_info *out_info);

/* `arguments` is laid out as a C struct of the parameters would be, and is copied before the call returns. */
EMD_API emd_status emd_launch(emd_stream stream, emd_kernel kernel, emd_dim3 grid, emd_dim3 block,
                              const void *arguments, uint64_t argument_bytes);

/* ---- Profiles -------------------------------------------------------------------------------------------------- */

/* A profile runs the L2 model over the kernels launched on a device between its start and its stop, in launch order.
 * The cache starts empty and keeps its state from one launch to the next. A device has one running profile at most. */
typedef uint64_t emd_profile;

typedef struct emd_kernel_record {
  uint32_t struct_size;
  uint32_t sector_bytes;
  char name[256];
  emd_site site;
  uint64_t requests;          /* load instructions, one per warp */
  uint64_t load_sectors;      /* distinct sectors per load request, summed */
  uint64_t store_sectors;     /* the same for stores */
  uint64_t hit_sectors;       /* load sectors that were already in the cache */
  uint64_t dram_read_sectors; /* sectors read from memory */
  double hit_rate;            /* hit_sectors / load_sectors, or 0 with no loads */
} emd_kernel_record;

EMD_API emd_status emd_profile_start(emd_device device, emd_profile *out_profile);
EMD_API emd_status emd_profile_stop(emd_profile profile);
EMD_API emd_status emd_profile_destroy(emd_profile profile);
EMD_API emd_status emd_profile_count(emd_profile profile, uint64_t *out_kernels);

/* Waits for that kernel and the ones before it. The wait orders nothing and reports no fault. */
EMD_API emd_status emd_profile_get_record(emd_profile profile, uint64_t index, uint64_t timeout_ns,
                                          emd_kernel_record *out_record);

#ifdef __cplusplus
}
#endif

#endif
