// The RP2040's UART (an ARM PL011) with both FIFOs, its interrupt levels, DMA requests and a line
// that takes time. The one in rp2040js sends at once and holds its transmit interrupt high.

const [DATA, FLAGS, INTEGER, FRACTION, CONTROL] = [0x00, 0x18, 0x24, 0x28, 0x30];
const [LEVELS, MASK, RAW, MASKED, CLEAR] = [0x34, 0x38, 0x3c, 0x40, 0x44];
const [RECEIVED, SENT, TIMEOUT] = [1 << 4, 1 << 5, 1 << 6];
const DEPTH = 32;
const THRESHOLDS = [4, 8, 16, 24, 28];

export class Uart {
  // `line` outlives a reset: {incoming, outgoing, instant}.
  constructor(chip, index, line) {
    Object.assign(this, { chip, line, irq: 20 + index, request: 20 + 2 * index });
    this.registers = { [LEVELS]: 0x12, [MASK]: 0, [CONTROL]: 0, [INTEGER]: 0, [FRACTION]: 0 };
    this.raw = 0;
    this.received = [];
    this.sending = [];
    this.taken = 0; // bytes of `line.incoming` that have arrived
    this.arriving = false;
    this.arrival = chip.clock.createAlarm(() => this.arrive());
    this.departure = chip.clock.createAlarm(() => this.depart());
    this.silence = chip.clock.createAlarm(() => this.update(this.received.length ? TIMEOUT : 0));
  }

  get byteNanos() {
    if (this.line.instant) return 1;
    const divisor = this.registers[INTEGER] + this.registers[FRACTION] / 64 || 26;
    return (10 * 16 * divisor * 1e9) / this.chip.clkPeri;
  }

  // Start to deliver whatever waits on the line.
  listen() {
    if (this.arriving || !this.line.incoming.length) return;
    this.arriving = true;
    this.arrival.schedule(this.byteNanos);
  }

  arrive() {
    const { line, received } = this;
    const heard = received.length < DEPTH && this.registers[CONTROL] & 1;
    if (heard) received.push(line.incoming[this.taken]);
    if (++this.taken === line.incoming.length) line.incoming.length = this.taken = 0;
    if (this.registers[MASK] & TIMEOUT) this.silence.schedule(3.2 * this.byteNanos);
    this.update(received.length >= THRESHOLDS[this.registers[LEVELS] >> 3] ? RECEIVED : 0);
    this.arriving = false;
    this.listen();
  }

  depart() {
    const { sending } = this;
    this.line.outgoing.push(sending.shift());
    if (sending.length) this.departure.schedule(this.byteNanos);
    this.update(sending.length === THRESHOLDS[this.registers[LEVELS] & 7] ? SENT : 0);
  }

  update(raised = 0) {
    const { chip, request } = this;
    this.raw |= raised;
    chip.setInterrupt(this.irq, (this.raw & this.registers[MASK]) !== 0);
    chip.dma[this.sending.length < DEPTH ? "setDREQ" : "clearDREQ"](request);
    chip.dma[this.received.length ? "setDREQ" : "clearDREQ"](request + 1);
  }

  readUint32(offset) {
    const { received, sending } = this;
    if (offset === DATA) {
      const byte = received.shift() ?? 0;
      if (received.length < THRESHOLDS[this.registers[LEVELS] >> 3]) this.raw &= ~RECEIVED;
      if (!received.length) this.raw &= ~TIMEOUT;
      this.update();
      return byte;
    }
    if (offset === FLAGS) {
      const transmit = sending.length ? (sending.length < DEPTH ? 0x08 : 0x28) : 0x80;
      return transmit | (received.length ? (received.length < DEPTH ? 0 : 0x40) : 0x10);
    }
    if (offset === RAW) return this.raw;
    if (offset === MASKED) return this.raw & this.registers[MASK];
    return this.registers[offset] ?? 0;
  }

  // `alias` picks the plain write, or one of the chip's atomic exclusive-or, set and clear.
  writeUint32Atomic(offset, value, alias) {
    if (offset === DATA) {
      if (this.sending.length < DEPTH && this.sending.push(value & 0xff) === 1) {
        this.departure.schedule(this.byteNanos);
      }
    } else if (offset === CLEAR) {
      this.raw &= ~value;
    } else {
      const old = this.registers[offset] ?? 0;
      this.registers[offset] = [value, old ^ value, old | value, old & ~value][alias];
    }
    this.update();
  }
}
