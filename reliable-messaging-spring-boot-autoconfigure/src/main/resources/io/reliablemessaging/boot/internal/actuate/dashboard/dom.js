// Strings only ever become text nodes, so no queue name or message body is read as markup.

import {since, until} from './format.js';
import {href} from './route.js';

/** Builds an element: h('a.pill.good', {href}, 'text', child). Attributes named on… are listeners. */
export function h(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (key.startsWith('on')) element.addEventListener(key.slice(2), value);
      else element.setAttribute(key, value);
    }
  }
  return fill(element, ...children);
}

/** Replaces an element's children. False, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

const drawnFrom = new WeakMap();

/** Redraws an element only when its data has changed, so that focus and selections survive polls. */
export function redraw(element, data, children) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children(data));
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({preventScroll: true});
}

const LONGEST_PRESS_MS = 1000;
let pressedAt = -Infinity;
addEventListener('pointerdown', () => pressedAt = Date.now());
addEventListener('click', () => pressedAt = -Infinity, {capture: true});

/** A redraw between a press and its release would lose the click. */
export async function released() {
  while (Date.now() - pressedAt < LONGEST_PRESS_MS) await new Promise(resolve => setTimeout(resolve, 50));
}

const CLOCKS = {since, until};
const clockText = ({dataset}) => CLOCKS[dataset.clock](dataset.at);
setInterval(() => document.querySelectorAll('[data-clock]').forEach(element => fill(element, clockText(element))), 1000);

/** The time 'since' or 'until' an instant, which keeps counting. */
export function ticking(clock, at) {
  const element = h('span', {'data-clock': clock, 'data-at': at});
  return fill(element, clockText(element));
}

export function button(label, onclick, style = 'plain') {
  return h(`button.${style}`, {type: 'button', 'data-key': label, onclick}, label);
}

export function card(title, ...children) {
  return h('section.card', h('h2', title), ...children);
}

/** A description list from [term, value] pairs; those with no value are left out. */
export function facts(pairs) {
  return h('dl.facts', pairs.filter(([, value]) => value != null && value !== '')
    .map(([term, value]) => [h('dt', term), h('dd', value instanceof Node ? value : String(value))]));
}

export function pill({tone, label}) {
  return h(`span.pill.${tone}`, label);
}

export function link(screen, label) {
  return h('a', {href: href(screen), 'data-key': href(screen)}, label);
}

export const queueLink = (queue, tab, label = queue) => link({queue, tab}, label);

export const breadcrumb = title => [link({}, h('span.muted', 'Queues')), h('span.faint', '/'), h('h1', title)];

/** A box for text that must be taken as typed. Enter submits it, and so does emptying it. */
export function searchBox(label, placeholder, submit, ...before) {
  const send = () => submit(input.value.trim());
  const input = h('input.grow', {type: 'search', 'aria-label': label, placeholder, spellcheck: false, autocomplete: 'off',
    autocapitalize: 'off', autocorrect: 'off', oninput: () => input.value || send()});
  const form = h('form.search', {role: 'search', onsubmit: event => event.preventDefault() || send()},
    before, input, h('button', 'Search'));
  return {form, input};
}

/** Shows why a read failed. If the cause may pass, it calls retry once the application answers again. */
export function failure(error, retry) {
  const notice = h('p.notice.bad', {role: 'alert'}, error.message, error.passing && ' This loads again by itself.');
  if (error.passing) addEventListener('answered', () => notice.isConnected && retry(), {once: true});
  return notice;
}

/**
 * Keeps an element drawn from what a read answers. `reload` reads now, and `follow` only if the last answer is
 * old enough. An answer that a later read has overtaken is dropped.
 */
export function loader(element, read, draw, everyMs = Infinity) {
  let latest, dueAt = Infinity;
  async function reload() {
    dueAt = Infinity;
    const mine = latest = read();
    const [data, children] = await mine.then(answer => [answer, draw], error => [Date.now(), () => failure(error, reload)]);
    await released();
    if (latest !== mine) return;
    redraw(element, data, children);
    dueAt = Date.now() + everyMs;
  }
  return {element, reload, follow: () => Date.now() >= dueAt && reload()};
}

/** A table from [heading, cell] pairs. A class after a dot, as in 'Sent.number', goes on the whole column. */
export function table(columns, rows) {
  const cells = (tag, content) => h('tr', columns.map(column => {
    const [heading, ...classes] = column[0].split('.');
    return h([tag, ...classes].join('.'), [content(heading, column)]);
  }));
  return h('div.scroll', h('table',
    h('thead', cells('th', heading => heading)),
    h('tbody', rows.map(row => cells('td', (_, [, cell]) => cell(row))))));
}
