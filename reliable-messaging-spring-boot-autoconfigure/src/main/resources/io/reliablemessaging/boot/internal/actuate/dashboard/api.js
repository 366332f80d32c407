import {route} from './route.js';

const root = import.meta.url.replace(/(\/dashboard){1,2}\/api\.js$/, '');
const JSON_TYPE = 'application/json';
const READ_TIMEOUT_MS = 60000;
const PING_TIMEOUT_MS = 4000;
const SIGNED_OUT = 401;

/** A call that failed. Its status is 0 if nothing answered. */
class Failure extends Error {
  constructor(status, message, code) {
    super(message);
    Object.assign(this, {status, code});
  }

  /** Whether the same call may work later. */
  get passing() {
    return this.status === 0 || this.status === SIGNED_OUT || this.status >= 500;
  }
}

/** Keeps the digits of a long that a JavaScript number would round. */
function exactly(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source ?? `about ${value}` : value;
}

function unanswered() {
  throw new Failure(0, 'The application does not answer.');
}

async function body(response) {
  if (response.type === 'opaqueredirect' || response.status === SIGNED_OUT) {
    throw new Failure(SIGNED_OUT, 'You are signed out. Reload the page to sign in.');
  }
  const isJson = response.headers.get('Content-Type')?.includes('json');
  const json = isJson ? await response.text().then(text => JSON.parse(text, exactly)).catch(unanswered) : null;
  if (response.ok && json) return json;
  throw new Failure(response.status, json?.error ?? `The request was answered with status ${response.status}.`, json?.code);
}

// A redirect leads to a login page, which may be on a host that the page is not allowed to reach.
const call = (path, {headers, ...options}) =>
  fetch(root + path, {redirect: 'manual', headers: {Accept: JSON_TYPE, ...headers}, ...options}).catch(unanswered);

const given = (parameters = {}) =>
  Object.entries({...parameters, shard: parameters.shard ?? route().shard}).filter(([, value]) => value != null);

async function read(path, parameters) {
  return body(await call(`${path}?${new URLSearchParams(given(parameters))}`, {signal: AbortSignal.timeout(READ_TIMEOUT_MS)}));
}

export const readState = () => read('/dashboard/state.json');

/** A queue's name goes in the parameter `queue`, where every character is safe. */
export const readResource = (resource, parameters) => read(`/-${resource}`, parameters);

/** Asks for a file, which the application serves without its store. */
const ping = headers => call('/dashboard/icon.svg', {headers, signal: AbortSignal.timeout(PING_TIMEOUT_MS)});

/** Says who is to blame for a read that has failed or, given no error, is overdue. */
export async function blame(error) {
  const database = route().shard ? `the database of shard ${route().shard}` : 'its database';
  if (error?.code === 'store-down') return `The application is up, but ${database} does not answer.`;
  if (error?.status > 0 && error.status < 500) return error.message;
  if (!await ping().then(response => response.ok, () => false)) return 'The application does not answer.';
  return error?.status ? error.message : `The application is up, but is still waiting for ${database}.`;
}

export async function act(queue, action, parameters) {
  const request = JSON.stringify(Object.fromEntries(given({queue, ...parameters})));
  const issued = (await ping({'RM-Csrf-Request': 'true'})).headers;
  const header = issued.get('RM-Csrf-Header');
  const post = token => call(`/-/${action}`,
    {method: 'POST', headers: {'Content-Type': JSON_TYPE, ...(header && {[header]: token})}, body: request});
  const response = await post(issued.get('RM-Csrf-Token'));
  // With csrf.spa(), Spring Security takes only the cookie's value in the header.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
  return body(response.status === 403 && header && cookie ? await post(cookie) : response);
}
