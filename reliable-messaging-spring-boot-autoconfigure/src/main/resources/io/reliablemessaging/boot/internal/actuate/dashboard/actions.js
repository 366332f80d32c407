import {act} from './api.js';
import {confirmed, deliberate, toast} from './dialogs.js';
import {facts, h} from './dom.js';
import {count, plural} from './format.js';
import {route} from './route.js';

const ON_MESSAGES = {
  purge: {verb: 'Purge', done: 'Purged', style: 'danger', effect: 'What is purged is deleted for good.'},
  redrive: {verb: 'Redrive', done: 'Redrove', style: 'primary', effect: 'A dead letter returns to the queue that it came from.'},
  replay: {verb: 'Replay', done: 'Replayed', effect: 'Consumers get what they have already acknowledged a second time.'},
  release: {verb: 'Release', done: 'Released', effect: 'A message becomes pending now. A listener that has it is not stopped.'},
  move: {verb: 'Move', done: 'Moved', effect: 'The other queue’s consumers get what is moved.'},
};
const ON_SCHEDULES = {verb: 'End', done: 'Ended', effect: 'It ticks no more. One that is under rm.schedules returns at the next start.'};
const NOUNS = {scheduled: 'schedule', 'dead-letter': 'dead letter'};
const STATES = {'delete-pending': 'delivered', scheduled: '', 'dead-letter': '', undefined: 'pending and delayed'};

let busy = false;

/** A button that runs the step and shows the [tone, text] that it returns. Actions run one at a time. */
function actionButton(label, step, style) {
  return deliberate(label, async () => {
    if (busy) return;
    document.body.classList.toggle('busy', busy = true);
    const outcome = await step().catch(error =>
      ['bad', `${label} failed. ${error.message}${error.passing ? ' Check whether it took effect.' : ''}`]);
    document.body.classList.toggle('busy', busy = false);
    if (!outcome) return;
    toast(...outcome);
    dispatchEvent(new Event('acted'));
  }, style);
}

const shardsMeant = ({shards}) => shards && (route().shard ?? (shards.every(shard => shard.up) ? 'all shards' : 'all shards that are up'));

function destination(queues) {
  const input = h('input', {list: 'destinations', required: '', autocomplete: 'off', autocapitalize: 'off', spellcheck: false});
  const others = queues.filter(other => !['dead-letter', 'subscription'].includes(other.kind));
  return [input, h('label.stack', 'To queue', input, h('datalist', {id: 'destinations'}, others.map(({name}) => h('option', {value: name}))))];
}

/** Counts first, and then touches no message that arrived since, so that it does no more than the user agreed to. */
async function onMessages(queue, action, filter, key, state) {
  const noun = NOUNS[filter.state] ?? 'message';
  const {verb, done, effect} = filter.state === 'scheduled' ? ON_SCHEDULES : ON_MESSAGES[action];
  const screen = location.hash;
  const request = {...filter, all: true};
  const {count: counted, upTo} = await act(queue, action, {...request, dryRun: true});
  if (location.hash !== screen) return null;
  if (!counted) return ['warn', `Nothing to ${verb.toLowerCase()} in ${queue}: no ${noun} matches now.`];
  const these = plural(counted, noun);
  const [to, field] = action === 'move' ? destination(state.queues.filter(other => other.name !== queue)) : [];
  const harmless = counted === 1 && filter.messageId && (action === 'redrive' || action === 'release' && filter.state === 'delayed');
  const scope = facts([['Queue', queue], ['Shard', filter.shard ?? shardsMeant(state)],
    ['State', STATES[filter.state] ?? filter.state],
    ['Selector', filter.selector && h('code', filter.selector)], ['Text', filter.text], ['Reason', filter.reason],
    ['Error', filter.error], ['Key', key], ['Message id', filter.messageId]]);
  const content = [scope, field, h('p.muted', effect, !filter.messageId && ' Later arrivals are left alone.')];
  if (!harmless && !await confirmed(`${verb} ${these}?`, content, `${verb} ${count(counted)}`, action === 'purge' ? 'destructive' : 'primary')) return null;
  const {count: touched} = await act(queue, action, {...request, upTo, to: to?.value});
  const place = to ? `from ${queue} to ${to.value}` : `in ${queue}`;
  if (touched === counted) return ['good', `${done} ${these} ${place}.`];
  return ['warn', `${done} ${touched ? count(touched) : 'none'} of ${these} ${place}. The queue has changed since the count.`];
}

/** Makers of buttons for one queue's actions. They make none for an action that is not allowed. */
export function actionsOn(queue, state) {
  const offer = (action, ...button) => state.actions.includes(action) && actionButton(...button);
  return {
    messages(label, action, filter, key) {
      const made = offer(action, label, () => onMessages(queue, action, filter, key, state), ON_MESSAGES[action].style);
      // Rows have buttons with one label, and after a redraw the focus must not go to another row's.
      if (made) made.dataset.key = JSON.stringify([label, queue, filter]);
      return made;
    },

    pause: (what, time) => offer('pause', `Pause ${what}`, async () => {
      const content = [facts([['Queue', queue], ['Shard', shardsMeant(state)]]), h('p.muted', 'Every node refuses sends to it.')];
      if (what === 'send' && !await confirmed('Pause send?', content, 'Pause')) return null;
      await act(queue, 'pause', {what, for: time || null});
      return ['good', `Paused ${what} of ${queue}${time && ` for ${time}`}.`];
    }),

    resume: (what, label = `Resume ${what}`) => offer('resume', label, async () => {
      await act(queue, 'resume', {what});
      return ['good', `Resumed ${what} of ${queue}.`];
    }),

    sweep: () => offer('sweep', 'Sweep now', async () => {
      const {count: swept} = await act(queue, 'sweep');
      return swept ? ['good', `Swept ${plural(swept, 'message')} in ${queue}.`] : ['warn', `Nothing to sweep in ${queue}: no retention has ended.`];
    }),
  };
}
