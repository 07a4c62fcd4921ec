// The spans of one CPU or thread, as analysis/lane.h encodes them. A lane is decoded when it is
// first looked at. Running totals make the time of any range as quick to find as that of one span.
import { ACTIVITIES } from "./data.js";

const [ACTIVITY_BITS, HAS_CAUSE, HAS_SUBJECT, IS_MERGED] = [0x0f, 0x10, 0x20, 0x40];
const KINDS = ACTIVITIES.length;
/** How many spans there are from one running total to the next. */
const BLOCK = 16;

export class Spans {
  /**
   * @param {string} base64
   * @param {number} start
   * @param {number[]} shownAs
   */
  constructor(base64, start, shownAs) {
    const encoded = atob(base64);
    const room = (encoded.length >> 1) + 1;
    this.count = this.found = 0;
    /** Each span ends where the next one starts. */
    this.starts = new Float64Array(room).fill(start, 0, 1);
    /** These three are of a span's longest piece. */
    this.activities = new Uint8Array(room);
    this.causes = new Uint32Array(room);
    this.subjects = new Uint32Array(room);
    /** For a merged span, its place in `mixtures`; else 0. */
    this.merged = new Uint32Array(room);
    /** The time of each activity, the number of pieces, and the length of the longest. */
    this.mixtures = [0];
    this.decode(encoded, shownAs);
    this.totals = new Float64Array((Math.floor(this.count / BLOCK) + 1) * KINDS);
    const sum = new Float64Array(KINDS);
    for (let i = 0; i < this.count; i++) {
      this.addSpan(i, 1, sum);
      if ((i + 1) % BLOCK === 0) this.totals.set(sum, ((i + 1) / BLOCK) * KINDS);
    }
  }

  /**
   * @param {string} encoded
   * @param {number[]} shownAs
   */
  decode(encoded, shownAs) {
    let at = 0;
    function varint() {
      for (let number = 0, worth = 1; ; worth *= 128) {
        const byte = encoded.charCodeAt(at++);
        number += (byte & 127) * worth;
        if (!(byte & 128)) return number;
      }
    }
    for (let subject = 0; at < encoded.length;) {
      const i = this.count++;
      const head = encoded.charCodeAt(at++);
      this.activities[i] = shownAs[head & ACTIVITY_BITS];
      this.causes[i] = head & HAS_CAUSE ? varint() : 0;
      this.subjects[i] = subject = head & HAS_SUBJECT ? varint() : subject;
      const longest = varint();
      const length = head & IS_MERGED ? this.decodeMixture(i, longest, varint, shownAs) : longest;
      this.starts[i + 1] = this.starts[i] + length;
    }
  }

  /**
   * @param {number} i
   * @param {number} longest
   * @param {() => number} varint
   * @param {number[]} shownAs
   * @returns {number} The span's length.
   */
  decodeMixture(i, longest, varint, shownAs) {
    const place = (this.merged[i] = this.mixtures.length);
    for (let kind = 0; kind < KINDS; kind++) this.mixtures.push(0);
    this.mixtures.push(varint(), longest);
    let length = 0;
    for (let kind = 0, present = varint(); present; kind++, present >>= 1) {
      const ns = present & 1 ? varint() : 0;
      this.mixtures[place + shownAs[kind]] += ns;
      length += ns;
    }
    return length;
  }

  get end() {
    return this.starts[this.count];
  }

  /** @param {number} i */
  length(i) {
    return this.starts[i + 1] - this.starts[i];
  }

  /** @param {number} i */
  pieces(i) {
    return this.merged[i] ? this.mixtures[this.merged[i] + KINDS] : 1;
  }

  /** @param {number} i */
  longest(i) {
    return this.merged[i] ? this.mixtures[this.merged[i] + KINDS + 1] : this.length(i);
  }

  /**
   * The span at a time, or the nearest. It is most often a little after the last to be found.
   * @param {number} time
   */
  find(time) {
    const { starts, count } = this;
    let low = starts[this.found] <= time ? this.found : 0;
    let reach = 1;
    for (; low + reach < count && starts[low + reach] <= time; reach *= 2) low += reach;
    while ((reach >>= 1)) {
      if (low + reach < count && starts[low + reach] <= time) low += reach;
    }
    return (this.found = low);
  }

  /**
   * @param {number} i
   * @param {number} share
   * @param {Float64Array} times
   */
  addSpan(i, share, times) {
    const place = this.merged[i];
    if (place) {
      for (let kind = 0; kind < KINDS; kind++) times[kind] += share * this.mixtures[place + kind];
    } else {
      times[this.activities[i]] += share * this.length(i);
    }
  }

  /**
   * Sets the time of each activity in a range. A merged span is taken to be evenly mixed.
   * @param {number} from
   * @param {number} to
   * @param {Float64Array} times
   */
  timesIn(from, to, times) {
    times.fill(0);
    const first = this.find(from);
    const last = this.find(to);
    const lastBlock = Math.floor(last / BLOCK);
    for (let i = first; i <= last; i++) {
      const inside = Math.min(to, this.starts[i + 1]) - Math.max(from, this.starts[i]);
      if (inside > 0) this.addSpan(i, inside / this.length(i), times);
      const block = Math.floor((i + 1) / BLOCK);
      if ((i + 1) % BLOCK === 0 && block < lastBlock) {
        for (let kind = 0; kind < KINDS; kind++) {
          times[kind] += this.totals[lastBlock * KINDS + kind] - this.totals[block * KINDS + kind];
        }
        i = lastBlock * BLOCK - 1;
      }
    }
    return times;
  }
}

export class Lane {
  /**
   * @param {import("./data.js").LaneRow} row
   * @param {number[]} shownAs
   */
  constructor([index, start, grain, base64, tid, pid, name], shownAs) {
    this.index = index;
    this.start = start;
    /** Neighbours that together were no longer than this have been merged. */
    this.grain = grain;
    this.isCpu = tid === undefined;
    this.tid = tid || 0;
    this.pid = pid || 0;
    this.name = this.isCpu ? `CPU ${index}` : name || "unnamed";
    this.decode = () => new Spans(base64, start, shownAs);
    /** @type {Spans | null} */
    this.decoded = null;
  }

  get spans() {
    return this.decoded || (this.decoded = this.decode());
  }

  get title() {
    return this.isCpu ? this.name : `${this.name} (${this.tid})`;
  }
}
