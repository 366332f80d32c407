package io.reliablemessaging.benchmark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import java.io.StringReader;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ReportTest {
  private final Results results = new Results();
  private final Options options = new CommandLine().options();

  @Test
  void ourMedianIsComparedWithTheBestPeerOfItsClass() {
    add(Provider.EMBEDDED, Acknowledge.DEFAULT, "fanin", Unit.RATE, 900, 100, 500);
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "fanin", Unit.RATE, 100, 90, 300);
    add(Provider.ACTIVEMQ, Acknowledge.CLIENT, "fanin", Unit.RATE, 50, 50, 50);
    add(Provider.ARTEMIS_TCP, Acknowledge.CLIENT, "fanin", Unit.RATE, 400, 400, 400);

    assertThat(MarkdownReport.of(results, options))
        .contains("| fanin | 500/s | artemis | 100/s | 5.00x | 4.00x, met |");
  }

  @Test
  void aLongerTimeIsARatioUnderOne() {
    add(Provider.EMBEDDED, Acknowledge.DEFAULT, "latency p50", Unit.MICROSECONDS, 200);
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "latency p50", Unit.MICROSECONDS, 300);
    add(Provider.ACTIVEMQ, Acknowledge.CLIENT, "latency p50", Unit.MICROSECONDS, 100);

    assertThat(MarkdownReport.of(results, options))
        .contains("| activemq | 100 µs | 0.50x | 1.00x, **missed** |");
  }

  @Test
  void aPeerIsReportedInTheModeThatWonItsFirstRound() {
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "drain", Unit.RATE, 100);
    add(Provider.ARTEMIS, Acknowledge.TRANSACTED, "drain", Unit.RATE, 200, 300);

    assertThat(results.betterMode(Provider.ARTEMIS, "drain")).contains(Acknowledge.TRANSACTED);
    assertThat(MarkdownReport.of(results, options)).contains("| drain | 250/s (t) |");
  }

  @Test
  void aTargetThatNeedsNoPeerFollowsTheDirectionOfItsUnit() {
    results.add(
        new Sample(
            Provider.EMBEDDED,
            "idle",
            Acknowledge.DEFAULT,
            new Figure("idle CPU", Unit.PERCENT_OF_A_CORE, 4, 3.0)));
    results.add(
        new Sample(
            Provider.EMBEDDED,
            "sweep",
            Acknowledge.DEFAULT,
            new Figure("sweep share", Unit.PERCENT, 75, 70.0)));

    assertThat(MarkdownReport.of(results, options))
        .contains("at most 3.0% of a core, **missed**", "at least 70%, met");
  }

  @Test
  void theChartIsXmlThatShowsEachRatio() throws Exception {
    add(Provider.POSTGRESQL, Acknowledge.DEFAULT, "batch", Unit.RATE, 300);
    add(Provider.ACTIVEMQ_POSTGRESQL, Acknowledge.CLIENT, "batch", Unit.RATE, 20);

    InputSource chart = new InputSource(new StringReader(Chart.of(results, options)));

    assertThat(
            DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(chart)
                .getDocumentElement()
                .getTextContent())
        .contains("PostgreSQL against brokers' JDBC stores", "batch", "15.00x");
  }

  private void add(Provider provider, Acknowledge mode, String name, Unit unit, double... rounds) {
    for (double value : rounds) {
      results.add(new Sample(provider, name, mode, new Figure(name, unit, value, null)));
    }
  }
}
