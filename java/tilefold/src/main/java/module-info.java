/**
 * Reductions, scans, matrix products, statistics, sorting and folds by key that give the same bits
 * on any thread count and CPU.
 *
 * <p>On JDK 24 and later, run with {@code --enable-native-access=io.tilefold}.
 */
module io.tilefold {
  requires static java.management;
  requires static org.jspecify;

  exports io.tilefold;
}
