const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});

export const count = value => whole.format(value);
export const compact = value => short.format(value < 10 ? value : Math.round(value));
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const moment = instant => instant && new Date(instant).toLocaleString();
export const since = instant => duration(Math.max(0, Math.round((Date.now() - Date.parse(instant)) / 1000)));

export function duration(seconds) {
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([limit]) => seconds >= 2 * limit) ?? [1, 's'];
  const value = seconds / size;
  return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)} ${unit}`;
}

export function bytes(size) {
  return size < 1024 ? `${size} B` : `${count(Math.round(size / 1024))} KiB`;
}
