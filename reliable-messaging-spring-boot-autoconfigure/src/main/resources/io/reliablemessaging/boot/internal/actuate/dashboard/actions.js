import {act} from './api.js';
import {button, h} from './dom.js';
import {plural} from './format.js';

const TOAST_MS = 6000;
const DONE = {pause: 'Paused', resume: 'Resumed', redrive: 'Redrove', replay: 'Replayed', release: 'Released',
  purge: 'Purged', sweep: 'Swept'};

function toast(tone, text) {
  const element = h(`p.notice.${tone}`, text);
  document.getElementById('toasts').append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

function confirmed(label, question, style) {
  return new Promise(resolve => {
    const dialog = h('dialog.card', {'aria-label': label}, h('h2', label), h('p', question),
      h('div.toolbar', h('span.grow'), button('Cancel', () => dialog.close()), button(label, () => dialog.close('yes'), style)));
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

/**
 * Returns a maker of buttons for one queue's actions. It makes none for an action that is not allowed, and
 * asks first when given a question.
 */
export function actionsOn(queue, allowed) {
  return (label, action, parameters = {}, question = '') => allowed.includes(action) && button(label, async () => {
    if (question && !await confirmed(label, question, action === 'purge' ? 'destructive' : 'primary')) return;
    try {
      const {count} = await act(queue, action, parameters);
      const object = parameters.what ?? plural(count, parameters.state === 'scheduled' ? 'schedule' : 'message');
      toast('good', `${DONE[action]} ${object}${parameters.for ? ` for ${parameters.for}` : ''}.`);
    } catch (error) {
      toast('bad', error.message);
    }
    dispatchEvent(new Event('acted'));
  }, {purge: 'danger', redrive: 'primary'}[action]);
}
