import {readResource} from './api.js';
import {actionsOn} from './actions.js';
import {button, fill, h, loader} from './dom.js';
import {count, plural} from './format.js';
import {messageList, messageSearch} from './list.js';

const STATES = [[undefined, 'All'], ['pending', 'Pending'], ['delayed', 'Delayed'], ['in-flight', 'In flight'], ['delete-pending', 'Delivered']];

function bulkActions(filter, {messages: action, sweep}) {
  const [move, purge] = [action('Move all', 'move', filter), action('Purge all', 'purge', filter)];
  return {
    delayed: [action('Deliver all now', 'release', filter), move, purge],
    'in-flight': [action('Release all', 'release', filter)],
    'delete-pending': [action('Replay all', 'replay', filter), sweep(), purge],
  }[filter.state] ?? [move, purge];
}

export function messagesTab(queue, state) {
  let chosen, search;
  const [bulk, list] = [h('fieldset.toolbar'), h('div')];
  const states = STATES.map(([each, label]) => button(label, () => reload(chosen = each), 'bare'));
  function reload() {
    const filter = {state: chosen, ...search};
    states.forEach((each, index) => each.setAttribute('aria-pressed', STATES[index][0] === chosen));
    fill(bulk, bulkActions(filter, actionsOn(queue, state())));
    fill(list, messageList(queue, filter, state()));
  }
  return {
    element: h('div', h('div.toolbar', h('div.segments', {role: 'group', 'aria-label': 'State'}, states),
      state().showValues ? messageSearch('selector', bulk, typed => reload(search = typed)) : h('span.grow'),
      button('Refresh', reload), bulk), list),
    reload,
  };
}

function errorGroup({reason, error, count: size}, queue, state) {
  const group = {state: 'dead-letter', reason, ...(state.showValues && {error})};
  const action = actionsOn(queue, state).messages;
  const list = h('div');
  return h('div.group',
    h('details', {ontoggle: () => list.firstChild ?? fill(list, messageList(queue, group, state))},
      h('summary', h('strong', count(size)), h('span.chip', reason),
        h('code.grow', state.showValues ? error || 'No error was recorded' : 'Error text hidden')),
      list),
    h('div.toolbar', action('Redrive group', 'redrive', group), action('Purge group', 'purge', group)));
}

function errorGroups({errors}, queue, state) {
  if (!errors.length) return h('p.empty', 'No dead letters.');
  const total = errors.reduce((sum, group) => sum + group.count, 0);
  return [h('p.muted.caption', `${plural(total, 'dead letter')} in ${plural(errors.length, 'group')}`),
    errors.map(group => errorGroup(group, queue, state))];
}

/** Groups by error, or lists what a search finds. */
export function deadLettersTab(queue, state) {
  let search = {};
  const [bulk, list] = [h('fieldset.toolbar'), h('div')];
  function reload() {
    const filter = {state: 'dead-letter', ...search};
    const action = actionsOn(queue, state()).messages;
    fill(bulk, action('Redrive all', 'redrive', filter), action('Move all', 'move', filter), action('Purge all', 'purge', filter));
    if (Object.keys(search).length) return fill(list, messageList(queue, filter, state()));
    const groups = h('div', h('p.empty', 'Loading…'));
    fill(list, groups);
    loader(groups, () => readResource('/errors', {queue}), answer => errorGroups(answer, queue, state())).reload();
  }
  return {
    element: h('div', h('div.toolbar', state().showValues ? messageSearch('text', bulk, typed => reload(search = typed)) : h('span.grow'),
      button('Refresh', reload), bulk), list),
    reload,
  };
}
