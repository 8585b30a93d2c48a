// Loads content that requires a scroll or a click. The daemon calls runRevealStep in a loop, passing whether requests
// are pending.

/** A generator that yields after each scroll or click a predicate for whether the page has responded.
 * @template [Result=void] @typedef {Generator<() => boolean, Result, void>} RevealSteps */
/** Returns a control's current element, also after a re-render. @typedef {() => Element} ControlHandle */
/** Adds substitutes for revealed content. It runs after the last click.
 * @typedef {(output: Substitutes) => unknown} SubstitutePatch */

/** The timeouts of one step, for a timer and for a request that its action started. */
const TIMER_TIMEOUT_MS = 1000;
const REQUEST_TIMEOUT_MS = 3000;
const FRAME_TIMEOUT_MS = 250;
const MAX_NESTING_DEPTH = 3;
const MAX_REVEAL_LABEL_CHARS = 2000;

const revealState = {
  /** @type {RevealSteps<unknown> | undefined} */
  steps: undefined,
  /** @type {{hasResponded: () => boolean, startTime: number, isBusy?: boolean, hadRequests?: boolean} | undefined} */
  pendingStep: undefined,
  isClickAllowed: false,
  /** True after the deadline. The remaining steps then only record their labels. */
  isExpired: false,
  /** The last step's request was still pending at REQUEST_TIMEOUT_MS. */
  hasRequestTimedOut: false,
  nestingDepth: 0,
  hasChanged: false,
  isTruncated: false,
  /** @type {string[]} */
  unopenedLabels: [],
};

/** @param {Element} control */
const getLabel = (control) => (getText(control) || control.ariaLabel || "").slice(0, MAX_REVEAL_LABEL_CHARS);

/** @param {Element} control */
const isUsableControl = (control) => control.checkVisibility() && !isBoilerplate(control) && !isDisabled(control);

/** Reports whether control is a link that navigates. A fragment that is not a hash route identifies a panel instead.
 * @param {Element} control */
const isLink = (control) =>
  !/^(#(?![/!])|javascript:|$)/.test((control.closest("a") ?? control.querySelector("a"))?.getAttribute("href") ?? "");

/** Returns the panel that control references by attribute. @param {Element} control */
function findControlledPanel(control) {
  const root = /** @type {Document | ShadowRoot} */ (control.getRootNode());
  if (!control.isConnected) return undefined;
  const names = ["aria-controls", "data-bs-target", "data-target", "href"].map((name) =>
    control.getAttribute(name)?.replace(/^#/, ""),
  );
  const findByLabel = () =>
    control.id &&
    root.querySelector(`:is(${PANEL_SELECTOR}, [role="region"])[aria-labelledby="${CSS.escape(control.id)}"]`);
  return names.map((id) => id && root.getElementById(id)).find(Boolean) || findByLabel() || undefined;
}

/** Clicks control unless that could submit or navigate, and reports whether it did. @param {Element} control */
function clickIfSafe(control) {
  const button = control.closest("button, input");
  const isSubmitButton = button && Reflect.get(button, "form") && Reflect.get(button, "type") !== "button";
  if (!revealState.isClickAllowed || revealState.isExpired || isSubmitButton || isLink(control) || !control.isConnected)
    return false;
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    control.dispatchEvent(
      new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, pointerType: "mouse", view: window }),
    );
  }
  revealState.hasChanged = true;
  return true;
}

/** Observes mutations under root until disconnect is called. Both disconnect and getRecords return all records.
 * @param {Element} root */
function observeMutations(root) {
  /** @type {MutationRecord[]} */
  const records = [];
  const observer = new MutationObserver((batch) => batch.forEach((record) => records.push(record)));
  observer.observe(root, { subtree: true, childList: true, characterDataOldValue: true });
  return {
    getRecords: () => records,
    disconnect() {
      observer.disconnect();
      return records;
    },
  };
}

/** @param {MutationRecord[]} records */
const listAddedElements = (records) =>
  records
    .flatMap((record) => [...record.addedNodes].filter((node) => node instanceof Element))
    .filter((node) => node.isConnected);

/** Returns a ControlHandle for each of controls. It identifies the control by its text, and by its index among the matches of
 * selector with that text.
 * @param {Element[]} controls @param {string} selector */
function createHandles(controls, selector) {
  /** @param {Element} control */
  const getTextKey = (control) => control.textContent.replace(/[^\p{L}\p{N}]/gu, "");
  const groupByText = () => Map.groupBy(findAll(document, selector), getTextKey);
  const initialGroups = groupByText();
  return controls.map((control) => {
    const key = getTextKey(control);
    const index = initialGroups.get(key)?.indexOf(control) ?? 0;
    return () => {
      if (!control.isConnected) control = groupByText().get(key)?.[index] ?? control;
      return control;
    };
  });
}

