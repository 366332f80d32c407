import {actionsOn} from './actions.js';
import {readResource} from './api.js';
import {charts} from './charts.js';
import {breadcrumb, facts, fill, h, loader, pill, queueLink, redraw, ticking} from './dom.js';
import {count, duration, moment} from './format.js';
import {samplesOf} from './history.js';
import {deadLettersTab, messagesTab} from './messages.js';
import {route} from './route.js';
import {notices, shardsDown, tiles} from './summary.js';
import {fanOuts, schedules, tenants} from './tables.js';

const TABS = {
  messages: ['Messages', messagesTab],
  'dead-letters': ['Dead letters', deadLettersTab],
  schedules: ['Schedules', schedules],
  tenants: ['Tenants', tenants],
  'fan-outs': ['Fan-outs', fanOuts],
  details: ['Consumers and settings', detailsTab],
};

const DETAILS_MS = 1000;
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

function detailsTab(queue) {
  const read = () => readResource('', {queue}).then(({listeners, holders, settings}) => ({listeners, holders, settings}));
  return loader(h('div'), read, answer => h('div.columns.padded', details(answer)), DETAILS_MS);
}

function pauseButtons({kind, paused, outage}, time, {pause, resume}) {
  const forwards = ['transfer-out', 'send'];
  const usual = {transfer: forwards, relay: forwards, 'shared-send': ['send'], 'dead-letter': ['receive']}[kind];
  const flows = [...new Set([...usual ?? ['receive', 'send'], ...paused])];
  return [
    outage && !paused.includes('receive') && resume('receive', 'End outage'),
    flows.map(what => paused.includes(what) ? resume(what) : pause(what, time)),
  ];
}

/** Why the queue is in its state, and when that changes by itself. */
function explanation({tone, reason, outage, paused, pausedUntil}) {
  const lines = [
    reason,
    outage && [`The outage began at ${moment(outage.since)}. The next probe is due `, ticking('until', outage.nextProbeAt), '.'],
    ...paused.map(what => pausedUntil[what]
      ? [`The pause of ${what} ends `, ticking('until', pausedUntil[what]), `, at ${moment(pausedUntil[what])}.`]
      : `The pause of ${what} lasts until it is resumed.`),
  ].filter(Boolean);
  return lines.length > 0 && h(`div.notice.${tone}`, lines.map(line => h('p', [line])));
}

export function queueView(name, state) {
  const [title, buttons, problems] = [h('div.toolbar.grow'), h('div.toolbar'), h('div.stack')];
  const [figures, nav, panel] = [h('div.tiles'), h('nav.tabs'), h('div')];
  const plots = charts();
  const pauseTime = h('select', {'aria-label': 'Length of a pause', onchange: () => update()},
    PAUSES.map(([value, label]) => h('option', {value}, label)));
  const body = [problems, figures, plots.element, h('section.card.flush', nav, panel)];
  let shown, tab;

  function showTab(key) {
    if (key === shown) return tab.follow?.();
    shown = key;
    tab = TABS[key][1](name, state);
    fill(panel, tab.element);
    redraw(nav, key, () => Object.entries(TABS).map(([each, [label]]) => {
      const link = queueLink(name, each, label);
      if (each === key) link.setAttribute('aria-current', 'page');
      return link;
    }));
    tab.reload();
  }

  function update() {
    const queue = state().queues.find(each => each.name === name);
    for (const element of [buttons, ...body]) element.hidden = !queue;
    pauseTime.hidden = !queue || !state().actions.includes('pause');
    if (!queue) return redraw(title, null, () => [breadcrumb(name), pill({tone: 'bad', label: 'No such queue'})]);
    const {kind, target, tone, label, reason, outage, paused, pausedUntil} = queue;
    // The reason tells the problem that is the queue's state, but not which shards have it.
    const untold = ({type}) => state().shards && !route().shard || !type.endsWith(queue.state);
    const others = [...shardsDown(state()), ...state().problems.filter(problem => problem.queue === name && untold(problem))];
    const deadLetterQueue = kind === 'dead-letter';
    redraw(title, [kind, target, label], () => [breadcrumb(name), h('span.chip', target ? `${kind} to ${target}` : kind), pill(queue)]);
    redraw(buttons, [kind, paused, Boolean(outage), pauseTime.value], () => pauseButtons(queue, pauseTime.value, actionsOn(name, state())));
    redraw(problems, [tone, reason, outage, paused, pausedUntil, others], () => [explanation(queue), notices(others)]);
    redraw(figures, deadLetterQueue ? {...queue, deadLetters: queue.pending} : queue, tiles);
    plots.update(samplesOf(name));
    const usualTab = deadLetterQueue ? 'dead-letters' : 'messages';
    showTab(Object.hasOwn(TABS, route().tab) ? route().tab : usualTab);
  }

  return {
    title: name,
    elements: [h('div.toolbar.head', title, h('div.toolbar', buttons, pauseTime)), body],
    update,
    reload: () => tab?.reload(),
    close: plots.close,
  };
}
