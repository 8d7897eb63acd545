/** Describes views to the native library, and calls it. Not part of the API. */
@NullMarked
package io.tilefold.bridge;

import org.jspecify.annotations.NullMarked;
