/* Looks up an embedding for each word of a text on an emulated Atlas 350, and compares two layouts of the table by
 * their L2 traffic. Usage: embedding [TEXT] */
#include <ctype.h>
#include <emdev.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const size_t WIDTH = 64, LOOKUPS = 1 << 20, PROFILED_LOOKUPS = 1 << 16;

static emd_device device;
static emd_stream stream;

static void require(bool condition, const char *otherwise) {
  if (condition) return;
  fprintf(stderr, "embedding: %s\n", otherwise);
  exit(EXIT_FAILURE);
}

static void check(emd_status status) { require(status == EMD_OK, emd_last_error()); }

/* Pinned, so that the host fills it in place. It all goes with the device. */
static void *host_array(size_t bytes) {
  emd_addr address;
  check(emd_alloc_pinned(device, bytes, &address));
  return (void *)address;
}

static emd_addr device_array(const void *data, size_t bytes) {
  emd_addr address;
  check(emd_alloc(device, bytes, &address));
  if (data) check(emd_write(stream, address, data, bytes));
  return address;
}

typedef struct word {
  int32_t number;
  char text[256];
} word;

static int compare_words(const void *a, const void *b) { return strcmp(((word *)a)->text, ((word *)b)->text); }

/* Numbers the words by first appearance, repeating the text as needed. Returns how many differ. */
static size_t number_words(const char *path, int32_t *indices) {
  FILE *const file = fopen(path, "r");
  require(file, "cannot open the text");
  word *const words = host_array(LOOKUPS * sizeof *words), *next = words;
  void *tree = NULL;
  size_t count = 0, letters = 0;
  for (int c = 0; c != EOF && count < LOOKUPS;) {
    c = getc(file);
    if (isalpha(c)) {
      if (letters < sizeof next->text - 1) next->text[letters++] = (char)tolower(c);
    } else if (letters) {
      next->text[letters] = '\0';
      next->number = (int32_t)(next - words);
      const word *const known = *(word **)tsearch(next, &tree, compare_words);
      indices[count++] = known->number;
      next += known == next;
      letters = 0;
    }
  }
  fclose(file);
  while (tree) tdelete(*(word **)tree, &tree, compare_words);
  require(count > 0, "the text has no words");
  for (size_t i = count; i < LOOKUPS; i++) indices[i] = indices[i - count];
  return (size_t)(next - words);
}

static float weight(size_t row, size_t column) { return (float)row + (float)column / (float)WIDTH; }

static void check_values(emd_addr result, const int32_t *indices, size_t lookups) {
  float *const values = host_array(lookups * WIDTH * sizeof(float));
  check(emd_read(stream, result, values, lookups * WIDTH * sizeof(float)));
  check(emd_stream_synchronize(stream, EMD_FOREVER));
  for (size_t i = 0; i < lookups * WIDTH; i++)
    require(values[i] == weight((size_t)indices[i / WIDTH], i % WIDTH), "a value is wrong");
  check(emd_free(device, (emd_addr)values));
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double print_counts(emd_profile profile, uint64_t index, const char *pattern) {
  emd_kernel_record l2 = {.struct_size = sizeof l2};
  check(emd_profile_get_record(profile, index, EMD_FOREVER, &l2));
  printf("%-12s %9" PRIu64 " %13" PRIu64 " %16.1f %8.1f%% %18" PRIu64 "\n", pattern, l2.requests, l2.load_sectors,
         (double)l2.load_sectors / (double)l2.requests, 100 * l2.hit_rate, l2.dram_read_sectors);
  return (double)l2.load_sectors;
}

int main(int argc, char **argv) {
  emd_device_info info = {.struct_size = sizeof info};
  check(emd_device_create("atlas-350", &device));
  check(emd_device_get_info(device, &info));
  stream = info.stream;

  int32_t *const indices = host_array(LOOKUPS * sizeof *indices);
  const size_t words = number_words(argc > 1 ? argv[1] : "/usr/share/common-licenses/GPL-3", indices);
  const size_t cells = words * WIDTH, profiled_cells = PROFILED_LOOKUPS * WIDTH;
  float *const rows = host_array(cells * sizeof(float)), *const columns = host_array(cells * sizeof(float));
  for (size_t w = 0; w < words; w++)
    for (size_t j = 0; j < WIDTH; j++) rows[w * WIDTH + j] = columns[j * words + w] = weight(w, j);
  const emd_addr table = device_array(rows, cells * sizeof(float));
  const emd_addr index = device_array(indices, LOOKUPS * sizeof *indices);
  const emd_addr result = device_array(NULL, LOOKUPS * WIDTH * sizeof(float));

  double best = 1e9;
  for (int run = 0; run < 3; run++) {
    const double start = seconds();
    check(emd_launch_gather(stream, EMD_TYPE_FLOAT, result, table, words, WIDTH, EMD_TYPE_INT, index, LOOKUPS));
    check(emd_stream_synchronize(stream, EMD_FOREVER));
    if (seconds() - start < best) best = seconds() - start;
  }
  check_values(result, indices, LOOKUPS);
  char isa[16];
  check(emd_setting_get("isa", isa, sizeof isa));
  printf("%zu look-ups of %zu floats among %zu words on %s: all values right\n", LOOKUPS, WIDTH, words, info.profile);
  printf("instruction set %s, %.1f GB/s\n\n", isa, (double)(LOOKUPS * (2 * WIDTH + 1) * 4) / best / 1e9);

  int32_t *const cell_indices = host_array(profiled_cells * sizeof *cell_indices);
  for (size_t i = 0; i < profiled_cells; i++) cell_indices[i] = (int32_t)(i % WIDTH * words) + indices[i / WIDTH];
  const emd_addr transposed = device_array(columns, cells * sizeof(float));
  const emd_addr cell_index = device_array(cell_indices, profiled_cells * sizeof *cell_indices);
  const emd_addr second = device_array(NULL, profiled_cells * sizeof(float));
  emd_profile profile;
  check(emd_profile_start(device, &profile));
  check(emd_launch_gather(stream, EMD_TYPE_FLOAT, result, table, words, WIDTH, EMD_TYPE_INT, index, PROFILED_LOOKUPS));
  check(emd_launch_gather(stream, EMD_TYPE_FLOAT, second, transposed, cells, 1, EMD_TYPE_INT, cell_index,
                          profiled_cells));
  check(emd_profile_stop(profile));
  check_values(result, indices, PROFILED_LOOKUPS);
  check_values(second, indices, PROFILED_LOOKUPS);

  puts("pattern       requests  load sectors  sectors/request  hit rate  DRAM read sectors");
  const double by_rows = print_counts(profile, 0, "row-major"), by_columns = print_counts(profile, 1, "column-major");
  printf("Column-major loads %.1f times the sectors: a warp's 32 floats lie in 32 sectors, where a row keeps them in "
         "one.\n",
         by_columns / by_rows);
  check(emd_device_destroy(device));
}
