// Runs in the main world before the page's scripts. It records the page's timers, IntersectionObserver targets and
// scroll listeners, from which the daemon determines whether to wait or scroll. The reader script queries it from its
// isolated world through DOM events.
(() => {
  /** @typedef {{dueTime: number, generation: number}} Timer */
  /** @type {Map<number, Timer>} */
  const pendingTimers = new Map();
  /** @type {Map<number, Timer>} */
  const pendingAnimations = new Map();
  /** @type {Set<EventTarget>} */
  const observedTargets = new Set();
  /** @type {Set<EventTarget>} */
  const scrollTargets = new Set();
  /** @type {Map<EventTarget, Set<string>>} */
  const canvasLabels = new Map();
  /** The WebSockets and workers that have not replied to a message. @type {Map<EventTarget, Timer>} */
  const pendingReplies = new Map();
  const MAX_CANVAS_LABELS = 500;
  const getCurrentTime = performance.now.bind(performance);
  const addListener = addEventListener.bind(window);

  // generation is incremented at the start of each action. A timer created in a timer callback inherits that timer's
  // generation.
  let generation = 0;
  let runningGeneration = -1;
  const getGeneration = () => (runningGeneration < 0 ? generation : runningGeneration);
  /** The time of the last timer callback or MessagePort message of the current generation. */
  let lastTaskTime = -Infinity;

  /** @type {(target: EventTarget, kind: string, detail?: unknown) => boolean} */
  const sendResponse = (target, kind, detail) =>
    target.dispatchEvent(new CustomEvent(`webagentd-${kind}`, { detail, composed: true }));

  /** @type {Record<string, () => void>} */
  const queryHandlers = {
    generation: () => generation++,
    timers() {
      let earliestDueTime = Infinity;
      for (const timer of [...pendingTimers.values(), ...pendingAnimations.values(), ...pendingReplies.values()])
        if (timer.generation === generation) earliestDueTime = Math.min(earliestDueTime, timer.dueTime);
      sendResponse(window, "timers", earliestDueTime - getCurrentTime());
    },
    idleTime: () => sendResponse(window, "idleTime", getCurrentTime() - lastTaskTime),
    observedTargets: () => observedTargets.forEach((target) => sendResponse(target, "observedTargets")),
    scrollTargets() {
      const handlerTargets = [window, document, ...document.querySelectorAll("div, main, section, ul, ol")].filter(
        (target) => /** @type {HTMLElement} */ (target).onscroll,
      );
      for (const target of [...scrollTargets, ...handlerTargets]) sendResponse(target, "scrollTargets");
    },
    canvasLabels: () =>
      canvasLabels.forEach((labels, canvas) => sendResponse(canvas, "canvasLabels", [...labels].join(", "))),
  };
  /** @param {Event} event */
  const handleQuery = (event) => queryHandlers[/** @type {CustomEvent<string>} */ (event).detail]?.();

  /** Replaces owner[name] with a Proxy that calls apply, and that preserves the native name, length and toString().
   * @type {(owner: any, name: string, apply: (native: Function, self: any, args: any[]) => unknown) => void} */
  const wrapMethod = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));

  /** @type {(owner: object, name: string, onCall: (self: any, args: any[]) => unknown) => void} */
  const spyOnMethod = (owner, name, onCall) =>
    wrapMethod(owner, name, (native, self, args) => {
      const result = Reflect.apply(native, self, args);
      onCall(self, args);
      return result;
    });

  /** @type {(name: string, pending: Map<number, Timer>, repeats: boolean) => void} */
  const trackTimers = (name, pending, repeats) =>
    wrapMethod(window, name, (start, _self, [callback, delay, ...rest]) => {
      addListener("webagentd-query", handleQuery); // repeated, because document.open removes all listeners
      const period = Number(delay) || 0;
      const timer = { dueTime: getCurrentTime() + period, generation: getGeneration() };
      const markFired = () => (repeats ? (timer.dueTime = getCurrentTime() + period) : pending.delete(id));
      /** @type {(this: unknown, ...args: unknown[]) => unknown} */
      const wrappedCallback = function (...args) {
        markFired();
        runningGeneration = timer.generation;
        try {
          return callback.apply(this, args);
        } finally {
          runningGeneration = -1;
          if (timer.generation === generation) lastTaskTime = getCurrentTime();
        }
      };
      const isCode = typeof callback !== "function";
      const id = start.call(window, isCode ? callback : wrappedCallback, delay, ...rest);
      if (isCode) start.call(window, markFired, delay);
      pending.set(id, timer);
      return id;
    });

  /** Records the reply to a message sent through channel as a timer that is due. @param {EventTarget} channel */
  const trackReply = (channel) => {
    if (!pendingReplies.has(channel)) channel.addEventListener("message", handleReply, { once: true });
    pendingReplies.set(channel, { dueTime: getCurrentTime(), generation: getGeneration() });
  };
  /** @param {Event} event */
  const handleReply = ({ target }) => {
    if (target) pendingReplies.delete(target);
    lastTaskTime = getCurrentTime();
  };

  addListener("webagentd-query", handleQuery);
  spyOnMethod(WebSocket.prototype, "send", trackReply);
  spyOnMethod(Worker.prototype, "postMessage", trackReply);
  // React schedules the slices of a long render through a MessagePort.
  spyOnMethod(MessagePort.prototype, "postMessage", () => (lastTaskTime = getCurrentTime()));
  trackTimers("setTimeout", pendingTimers, false);
  trackTimers("setInterval", pendingTimers, true);
  trackTimers("requestAnimationFrame", pendingAnimations, false);
  spyOnMethod(window, "clearTimeout", (_, [id]) => pendingTimers.delete(id));
  spyOnMethod(window, "clearInterval", (_, [id]) => pendingTimers.delete(id));
  spyOnMethod(window, "cancelAnimationFrame", (_, [id]) => pendingAnimations.delete(id));
  spyOnMethod(IntersectionObserver.prototype, "observe", (_, [target]) => observedTargets.add(target));
  spyOnMethod(IntersectionObserver.prototype, "unobserve", (_, [target]) => observedTargets.delete(target));
  spyOnMethod(
    EventTarget.prototype,
    "addEventListener",
    (self, [type]) => type === "scroll" && scrollTargets.add(self ?? window),
  );
  spyOnMethod(CanvasRenderingContext2D.prototype, "fillText", ({ canvas }, [text]) => {
    const labels = canvasLabels.get(canvas) ?? new Set();
    if (labels.size < MAX_CANVAS_LABELS && canvasLabels.size < MAX_CANVAS_LABELS)
      canvasLabels.set(canvas, labels.add(String(text)));
  });
})();
