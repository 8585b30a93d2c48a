// Measures a frame's loading progress.

const UNCOUNTED_SELECTOR = `${BOILERPLATE_SELECTOR}, button, select, h1, h2, h3`;
const MAIN_SELECTOR = 'main, [role="main"], #root, #app';

/** Returns delay as pageMetrics.NextTimerMs: a whole number of milliseconds, or -1 if it is infinite.
 * @param {number} delay */
const encodeDelay = (delay) => (delay < 2 ** 31 ? Math.max(0, Math.round(delay)) : -1);

function getNextEventDelay() {
  const refreshSeconds = parseFloat(document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content") ?? "");
  const refreshDelay = Number.isNaN(refreshSeconds) ? Infinity : refreshSeconds * 1000 - performance.now();
  return encodeDelay(Math.min(getNextTimerDelay(), refreshDelay));
}

function measureFrame() {
  let charCount = 0;
  const isFrameLoading =
    location.href === "about:blank" && /^http/.test(/** @type {HTMLIFrameElement?} */ (frameElement)?.src ?? "");
  let hasPlaceholder = isFrameLoading || LOADING_MESSAGE_PATTERN.test(document.title);
  /** @type {(node: Node, isCounted: boolean, depth: number) => void} */
  const visitNode = (node, isCounted, depth) => {
    if (node instanceof Text) {
      const text = node.data.trim();
      if (isLoadingMessage(text)) hasPlaceholder = true;
      else if (isCounted) charCount += text.length;
    } else if (
      node instanceof Element &&
      depth < MAX_DEPTH &&
      !NON_RENDERED_TAGS.has(node.localName) &&
      !isHidden(node)
    ) {
      if (isFrame(node)) {
        if (hasContentSize(node)) contentFrames.push(node);
        return;
      }
      hasPlaceholder ||= node.matches(SPINNER_SELECTOR);
      const countBefore = charCount + contentFrames.length;
      isCounted &&= !node.matches(UNCOUNTED_SELECTOR);
      for (const child of getChildren(node)) visitNode(child, isCounted, depth + 1);
      // An empty main container indicates that the content is still loading, regardless of the other text.
      hasPlaceholder ||= isCounted && charCount + contentFrames.length === countBefore && node.matches(MAIN_SELECTOR);
    }
  };
  contentFrames.length = 0;
  if (document.body && !isFailedFrame()) visitNode(document.body, true, 0);
  return {
    charCount,
    hasPlaceholder,
    frameCount: contentFrames.length,
    isParsing: document.readyState === "loading",
    nextTimerMs: getNextEventDelay(),
  };
}

/** Scrolls to the element whose ID or name is fragment, and returns the scroll offset and the page size.
 * @param {string} fragment */
async function scrollToFragment(fragment) {
  const target = fragment ? (document.getElementById(fragment) ?? document.getElementsByName(fragment)[0]) : undefined;
  target?.scrollIntoView({ behavior: "instant" });
  await waitForAnimationFrame();
  return { top: scrollY, width: innerWidth, height: Math.max(getPageScroller().scrollHeight, innerHeight) };
}
