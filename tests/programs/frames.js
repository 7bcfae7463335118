// Spends CPU time in compiled JavaScript.
function leaf(x) {
  for (let i = 0; i < 100000; i++) x = (Math.imul(x, 1664525) + 1013904223) | 0;
  return x;
}

function outer() {
  const start = process.cpuUsage();
  let x = 1;
  while (process.cpuUsage(start).user < 300000) x = leaf(x);
  return x;
}

outer();
