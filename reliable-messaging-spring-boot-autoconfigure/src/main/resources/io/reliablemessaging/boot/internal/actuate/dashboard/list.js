import {readResource} from './api.js';
import {button, failure, fill, h, searchBox} from './dom.js';
import {messageRow} from './message.js';

const PAGE_SIZE = 25;
const SEARCHES = {
  selector: ['Selector', "region = 'EU' and total > 100"],
  text: ['Text', 'Part of a body, an error or a property'],
};

/**
 * Loads page after page on request. It does not follow the polls, so that rows stay put while being read.
 * A search is answered with what it has found so far, so the list asks on until its page is full.
 */
export function messageList(queue, filter, state) {
  const foot = h('div');
  const list = h('div.messages', foot);
  const searching = filter.selector || filter.text;
  async function load(after, limit = PAGE_SIZE) {
    fill(foot, h('p.empty', searching ? 'Searching…' : 'Loading…'));
    try {
      const {messages, next} = await readResource('/messages', {queue, ...filter, after, limit});
      const rows = messages.map(message => messageRow(message, state));
      foot.before(...rows);
      if (after && document.activeElement === document.body) rows[0]?.firstChild.focus({preventScroll: true});
      if (next == null) fill(foot, list.children.length === 1 && h('p.empty', searching ? 'No message matches.' : 'No messages.'));
      else if (rows.length >= limit) fill(foot, h('div.toolbar.pager', button('Show more', () => load(next))));
      else if (list.isConnected) load(next, limit - rows.length);
    } catch (error) {
      fill(foot, failure(error, () => load(after, limit)));
    }
  }
  load();
  return list;
}

/**
 * Searches by selector or by text, and only when asked to, since half a selector is an error. While the box
 * says something else than the list shows, the actions on the list are off.
 */
export function messageSearch(usual, actions, onsearch) {
  let applied = {};
  const typed = () => input.value.trim() ? {[kind.value]: input.value.trim()} : {};
  function show() {
    input.placeholder = SEARCHES[kind.value][1];
    actions.disabled = JSON.stringify(typed()) !== JSON.stringify(applied);
    actions.title = actions.disabled ? 'Search first, to see what this would act on' : '';
  }
  const kind = h('select', {'aria-label': 'Search by'}, Object.entries(SEARCHES).map(([value, [label]]) => h('option', {value}, label)));
  const {form, input} = searchBox('Search messages', '', () => {
    onsearch(applied = typed());
    show();
  }, kind);
  kind.value = usual;
  form.addEventListener('input', show);
  show();
  return form;
}
