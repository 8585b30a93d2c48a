// Shared DOM helpers. All files in this directory are concatenated into one function, which runs in an isolated world
// and traverses the flat tree, through open shadow roots and slots.

const NON_RENDERED_TAGS = new Set(["script", "style", "noscript", "template"]);
const OVERLAY_SELECTOR =
  'dialog, [role$="dialog"], [class*="cookie" i], [id*="cookie" i], [class*="consent" i], [id*="consent" i]';
const BOILERPLATE_SELECTOR = `nav, header, footer, aside, :is(${OVERLAY_SELECTOR}):not(html, body, :has(main, article, h1))`;
const LOADING_MESSAGE_PATTERN =
  /^\W*(loading|please wait|fetching|just a moment|one moment|checking (your|if)|verifying|redirecting|you (will be|are being) (redirected|taken))\b/i;
const SPINNER_SELECTOR = '[aria-busy="true"], [role="progressbar"], [class*="spinner" i], [class*="skeleton" i]';
const MAX_LOADING_MESSAGE_CHARS = 80;
const MIN_CONTENT_WIDTH = 200;
const MIN_CONTENT_HEIGHT = 100;
const MAX_DEPTH = 400;
const isTopFrame = window === top;

/** The frame elements that the last call of measureFrame or serializeFrame found. @type {Element[]} */
const contentFrames = [];

/** The open shadow roots that getChildren has visited, so that findAll needs no traversal. @type {Set<ShadowRoot>} */
const shadowRoots = new Set();

/** @type {WeakMap<Element, CSSStyleDeclaration>} */
const computedStyles = new WeakMap();

/** Returns getComputedStyle(element). The object is live, so it is cached to avoid an allocation per call.
 * @param {Element} element */
function getStyle(element) {
  let style = computedStyles.get(element);
  if (!style) {
    style = getComputedStyle(element);
    computedStyles.set(element, style);
  }
  return style;
}

/** Resolves after delayMs. Unlike setTimeout, scheduler.postTask also runs in a frame whose sandbox disables scripts.
 * @param {number} delayMs @returns {Promise<void>} */
const waitForTimeout = (delayMs) => Reflect.get(globalThis, "scheduler").postTask(() => {}, { delay: delayMs });

/** @param {Element} element @returns {Node[]} */
function getChildren(element) {
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) return element.assignedNodes();
  const nodes = [];
  const { shadowRoot } = element;
  if (shadowRoot) shadowRoots.add(shadowRoot);
  for (let node = (shadowRoot ?? element).firstChild; node; node = node.nextSibling) nodes.push(node);
  return nodes;
}

/** Returns node's parent in the flat tree. @param {Element | Text} node @returns {Element | undefined} */
const getParent = (node) =>
  node.assignedSlot ?? node.parentElement ?? /** @type {ShadowRoot | null} */ (node.parentNode)?.host;

/** @param {ParentNode} root @param {string} selector @returns {Element[]} */
function findAll(root, selector) {
  /** @param {Node} node @returns {boolean} */
  const isWithin = (node) => {
    const tree = node.getRootNode();
    return root.contains(node) || (tree instanceof ShadowRoot && isWithin(tree.host));
  };
  return [root, ...[...shadowRoots].filter(({ host }) => isWithin(host))].flatMap((tree) => [
    ...tree.querySelectorAll(selector),
  ]);
}

/** @param {Element} element */
const isFrame = (element) => element.localName === "iframe" || element.localName === "frame";
/** Reports whether element has display: none. checkVisibility is a fast path that avoids getComputedStyle.
 * @param {Element} element */
const isHidden = (element) => !element.checkVisibility() && getStyle(element).display === "none";
/** @param {Element} element */
const isDisabled = (element) => element.matches(':disabled, [aria-disabled="true"]');
/** @param {string} text */
const isLoadingMessage = (text) => text.length < MAX_LOADING_MESSAGE_CHARS && LOADING_MESSAGE_PATTERN.test(text);

/** Returns the text of node without its hidden descendants, even if node itself is hidden.
 * @param {Node} node @returns {string} */
function getText(node, depth = 0) {
  if (node instanceof Text) return node.data;
  if (
    !(node instanceof Element) ||
    NON_RENDERED_TAGS.has(node.localName) ||
    depth > MAX_DEPTH ||
    (depth > 0 && isHidden(node))
  )
    return "";
  const text = getChildren(node).map((child) => getText(child, depth + 1));
  return depth > 0 ? text.join("") : text.join("").replace(/\s+/g, " ").trim();
}

/** Reports whether element is in navigation, a site header or footer, or an overlay. @param {Element} element */
function isBoilerplate(element) {
  const ancestor = element.closest(
    `${BOILERPLATE_SELECTOR}, [role="navigation"], [role="banner"], [role="menu"], [role="menubar"]`,
  );
  return ancestor !== null && !(ancestor.matches("header, footer, aside") && ancestor.closest("main, article"));
}

/** Reports whether element is visible and at least MIN_CONTENT_WIDTH by MIN_CONTENT_HEIGHT pixels.
 * @param {Element} element */
function hasContentSize(element) {
  const { width, height, right } = element.getBoundingClientRect();
  return (
    width >= MIN_CONTENT_WIDTH &&
    height >= MIN_CONTENT_HEIGHT &&
    right > 0 &&
    getStyle(element).visibility === "visible"
  );
}

/** Reports whether this is a subframe that shows an error page, including the guard's. */
function isFailedFrame() {
  const [navigationTiming] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return !isTopFrame && (location.protocol === "chrome-error:" || (navigationTiming?.responseStatus ?? 0) >= 400);
}

/** Sends a query of kind to hooks.js, and returns its responses. @param {string} kind */
function queryHooks(kind) {
  /** @type {{target: EventTarget | undefined, detail: unknown}[]} */
  const responses = [];
  /** @param {Event} event */
  const recordResponse = (event) =>
    responses.push({ target: event.composedPath()[0], detail: /** @type {CustomEvent} */ (event).detail });
  addEventListener(`webagentd-${kind}`, recordResponse, true);
  dispatchEvent(new CustomEvent("webagentd-query", { detail: kind }));
  removeEventListener(`webagentd-${kind}`, recordResponse, true);
  return responses;
}

/** Returns the milliseconds until the page's next timer fires. */
const getNextTimerDelay = () => Math.min(...queryHooks("timers").map(({ detail }) => Number(detail)));
