// Draws each flame graph from the stacks and the names that its element holds.
'use strict';

const ROW_PIXELS = 20;
const LEAST_SHARE = 0.002; // of the width; narrower boxes appear on zooming in
const UNITS = {
  microseconds: [1000, ' µs', ' ms', ' s'],
  instructions: [1000, '', ' k', ' M', ' G'],
  allocs: [1000, '', ' k', ' M', ' G'],
  alloc_bytes: [1024, ' B', ' KiB', ' MiB', ' GiB'],
  peak_bytes: [1024, ' B', ' KiB', ' MiB', ' GiB'],
};

function quantity(value, [step, ...symbols]) {
  let scale = 0;
  for (; Math.abs(value) >= step && scale < symbols.length - 1; scale++) value /= step;
  return +value.toPrecision(3) + symbols[scale];
}

// A stack is the reference's amount, the candidate's, and its frames from the outermost.
function treeOf(stacks, names) {
  const nodeOf = (name, parent) => ({name, parent, amounts: [0, 0], children: new Map()});
  const root = nodeOf('all', null);
  for (const [reference, candidate, ...frames] of stacks) {
    let node = root;
    for (const frame of frames) {
      if (!node.children.has(frame)) node.children.set(frame, nodeOf(names[frame], node));
      node = node.children.get(frame);
    }
    for (; node; node = node.parent) {
      node.amounts[0] += reference;
      node.amounts[1] += candidate;
    }
  }
  return root;
}

function setUp(graph) {
  const frames = [...graph.querySelectorAll('li')];
  const names = frames.map(frame => frame.textContent);
  const stacks = JSON.parse(graph.dataset.stacks);
  const busy = stacks.filter(stack => !('idle' in frames[stack.at(-1)].dataset));
  const paired = 'paired' in graph.dataset;
  const [search, idle] = graph.querySelectorAll('input');
  const [side, found, boxes, caption] =
      ['select', 'output', '.boxes', '.note'].map(selector => graph.querySelector(selector));
  const amount = value => quantity(value, UNITS[graph.dataset.measure]);
  const gain = node => node.amounts[1] - node.amounts[0];
  const matches = node => search.value !== '' && node.parent !== null &&
      node.name.toLowerCase().includes(search.value.toLowerCase());
  let root;
  let zoomed;

  function figures([reference, candidate]) {
    const change = (candidate > reference ? '+' : '') + amount(candidate - reference);
    return paired ? `${amount(reference)} to ${amount(candidate)} (${change})` : amount(candidate);
  }

  function largestChange(node) {
    return [...node.children.values()].reduce(
        (most, child) => Math.max(most, largestChange(child)), Math.abs(gain(node)));
  }

  // A match within a match counts once.
  function addMatches(node, sums) {
    if (matches(node)) return sums.map((sum, index) => sum + node.amounts[index]);
    return [...node.children.values()].reduce((so_far, child) => addMatches(child, so_far), sums);
  }

  function addBox(node, row, left, width, largest) {
    const box = boxes.appendChild(document.createElement('button'));
    box.textContent = node.name;
    box.title = `${node.name}: ${figures(node.amounts)}`;
    box.classList.toggle('match', matches(node));
    box.classList.toggle('lost', paired && gain(node) < 0);
    box.style.cssText = `top: ${row * ROW_PIXELS}px; left: ${left * 100}%; width: ${width * 100}%;
        --strength: ${paired ? 60 * Math.abs(gain(node)) / (largest || 1) : 0}%`;
    box.onmouseenter = box.onfocus = () => caption.textContent = box.title;
    box.onclick = () => draw(node);
  }

  function draw(node) {
    zoomed = node;
    boxes.replaceChildren();
    const largest = largestChange(zoomed);
    const above = [];
    for (let caller = zoomed.parent; caller; caller = caller.parent) above.unshift(caller);
    above.forEach((caller, row) => addBox(caller, row, 0, 1, Infinity));
    const share = each => each.amounts[side.value] / zoomed.amounts[side.value] || 0;
    let rows = 0;
    (function descend(parent, row, left) {
      addBox(parent, row, left, parent === zoomed ? 1 : share(parent), largest);
      rows = Math.max(rows, row + 1);
      const children = [...parent.children.values()].sort((a, b) => a.name.localeCompare(b.name));
      for (const child of children) {
        if (share(child) >= LEAST_SHARE) descend(child, row + 1, left);
        left += share(child);
      }
    })(zoomed, above.length, 0);
    boxes.style.height = `${rows * ROW_PIXELS}px`;
    const sums = addMatches(root, [0, 0]);
    found.textContent = search.value === '' ? '' : sums[0] + sums[1] ? figures(sums) : 'No match';
    caption.textContent = `${zoomed.name}: ${figures(zoomed.amounts)}`;
  }

  idle.parentElement.hidden = busy.length === stacks.length;
  idle.onchange = () => draw(root = treeOf(idle.checked ? stacks : busy, names));
  search.oninput = side.onchange = () => draw(zoomed);
  idle.onchange();
}

document.querySelectorAll('.flame').forEach(setUp);
