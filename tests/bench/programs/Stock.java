import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** A workload for perf: code that the JIT compiles while it runs. */
public final class Stock {
    private Stock() {}

    private static int count(int seed, int depth) {
        if (depth > 0) {
            return count(seed * 31, depth - 1) + 1;
        }
        Map<String, Integer> shelves = new HashMap<>();
        IntStream.range(0, 1000).forEach(item -> shelves.merge("shelf" + (item ^ seed) % 300, 1, Integer::sum));
        return shelves.keySet().stream().sorted().mapToInt(String::length).sum();
    }

    public static void main(String[] arguments) {
        long deadline = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
        int sum = 0;
        for (int round = 0; System.nanoTime() < deadline; round++) {
            sum += count(round, round % 20);
        }
        System.out.println(sum);
    }
}
