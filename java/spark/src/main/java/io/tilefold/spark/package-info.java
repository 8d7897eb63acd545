/** Exact sums, means and variances for Apache Spark, which do not change with the partitioning. */
@NullMarked
package io.tilefold.spark;

import org.jspecify.annotations.NullMarked;
