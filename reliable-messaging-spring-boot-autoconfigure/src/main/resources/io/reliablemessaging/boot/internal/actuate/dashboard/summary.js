import {h, queueLink} from './dom.js';
import {compact, count, duration, plural} from './format.js';
import {samplesOf} from './history.js';

const SLOW_AFTER_S = 30;
const FAILING_SHARE = 0.1;
const RECENT_SAMPLES = 30;
const QUEUES_NAMED = 3;

/** Says in a word how a queue is doing. A lower rank needs attention sooner. */
export function verdict(queue, problems) {
  const has = type => problems.some(problem => problem.type === type && problem.queue === queue.name);
  const deadLetterQueue = queue.kind === 'dead-letter';
  // Retries come in bursts, so one sample would make the verdict flicker.
  const recent = figure => samplesOf(queue.name).slice(-RECENT_SAMPLES).reduce((sum, sample) => sum + sample[figure], 0);
  const verdicts = [
    [!queue.countedAt, 'warn', 'Counting'],
    [has('transfer-stalled'), 'bad', 'Stalled'],
    [queue.blockedProducers > 0, 'bad', 'Full'],
    [queue.paused.length > 0, 'warn', 'Paused'],
    [queue.pending > 0 && queue.consumers === 0 && !deadLetterQueue && queue.kind !== 'transfer', 'bad', 'No consumer'],
    [has('outage'), 'bad', 'Outage'],
    [recent('redeliveries') > recent('acknowledgements') * FAILING_SHARE, 'bad', 'Failing'],
    [Math.max(queue.oldestPendingSeconds, queue.oldestInFlightSeconds) > SLOW_AFTER_S && !deadLetterQueue, 'warn', 'Slow'],
    [deadLetterQueue && queue.pending > 0, 'warn', 'Dead letters'],
    [queue.sends + queue.acknowledgements + queue.inFlight + queue.pending > 0, 'good', 'Flowing'],
    [queue.delayed > 0, 'accent', 'Delayed'],
    [true, 'idle', 'Idle'],
  ];
  const rank = verdicts.findIndex(([holds]) => holds);
  const [, tone, label] = verdicts[rank];
  return {rank, tone, label};
}

export function tiles(figures) {
  const tile = (label, value, note, tone = 'plain') =>
    h('div.card.tile', h('h2', label), h(`strong.${tone}`, value), h('span.muted', note));
  return [
    tile('Pending', count(figures.pending), `${count(figures.delayed)} delayed`),
    tile('In flight', count(figures.inFlight), plural(figures.consumers, 'consumer')),
    tile('Acknowledged', `${compact(figures.acknowledgements)}/s`, `${compact(figures.sends)}/s sent`),
    tile('Oldest pending', figures.pending ? duration(figures.oldestPendingSeconds) : '–',
      figures.inFlight ? `${duration(figures.oldestInFlightSeconds)} in flight` : 'nothing in flight'),
    tile('Dead letters', count(figures.deadLetters), `${compact(figures.redeliveries)}/s redelivered`,
      figures.deadLetters ? 'bad' : 'plain'),
  ];
}

/** One line for each type of problem, however many queues have it. */
export function notices(problems) {
  return [...new Set(problems.map(problem => problem.type))].map(type => {
    const alike = problems.filter(problem => problem.type === type);
    const queues = alike.map(problem => problem.queue).filter(Boolean);
    const more = queues.length - QUEUES_NAMED;
    return h('p.notice.warn', queues.slice(0, QUEUES_NAMED).map(name => queueLink(name)),
      more > 0 && h('b', `and ${count(more)} more`), alike[0].description);
  });
}
