import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.emdev.Device;
import org.emdev.DeviceArray;
import org.emdev.Emdev;
import org.emdev.KernelRecord;
import org.emdev.Kernels;
import org.emdev.Profile;
import org.emdev.Type;

/**
 * Looks up an embedding row for each word of a text, and shows why the table's layout matters to
 * the L2 cache.
 *
 * <p>Usage: {@code java -cp build/java/emdev.jar examples/java/Embedding.java [TEXT_FILE]}
 */
public final class Embedding {
  private static final int ROW = 64;
  private static final int LOOKUPS = 1 << 20;
  private static final int PROFILED_LOOKUPS = 1 << 16;

  private Embedding() {}

  public static void main(String[] args) {
    Path path = Path.of(args.length > 0 ? args[0] : "/usr/share/common-licenses/GPL-3");
    int[] text = readWords(path);
    int vocabulary = Arrays.stream(text).max().orElse(-1) + 1;
    if (vocabulary == 0) {
      throw exit(path + " has no words");
    }
    System.out.printf("%s: %d words, %d distinct%n", path, text.length, vocabulary);

    int[] words = new int[LOOKUPS];
    Arrays.setAll(words, i -> text[i % text.length]);
    float[] rowMajor = new float[vocabulary * ROW];
    float[] columnMajor = new float[vocabulary * ROW];
    for (int word = 0; word < vocabulary; word++) {
      for (int j = 0; j < ROW; j++) {
        rowMajor[word * ROW + j] = columnMajor[j * vocabulary + word] = entry(word, j);
      }
    }
    try (Device device = new Device("atlas-350")) {
      DeviceArray table = device.array(rowMajor);
      timeLookup(device, table, words);
      compareLayouts(
          device, table, device.array(columnMajor), Arrays.copyOf(words, PROFILED_LOOKUPS));
    }
  }

  /** Numbers the words by first appearance. */
  private static int[] readWords(Path path) {
    Map<String, Integer> numbers = new HashMap<>();
    try {
      return Pattern.compile("[A-Za-z]+")
          .matcher(Files.readString(path, StandardCharsets.ISO_8859_1))
          .results()
          .map(word -> word.group().toLowerCase(Locale.ROOT))
          .mapToInt(word -> numbers.computeIfAbsent(word, unseen -> numbers.size()))
          .toArray();
    } catch (IOException e) {
      throw exit("cannot read " + path + ": " + e);
    }
  }

  private static float entry(int word, int j) {
    return word + (float) j / ROW;
  }

  private static void timeLookup(Device device, DeviceArray table, int[] words) {
    try (DeviceArray index = device.array(words);
        DeviceArray rows = device.empty(Type.FLOAT, (long) words.length * ROW)) {
      long best = Long.MAX_VALUE;
      for (int run = 0; run < 3; run++) {
        long start = System.nanoTime();
        Kernels.gather(rows, table, index, ROW);
        device.synchronize();
        best = Math.min(best, System.nanoTime() - start);
      }
      check(rows, words);
      System.out.printf(
          "%d rows of %d floats, all correct: %.1f GB/s with %s%n%n",
          words.length, ROW, (2.0 * rows.bytes() + index.bytes()) / best, Emdev.get("isa"));
    }
  }

  private static void compareLayouts(
      Device device, DeviceArray rowMajor, DeviceArray columnMajor, int[] words) {
    int vocabulary = (int) (rowMajor.length() / ROW);
    // Both launches take an index per element, so that only the layout differs.
    int[] inRows = new int[words.length * ROW];
    int[] inColumns = new int[inRows.length];
    Arrays.setAll(inRows, i -> words[i / ROW] * ROW + i % ROW);
    Arrays.setAll(inColumns, i -> i % ROW * vocabulary + words[i / ROW]);
    DeviceArray byRow = device.empty(Type.FLOAT, inRows.length);
    DeviceArray byColumn = device.empty(Type.FLOAT, inRows.length);
    List<KernelRecord> kernels;
    try (Profile profile = device.profile()) {
      Kernels.gather(byRow, rowMajor, device.array(inRows));
      Kernels.gather(byColumn, columnMajor, device.array(inColumns));
      kernels = profile.kernels();
    }
    check(byRow, words);
    check(byColumn, words);

    System.out.println(
        "pattern         requests  load sectors  sectors/request  hit rate  DRAM read sectors");
    printTraffic("row-major", kernels.get(0));
    printTraffic("column-major", kernels.get(1));
    System.out.printf(
        "%nColumn-major loads %.1fx the sectors: a warp's 32 floats are in 32 different sectors,"
            + " not side by side in one.%n",
        (double) kernels.get(1).loadSectors() / kernels.get(0).loadSectors());
    System.out.println(
        "Its higher hit rate is no gain: it only asks for the same data more often.");
  }

  private static void printTraffic(String pattern, KernelRecord l2) {
    System.out.printf(
        "%-14s%10d%14d%17.2f%9.1f%%%19d%n",
        pattern,
        l2.requests(),
        l2.loadSectors(),
        l2.sectorsPerRequest(),
        100 * l2.hitRate(),
        l2.dramReadSectors());
  }

  /** Reads a row range at a time, which suits a small heap. */
  private static void check(DeviceArray rows, int[] words) {
    float[] values = new float[1024 * ROW];
    for (int first = 0; first < rows.length(); first += values.length) {
      rows.slice(first, values.length).read(values);
      for (int i = 0; i < values.length; i++) {
        if (values[i] != entry(words[(first + i) / ROW], i % ROW)) {
          throw exit("the look-up gave a wrong value at element " + (first + i));
        }
      }
    }
  }

  private static Error exit(String message) {
    System.err.println(message);
    System.exit(1);
    return new AssertionError();
  }
}
