// The config's schema, as dsh shows it. The addon has its keys, and checks it.

import { loaded, require } from './native.js'

/** @type {() => import('../index.js').Config} */
export function configSchema() {
  const validate = (/** @type {any} */ config) => loaded()?.configIssues(config) ?? { value: config ?? {} }
  const standard = { value: { version: 1, vendor: 'dsh-winshell', validate } }
  try {
    return Object.defineProperty(require('@deepseek-ai/schemastery')(loaded().configSchema()), '~standard', standard)
  } catch {
    // Without the addon or Schemastery, dsh must still boot.
    return Object.defineProperty(/** @type {any} */ ({}), '~standard', standard)
  }
}
