package io.reliablemessaging.benchmark.report;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.web.util.HtmlUtils;

/** The ratios as an SVG bar chart. Bars start at the best peer's figure, on a logarithmic scale. */
public final class Chart {
  private static final int WIDTH = 760;
  private static final int PLOT_LEFT = 170;
  private static final int PLOT_RIGHT = 690;
  private static final int ROW = 22;

  private final StringBuilder shapes = new StringBuilder();
  private final double lowest;
  private final double highest;
  private int top = ROW;

  private Chart(List<Ratio> ratios) {
    lowest = Math.min(0.5, ratios.stream().mapToDouble(Ratio::value).min().orElse(1));
    highest =
        Math.max(
            2,
            ratios.stream()
                .mapToDouble(
                    ratio ->
                        Math.max(ratio.value(), Objects.requireNonNullElse(ratio.target(), 1.0)))
                .max()
                .orElse(1));
  }

  public static String of(Results results) {
    List<Comparison> comparisons =
        Stream.concat(Comparison.MAIN.stream(), Comparison.OTHERS.stream()).toList();
    Chart chart =
        new Chart(
            comparisons.stream()
                .flatMap(comparison -> comparison.ratios(results).stream())
                .toList());
    chart.add(
        "<text x='10' y='%d' fill='#555'>Multiples of the best peer, on a logarithmic scale. A black tick is the target; an orange bar misses it.</text>",
        ROW);
    comparisons.forEach(
        comparison -> chart.section(comparison.title(), comparison.ratios(results)));
    return String.format(
        Locale.ROOT,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>%n"
            + "<title>Speed as a multiple of the best peer</title>%n<rect width='100%%' height='100%%' fill='white'/>%n%s</svg>%n",
        WIDTH,
        chart.top + ROW,
        chart.shapes);
  }

  private void section(String title, List<Ratio> ratios) {
    if (ratios.isEmpty()) {
      return;
    }
    top += ROW * 3 / 2;
    add(
        "<text x='10' y='%d' font-weight='bold'>%s</text>",
        top, HtmlUtils.htmlEscape(title, "UTF-8"));
    top += ROW / 3;
    add(
        "<rect x='%.1f' y='%d' width='1' height='%d' fill='#999'/>",
        position(1), top, ratios.size() * ROW);
    ratios.forEach(this::bar);
  }

  private void bar(Ratio ratio) {
    double end = position(ratio.value());
    add(
        "<text x='%d' y='%d' text-anchor='end'>%s</text>",
        PLOT_LEFT - 10, top + 15, HtmlUtils.htmlEscape(ratio.ours().figure().name(), "UTF-8"));
    add(
        "<rect x='%.1f' y='%d' width='%.1f' height='14' fill='%s'/>",
        Math.min(end, position(1)),
        top + 4,
        Math.abs(end - position(1)),
        ratio.missesTarget() ? "#d9822b" : "#2b6cb0");
    if (ratio.target() != null) {
      add("<rect x='%.1f' y='%d' width='2' height='20'/>", position(ratio.target()) - 1, top + 1);
    }
    add(
        "<text x='%d' y='%d' text-anchor='end'>%s</text>",
        WIDTH - 10, top + 15, Ratio.format(ratio.value()));
    top += ROW;
  }

  private double position(double multiple) {
    return PLOT_LEFT
        + (PLOT_RIGHT - PLOT_LEFT) * Math.log(multiple / lowest) / Math.log(highest / lowest);
  }

  private void add(String shape, Object... values) {
    shapes.append(String.format(Locale.ROOT, shape, values)).append('\n');
  }
}
