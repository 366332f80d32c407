import {readQueue} from './api.js';
import {button, facts, fill, h, pill} from './dom.js';
import {bytes, count, moment, plural, since} from './format.js';

const PAGE_SIZE = 25;
const STATES = [
  [null, 'All'], ['pending', 'Pending'], ['delayed', 'Delayed'], ['in-flight', 'In flight'], ['delete-pending', 'Delivered'],
  ['scheduled', 'Schedules'],
];
const TONES = {pending: 'accent', delayed: 'warn', 'in-flight': 'good', 'delete-pending': 'idle', scheduled: 'accent'};
const DECLARED = 'One that is under rm.schedules returns at the next start.';
const failure = error => h('p.notice.bad', {role: 'alert'}, error.message);

function messageActions({messageId, state, dueAt, deadReason}, listedAs, action) {
  if (!messageId) return [];
  const one = {messageId, state: listedAs ?? state};
  return [
    deadReason && state === 'pending' && action('Redrive', 'redrive', {messageId}),
    state === 'delete-pending' && action('Replay', 'replay', one, 'Deliver this message a second time?'),
    state === 'delayed' && dueAt && action('Deliver now', 'release', one),
    state === 'in-flight'
      ? action('Release', 'release', one, 'Take this message from its consumer? It will be delivered again.')
      : action('Purge', 'purge', one, state === 'scheduled' ? `End this schedule? ${DECLARED}` : 'Delete this message for good?'),
  ];
}

function stateOf({state, dueAt, deadReason}) {
  if (deadReason) return {tone: 'bad', label: 'dead letter'};
  return {tone: TONES[state], label: state === 'delayed' && !dueAt ? 'awaits parts' : state};
}

function messageRow(message, filter, {showValues, action}) {
  const block = (title, text) => showValues && text && [h('h3', title), h('pre', {tabindex: 0}, text)];
  const {JMS_RM_Key: key, JMS_RM_Tenant: tenant, ...properties} = message.properties;
  const {cron, zone, missed, dueAt} = message;
  const notes = cron
    ? [cron, zone, dueAt && `next ${moment(dueAt)}`]
    : [message.type, bytes(message.size), message.sentAt && `${since(message.sentAt)} ago`];
  return h('details.message',
    h('summary',
      pill(stateOf(message)),
      showValues && [key && h('span.chip', `key ${key}`), tenant && h('span.chip', `tenant ${tenant}`)],
      h('code.grow', showValues && message.body || message.messageId || message.type),
      h('span.muted', notes.filter(Boolean).join(' · '))),
    h('div.opened',
      facts([['Message id', message.messageId], ['Key', key], ['Tenant', tenant], ['Sent', moment(message.sentAt)],
        ['Cron', cron], ['Zone', zone], ['Missed ticks', missed], [cron ? 'Next tick' : 'Due', moment(dueAt)],
        ['Expires', moment(message.expiresAt)], ['Priority', message.priority], ['Deliveries', message.deliveryCount || null],
        ['From queue', message.originalQueue], ['Dead reason', message.deadReason], ['Correlation id', message.correlationId],
        ...Object.entries(properties)]),
      h('div',
        block(message.truncated ? 'Start of the body' : 'Body', message.body),
        block('Last error', message.lastError),
        !showValues && h('p.muted', 'Bodies, values and errors are hidden. See management.endpoint.queues.show-values.'),
        h('div.toolbar', messageActions(message, filter.state, action)))));
}

/** Loads page after page on request. It does not follow the polls, so that rows stay put while being read. */
function messageList(filter, context, wanted = () => true) {
  const list = h('div.messages');
  async function load(after) {
    try {
      const page = await readQueue(context.queue, '/messages', {...filter, after, limit: PAGE_SIZE});
      const rows = page.messages.filter(wanted).map(message => messageRow(message, filter, context));
      list.append(...rows);
      if (after) rows[0]?.firstChild.focus();
      if (page.next != null) {
        const more = h('div.toolbar.pager', button(rows.length ? 'Show more' : 'Search further', () => {
          more.remove();
          load(page.next);
        }));
        list.append(more);
      } else if (!list.children.length) {
        list.append(h('p.empty', filter.state === 'scheduled' ? 'No schedules.' : 'No messages.'));
      }
    } catch (error) {
      list.append(failure(error));
    }
  }
  load();
  return list;
}

