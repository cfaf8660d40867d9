// Serves one emulated board to firmware_sim/machine.py: a line of JSON in, a line of JSON out.

import { readSync, writeSync } from "node:fs";
import { Board, isHigh } from "./board.mjs";
import { RAM } from "./translate.mjs";

function* requests() {
  const buffer = Buffer.alloc(1 << 16);
  for (let text = "", count; (count = readSync(0, buffer)); ) {
    text += buffer.toString("latin1", 0, count);
    if (!text.endsWith("\n")) continue;
    yield JSON.parse(text);
    text = "";
  }
}

console.warn = () => {}; // rp2040js has no second core, and says so at each soft reset
const board = new Board(process.argv[2], JSON.parse(process.argv[3]));
for (const { us, feeds, send, instant, grounded, peek, flash } of requests()) {
  if (flash) board.chip.flash.set(Buffer.from(flash[1], "hex"), flash[0]);
  board.lines.forEach((line, index) => {
    line.instant = instant;
    for (const byte of Buffer.from(send[index], "hex")) line.incoming.push(byte);
  });
  board.grounded = grounded;
  board.run(us * 1000, feeds ?? Infinity);
  const ram = Buffer.from(board.chip.sram.buffer);
  const reply = {
    us: board.nanos / 1000,
    received: board.lines.map((line) => Buffer.from(line.outgoing.splice(0)).toString("hex")),
    high: board.chip.gpio.filter(isHigh).map((pin) => pin.index),
    watched: board.watched,
    busy: board.busy.splice(0),
    resets: board.resets,
    peeked: peek.map(([at, size]) => ram.toString("hex", at - RAM, at - RAM + size)).join(""),
  };
  const line = Buffer.from(`${JSON.stringify(reply)}\n`);
  for (let done = 0; done < line.length; ) done += writeSync(1, line, done);
}
