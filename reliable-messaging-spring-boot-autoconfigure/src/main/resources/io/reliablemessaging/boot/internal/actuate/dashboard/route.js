// What is on screen is in the address, so that Back, a reload and a shared link all work.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of a screen, in the shard that is chosen now unless it names another. */
export function href(screen = {}) {
  return `#${new URLSearchParams(Object.entries({shard: route().shard, ...screen}).filter(([, value]) => value))}`;
}

export function go(screen) {
  location.hash = href(screen);
}