function bulkActions(filter, action) {
  const which = filter.selector ? `that match ${filter.selector}` : 'of this queue';
  const states = STATES.find(([state]) => state && state === filter.state)?.[1].toLowerCase() ?? 'pending and delayed';
  return [
    filter.state === 'delete-pending' && action('Replay all', 'replay', filter, `Deliver again all retained messages ${which}?`),
    filter.state === 'delete-pending' && action('Sweep now', 'sweep'),
    filter.state === 'delayed' && action('Deliver all now', 'release', filter, `End the delay of all messages ${which}?`),
    filter.state === 'in-flight'
      ? action('Release all', 'release', filter, `Take from their consumers all messages ${which}?`)
      : action('Purge all', 'purge', {...filter, all: true},
        filter.state === 'scheduled' ? `End all schedules ${which}? ${DECLARED}` : `Delete for good all ${states} messages ${which}?`),
  ];
}

export function messagesTab(context) {
  const filter = {state: null, selector: null};
  const [bulk, list] = [h('div.toolbar'), h('div')];
  const states = STATES.map(([state, label]) => button(label, () => reload({state}), 'bare'));
  const selector = h('input.grow', {type: 'search', 'aria-label': 'Message selector',
    placeholder: "Selector, such as region = 'EU'   /", onchange: () => reload({selector: selector.value.trim() || null})});
  function reload(change) {
    Object.assign(filter, change);
    states.forEach((each, index) => each.setAttribute('aria-pressed', STATES[index][0] === filter.state));
    fill(bulk, bulkActions({...filter}, context.action));
    fill(list, messageList({...filter}, context));
  }
  return {
    element: h('div', h('div.toolbar', h('div.segments', {role: 'group', 'aria-label': 'State'}, states),
      context.showValues ? selector : h('span.grow'), button('Refresh', () => reload()), bulk), list),
    reload,
  };
}

function errorGroup({reason, error, count: size}, state, context) {
  const group = {state, selector: `JMS_RM_DeadReason = '${reason.replaceAll("'", "''")}'`};
  if (context.showValues) group.error = error;
  const these = plural(size, 'dead letter');
  const list = h('div');
  // Without values the groups are by reason, and the endpoint lists by no selector.
  const open = () => list.firstChild ?? fill(list,
    messageList(context.showValues ? group : {state}, context, message => message.deadReason === reason));
  return h('div.group',
    h('details', {ontoggle: open},
      h('summary', h('strong', count(size)), h('span.chip', reason),
        h('code.grow', context.showValues ? error || 'No error was recorded' : 'Error text hidden')),
      list),
    h('div.toolbar',
      context.action('Redrive group', 'redrive', group, `Send ${these} back for delivery?`),
      context.action('Purge group', 'purge', group, `Delete ${these} for good?`)));
}

export function deadLettersTab(context) {
  const element = h('div');
  const state = context.kind === 'dead-letter' ? null : 'dead-letter';
  async function reload() {
    try {
      const {errors} = await readQueue(context.queue, '/errors');
      const these = plural(errors.reduce((sum, group) => sum + group.count, 0), 'dead letter');
      fill(element,
        h('div.toolbar', h('span.muted.grow', errors.length > 0 && `${these} in ${plural(errors.length, 'group')}`),
          button('Refresh', reload),
          errors.length > 0 && context.action('Redrive all', 'redrive', {}, `Send ${these} back for delivery?`)),
        errors.length ? errors.map(group => errorGroup(group, state, context)) : h('p.empty', 'No dead letters.'));
    } catch (error) {
      fill(element, failure(error));
    }
  }
  return {element, reload};
}
