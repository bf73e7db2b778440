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
  printf("%s: %zu words, %td distinct\n", path, count, next - words);
  for (size_t i = count; i < LOOKUPS; i++) indices[i] = indices[i - count];
  return (size_t)(next - words);
}

static float weight(size_t row, size_t column) { return (float)row + (float)column / (float)WIDTH; }

/* Element j of word w is at w * word_step + j * column_step. */
static emd_addr make_table(size_t words, size_t word_step, size_t column_step) {
  float *const table = host_array(words * WIDTH * sizeof *table);
  for (size_t w = 0; w < words; w++)
    for (size_t j = 0; j < WIDTH; j++) table[w * word_step + j * column_step] = weight(w, j);
  return device_array(table, words * WIDTH * sizeof *table);
}

static void check_values(emd_addr result, const int32_t *indices, size_t lookups) {
  float *const values = host_array(lookups * WIDTH * sizeof *values);
  check(emd_read(stream, result, values, lookups * WIDTH * sizeof *values));
  check(emd_stream_synchronize(stream, EMD_FOREVER));
  for (size_t i = 0; i < lookups * WIDTH; i++)
    require(values[i] == weight((size_t)indices[i / WIDTH], i % WIDTH), "the look-up gave a wrong value");
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void time_lookup(const int32_t *indices, size_t words) {
  const emd_addr table = make_table(words, WIDTH, 1), index = device_array(indices, LOOKUPS * sizeof *indices);
  const emd_addr rows = device_array(NULL, LOOKUPS * WIDTH * sizeof(float));
  double best = 1e9;
  for (int run = 0; run < 3; run++) {
    const double start = seconds();
    check(emd_launch_gather(stream, EMD_TYPE_FLOAT, rows, table, words, WIDTH, EMD_TYPE_INT, index, LOOKUPS));
    check(emd_stream_synchronize(stream, EMD_FOREVER));
    const double elapsed = seconds() - start;
    if (elapsed < best) best = elapsed;
  }
  check_values(rows, indices, LOOKUPS);
  char isa[16];
  check(emd_setting_get("isa", isa, sizeof isa));
  const double bytes = (double)(LOOKUPS * (2 * WIDTH * sizeof(float) + sizeof *indices));
  printf("%zu rows of %zu floats, all correct: %.1f GB/s with %s\n\n", LOOKUPS, WIDTH, bytes / best / 1e9, isa);
}

/* Takes an index per element, so that only the layout differs between two calls. Returns the load sectors. */
static double profile_layout(const char *name, const int32_t *indices, size_t words, size_t word_step,
                             size_t column_step) {
  const size_t count = PROFILED_LOOKUPS * WIDTH;
  int32_t *const places = host_array(count * sizeof *places);
  for (size_t i = 0; i < count; i++)
    places[i] = (int32_t)((size_t)indices[i / WIDTH] * word_step + i % WIDTH * column_step);
  const emd_addr table = make_table(words, word_step, column_step),
                 index = device_array(places, count * sizeof *places);
  const emd_addr rows = device_array(NULL, count * sizeof(float));

  emd_profile profile;
  emd_kernel_record l2 = {.struct_size = sizeof l2};
  check(emd_profile_start(device, &profile));
  check(emd_launch_gather(stream, EMD_TYPE_FLOAT, rows, table, words * WIDTH, 1, EMD_TYPE_INT, index, count));
  check(emd_profile_get_record(profile, 0, EMD_FOREVER, &l2));
  check(emd_profile_destroy(profile));
  check_values(rows, indices, PROFILED_LOOKUPS);
  printf("%-14s%10" PRIu64 "%14" PRIu64 "%17.2f%9.1f%%%19" PRIu64 "\n", name, l2.requests, l2.load_sectors,
         (double)l2.load_sectors / (double)l2.requests, 100 * l2.hit_rate, l2.dram_read_sectors);
  return (double)l2.load_sectors;
}

int main(int argc, char **argv) {
  check(emd_device_create("atlas-350", &device));
  check(emd_stream_create(device, &stream));
  int32_t *const indices = host_array(LOOKUPS * sizeof *indices);
  const size_t words = number_words(argc > 1 ? argv[1] : "/usr/share/common-licenses/GPL-3", indices);
  time_lookup(indices, words);

  puts("pattern         requests  load sectors  sectors/request  hit rate  DRAM read sectors");
  const double by_row = profile_layout("row-major", indices, words, WIDTH, 1);
  const double by_column = profile_layout("column-major", indices, words, 1, words);
  printf("\nColumn-major loads %.1fx the sectors: a warp's 32 floats are in 32 different sectors, not side by side in "
         "one.\n",
         by_column / by_row);
  puts("Its higher hit rate is no gain: it only asks for the same data more often.");
  check(emd_device_destroy(device));
}
