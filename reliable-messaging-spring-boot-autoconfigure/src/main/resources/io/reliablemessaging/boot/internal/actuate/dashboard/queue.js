import {actionsOn} from './actions.js';
import {readQueue} from './api.js';
import {charts} from './charts.js';
import {facts, fill, h, pill, queueLink, redraw} from './dom.js';
import {count, duration} from './format.js';
import {samplesOf} from './history.js';
import {deadLettersTab, messagesTab} from './messages.js';
import {notices, tiles} from './summary.js';

const TABS = {
  messages: ['Messages', messagesTab],
  'dead-letters': ['Dead letters', deadLettersTab],
  details: ['Consumers and settings', detailsTab],
};

const PAUSES = [['', 'until resumed'], ['5m', 'for 5 minutes'], ['1h', 'for an hour'], ['1d', 'for a day']];

function flatten(settings, prefix = '') {
  return Object.entries(settings).flatMap(([key, value]) =>
    value?.constructor === Object ? flatten(value, `${prefix}${key}.`) : [[prefix + key, value]]);
}

function details({listeners, holders, settings}) {
  const rows = (items, row) => items.length ? h('ul.rows', items.map(item => h('li', row(item)))) : h('p.muted', 'None.');
  return [
    h('div',
      h('h3', 'Listeners'),
      rows(listeners, ({name, host, guarantee, reason}) => [
        h('span.grow', h('code', name), h('div.muted', reason ? `${host}: ${reason}` : host)),
        pill({tone: guarantee === 'exactly-once' ? 'good' : 'accent', label: guarantee})]),
      h('h3', 'Hosts that hold messages'),
      rows(holders, ({host, inFlight, oldestInFlightSeconds}) => [
        h('span.grow', host), h('span.muted', `${count(inFlight)} in flight, oldest ${duration(oldestInFlightSeconds)}`)])),
    h('div', h('h3', 'Settings'), facts(flatten(settings))),
  ];
}

function detailsTab({queue}) {
  const element = h('div.columns.padded');
  const reload = () => readQueue(queue).then(
    ({listeners, holders, settings}) => redraw(element, {listeners, holders, settings}, details),
    error => redraw(element, error.message, message => h('p.notice.bad', message)));
  return {element, reload, live: true};
}

function pauseButtons({kind, paused, label}, time, action) {
  const usual = {transfer: ['transfer-out', 'send'], 'shared-send': ['send'], 'dead-letter': ['receive']}[kind];
  const flows = [...new Set([...usual ?? ['receive', 'send'], ...paused])];
  return [
    label === 'Outage' && action('End outage', 'resume', {what: 'receive'}),
    ...flows.map(what => paused.includes(what)
      ? action(`Resume ${what}`, 'resume', {what})
      : action(`Pause ${what}`, 'pause', {what, for: time || null}, what === 'send' ? 'Refuse sends to this queue on all nodes?' : '')),
  ];
}

export function queueView(name) {
  const [head, problems, figures, nav, panel] = [h('div.toolbar.head'), h('div.stack'), h('div.tiles'), h('nav.tabs'), h('div')];
  const plots = charts();
  const pauseTime = h('select', {'aria-label': 'Length of a pause', 'data-key': 'pause-time', onchange: () => drawHead()},
    PAUSES.map(([value, label]) => h('option', {value}, label)));
  let shown, tab, drawHead;
  const reload = () => tab?.reload();
  addEventListener('acted', reload);

  function showTab(key, queue, state, action) {
    if (key === shown) return tab.live && reload();
    shown = key;
    tab = TABS[key][1]({queue: name, kind: queue.kind, showValues: state.showValues, action});
    fill(panel, tab.element);
    redraw(nav, key, () => Object.entries(TABS).map(([each, [label]]) => {
      const link = queueLink(name, each, label);
      if (each === key) link.setAttribute('aria-current', 'page');
      return link;
    }));
    reload();
  }

  return {
    title: name,
    elements: [head, problems, figures, plots.element, h('section.card.flush', nav, panel)],
    update(state, wantedTab) {
      const queue = state.queues.find(each => each.name === name);
      const back = h('a.muted', {href: '#', 'data-key': 'back'}, 'Queues');
      const title = [back, h('span.faint', '/'), h('h1', name)];
      if (!queue) return redraw(head, null, () => [title, pill({tone: 'bad', label: 'No such queue'})]);
      const action = actionsOn(name, state.actions);
      const deadLetterQueue = queue.kind === 'dead-letter';
      drawHead = () => redraw(head, [queue.label, queue.paused, pauseTime.value], () =>
        [title, h('span.chip', queue.kind), pill(queue), h('span.grow'), pauseButtons(queue, pauseTime.value, action),
          state.actions.includes('pause') && pauseTime]);
      drawHead();
      redraw(problems, state.problems.filter(problem => problem.queue === name), notices);
      redraw(figures, deadLetterQueue ? {...queue, deadLetters: queue.pending} : queue, tiles);
      plots.update(samplesOf(name));
      const usualTab = deadLetterQueue ? 'dead-letters' : 'messages';
      showTab(Object.hasOwn(TABS, wantedTab) ? wantedTab : usualTab, queue, state, action);
    },
    close() {
      removeEventListener('acted', reload);
      plots.close();
    },
  };
}
