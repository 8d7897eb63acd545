/** Finds the native library, unpacks it and loads it. Not part of the API. */
@NullMarked
package io.tilefold.loader;

import org.jspecify.annotations.NullMarked;
