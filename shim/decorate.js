// Gives chosen plugins their own view of one of dsh's services. The service itself is not changed.

/** @typedef {Record<string, (...args: any[]) => unknown>} Methods */
/** @typedef {{ on(event: string, listener: Methods[string], options?: object): void, inject(names: string[], use: Methods[string]): void, get(name: string): any }} Context */

/** @type {(ctx: Context, name: string, methodsFor: (consumer: any, service: any) => Methods | false) => void} */
export function decorate(ctx, name, methodsFor) {
  /** @type {Methods[string]} */
  const listener = (from, asked, _error, next) => {
    const service = next()
    const methods = asked === name && methodsFor(from.fiber, service)
    const member = (/** @type {any} */ key) => (typeof service[key] === 'function' ? service[key].bind(service) : service[key])
    return methods ? new Proxy(service, { get: (_, key) => (Object.hasOwn(methods, key) ? methods[String(key)] : member(key)) }) : service
  }
  ctx.on('internal/get', listener, { global: true })
}
