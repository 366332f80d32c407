// The application keeps no history: charts show what this page has seen.

const KEPT_SAMPLES = 450;
const SUMMED = ['pending', 'delayed', 'inFlight', 'deletePending', 'sends', 'acknowledgements', 'redeliveries'];
const OLDEST = ['oldestPendingSeconds', 'oldestInFlightSeconds'];

let byQueue = new Map();
let ofAll = [];

/** Adds up the working queues. Dead letters would drown them, so they are a figure of their own. */
export function totals(queues) {
  const working = queues.filter(queue => queue.kind !== 'dead-letter');
  const sum = (rows, figure) => rows.reduce((total, row) => total + row[figure], 0);
  return Object.fromEntries([
    ...[...SUMMED, 'consumers'].map(figure => [figure, sum(working, figure)]),
    ...OLDEST.map(figure => [figure, Math.max(0, ...working.map(queue => queue[figure]))]),
    ['deadLetters', sum(queues.filter(queue => queue.kind === 'dead-letter'), 'pending')],
  ]);
}

function append(samples, figures) {
  const sample = {time: Date.now() / 1000};
  for (const figure of [...SUMMED, ...OLDEST]) sample[figure] = figures[figure] ?? null;
  if (samples.push(sample) > KEPT_SAMPLES) samples.shift();
  return samples;
}

export function record(queues) {
  append(ofAll, totals(queues));
  byQueue = new Map(queues.map(queue => [queue.name, append(byQueue.get(queue.name) ?? [], queue)]));
}

/** Breaks the lines, which would otherwise run smoothly through a time of which nothing is known. */
export function recordGap() {
  for (const samples of [ofAll, ...byQueue.values()]) {
    if (samples.at(-1)?.pending != null) append(samples, {});
  }
}

export function forget() {
  [ofAll, byQueue] = [[], new Map()];
}

export const samplesOfAll = () => ofAll;
export const samplesOf = name => byQueue.get(name) ?? [];
