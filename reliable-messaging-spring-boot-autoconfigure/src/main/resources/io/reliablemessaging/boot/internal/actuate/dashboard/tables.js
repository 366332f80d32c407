// Schedules, fan-outs, tenants and relays.

import {actionsOn} from './actions.js';
import {readResource} from './api.js';
import {button, h, loader, pill, queueLink, table, ticking} from './dom.js';
import {compact, count, duration, moment, plural} from './format.js';
import {findLink, messageActions, shardOf} from './message.js';
import {partsEnded} from './timeline.js';

const OF_ONE_QUEUE = {everyMs: 1000, most: Infinity};
const OF_ALL_QUEUES = {everyMs: 9000, most: 5};

const bar = (value, max) => h('progress', {value, max: max || 1});

/** Makes the table of one queue's entries. Given no queue it is about all, and draws nothing if there are none. */
function entries(resource, heading, columns, none) {
  return (queue, state) => {
    const {everyMs, most} = queue ? OF_ONE_QUEUE : OF_ALL_QUEUES;
    const name = ({properties, messageId}) => findLink(state().showValues && properties.JMS_RM_Key || messageId, state());
    const draw = ({messages, complete}) => {
      if (!messages.length) return queue && h('p.empty', none);
      const shown = messages.slice(0, most);
      return [
        !queue && h('div.toolbar', h('h2', `${heading}s`)),
        table([
          [`${heading}.name`, name],
          !queue && ['Queue.name', message => queueLink(message.queue, resource)],
          shardOf(messages[0], state()) && ['Shard', message => shardOf(message, state())],
          ...columns,
          queue && ['.number', message => messageActions(message, state())],
        ].filter(Boolean), shown),
        (!complete || shown.length < messages.length) && h('p.muted.caption.pager',
          `The first ${shown.length} of ${complete ? '' : 'over '}${messages.length}.${queue ? '' : ' Each queue lists its own.'}`),
      ];
    };
    return loader(h(queue ? 'div' : 'section.card.flush'), () => readResource(`/${resource}`, {queue}), draw, everyMs);
  };
}

export const schedules = entries('schedules', 'Schedule', [
  ['Cron.wide', ({cron, zone}) => [h('code', cron), h('span.muted', ` ${zone}`)]],
  ['Missed ticks.wide', message => message.missed],
  ['Next tick', ({dueAt}) => dueAt && [ticking('until', dueAt), h('span.muted.wide', ` · ${moment(dueAt)}`)]],
], 'No schedules.');

export const fanOuts = entries('fan-outs', 'Fan-out', [
  ['Progress.wraps', ({fanOut}) => [bar(fanOut.parts - fanOut.left, fanOut.parts), partsEnded(fanOut)]],
  ['Open for.wide', message => ticking('since', message.sentAt)],
], 'No message awaits parts.');

function tenantActions(queue, tenant, state) {
  const selector = tenant == null ? 'JMS_RM_Tenant IS NULL' : `JMS_RM_Tenant = '${tenant.replaceAll("'", "''")}'`;
  const action = actionsOn(queue, state).messages;
  return state.showValues && [action('Move', 'move', {selector}), action('Purge', 'purge', {selector})];
}

/** This counts the whole backlog, so it does not follow the polls. */
export function tenants(queue, state) {
  const tab = loader(h('div'), () => readResource('/tenants', {queue}), ({tenants: rows, count: all}) => [
    h('div.toolbar',
      h('span.muted.grow', rows.length > 0 && `${all > rows.length ? `The ${rows.length} largest of ` : ''}${plural(all, 'backlog')}`),
      button('Refresh', tab.reload)),
    !rows.length ? h('p.empty', 'No waiting message has a tenant.') : table([
      ['Tenant.name', ({tenant}) => tenant ?? h('span.muted', 'No tenant')],
      ['.wide', ({pending}) => bar(pending, Math.max(...rows.map(row => row.pending)))],
      ['Pending.number', ({pending}) => count(pending)],
      ['In flight.number.wide', ({inFlight}) => count(inFlight)],
      ['Oldest.number.wide', ({pending, oldestPendingSeconds}) => pending > 0 && duration(oldestPendingSeconds)],
      ['.number', ({tenant}) => tenantActions(queue, tenant, state())],
    ], rows)]);
  return tab;
}

/** The queues that forward to a broker or another system, those that lag most first. */
export function relays(forwarding) {
  forwarding.sort((a, b) => b.lagSeconds - a.lagSeconds);
  const shown = forwarding.slice(0, OF_ALL_QUEUES.most);
  return shown.length > 0 && [
    h('div.toolbar', h('h2', 'Relays and transfers')),
    table([
      ['Queue.name', queue => queueLink(queue.name)],
      ['State', pill],
      ['Target.name.wide', queue => queue.target],
      ['Waiting.number.wide', queue => count(queue.pending + queue.inFlight)],
      ['Forwarded/s.number.wide', queue => compact(queue.acknowledgements)],
      ['Lag.number', queue => duration(queue.lagSeconds)],
    ], shown),
    shown.length < forwarding.length && h('p.muted.caption.pager', `The ${shown.length} of ${forwarding.length} that lag most.`),
  ];
}
