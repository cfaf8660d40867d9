// Turns hot runs of Thumb code into JavaScript functions, which node compiles in turn.
//
// A translated run has the same effects and takes the same cycles as in rp2040js's interpreter.
// It stops before anything unusual, such as a peripheral's register, and leaves that instruction
// to the interpreter. An interrupt waits for the end of a run: under a microsecond.

export const RAM = 0x20000000;
const RAM_BYTES = 264 * 1024;
const FLASH = 0x10000000;
const CODE_BYTES = 512 * 1024; // of flash: MicroPython itself, which nothing rewrites
const ROM_BYTES = 16 * 1024;
const LONGEST = 40; // instructions in a run
const HOT = 250; // visits before an address is worth translating

const signed = (value, bits) => (value << (32 - bits)) >> (32 - bits);
const below = (a, b) => `(${a}>>>0)<(${b}>>>0)`;

// The source of one run. Values are constants named t0, t1...; flags are expressions over them,
// worked out only where the run is left.
class Run {
  constructor(chip) {
    this.chip = chip;
    this.lines = [];
    this.known = [];
    this.flags = {};
    this.cycles = 0;
    this.pc = 0;
  }

  name(expression) {
    this.lines.push(`const t${this.lines.length}=${expression};`);
    return `t${this.lines.length - 1}`;
  }

  get(n) {
    return n === 15 ? `${this.pc + 4}` : (this.known[n] ??= this.name(`r[${n}]`));
  }

  set(n, expression) {
    this.known[n] = this.name(expression);
    this.lines.push(`r[${n}]=${this.known[n]};`);
    return this.known[n];
  }

  flag(letter) {
    return `(${this.flags[letter] ?? `core.${letter}`})`;
  }

  // Set N and Z by a result, and keep it in register `n` unless that is null.
  result(n, expression, carry) {
    const value = n === null ? this.name(expression) : this.set(n, expression);
    Object.assign(this.flags, { N: `${value}<0`, Z: `${value}===0` }, carry && { C: carry });
    return value;
  }

  add(n, a, b) {
    const sum = this.result(n, `${a}+${b}|0`);
    Object.assign(this.flags, { C: below(sum, a), V: `((${a}^${sum})&(${b}^${sum}))<0` });
  }

  subtract(n, a, b) {
    const rest = this.result(n, `${a}-${b}|0`);
    Object.assign(this.flags, { C: `!(${below(a, b)})`, V: `((${a}^${b})&(${a}^${rest}))<0` });
  }

  // Leave for `target`. A run returns twice its cycles, plus one to ask for the interpreter.
  leave(target, cycles, interpret = 0) {
    const flags = Object.entries(this.flags).map(([letter, is]) => `core.${letter}=${is};`);
    return `{${flags.join("")}r[15]=${target};return ${2 * (this.cycles + cycles) + interpret}}`;
  }

  unless(condition) {
    this.lines.push(`if(!(${condition}))${this.leave(this.pc, 0, 1)}`);
  }

  // The offset in RAM of `bytes` at `address`, which must be aligned to `size`.
  inRam(address, size, bytes = size) {
    const at = this.name(`${address}-${RAM}|0`);
    return [at, `${at}>>>0<=${RAM_BYTES - bytes}&&!(${at}&${size - 1})`];
  }

  load(n, address, size, extend = false) {
    const [at, inRam] = this.inRam(address, size);
    const far = `(${at}+${RAM - FLASH}|0)`;
    this.unless(`${inRam}||${far}>>>0<${CODE_BYTES}&&!(${at}&${size - 1})`);
    const [shift, spare] = [size >> 1, 32 - 8 * size];
    const value = `(${at}>=0?ram${size}[${at}>>${shift}]:flash${size}[${far}>>${shift}])`;
    this.set(n, extend ? `${value}<<${spare}>>${spare}` : value);
    this.cycles++;
  }

  store(registers, address, size) {
    const [at, inRam] = this.inRam(address, size, size * registers.length);
    const data = registers.map((_, index) => `!code[(${at}>>2)+${index}]`);
    this.unless([inRam, ...data].join("&&"));
    registers.forEach((n, index) => {
      const value = this.get(n);
      this.lines.push(`ram${size}[(${at}>>${size >> 1})+${index}]=${value};`);
    });
    this.cycles += registers.filter((n) => n < 8).length;
  }

  condition(code) {
    const [n, z, c, v] = [..."NZCV"].map((letter) => this.flag(letter));
    const holds = [z, c, n, v, `${c}&&!${z}`, `${n}===${v}`, `${n}===${v}&&!${z}`][code >> 1];
    return code & 1 ? `!(${holds})` : holds;
  }

