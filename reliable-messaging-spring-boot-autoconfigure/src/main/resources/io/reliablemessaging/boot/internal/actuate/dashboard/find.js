import {readResource} from './api.js';
import {breadcrumb, button, h, loader, queueLink, searchBox} from './dom.js';
import {plural} from './format.js';
import {messageActions, messageChips, messageContent, messageFacts, statePill} from './message.js';
import {go, route} from './route.js';
import {notices, shardsDown} from './summary.js';
import {timeline} from './timeline.js';

const RETENTION = 'An acknowledged message is found only while its queue’s retention lasts.';

/** A search would give hidden values away, so the endpoint refuses it. The box then says what allows it. */
export function findBox({showValues}, again = () => {}) {
  const hint = showValues ? 'Find a message by key, correlation id or message id' : 'To find a message, set management.endpoint.queues.show-values';
  const {form, input} = searchBox('Find a message', hint, find => find && (find === route().find ? again() : go({find})));
  input.value = route().find ?? '';
  for (const control of form.elements) control.disabled = !showValues;
  form.id = 'find';
  return form;
}

function match(message, state) {
  return h('section.card.flush.match',
    h('div.toolbar', h('h2', queueLink(message.originalQueue ?? message.queue)), statePill(message),
      messageChips(message, state), h('span.grow'), messageActions(message, state)),
    timeline(message, state),
    h('details.message', h('summary', h('code.grow', message.body || message.messageId || message.type)),
      h('div.opened', messageFacts(message, state), h('div', messageContent(message, state)))));
}

function matches({messages, complete}, state, reload) {
  const found = messages.length ? `${plural(messages.length, 'message')}, oldest first` : 'No message found';
  return [
    h('div.toolbar.head', h('span.muted.grow', `${found}. ${RETENTION}`), button('Refresh', reload)),
    notices(shardsDown(state)),
    !complete && h('p.notice.warn', 'The search stopped at its limit, so there may be more.'),
    messages.map(message => match(message, state)),
  ];
}

export function findView(q, state) {
  const {element, reload} = loader(h('div.results', h('p.muted', 'Searching…')),
    () => readResource('/find', {q}), answer => matches(answer, state(), reload));
  reload();
  return {
    title: q,
    elements: [findBox(state(), reload), h('div.toolbar.head', breadcrumb(q)), element],
    update() {},
    reload,
  };
}
