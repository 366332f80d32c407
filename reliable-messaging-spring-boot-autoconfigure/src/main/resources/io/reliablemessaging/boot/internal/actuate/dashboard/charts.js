import {h} from './dom.js';
import {clock, compact, duration} from './format.js';

const HEIGHT = 150;
const SHORTEST_WINDOW_S = 30;
const CHARTS = [
  {title: 'Depth', format: compact, least: 4,
    series: [['pending', 'Pending', 'accent'], ['delayed', 'Delayed', 'warn'], ['inFlight', 'In flight', 'good']]},
  {title: 'Messages a second', format: compact, least: 2,
    series: [['sends', 'Sent', 'accent'], ['acknowledgements', 'Acknowledged', 'good'], ['redeliveries', 'Redelivered', 'bad']]},
  {title: 'Oldest message', format: duration, least: 2,
    series: [['oldestPendingSeconds', 'Pending', 'accent'], ['oldestInFlightSeconds', 'In flight', 'good']]},
];

// A function, so that each draw picks up the current theme.
const colour = (name, alpha = '') => () =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim() + alpha;

function span(times) {
  const to = times.at(-1) ?? Date.now() / 1000;
  return [Math.min(times[0] ?? to, to - SHORTEST_WINDOW_S), to];
}

function options({format, least, series}) {
  const axis = {stroke: colour('muted'), font: '11px Inter, system-ui, sans-serif', ticks: {show: false}};
  return {
    width: 300,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: {show: false},
    cursor: {y: false, drag: {x: false}, points: {size: 7}},
    scales: {
      x: {range: ({data: [times]}) => span(times)},
      y: {range: (_, low, high) => [0, Math.max(least, high * 1.1)]},
    },
    axes: [
      {...axis, size: 24, space: 90, grid: {show: false}, values: (_, times) => times.map(time => clock(time * 1000))},
      {...axis, size: 50, space: 30, grid: {stroke: colour('line'), width: 1}, values: (_, values) => values.map(format)},
    ],
    series: [{}, ...series.map(([, label, tone], index) => ({
      label, width: 2, stroke: colour(tone), fill: index === 0 ? colour(tone, '22') : undefined,
      points: {show: plot => plot.data[0].length === 1, size: 6, fill: colour(tone)},
    }))],
  };
}

function chart(spec) {
  const values = spec.series.map(() => h('b'));
  const canvas = h('div.plot', {role: 'img', 'aria-label': `${spec.title}, over time`});
  const showValues = plot => values.forEach((value, index) => {
    const figure = plot.data[index + 1]?.at(plot.cursor.idx ?? -1);
    value.textContent = figure == null ? '' : spec.format(figure);
  });
  const plot = new uPlot({...options(spec), hooks: {setCursor: [showValues], draw: [showValues]}}, [[]], canvas);
  const sizes = new ResizeObserver(() => plot.setSize({width: canvas.clientWidth, height: HEIGHT}));
  sizes.observe(canvas);
  return {
    element: h('section.card.chart', h('h2', spec.title), canvas,
      h('div.legend', spec.series.map(([, label, tone], index) => h(`span.${tone}`, label, values[index])))),
    update: samples => plot.setData(['time', ...spec.series.map(([figure]) => figure)]
      .map(figure => samples.map(sample => sample[figure]))),
    close() {
      sizes.disconnect();
      plot.destroy();
    },
  };
}

/** Depth, rates and age, side by side. */
export function charts() {
  const all = CHARTS.map(chart);
  return {
    element: h('div.columns.charts', all.map(each => each.element)),
    update: samples => all.forEach(each => each.update(samples)),
    close: () => all.forEach(each => each.close()),
  };
}

/** A line small enough for a table row, from values that are not negative. */
export function sparkline(values) {
  const svg = tag => document.createElementNS('http://www.w3.org/2000/svg', tag);
  const top = 1.25 * Math.max(1, ...values);
  const step = 90 / Math.max(1, values.length - 1);
  const line = svg('polyline');
  line.setAttribute('points', values.map((value, index) => `${index * step},${20 - 18 * value / top}`).join(' '));
  const picture = svg('svg');
  picture.setAttribute('viewBox', '0 0 90 22');
  picture.setAttribute('aria-hidden', 'true');
  picture.classList.add('spark', values.some(Boolean) ? 'accent' : 'flat');
  picture.append(line);
  return picture;
}
