const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});

export const count = value => whole.format(value);
export const compact = value => short.format(value < 10 ? value : Math.round(value));
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const clock = instant => new Date(instant).toLocaleTimeString('en-GB');

/** The browser's local time, as 2027-01-31 14:05:09. */
export const moment = instant => instant && `${new Date(instant).toLocaleDateString('sv')} ${clock(instant)}`;

let skew = 0;

/** Ages and countdowns go by the application's clock, since the browser's may be wrong. */
export function setNow(instant) {
  skew = Date.parse(instant) - Date.now();
}

const secondsUntil = instant => Math.round((Date.parse(instant) - Date.now() - skew) / 1000);
export const since = instant => duration(Math.max(0, -secondsUntil(instant)));
export const until = instant => secondsUntil(instant) > 0 ? `in ${duration(secondsUntil(instant))}` : 'now';

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([limit]) => seconds >= 2 * limit) ?? [1, 's'];
  const value = seconds / size;
  return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)} ${unit}`;
}

export function bytes(size) {
  return size < 1024 ? `${size} B` : `${count(Math.round(size / 1024))} KiB`;
}
