// A workload for perf: code that V8 compiles while it runs.
function price(items, depth) {
  if (depth > 0) return price(items, depth - 1) + 1;
  const sums = new Map();
  for (const { shelf, cents } of items) sums.set(shelf, (sums.get(shelf) ?? 0) + cents);
  return JSON.stringify([...sums].sort((a, b) => a[1] - b[1])).length;
}

const deadline = Date.now() + 1000 * Number(process.argv[2]);
for (let round = 0; Date.now() < deadline; round++) {
  const item = (_, at) => ({ shelf: `shelf${(at ^ round) % 300}`, cents: at });
  price(Array.from({ length: 1000 }, item), round % 20);
}
