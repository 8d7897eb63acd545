package io.tilefold.bench.compare;

import io.tilefold.bench.Case;
import io.tilefold.bench.Contender;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.Paint;
import java.awt.Rectangle;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import javax.imageio.ImageIO;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.AxisSpace;
import org.jfree.chart.axis.CategoryAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.labels.ItemLabelAnchor;
import org.jfree.chart.labels.ItemLabelPosition;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.chart.ui.HorizontalAlignment;
import org.jfree.chart.ui.RectangleInsets;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.category.CategoryDataset;
import org.jfree.data.category.DefaultCategoryDataset;

/** Draws a table as a grid of bar charts, one for each case, with the fastest contender on top. */
final class Chart {
  private static final int COLUMNS = 2;
  private static final int PANEL_WIDTH = 460;
  private static final int BAR_HEIGHT = 19;
  private static final int TITLE_HEIGHT = 40;
  private static final int LABEL_WIDTH = 112;
  private static final int HEADER_HEIGHT = 56;

  /** Pixels for each unit above, so that the picture is sharp on a dense screen. */
  private static final int SCALE = 2;

  private static final Color OURS = new Color(0x0b6bcb);
  private static final Color PEER = new Color(0xa8b0b9);
  private static final Color TEXT = new Color(0x24292f);
  private static final Font PLAIN = new Font(Font.SANS_SERIF, Font.PLAIN, 12);
  private static final Font BOLD = new Font(Font.SANS_SERIF, Font.BOLD, 13);

  private record Bar(Contender contender, double nanos) {}

  private Chart() {}

  static void write(List<Case<?>> cases, Results results, String subtitle, Path file)
      throws IOException {
    List<List<Bar>> panels = cases.stream().map(work -> bars(work, results)).toList();
    int[] rowTops = new int[(cases.size() + COLUMNS - 1) / COLUMNS + 1];
    rowTops[0] = HEADER_HEIGHT;
    for (int i = 0; i < panels.size(); i++) {
      int row = i / COLUMNS;
      rowTops[row + 1] = Math.max(rowTops[row + 1], rowTops[row] + height(panels.get(i)));
    }

    int width = COLUMNS * PANEL_WIDTH;
    int height = rowTops[rowTops.length - 1];
    BufferedImage image =
        new BufferedImage(width * SCALE, height * SCALE, BufferedImage.TYPE_INT_RGB);
    Graphics2D canvas = image.createGraphics();
    canvas.scale(SCALE, SCALE);
    canvas.setRenderingHint(
        RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
    canvas.setBackground(Color.WHITE);
    canvas.clearRect(0, 0, width, height);
    canvas.setColor(TEXT);
    canvas.setFont(BOLD.deriveFont(16f));
    canvas.drawString("Speed on a million floats: longer is faster", 12, 24);
    canvas.setFont(PLAIN);
    canvas.drawString("Each bar is labelled with the time of one call. " + subtitle, 12, 43);
    for (int i = 0; i < panels.size(); i++) {
      List<Bar> bars = panels.get(i);
      Rectangle area =
          new Rectangle(i % COLUMNS * PANEL_WIDTH, rowTops[i / COLUMNS], PANEL_WIDTH, height(bars));
      panel(cases.get(i).name(), bars).draw(canvas, area);
    }
    canvas.dispose();
    ImageIO.write(image, "png", file.toFile());
  }

  private static List<Bar> bars(Case<?> work, Results results) {
    return work.contenders().stream()
        .filter(contender -> contender.role().givesTheResult())
        .flatMap(contender -> results.get(contender).map(t -> new Bar(contender, t)).stream())
        .sorted(Comparator.comparingDouble(Bar::nanos))
        .toList();
  }

  private static int height(List<Bar> bars) {
    return TITLE_HEIGHT + bars.size() * BAR_HEIGHT;
  }

  private static JFreeChart panel(String title, List<Bar> bars) {
    DefaultCategoryDataset callsPerSecond = new DefaultCategoryDataset();
    bars.forEach(bar -> callsPerSecond.addValue(1e9 / bar.nanos(), title, bar.contender().title()));

    CategoryAxis names = new CategoryAxis();
    names.setTickLabelFont(PLAIN);
    names.setTickLabelPaint(TEXT);
    names.setTickMarksVisible(false);
    names.setAxisLineVisible(false);
    names.setLowerMargin(0);
    names.setUpperMargin(0);
    names.setMaximumCategoryLabelWidthRatio(1);
    NumberAxis speed = new NumberAxis();
    speed.setVisible(false);
    speed.setUpperMargin(0.25);

    CategoryPlot plot = new CategoryPlot(callsPerSecond, names, speed, renderer(bars));
    plot.setOrientation(PlotOrientation.HORIZONTAL);
    plot.setOutlineVisible(false);
    plot.setRangeGridlinesVisible(false);
    AxisSpace labelSpace = new AxisSpace();
    labelSpace.setLeft(LABEL_WIDTH);
    plot.setFixedDomainAxisSpace(labelSpace);

    JFreeChart chart = new JFreeChart(title, BOLD, plot, false);
    chart.setBackgroundPaint(Color.WHITE);
    chart.setPadding(new RectangleInsets(6, 10, 4, 0));
    chart.getTitle().setPaint(TEXT);
    chart.getTitle().setHorizontalAlignment(HorizontalAlignment.LEFT);
    return chart;
  }

  private static BarRenderer renderer(List<Bar> bars) {
    BarRenderer renderer =
        new BarRenderer() {
          @Override
          public Paint getItemPaint(int series, int index) {
            return bars.get(index).contender().role().runsTilefold() ? OURS : PEER;
          }
        };
    renderer.setBarPainter(new StandardBarPainter());
    renderer.setShadowVisible(false);
    renderer.setDefaultItemLabelsVisible(true);
    renderer.setDefaultItemLabelFont(PLAIN);
    renderer.setDefaultItemLabelPaint(TEXT);
    renderer.setDefaultPositiveItemLabelPosition(
        new ItemLabelPosition(ItemLabelAnchor.OUTSIDE3, TextAnchor.CENTER_LEFT));
    renderer.setDefaultItemLabelGenerator(
        new StandardCategoryItemLabelGenerator() {
          @Override
          public String generateLabel(CategoryDataset dataset, int series, int index) {
            return Format.time(bars.get(index).nanos());
          }
        });
    return renderer;
  }
}
