/** Medians, ratios and targets, as Markdown and as a chart. */
@NullMarked
package io.reliablemessaging.benchmark.report;

import org.jspecify.annotations.NullMarked;
