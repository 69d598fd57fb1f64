/** Keeps this thread away, asleep, for 45 ms of every 50. @returns {() => void} what ends that */
export function startStalling() {
  const nobody = new Int32Array(new SharedArrayBuffer(4));
  let tick;
  const stall = () => (tick = setTimeout(() => (Atomics.wait(nobody, 0, 0, 45), stall()), 5));
  stall();
  return () => clearTimeout(tick);
}
