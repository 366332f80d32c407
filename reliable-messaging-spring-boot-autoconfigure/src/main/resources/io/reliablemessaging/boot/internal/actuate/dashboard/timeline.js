import {h, queueLink, ticking} from './dom.js';
import {count, moment, plural} from './format.js';

const step = (tone, at, ...what) => h(`li.${tone}`, h('time.muted', moment(at) ?? 'now'), h('div', what));
const on = host => host && ` on ${host}`;

export function partsEnded({parts, left, failed}) {
  return `${count(parts - left)} of ${plural(parts, 'part')} ended${failed ? `, ${count(failed)} failed` : ''}`;
}

/** Only the first and the latest failures are kept, and their numbers show what lies between. */
function failedSteps(failures, showValues) {
  return failures.map(({attempt, at, queue, host, error}, index) => {
    const untold = attempt - (failures[index - 1]?.attempt ?? 0) - 1;
    return [
      untold > 0 && h('li.idle', h('span'), h('div.muted', `${plural(untold, 'more attempt')} failed`)),
      step('bad', at, `Attempt ${attempt} failed`, queue && [' in ', queueLink(queue)], on(host),
        showValues && h('code', error?.split('\n')[0] ?? 'Rolled back, with no error')),
    ];
  });
}

function lastStep(message, {queues}) {
  const {state, dueAt, deadReason, fanOut} = message;
  const queue = queueLink(message.queue);
  const status = queues.find(each => each.name === message.queue);
  if (state === 'delete-pending') return step('good', message.acknowledgedAt, 'Acknowledged in ', queue, on(message.acknowledgedBy));
  if (state === 'in-flight') return step('good', null, 'Held by a consumer of ', queue);
  if (deadReason) return step('bad', null, 'Dead letter in ', queueLink(message.queue, 'dead-letters'), ` (${deadReason})`);
  if (fanOut) return step('warn', null, 'Awaits its parts in ', queue, `: ${partsEnded(fanOut)}`);
  const hindrance = status?.reason && h('p.muted', status.reason);
  if (!dueAt) return step('accent', null, 'Waits in ', queue, hindrance);
  const due = state === 'scheduled' ? 'the next tick is' : message.deliveryCount ? 'the next attempt is' : 'it is due';
  return step('ahead.warn', dueAt, 'Waits in ', queue, `; ${due} `, ticking('until', dueAt), hindrance);
}

/** What has happened to a message, and what it waits for. */
export function timeline(message, state) {
  return h('ol.timeline',
    message.sentAt && step('accent', message.sentAt, 'Sent'),
    failedSteps(message.failures, state.showValues),
    lastStep(message, state));
}
