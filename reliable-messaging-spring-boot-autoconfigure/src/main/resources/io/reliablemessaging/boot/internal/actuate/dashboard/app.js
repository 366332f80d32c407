import {fill, h, redraw} from './dom.js';
import {findView} from './find.js';
import {plural, setNow} from './format.js';
import {forget, record} from './history.js';
import {follow} from './live.js';
import {overview} from './overview.js';
import {queueView} from './queue.js';
import {go, route} from './route.js';
import {shardChoice} from './shards.js';
import {look} from './summary.js';

const NO_TRAFFIC = {sends: 0, acknowledgements: 0, redeliveries: 0};
const THEME_KEY = 'rm-dashboard-theme';
const byId = id => document.getElementById(id);

let state, view, viewed, shards;
let {shard} = route();

function open(screen, make) {
  view?.close?.();
  [viewed, view] = [screen, make()];
  document.title = `${view.title} · Reliable Messaging`;
  fill(byId('view'), view.elements).focus({preventScroll: true});
  scrollTo(0, 0);
}

function render() {
  redraw(byId('shard'), [shards, shard], () => shardChoice(shards, shard));
  const {queue, find} = route();
  const screen = state ? JSON.stringify([queue, find]) : 'waiting';
  if (screen !== viewed) {
    open(screen, () => {
      if (!state) return {title: 'Queues', elements: h('p.muted', 'No figures yet.'), update() {}};
      if (find) return findView(find, () => state);
      return queue ? queueView(queue, () => state) : overview(() => state);
    });
  }
  view.update();
}

const poll = follow(answer => {
  const traffic = new Map(Object.entries(answer.traffic));
  const queues = answer.queues.map(queue => ({...queue, ...traffic.get(queue.name) ?? NO_TRAFFIC, ...look(queue)}));
  record(queues);
  setNow(answer.now);
  state = {...answer, queues, at: Date.now()};
  shards = answer.shards;
  fill(byId('store'), `${state.store.type} · ${plural(state.store.nodes, 'node')}`).hidden = false;
  byId('access').hidden = state.actions.length > 0;
  render();
});

function navigate() {
  if (shard !== route().shard) {
    // One shard's figures must not pass for another's while the first answer is awaited.
    [shard, state] = [route().shard, null];
    forget();
    poll();
  }
  render();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  fill(byId('theme'), theme === 'dark' ? 'Light theme' : 'Dark theme');
  render();
}

const systemDark = matchMedia('(prefers-color-scheme: dark)');
const followPreference = () => setTheme(localStorage.getItem(THEME_KEY) ?? (systemDark.matches ? 'dark' : 'light'));
systemDark.addEventListener('change', followPreference);
byId('theme').addEventListener('click', () => {
  localStorage.setItem(THEME_KEY, document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
  followPreference();
});

addEventListener('keydown', event => {
  if (event.target.closest('input, select, dialog') || event.ctrlKey || event.metaKey) return;
  if (event.key === 'Escape') go();
  if (event.key === '/') {
    const box = document.querySelector('input[type=search]:enabled');
    box?.focus();
    box?.select();
    event.preventDefault();
  }
});
addEventListener('hashchange', navigate);
// A browser slows the timers of a hidden tab, so its figures are old when it is shown again.
addEventListener('visibilitychange', () => document.hidden || poll());
addEventListener('acted', () => {
  view.reload?.();
  poll();
});
followPreference();
poll();
