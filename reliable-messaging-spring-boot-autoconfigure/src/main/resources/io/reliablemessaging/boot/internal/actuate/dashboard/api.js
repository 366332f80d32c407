const root = import.meta.url.replace(/(\/dashboard){1,2}\/api\.js$/, '');
const stateUrl = `${root}/dashboard/state.json`;
const JSON_TYPE = 'application/json';
const READ_TIMEOUT_MS = 15000;

async function body(response) {
  if (response.redirected || response.status === 401) {
    throw new Error('You are signed out. Reload the page to sign in.');
  }
  const json = response.headers.get('Content-Type')?.includes('json') ? await response.json() : {};
  if (!response.ok) throw new Error(json.error ?? `The application answered ${response.status}.`);
  return json;
}

function get(url, headers) {
  return fetch(url, {headers: {Accept: JSON_TYPE, ...headers}, signal: AbortSignal.timeout(READ_TIMEOUT_MS)});
}

export const readState = async () => body(await get(stateUrl));

/** The name goes in a parameter, where every character is safe. */
export async function readQueue(queue, resource = '', parameters = {}) {
  const given = Object.entries({queue, ...parameters}).filter(([, value]) => value != null);
  return body(await get(`${root}/-${resource}?${new URLSearchParams(given)}`));
}

export async function act(queue, action, parameters) {
  const issued = (await get(stateUrl, {'RM-Csrf-Request': 'true'})).headers;
  const header = issued.get('RM-Csrf-Header');
  const post = token => fetch(`${root}/-/${action}`, {
    method: 'POST',
    headers: {Accept: JSON_TYPE, 'Content-Type': JSON_TYPE, ...(header && {[header]: token})},
    body: JSON.stringify({queue, ...parameters}),
  });
  const response = await post(issued.get('RM-Csrf-Token'));
  // With csrf.spa(), Spring Security takes only the cookie's value in the header.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/)?.[1];
  return body(response.status === 403 && header && cookie ? await post(cookie) : response);
}