  shift(kind, n, value, by) {
    const out = kind === 0 ? `${value}>>>32-${by}` : `${value}>>>${by}-1`;
    this.result(n, `${value}${["<<", ">>>", ">>"][kind]}${by}|0`, `(${out}&1)===1`);
  }

  arithmetic(kind, n, m) {
    const [a, b] = [this.get(n), this.get(m)];
    const logic = { 0: `${a}&${b}`, 1: `${a}^${b}`, 12: `${a}|${b}`, 14: `${a}&~${b}`, 15: `~${b}` };
    if (kind in logic) this.result(n, logic[kind]);
    else if (kind >= 2 && kind <= 4) {
      this.unless(`${b}>0&&${b}<32`);
      this.shift(kind - 2, n, a, b);
    } else if (kind === 5 || kind === 6) {
      const other = this.name(kind === 5 ? b : `~${b}`);
      const carry = this.name(this.flag("C"));
      const sum = this.result(n, `${a}+${other}+(${carry}?1:0)|0`);
      this.flags.C = `${below(sum, a)}||${carry}&&${sum}===${a}`;
      this.flags.V = `((${a}^${sum})&(${other}^${sum}))<0`;
    } else if (kind === 8) this.result(null, `${a}&${b}`);
    else if (kind === 9) this.subtract(n, "0", b);
    else if (kind === 10) this.subtract(null, a, b);
    else if (kind === 11) this.add(null, a, b);
    else this.result(n, `Math.imul(${a},${b})`);
  }

  jump(target, cycles) {
    this.lines.push(this.leave(`${target}&~1`, cycles));
    return null;
  }

  // Add the instruction at `pc`. Returns the next one's address, or null where the run ends.
  instruction(pc) {
    this.pc = pc;
    const op = this.chip.readUint16(pc);
    const [d, m, third, high] = [op & 7, (op >> 3) & 7, (op >> 6) & 7, (op >> 8) & 7];
    const [five, eight] = [(op >> 6) & 31, op & 255];
    const listed = [0, 1, 2, 3, 4, 5, 6, 7].filter((n) => op & (1 << n));
    const sum = (n, offset) => `(${this.get(n)}+${offset}|0)`;
    let next = pc + 2;
    if (op >> 6 === 0) this.result(d, this.get(m));
    else if (op < 0x1800 && five) this.shift(op >> 11, d, this.get(m), five);
    else if (op >> 11 === 3) {
      this[op & 0x200 ? "subtract" : "add"](d, this.get(m), op & 0x400 ? third : this.get(third));
    } else if (op >> 11 === 4) this.result(high, eight);
    else if (op >> 11 === 5) this.subtract(null, this.get(high), eight);
    else if (op >> 11 === 6) this.add(high, this.get(high), eight);
    else if (op >> 11 === 7) this.subtract(high, this.get(high), eight);
    else if (op >> 10 === 0x10 && (five & 15) !== 7) this.arithmetic(five & 15, d, m);
    else if (op >> 10 === 0x11) {
      const [n, other] = [d | ((op >> 4) & 8), this.get((op >> 3) & 15)];
      if (high === 7) {
        this.unless(`${other}>=0`); // or else it returns from an interrupt
        if (op & 0x80) this.set(14, next | 1);
        return this.jump(other, 2);
      }
      if (high === 5) this.subtract(null, this.get(n), other);
      else {
        const value = high === 4 ? sum(n, other) : other;
        if (n === 15) return this.jump(value, 2);
        this.set(n, n === 13 ? `${value}&~3` : value);
      }
    } else if (op >> 11 === 9) {
      const address = ((pc + 4) & ~3) + 4 * eight;
      if (address >= RAM) this.load(high, address, 4);
      else {
        this.set(high, this.chip.readUint32(address) | 0);
        this.cycles++;
      }
    } else if (op >> 12 === 5) {
      const kind = (op >> 9) & 7;
      const [address, size] = [sum(m, this.get(third)), [4, 2, 1, 1, 4, 2, 1, 2][kind]];
      if (kind < 3) this.store([d], address, size);
      else this.load(d, address, size, kind === 3 || kind === 7);
    } else if (op >> 12 >= 6 && op >> 12 <= 9) {
      const [stack, size] = [op >> 12 === 9, [4, 1, 2, 4][(op >> 12) - 6]];
      const [n, address] = stack ? [high, sum(13, 4 * eight)] : [d, sum(m, five * size)];
      if (op & 0x800) this.load(n, address, size);
      else this.store([n], address, size);
    } else if (op >> 11 === 0x15) this.set(high, sum(13, 4 * eight));
    else if (op >> 8 === 0xb0) this.set(13, sum(13, (op & 0x80 ? -4 : 4) * (op & 0x7f)));
    else if (op >> 8 === 0xb2) {
      this.set(d, this.get(m) + ["<<16>>16", "<<24>>24", "&65535", "&255"][third & 3]);
    } else if (op >> 9 === 0x5a) {
      if (op & 0x100) listed.push(14);
      const top = this.name(sum(13, -4 * listed.length));
      this.store(listed, top, 4);
      this.set(13, top);
    } else if (op >> 11 === 0x18) {
      this.store(listed, this.get(high), 4);
      if (!listed.includes(high)) this.set(high, sum(high, 4 * listed.length));
    } else if (op >> 9 === 0x5e || op >> 11 === 0x19) {
      const [base, returns] = op >> 12 === 0xb ? [13, (op >> 8) & 1] : [high, 0];
      const [at, inRam] = this.inRam(this.get(base), 4, 4 * (listed.length + returns));
      const word = (index) => `ram4[(${at}>>2)+${index}]`;
      this.unless(returns ? `${inRam}&&${word(listed.length)}>=0` : inRam);
      this.set(base, sum(base, 4 * (listed.length + returns)));
      listed.forEach((n, index) => this.set(n, word(index)));
      this.cycles += listed.length;
      if (returns) return this.jump(word(listed.length), 3);
    } else if (op >> 12 === 0xd && op < 0xde00) {
      const taken = this.leave(pc + 4 + 2 * signed(eight, 8), 2);
      this.lines.push(`if(${this.condition((op >> 8) & 15)})${taken}`);
    } else if (op >> 11 === 0x1c) {
      next = pc + 4 + 2 * signed(op, 11);
      this.cycles++;
    } else if (op >> 11 === 0x1e && this.chip.readUint16(next) >> 11 === 0x1f) {
      next = pc + 4 + (signed(op, 11) << 12) + 2 * (this.chip.readUint16(next) & 0x7ff);
      this.set(14, (pc + 4) | 1);
      this.cycles += 2;
    } else {
      this.lines.push(this.leave(pc, 0, 1));
      return null;
    }
    this.cycles++;
    return next;
  }
}

