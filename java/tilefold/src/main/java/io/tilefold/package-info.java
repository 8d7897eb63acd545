/**
 * Reductions, scans, matrix products, statistics, sorting and folds by key that give the same bits
 * for the same input: on any thread count, instruction set, alignment and memory layout, and in any
 * batch. Only a NaN's payload may differ.
 *
 * <p>{@link io.tilefold.Reduce}, {@link io.tilefold.Stats}, {@link io.tilefold.Normalize}, {@link
 * io.tilefold.Scan}, {@link io.tilefold.Rolling}, {@link io.tilefold.Sort}, {@link
 * io.tilefold.Scatter} and {@link io.tilefold.Compact} hold static methods that any number of
 * threads may call. Common calls take plain arrays. The general forms take a {@link
 * io.tilefold.View} of an array or buffer. {@link io.tilefold.GroupBy} computes many folds by key
 * in one pass.
 *
 * <h2 id="rules">Rules for views</h2>
 *
 * <ul>
 *   <li><b>Rows.</b> Segments, scatter and compaction work along the first axis. With more axes,
 *       whole rows move, or combine element by element. Indices, offsets and counts have one axis,
 *       of any integer type.
 *   <li><b>Outputs.</b> An output has the result's shape, or one axis with as many elements. Its
 *       elements must be distinct: each stride, in order of size, must step past all that the
 *       smaller ones span. Only {@code copyTo} and {@code Compact.filter} write masks.
 *   <li><b>Widening.</b> In reductions, scans and scatter, each value is converted to the output's
 *       type, and the arithmetic happens there. That type is the input's, a wider integer type,
 *       {@code double}, or {@code float} for bytes, shorts and masks.
 *   <li><b>Axes.</b> A negative axis counts from the end.
 *   <li><b>In place.</b> An output that shares memory with an input gets the result of reading
 *       every input first. This holds for plain arrays too. {@code copyTo}, scans and {@code
 *       Normalize} need no copy for that if every operand that overlaps the output is those very
 *       elements, and not gathered. Two mappings of one file can't be seen to overlap.
 * </ul>
 *
 * <h2 id="errors">Errors</h2>
 *
 * <p>A call that throws has changed no output. Any computation may throw:
 *
 * <ul>
 *   <li>{@link java.lang.NullPointerException} for a null argument or element;
 *   <li>{@link java.lang.IndexOutOfBoundsException} for an index, range, offset or stride that
 *       leaves its array;
 *   <li>{@link java.lang.IllegalArgumentException} for types, shapes, lengths or axes that don't
 *       fit, decreasing offsets, a negative count or size, or a bad {@linkplain
 *       io.tilefold.Tilefold setting};
 *   <li>{@link java.nio.ReadOnlyBufferException} for a read-only output;
 *   <li>{@link java.lang.OutOfMemoryError} when native memory runs out;
 *   <li>{@link java.lang.UnsatisfiedLinkError} when the native library can't be loaded.
 * </ul>
 *
 * <p>If another thread changes an argument during a call, the output's elements are unspecified,
 * but nothing outside them is written. Never free or unmap memory that a running call uses, and
 * never truncate a file that is mapped beneath a view: the JVM would crash.
 */
@NullMarked
package io.tilefold;

import org.jspecify.annotations.NullMarked;
