/** A Windows host's code pages. Omitted: this host's. `null`: none. */
export type CodePages = { ansi: number; oem: number } | null

export interface Decoded {
  /** The exact text, less a BOM. */
  text: string
  /** Every encoding used, in order of appearance. */
  encodings: string[]
  /** Some bytes could not be decoded, and became U+FFFD. */
  lossy: boolean
  /** The bytes are not text. */
  binary: boolean
  /** The bytes began with a BOM. */
  bom?: true
}

/** One misreading: bytes in `to` were read as `from`. */
export interface Step {
  from: string
  to: string
}

export interface Repair {
  /** The text is whole: it was sound, or nothing was lost. */
  ok: boolean
  /** The repaired text, with U+FFFD for each lost character; the input, if unrepaired. */
  text: string
  changed: boolean
  /** The misreadings undone, the latest first. */
  steps: Step[]
  /** How many characters are lost. */
  lost: number
  /** Why the text is not whole. */
  reason?: string
  /** A reading on weaker evidence: likely characters in place of lost ones, or a repair that was not made. */
  guess?: string
  /** Readings that came a close second. */
  alternatives?: { text: string; steps: Step[] }[]
}

/** Decodes bytes. `encoding` is `auto` (the default), a label or a code page. */
export function decode(bytes: Uint8Array, options?: { encoding?: string; codePages?: CodePages }): Decoded

/** Repairs garbled text. `from` and `to` are `auto` (the default), a label or a code page. */
export function repair(text: string, options?: { from?: string; to?: string; codePages?: CodePages }): Repair

/** The `config` of the `winshell` row. See docs/tools.md. */
export interface Options {
  cliPath?: string
  defaultShell?: 'powershell' | 'cmd' | 'bash'
  execTimeoutMs?: number
  controlTimeoutMs?: number
  sessionIdleTtlMs?: number
  reconnectGraceMs?: number
  handshakeRetries?: number
  handshakeBackoffMs?: number
  password?: string
  passwordEnv?: string
  devicePasswordEnv?: Record<string, string>
  trustedDevices?: string[]
  fixBuiltinShell?: boolean
  fixBuiltinFiles?: boolean
  fileEncodings?: Record<string, string | number>
  codePages?: CodePages
}

/** A Schemastery schema, and so a Standard Schema, for `Options`. */
export interface Config {
  '~standard': {
    version: 1
    vendor: string
    validate(config: unknown): { value: Options } | { issues: { message: string; path: string[] }[] }
  }
}

export const name: 'winshell'
export const inject: string[]
export const Config: Config
/** `ctx` is dsh's Cordis context. */
export function apply(ctx: any, config?: Options): void