export class Translator {
  // No run passes through an address in `hooks`.
  constructor(chip, hooks) {
    Object.assign(this, { chip, hooks });
    const slots = (RAM_BYTES + CODE_BYTES + ROM_BYTES) / 2;
    this.runs = new Array(slots).fill(null);
    this.visits = new Uint8Array(slots);
    this.code = new Uint8Array(RAM_BYTES / 4); // marks the words of RAM that were translated
    this.scope = { core: chip.core, r: new Int32Array(chip.core.registers.buffer), code: this.code };
    for (const [size, Type] of [[1, Uint8Array], [2, Uint16Array], [4, Int32Array]]) {
      this.scope[`ram${size}`] = new Type(chip.sram.buffer);
      this.scope[`flash${size}`] = new Type(chip.flash.buffer);
    }
    for (const name of ["writeUint8", "writeUint16", "writeUint32"]) {
      const write = chip[name].bind(chip);
      chip[name] = (address, value) => {
        if (address >>> 24 === RAM >>> 24 && this.code[(address - RAM) >> 2]) this.forget();
        write(address, value);
      };
    }
  }

  // Code in RAM is being replaced.
  forget() {
    for (const table of [this.visits, this.code]) table.fill(0);
    this.runs.fill(null);
  }

  // The translation that starts at `pc`, or null while the interpreter should run.
  at(pc) {
    const region = pc >= RAM ? -RAM : pc >= FLASH ? RAM_BYTES - FLASH : RAM_BYTES + CODE_BYTES;
    const slot = (pc + region) >> 1;
    if (this.runs[slot] === null && ++this.visits[slot] === HOT && !this.hooks.has(pc)) {
      this.runs[slot] = this.translate(pc);
    }
    return this.runs[slot];
  }

  translate(start) {
    const run = new Run(this.chip);
    let pc = start;
    for (let count = 0; pc !== null; count++) {
      if (count === LONGEST || this.hooks.has(pc)) pc = run.jump(pc, 0);
      else {
        if (pc >= RAM) this.code[(pc - RAM) >> 2] = 1;
        pc = run.instruction(pc);
      }
    }
    const names = Object.keys(this.scope).join();
    return new Function("scope", `const{${names}}=scope;return()=>{${run.lines.join("\n")}}`)(
      this.scope,
    );
  }
}