/** @param {ParentNode} scope @returns {RevealSteps<Substitutes>} */
function* openAllPanels(scope) {
  /** @type {Substitutes} */
  const panelSubstitutes = new Map();
  if (revealState.nestingDepth >= MAX_NESTING_DEPTH) return panelSubstitutes;
  revealState.nestingDepth++;
  const rows = findLazyTabLists(scope);
  const controls = findLazyDisclosures(scope);
  const patches = [];
  const tabs = rows.map((row) => createHandles(row, TAB_SELECTOR));
  const disclosures = controls.length ? createHandles(controls, "summary, [aria-expanded]") : [];
  for (const row of tabs) patches.push(yield* readTabs(row));
  for (const control of disclosures)
    if (control().matches(DISCLOSURE_SELECTOR) && control().checkVisibility())
      patches.push(yield* readDisclosure(control));
  for (const patch of patches) patch?.(panelSubstitutes);
  revealState.nestingDepth--;
  return panelSubstitutes;
}

/** @returns {RevealSteps} */
function* revealByClicking() {
  // Cancel every submission and navigation that a click handler starts.
  /** @param {Event} event */
  const cancelEvent = (event) => event.preventDefault();
  addEventListener("submit", cancelEvent, true);
  Reflect.get(window, "navigation")?.addEventListener("navigate", cancelEvent);
  (yield* openAllPanels(document)).forEach((html, element) => substitutes.set(element, html));
}

/** Reports whether the frame has content that scrolling or clicking could reveal. */
function detectLazyContent() {
  try {
    const isClickable = findLazyTabLists(document).length > 0 || findLazyDisclosures(document).length > 0;
    return { isScrollable: findScrollContainers().length > 0, isClickable, loadMoreLabels: findLoadMoreLabels() };
  } catch {
    return { isClickable: true }; // the exception recurs in revealByClicking, which produces a caveat
  }
}

/** @param {"scroll" | "click"} phase @param {boolean} isClickAllowed */
function startReveal(phase, isClickAllowed) {
  Object.assign(revealState, {
    steps: phase === "scroll" ? revealByScrolling() : revealByClicking(),
    pendingStep: undefined,
    isClickAllowed,
    isExpired: false,
    isTruncated: false,
  });
  queryHooks("generation");
  return runRevealStep(false);
}

/** Runs the next step, unless hasPendingRequests or a pending timer indicates that the previous step is incomplete.
 * @param {boolean} hasPendingRequests */
async function runRevealStep(hasPendingRequests) {
  const { pendingStep } = revealState;
  if (pendingStep) {
    if (pendingStep.hadRequests && !hasPendingRequests) pendingStep.startTime = performance.now();
    const elapsed = performance.now() - pendingStep.startTime;
    const isTimerDue = elapsed + Math.max(getNextTimerDelay(), 0) < TIMER_TIMEOUT_MS;
    const isBusy = hasPendingRequests ? elapsed < REQUEST_TIMEOUT_MS : isTimerDue && !pendingStep.hasResponded();
    // A page renders a response one animation frame after receiving it.
    const wasBusy = pendingStep.isBusy && !hasPendingRequests;
    Object.assign(pendingStep, { isBusy, hadRequests: hasPendingRequests });
    if (isBusy || wasBusy) return waitForAnimationFrame().then(() => ({}));
  }
  revealState.hasRequestTimedOut = hasPendingRequests;
  const next = revealState.steps?.next();
  if (!next || next.done) return { isDone: true };
  revealState.pendingStep = { hasResponded: next.value, startTime: performance.now() };
  await waitForAnimationFrame();
  return { hasActed: true };
}

/** Runs the remaining steps without scrolling or clicking, and returns the revealState struct of reveal.go. */
function finishReveal() {
  revealState.isExpired = true;
  revealState.hasRequestTimedOut = true;
  while (revealState.steps?.next().done === false);
  return {
    hasChanged: revealState.hasChanged,
    isTruncated: revealState.isTruncated,
    unopenedLabels: revealState.unopenedLabels,
  };
}

/** Resolves after the next animation frame, or after FRAME_TIMEOUT_MS, because an off-screen frame is not rendered. */
const waitForAnimationFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    waitForTimeout(FRAME_TIMEOUT_MS).then(resolve);
  });
