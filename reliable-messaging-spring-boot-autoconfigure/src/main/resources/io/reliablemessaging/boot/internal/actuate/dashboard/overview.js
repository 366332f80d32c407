import {charts, sparkline} from './charts.js';
import {button, card, facts, h, pill, queueLink, redraw, ticking} from './dom.js';
import {findBox} from './find.js';
import {compact, count, duration, plural, since} from './format.js';
import {samplesOf, samplesOfAll, totals} from './history.js';
import {shardList} from './shards.js';
import {notices, tiles} from './summary.js';
import {fanOuts, relays, schedules} from './tables.js';

const PAGE_SIZE = 25;
const SPARK_SAMPLES = 45;
const figure = (format, key) => queue => queue[key] ? format(queue[key]) : h('span.faint', '–');
const COLUMNS = [
  ['Queue', 'name', queue => [queueLink(queue.name), queue.kind !== 'local' && h('span.chip', queue.kind)]],
  ['State', 'rank', queue => [pill(queue), queue.outage && h('span.muted.wide', ' next probe ', ticking('until', queue.outage.nextProbeAt))]],
  ['Trend', null, queue => sparkline(samplesOf(queue.name).slice(-SPARK_SAMPLES).map(sample => sample.pending).filter(Number.isFinite))],
  ['Pending', 'pending', figure(count, 'pending')],
  ['Delayed', 'delayed', figure(count, 'delayed')],
  ['In flight', 'inFlight', figure(count, 'inFlight')],
  ['Sent/s', 'sends', figure(compact, 'sends')],
  ['Acked/s', 'acknowledgements', figure(compact, 'acknowledgements')],
  ['Oldest', 'oldestPendingSeconds', figure(duration, 'oldestPendingSeconds')],
  ['Consumers', 'consumers', figure(count, 'consumers')],
  ['Dead', 'deadLetters', queue =>
    figure(dead => h('span.bad', queueLink(queue.name, 'dead-letters', count(dead))), 'deadLetters')(queue)],
];

// Outlives the view, so that coming back from a queue finds the table as it was left.
const table = {search: '', sort: 'rank', reversed: false, page: 0};

function compare(a, b) {
  const {sort, reversed} = table;
  const byName = a.name.localeCompare(b.name, undefined, {numeric: true});
  const order = {name: byName, rank: a.rank - b.rank}[sort] ?? b[sort] - a[sort];
  return (reversed ? -order : order) || byName;
}

function heading([label, key], change) {
  if (!key) return h('th', {scope: 'col'}, label);
  const ascending = (key === 'name' || key === 'rank') !== table.reversed;
  const direction = ascending ? 'ascending' : 'descending';
  return h('th', {scope: 'col', 'aria-sort': table.sort === key ? direction : 'none'},
    button(label, () => change({sort: key, reversed: table.sort === key && !table.reversed, page: 0}), 'bare'));
}

function queueTable(queues, change) {
  // The dead-letter queue is there from the start.
  const unused = queues.every(queue => queue.kind === 'dead-letter' && queue.state === 'idle');
  if (unused) return h('p.empty', 'No queues yet. One appears here when it is declared, sent to or listened on.');
  const search = table.search.toLowerCase();
  const found = queues.filter(queue => `${queue.name}\n${queue.label}\n${queue.kind}`.toLowerCase().includes(search)).sort(compare);
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(table.page, pages - 1);
  const rows = found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  return [
    h('table.queues',
      h('thead', h('tr', COLUMNS.map(column => heading(column, change)))),
      h('tbody', rows.map(queue => h('tr', COLUMNS.map(([, , cell]) => h('td', [cell(queue)])))))),
    !found.length && h('p.empty', 'No queue matches.'),
    pages > 1 && h('div.toolbar.pager',
      h('span.muted.grow', `${plural(found.length, 'queue')}, page ${page + 1} of ${pages}`),
      button('Previous', () => change({page: Math.max(0, page - 1)})),
      button('Next', () => change({page: Math.min(pages - 1, page + 1)}))),
  ];
}

function sweeperFacts({sweeper, queues}) {
  const trouble = sweeper.behind ? 'Behind' : sweeper.lastError && 'Failing';
  return facts([
    ['State', pill(trouble ? {tone: 'bad', label: trouble} : {tone: 'good', label: 'Keeping up'})],
    ['Last run', sweeper.lastRun ? `${since(sweeper.lastRun)} ago, removed ${count(sweeper.lastDeleted)}` : 'not yet'],
    ['Delete-pending', count(queues.reduce((sum, queue) => sum + queue.deletePending, 0))],
    ['Last error', sweeper.lastError],
  ]);
}

function nodeList({nodes}) {
  return h('ul.rows', nodes.map(node => h('li',
    h('span.grow', node.host, node.self && h('span.chip', 'this node')),
    h('span.muted', `${plural(node.consumers, 'consumer')} · up ${since(node.startedAt)}`))));
}

/** Arrow keys move between the rows' first links. */
function moveFocus(event, list) {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (!step) return;
  const links = [...list.querySelectorAll('tbody td:first-child a')];
  const at = links.findIndex(link => link.closest('tr').contains(event.target));
  links[at + step]?.focus();
  event.preventDefault();
}

export function overview(state) {
  const [problems, figures, list, sweeper, nodes] = [h('div.stack'), h('div.tiles'), h('div.scroll'), h('div'), h('div')];
  const plots = charts();
  const [forwarding, shards] = [h('section.card.flush'), h('section.card')];
  const loaded = [schedules(null, state), fanOuts(null, state)];
  loaded.forEach(each => each.reload());
  const drawTable = () => redraw(list, [state().at, table], () => queueTable(state().queues, change));
  function change(settings) {
    Object.assign(table, settings);
    drawTable();
  }
  const search = h('input', {type: 'search', id: 'filter', placeholder: 'Filter by name or state', value: table.search,
    'aria-label': 'Filter queues', oninput: () => change({search: search.value, page: 0})});
  return {
    title: 'Queues',
    elements: [h('h1.unseen', 'All queues'), findBox(state()), problems, figures, plots.element,
      h('section.card.flush', {onkeydown: event => moveFocus(event, list)},
        h('div.toolbar', h('h2.grow', 'Queues'), search), list),
      forwarding, loaded.map(each => each.element), shards,
      h('div.columns', card('Sweeper', sweeper), card('Nodes', nodes))],
    update() {
      const latest = state();
      redraw(problems, latest.problems, notices);
      redraw(figures, totals(latest.queues), tiles);
      redraw(forwarding, latest.queues.filter(queue => queue.target), relays);
      redraw(shards, latest.shards ?? [], shardList);
      redraw(sweeper, latest.at, () => sweeperFacts(latest));
      redraw(nodes, latest.at, () => nodeList(latest));
      loaded.forEach(each => each.follow());
      plots.update(samplesOfAll());
      drawTable();
    },
    close: plots.close,
  };
}
