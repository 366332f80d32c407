import {blame, readState} from './api.js';
import {fill, h, released} from './dom.js';
import {clock} from './format.js';
import {recordGap} from './history.js';
import {route} from './route.js';

const POLL_MS = 2000;
const OVERDUE_MS = 5000;

let answered;

function showConnection(trouble) {
  const [live, banner] = ['live', 'offline'].map(id => document.getElementById(id));
  const label = trouble ? 'Not live' : 'Live';
  if (live.textContent !== label) fill(live, label).className = `pill ${trouble ? 'bad' : 'good'}`;
  const age = answered && answered.shard === route().shard ? `The figures are from ${clock(answered.at)}.` : '';
  if (trouble && banner.textContent !== trouble + age) fill(banner, h('b', trouble), age);
  banner.hidden = !trouble;
  document.body.classList.toggle('stale', Boolean(trouble));
  if (trouble) recordGap();
}

/** Polls the state, and says when and why it is stale. Returns a function that polls at once. */
export function follow(accept) {
  let timer, latest;
  return async function poll() {
    const mine = latest = {};
    const complain = async error => {
      const trouble = await blame(error);
      if (latest === mine) showConnection(trouble);
    };
    clearTimeout(timer);
    timer = setTimeout(complain, OVERDUE_MS);
    const {answer, error} = await readState().then(answer => ({answer}), error => ({error}));
    await (error ? complain(error) : released());
    if (latest !== mine) return;
    latest = null;
    clearTimeout(timer);
    timer = setTimeout(poll, POLL_MS);
    if (error) return;
    answered = {at: Date.now(), shard: route().shard};
    showConnection(null);
    dispatchEvent(new Event('answered'));
    accept(answer);
  };
}
