import {button, h} from './dom.js';

const TOAST_MS = {good: 6000, warn: 12000, bad: 12000};

export function toast(tone, text) {
  const element = h(`p.notice.${tone}`, text);
  document.getElementById('toasts').append(element);
  setTimeout(() => element.remove(), TOAST_MS[tone]);
}

/** A button that ignores the second half of a double click, which may have been aimed at one that is gone. */
export function deliberate(label, onclick, style) {
  return button(label, event => event.detail < 2 && onclick(), style);
}

/** Resolves to whether the user agrees, with valid fields. Leaving the screen is a no. */
export function confirmed(title, content, label, style = 'primary') {
  return new Promise(resolve => {
    const cancel = () => dialog.close();
    const agree = () => form.reportValidity() && dialog.close('yes');
    const form = h('form.stack', {onsubmit: event => event.preventDefault() || agree()}, content);
    const dialog = h('dialog.card', {'aria-label': title}, h('h2', title), form,
      h('div.toolbar', h('span.grow'), deliberate('Cancel', cancel), deliberate(label, agree, style)));
    dialog.addEventListener('close', () => {
      removeEventListener('hashchange', cancel);
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    });
    addEventListener('hashchange', cancel);
    document.body.append(dialog);
    dialog.showModal();
  });
}
