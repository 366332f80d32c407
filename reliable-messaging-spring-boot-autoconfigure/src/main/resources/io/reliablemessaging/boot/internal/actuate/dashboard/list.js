import {readResource} from './api.js';
import {button, failure, fill, h, searchBox} from './dom.js';
import {messageRow} from './message.js';

const PAGE_SIZE = 25;
const SEARCHES = {
  selector: ['Selector', "region = 'EU' and total > 100"],
  text: ['Text', 'Part of a body, an error or a property'],
};

/** Loads page after page on request. It does not follow the polls, so that rows stay put while being read. */
export function messageList(queue, filter, state) {
  const foot = h('div');
  const list = h('div.messages', foot);
  async function load(after) {
    fill(foot, h('p.empty', 'Loading…'));
    try {
      const {messages, next} = await readResource('/messages', {queue, ...filter, after, limit: PAGE_SIZE});
      const rows = messages.map(message => messageRow(message, state));
      foot.before(...rows);
      if (after && document.activeElement === document.body) rows[0]?.firstChild.focus();
      fill(foot, next != null
        ? h('div.toolbar.pager', button('Show more', () => load(next)))
        : list.children.length === 1 && h('p.empty', filter.selector || filter.text ? 'No message matches.' : 'No messages.'));
    } catch (error) {
      fill(foot, failure(error, () => load(after)));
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
