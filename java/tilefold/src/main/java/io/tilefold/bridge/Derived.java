package io.tilefold.bridge;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Elements that one {@link Step} makes of others, when a call reads them. {@link Steps} checks it.
 */
final class Derived extends Elements {
  private static final int MAX_SOURCES = 16;
  private static final int MAX_STEPS = 64;

  private final Step step;
  private final Elements first;
  private final @Nullable Elements second;
  private final long[] words;
  private final int sources;
  private final int steps;

  Derived(
      Step step,
      ElementType type,
      long[] shape,
      Elements first,
      @Nullable Elements second,
      long... words) {
    super(type, shape, Layout.checkedSize(shape), first.device);
    if (second != null) {
      Device.checkSame(device, second.device, step.method);
    }
    this.step = step;
    this.first = first;
    this.second = second;
    this.words = words;
    sources = first.sources() + (second == null ? 0 : second.sources());
    steps = 1 + first.steps() + (second == null ? 0 : second.steps());
    checkLimit(sources, MAX_SOURCES, " stored views");
    checkLimit(steps, MAX_STEPS, " steps");
  }

  @Override
  public boolean mayBeAbsent() {
    boolean isSecondMasked = second != null && second.mayBeAbsent();
    switch (step) {
      case WHERE:
      case SKIP_NAN:
        return true;
      case PRESENT:
        return false;
      case OR_ELSE:
        return isSecondMasked && first.mayBeAbsent();
      default:
        return isSecondMasked || first.mayBeAbsent();
    }
  }

  @Override
  int sources() {
    return sources;
  }

  @Override
  int steps() {
    return steps;
  }

  @Override
  void addLayouts(List<Layout> layouts) {
    int start = layouts.size();
    first.addLayouts(layouts);
    if (step == Step.TAKE) {
      layouts.subList(start, layouts.size()).replaceAll(table -> table.fixed((int) words[0]));
    }
    if (second != null) {
      second.addLayouts(layouts);
    }
    layouts.subList(start, layouts.size()).replaceAll(layout -> layout.stretched(shape));
  }

  @Override
  void describe(Description description) {
    first.describe(description);
    if (second != null) {
      second.describe(description);
    }
    description.add(step.tag(), words);
  }

  private static void checkLimit(int count, int limit, String what) {
    if (count > limit) {
      throw new IllegalArgumentException(
          count + what + " pass the limit of " + limit + " in one derived view, each use counted");
    }
  }
}
