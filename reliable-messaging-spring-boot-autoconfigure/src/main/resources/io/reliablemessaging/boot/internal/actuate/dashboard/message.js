import {actionsOn} from './actions.js';
import {facts, h, link, pill} from './dom.js';
import {bytes, moment, plural, since} from './format.js';
import {timeline} from './timeline.js';

const STATES = {
  pending: ['accent', 'pending'], delayed: ['warn', 'delayed'], 'in-flight': ['good', 'in flight'],
  'delete-pending': ['idle', 'delivered'], scheduled: ['accent', 'schedule'],
};

const isDead = message => message.deadReason && message.state === 'pending';

export const shardOf = ({properties}, {showValues}) => showValues ? properties.JMS_RM_Shard : undefined;

export function statePill(message) {
  if (isDead(message)) return pill({tone: 'bad', label: 'dead letter'});
  if (message.fanOut) return pill({tone: 'warn', label: 'awaits parts'});
  if (message.state === 'delayed' && message.deliveryCount) return pill({tone: 'bad', label: 'retrying'});
  const [tone, label] = STATES[message.state];
  return pill({tone, label});
}

export function messageActions(message, state) {
  const {messageId, dueAt} = message;
  if (!messageId) return [];
  // A topic's subscriptions put copies with one id in one dead-letter queue, and their origin tells them apart.
  const actions = actionsOn(isDead(message) && message.originalQueue || message.queue, state);
  const one = {messageId, shard: shardOf(message, state), state: isDead(message) ? 'dead-letter' : message.state};
  const action = (label, name) => actions.messages(label, name, one, state.showValues ? message.properties.JMS_RM_Key : null);
  const [move, purge] = [action('Move', 'move'), action('Purge', 'purge')];
  return {
    'dead-letter': [action('Redrive', 'redrive'), move, purge],
    pending: [move, purge],
    delayed: [dueAt && [action('Deliver now', 'release'), move], purge],
    'in-flight': [action('Release', 'release')],
    'delete-pending': [action('Replay', 'replay'), purge],
    scheduled: [action('End', 'purge')],
  }[one.state];
}

/** A link to everything that has this key or id. */
export const findLink = (value, {showValues}) => value && (showValues ? link({find: value}, value) : value);

export function messageFacts(message, state) {
  const {JMS_RM_Key: key, JMS_RM_Tenant: tenant, JMS_RM_Shard: shard, ...properties} = message.properties;
  return facts([
    ['Message id', message.messageId], ['Key', findLink(key, state)], ['Correlation id', findLink(message.correlationId, state)],
    ['Tenant', tenant], ['Shard', shard], ['JMSType', message.jmsType], ['JMSReplyTo', message.replyTo],
    ['Failed attempts', message.attempts || null], ['From queue', message.originalQueue], ['Dead reason', message.deadReason],
    ['Cron', message.cron], ['Zone', message.zone], ['Expires', moment(message.expiresAt)], ['Priority', message.priority],
    ...Object.entries(properties)]);
}

export function messageContent({body, truncated, lastError}, {showValues}) {
  const block = (title, text) => text && [h('h3', title), h('pre', {tabindex: 0}, text)];
  return showValues
    ? [block(truncated ? 'Start of the body' : 'Body', body), block('Last error', lastError)]
    : h('p.muted', 'Bodies, values and errors are hidden. See management.endpoint.queues.show-values.');
}

export function messageChips({properties}, {showValues}) {
  return showValues && ['Shard', 'Key', 'Tenant'].filter(name => properties[`JMS_RM_${name}`])
    .map(name => h('span.chip', `${name.toLowerCase()} ${properties[`JMS_RM_${name}`]}`));
}

export function messageRow(message, state) {
  const notes = [message.attempts > 0 && plural(message.attempts, 'failed attempt'), message.type, bytes(message.size),
    message.sentAt && `${since(message.sentAt)} ago`];
  return h('details.message',
    h('summary',
      statePill(message),
      messageChips(message, state),
      h('code.grow', state.showValues && message.body || message.messageId || message.type),
      h('span.muted', notes.filter(Boolean).join(' · '))),
    h('div.opened',
      messageFacts(message, state),
      h('div', h('h3', 'Timeline'), timeline(message, state), messageContent(message, state),
        h('div.toolbar', messageActions(message, state)))));
}
