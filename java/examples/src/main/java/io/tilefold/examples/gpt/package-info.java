/** A GPT-2 language model, in which tilefold does all the arithmetic. */
@NullMarked
package io.tilefold.examples.gpt;

import org.jspecify.annotations.NullMarked;
