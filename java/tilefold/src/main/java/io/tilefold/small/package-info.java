/**
 * Java loops for the commonest calls on a few elements of plain arrays, which end sooner than a
 * native call could. They give its bits. Whatever they don't take, mistakes included, goes to the
 * bridge. Not part of the API.
 */
@NullMarked
package io.tilefold.small;

import org.jspecify.annotations.NullMarked;
