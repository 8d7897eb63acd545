package io.tilefold.bridge;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Derived elements in another shape. The library shapes their stored views, and this class follows
 * those only to refuse what can't be done. Shaping counts toward no limit.
 */
final class Shaped extends Elements {
  private final Elements base;

  /** The tag of each step, and then its words. */
  private final List<long[]> changes;

  private final List<Layout> layouts;

  private Shaped(Elements base, List<long[]> changes, List<Layout> layouts) {
    super(base.type, layouts.get(0).shape, layouts.get(0).size, base.device);
    this.base = base;
    this.changes = changes;
    this.layouts = layouts;
  }

  /** Takes a {@code step} with these {@code words}, which does {@code change} to a layout. */
  static Shaped of(Elements elements, UnaryOperator<Layout> change, Step step, long... words) {
    List<Layout> layouts = new ArrayList<>();
    elements.addLayouts(layouts);
    layouts.replaceAll(change);
    Shaped before = elements instanceof Shaped ? (Shaped) elements : null;
    List<long[]> changes = new ArrayList<>(before == null ? List.of() : before.changes);
    long[] entry = new long[1 + words.length];
    entry[0] = step.tag();
    System.arraycopy(words, 0, entry, 1, words.length);
    // A range of a range is one range, so a view that slides in a loop doesn't grow.
    for (int i = changes.size() - 1;
        step == Step.RANGE && i >= 0 && changes.get(i)[0] == entry[0];
        i--) {
      if (changes.get(i)[1] == entry[1]) {
        long from = changes.remove(i)[2];
        entry[2] += from;
        entry[3] += from;
      }
    }
    changes.add(entry);
    return new Shaped(before == null ? elements : before.base, changes, layouts);
  }

  @Override
  public boolean mayBeAbsent() {
    return base.mayBeAbsent();
  }

  @Override
  int sources() {
    return base.sources();
  }

  @Override
  int steps() {
    return base.steps();
  }

  @Override
  void addLayouts(List<Layout> all) {
    all.addAll(layouts);
  }

  @Override
  void describe(Description description) {
    base.describe(description);
    for (long[] change : changes) {
      description.add((int) change[0], Arrays.copyOfRange(change, 1, change.length));
    }
  }
}
