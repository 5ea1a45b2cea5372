// What the scripts are told: the JSON results of docs/results.md, and what ../src/html/data.rs adds to them.

type Verdict = "proved" | "violated" | "vacuous" | "bounded" | "unknown";
type Outcome = "kept" | "released" | "violated" | "unfinished";

interface Place { file: string; line: number; column: number; end_line: number; end_column: number; excerpt?: string }
interface Mark { place: Place; label?: string }
interface Message { text: string; marks: Mark[]; help?: string }

interface Signal { instance: string; name: string; role: string; type: string; labels?: string[] }
interface Monitor { instance: string; contract: string; modes: string[] }
interface MonitorStep { active: number[]; enabled: number[]; taken: number[]; next: number[]; outcome: Outcome }
/** The values are strings, since they can have more bits than a number. */
interface Step { step: number; values: (string | null)[]; monitors: MonitorStep[] }
interface Trace { signals: Signal[]; monitors: Monitor[]; loop_start?: number; period_ns?: number; steps: Step[] }
interface Run { files?: string[]; trace: Trace }
interface Counterexample extends Run { shortest: boolean; blame?: { text: string } }

interface NamedValue { name: string; value: string }
interface Check { failure: string; place: Place; example?: { cause: Message; state: NamedValue[]; inputs: NamedValue[] } }
interface Progress { safe_steps: number; proved: Check[]; open: Check[] }

/** The parts of the model that are shown with an obligation. */
interface Scene {
  /** The dotted path of the instance that fails. */
  failing: string;
  /** From the top reactor down to that instance: its path and the key of its picture. */
  wirings: [string, string][];
  automata: string[];
  body: { reactor: string; place: Place } | null;
}

interface Obligation {
  name: string;
  verdict: Verdict;
  about: { kind: string; model: number; subject: string; contract?: string; configuration?: string; place: Place; relies_on: string[] };
  reason?: Message;
  certified?: boolean;
  notes?: string[];
  unproved_below?: string[];
  checkers: { checker: string; verdict: Verdict; detail: string }[];
  counterexample?: Counterexample;
  witness?: Run;
  progress?: Progress;
  requirements?: { name: string; verdict: Verdict; text: string }[];
  targets?: string[];
  elsewhere?: { target: string; verdict: Verdict }[];
  assumptions?: { kind: string; name: string; place: Place }[];
  when: string | null;
  /** A line for each kind of its `assumptions`. */
  assumes: string[];
  /** The `extern` reactors in its subject, at any depth. */
  externs: string[];
  scene: Scene;
  /** The requirements of its contract and its other failures, each as `OBLIGATION.PART`. */
  parts: Obligation[];
  /** For a part: its obligation's own explanation shows the same failure. */
  is_repeat: boolean;
}

interface Data {
  cagen_version: string;
  files: string[];
  sources: { file: string; sha256: string }[];
  targets: string[];
  targets_left_out: Message[];
  skipped: string[];
  excluded: string[];
  uncovered: string[];
  assumed: string[];
  warnings: Message[];
  unsettled: Message[];
  skimmed: string[];
  errors: Message[];
  faults: Message[];
  interrupted: boolean;
  findings: Obligation[];
  /** The options that change what is proved, as on a command line. */
  options: string;
  texts: Record<string, string>;
  /** By the key of a contract's picture. */
  contracts: Record<string, { place: Place; transitions: Place[] }>;
}

type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number>;
/** A part of the page that follows the chosen step. */
interface Card { element: HTMLElement; show(step: Step): void }
interface Cell { text: string; tone?: string }
/** It has a cell for each recorded step, which is null where the step gave it no value. */
interface Row { name: string; instance: string; role: string; isBit?: boolean; isCurve?: boolean; cells: (Cell | null)[] }
/** A stretch of lines in a file. */
interface Passage { title?: string; file: string; first: number; last: number }
/** A mark with a `tone` of its own colours its whole lines. */
interface LineMark extends Mark { tone?: string }
