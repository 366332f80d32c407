import {readState} from './api.js';
import {fill} from './dom.js';
import {plural} from './format.js';
import {record} from './history.js';
import {overview} from './overview.js';
import {queueView} from './queue.js';
import {verdict} from './summary.js';

const POLL_MS = 2000;
const NO_TRAFFIC = {sends: 0, acknowledgements: 0, redeliveries: 0, blockedProducers: 0};
const THEME_KEY = 'rm-dashboard-theme';
const byId = id => document.getElementById(id);

let state, view, viewed, timer;

function render() {
  if (!state) return;
  const route = new URLSearchParams(location.hash.slice(1));
  const queue = route.get('queue');
  if (!view || queue !== viewed) {
    view?.close();
    view = queue == null ? overview() : queueView(queue);
    viewed = queue;
    document.title = `${view.title} · Reliable Messaging`;
    fill(byId('view'), view.elements).focus({preventScroll: true});
    scrollTo(0, 0);
  }
  view.update(state, route.get('tab'));
}

function accept(answer) {
  const traffic = new Map(Object.entries(answer.traffic));
  const queues = answer.queues.map(queue => ({...queue, ...traffic.get(queue.name) ?? NO_TRAFFIC}));
  record(queues);
  state = {...answer, at: Date.now(), queues: queues.map(queue => ({...queue, ...verdict(queue, answer.problems)}))};
  fill(byId('store'), `${state.store.type} · ${plural(state.store.nodes, 'node')}`).hidden = false;
  byId('access').hidden = state.actions.length > 0;
}

function showConnection(error) {
  const label = error ? 'Offline' : 'Live';
  if (byId('live').textContent !== label) fill(byId('live'), label).className = `pill ${error ? 'bad' : 'good'}`;
  fill(byId('offline'), error && `The figures are not current. ${error.message}`).hidden = !error;
}

async function poll() {
  try {
    accept(await readState());
    showConnection(null);
  } catch (error) {
    showConnection(error);
  }
  clearTimeout(timer);
  timer = setTimeout(poll, POLL_MS);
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
  if (event.key === 'Escape') location.hash = '';
  if (event.key === '/') {
    document.querySelector('input[type=search]')?.focus();
    event.preventDefault();
  }
});
addEventListener('hashchange', render);
addEventListener('acted', poll);
followPreference();
poll();
