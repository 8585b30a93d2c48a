// Tracks a frame's activity after input: DOM mutations, animations and transient messages.

const NOTICE_SELECTOR = `[role="alert"], [role="status"], [aria-live="polite"], [aria-live="assertive"],
  [class*="toast" i], [class*="snackbar" i]`;
const OBSERVER_OPTIONS = { subtree: true, childList: true, characterData: true, attributes: true };
const MIN_CONTENT_CHARS = 16;
const MAX_NOTICES = 10;
const MAX_NOTICE_CHARS = 300;

/** @type {MutationObserver | undefined} */
let activityObserver;
let lastMutationTime = -Infinity;
/** Whether nothing has been mutated or acted on since describeFrame ran. */
let isViewCurrent = false;
/** Whether the document has had visible text or a control. */
let hasRenderedContent = false;
/** @type {Set<string>} */
const notices = new Set();

/** @param {string} text */
function addNotice(text) {
  if (text && text.length <= MAX_NOTICE_CHARS && notices.size < MAX_NOTICES && !isLoadingMessage(text)) {
    notices.add(normalizeText(text));
  }
}

function drainNotices() {
  const texts = [...notices];
  notices.clear();
  return texts;
}

/** @param {MutationRecord[]} records */
function handleMutations(records) {
  lastMutationTime = performance.now();
  isViewCurrent = false;
  /** @type {Set<Element | null | undefined>} */
  const regions = new Set();
  for (const { target, type } of records) {
    if (type !== "attributes")
      regions.add((target instanceof Element ? target : target.parentElement)?.closest(NOTICE_SELECTOR));
  }
  for (const added of listAddedElements(records)) {
    regions.add(added.matches(NOTICE_SELECTOR) ? added : added.querySelector(NOTICE_SELECTOR));
  }
  for (const region of regions)
    if (region?.checkVisibility() && region.clientWidth !== 1) addNotice(getLabelText(region));
}

/** Changes target="_blank" to "_top" on the link or form of event, because pop-ups are blocked. @param {Event} event */
function retargetNewWindow(event) {
  const selector = event.type === "submit" ? "form" : "a[href]";
  const element = event.composedPath().find((node) => node instanceof Element && node.matches(selector));
  const target = element instanceof Element && element.getAttribute("target");
  if (target && target.toLowerCase() === "_blank") element.setAttribute("target", "_top");
}

/** Records the validation message of event.target, which the browser renders outside the DOM. The browser renders it
 * only for the field that it focuses, and not for a call of checkValidity.
 * @param {Event} event */
function recordValidationMessage(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  setTimeout(() => {
    if (!field.matches(":focus")) return;
    const label = listControlNames(field, "textbox", [...(field.labels ?? [])]).find(Boolean);
    addNotice(`${label ?? "A field"} is invalid: ${field.validationMessage}`);
  });
}

/** Installs the frame's MutationObserver and event listeners. It is idempotent. */
function observeActivity() {
  if (activityObserver) return;
  activityObserver = new MutationObserver(handleMutations);
  activityObserver.observe(document, OBSERVER_OPTIONS);
  addEventListener("click", retargetNewWindow, true);
  addEventListener("submit", retargetNewWindow, true);
  addEventListener("invalid", recordValidationMessage, true);
}

/** Starts a new generation of timers, so that measureActivity ignores those that were set earlier. */
function startAction() {
  observeActivity();
  for (const root of shadowRoots) activityObserver?.observe(root, OBSERVER_OPTIONS);
  isViewCurrent = false;
  queryHooks("generation");
  return true;
}

/** Reports whether the last view has the page's controls. Shadow roots and subframes are not observed. */
const hasCurrentView = () => isViewCurrent && shadowRoots.size === 0 && contentFrames.length === 0;

/** Returns the milliseconds until the first of the running, finite animations ends. */
function getNextAnimationEnd() {
  let delay = Infinity;
  for (const animation of document.getAnimations()) {
    const { endTime = Infinity, localTime } = animation.effect?.getComputedTiming() ?? {};
    if (animation.playState === "running") delay = Math.min(delay, Number(endTime) - Number(localTime));
  }
  return delay;
}

/** Returns the milliseconds since the last DOM mutation, timer callback or message. */
const measureIdleTime = () =>
  Math.min(performance.now() - lastMutationTime, ...queryHooks("idleTime").map(({ detail }) => Number(detail)));

/** Returns the length of the body's text, or 0 while the document is blank. */
function countCharacters() {
  const { body } = document;
  if (!body) return 0;
  // innerText forces a layout, so it is read only until the first content appears.
  hasRenderedContent ||=
    body.querySelector(CONTROL_SELECTOR) !== null || body.innerText.trim().length >= MIN_CONTENT_CHARS;
  return hasRenderedContent ? MIN_CONTENT_CHARS + body.textContent.length : 0;
}

/** Waits for idleMs, and returns the pageMetrics struct of frames.go. Activity during the wait counts as a timer that is
 * due.
 * @param {number} idleMs */
async function measureActivity(idleMs) {
  observeActivity();
  const startTime = performance.now();
  await waitForTimeout(idleMs);
  const wasActive = measureIdleTime() < performance.now() - startTime;
  return {
    charCount: countCharacters(),
    isParsing: document.readyState === "loading",
    nextTimerMs: wasActive ? 0 : encodeDelay(Math.min(getNextTimerDelay(), getNextAnimationEnd())),
  };
}
