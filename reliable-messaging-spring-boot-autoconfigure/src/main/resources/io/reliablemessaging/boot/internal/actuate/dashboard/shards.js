import {h, link, pill} from './dom.js';
import {count} from './format.js';
import {go, route} from './route.js';

/** Narrows the whole page. It offers the chosen shard even before an answer, so that one that is down can be left. */
export function shardChoice(shards, chosen) {
  const offered = shards ?? (chosen ? [{name: chosen, up: true}] : null);
  if (!offered) return null;
  const select = h('select', {'aria-label': 'Shard', 'data-key': 'shard', onchange: () => go({...route(), shard: select.value})},
    h('option', {value: ''}, 'All shards'),
    offered.map(({name, up}) => h('option', {value: name}, up ? name : `${name} (down)`)));
  select.value = chosen ?? '';
  return select;
}

export function shardList(shards) {
  const [down, up] = [false, true].map(wanted => shards.filter(shard => shard.up === wanted));
  return shards.length > 0 && [
    h('h2', 'Shards ', h('span.muted', `${count(up.length)} of ${count(shards.length)} up`)),
    h('div.shards', [...down, ...up].map(shard =>
      link({shard: shard.name}, pill(shard.up ? {tone: 'good', label: shard.name} : {tone: 'bad', label: `${shard.name} is down`})))),
  ];
}
