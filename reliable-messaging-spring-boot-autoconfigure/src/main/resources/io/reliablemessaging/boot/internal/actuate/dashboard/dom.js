// Strings only ever become text nodes, so no queue name or message body is read as markup.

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
  element.replaceChildren(...children.flat(2).filter(child => child || child === 0));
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

export function queueLink(name, tab = '', label = name) {
  const href = `#${new URLSearchParams(tab ? {queue: name, tab} : {queue: name})}`;
  return h('a', {href, 'data-key': href}, label);
}
