import {h, queueLink} from './dom.js';
import {compact, count, duration, plural} from './format.js';

const QUEUES_NAMED = 3;
const NOTICES_OF_A_TYPE = 3;

/** The tone of each state that the server decides on, the most urgent first. */
const TONES = {
  stalled: 'bad', full: 'bad', outage: 'bad', paused: 'warn', 'no-consumer': 'bad', failing: 'bad', slow: 'warn',
  'dead-letters': 'warn', counting: 'warn', flowing: 'good', delayed: 'accent', idle: 'idle',
};

export const look = ({state}) => ({
  rank: Object.keys(TONES).indexOf(state),
  tone: TONES[state] ?? 'warn',
  label: state[0].toUpperCase() + state.slice(1).replace('-', ' '),
});

export function tiles(figures) {
  const tile = (label, value, note, tone = 'plain') =>
    h('div.card.tile', h('h2', label), h(`strong.${tone}`, value), h('span.muted', note));
  return [
    tile('Pending', count(figures.pending), `${count(figures.delayed)} delayed`),
    tile('In flight', count(figures.inFlight), plural(figures.consumers, 'consumer')),
    tile(figures.target ? 'Forwarded' : 'Acknowledged', `${compact(figures.acknowledgements)}/s`, `${compact(figures.sends)}/s sent`),
    figures.target ? tile('Lag', duration(figures.lagSeconds), 'behind the senders') : tile('Oldest pending', figures.pending ? duration(figures.oldestPendingSeconds) : '–',
      figures.inFlight ? `${duration(figures.oldestInFlightSeconds)} in flight` : 'nothing in flight'),
    tile('Dead letters', count(figures.deadLetters), `${compact(figures.redeliveries)}/s redelivered`,
      figures.deadLetters ? 'bad' : 'plain'),
  ];
}

/** Whatever is shown for all shards leaves out one that is down, so every screen names it. */
export const shardsDown = ({problems}) => problems.filter(problem => problem.type === 'shard-down');

/** One line for each description, however many queues it fits, and few lines for one type. */
export function notices(problems) {
  return [...Map.groupBy(problems, problem => problem.type)].map(([type, ofType]) => {
    const lines = [...Map.groupBy(ofType, problem => problem.description)];
    const untold = lines.length - NOTICES_OF_A_TYPE;
    return h(`div.notice.${TONES[type] ?? (type === 'shard-down' ? 'bad' : 'warn')}`,
      lines.slice(0, NOTICES_OF_A_TYPE).map(([description, alike]) => {
        const queues = alike.map(problem => problem.queue).filter(Boolean);
        const more = queues.length - QUEUES_NAMED;
        return h('p', queues.slice(0, QUEUES_NAMED).map(name => queueLink(name)), more > 0 && h('b', `and ${count(more)} more`), description);
      }),
      untold > 0 && h('p.muted', `And ${count(untold)} more of this kind.`));
  });
}
