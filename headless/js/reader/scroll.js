// Reads infinite lists and lazily loaded sections by scrolling.

const MAX_SCROLL_BATCHES = 30;
const MIN_OVERFLOW_PIXELS = 20;
/** The number of consecutive empty placeholders after which the remaining ones are skipped as advertisements. */
const MAX_EMPTY_PLACEHOLDERS = 5;
/** The minimum increase in text length that is classified as new content instead of a loading message. */
const MIN_GROWTH_CHARS = 40;
const LOAD_MORE_PATTERN =
  /^(load (\d+ )?(more|older|earlier|next)|(show|view|see) (\d+ more|older|earlier|more (results|items|posts|entries|comments|replies)))\b/i;

const getPageScroller = () => document.scrollingElement ?? document.documentElement;

/** @param {Element} container */
const isScrollable = (container) =>
  container.scrollHeight > container.clientHeight + MIN_OVERFLOW_PIXELS &&
  container.clientHeight >= MIN_CONTENT_HEIGHT &&
  (container === getPageScroller() || /auto|scroll/.test(getStyle(container).overflowY));

/** @param {Element} element @returns {Element} */
function findScrollParent(element) {
  const parent = getParent(element);
  if (!parent) return getPageScroller();
  return isScrollable(parent) ? parent : findScrollParent(parent);
}

/** Returns the targets of the page's IntersectionObservers that are outside the viewport. */
function findObservedElements() {
  return queryHooks("observedTargets")
    .flatMap(({ target }) =>
      target instanceof Element && !target.matches("a, img, picture, video, h1, h2, h3, h4") ? [target] : [],
    )
    .filter((element) => element.checkVisibility() && !isBoilerplate(element))
    .filter((element) => {
      const container = findScrollParent(element);
      const viewport =
        container === getPageScroller() ? { top: 0, bottom: innerHeight } : container.getBoundingClientRect();
      const { bottom } = element.getBoundingClientRect();
      return bottom > viewport.bottom || (bottom < viewport.top && container.scrollTop > 0);
    });
}

/** Returns the scroll containers that have a scroll listener or an observed descendant. */
function findScrollContainers() {
  const listeners = queryHooks("scrollTargets").map(({ target }) =>
    target instanceof Element && target !== document.body ? target : getPageScroller(),
  );
  return [...new Set([...listeners, ...findObservedElements().map(findScrollParent)])].filter(
    (container) => isScrollable(container) && !isBoilerplate(container),
  );
}

/** Returns the labels of "Load more" buttons. They are not clicked, since they may have side effects. */
const findLoadMoreLabels = () =>
  findAll(document, ':is(button, [role="button"]):not([aria-expanded])')
    .filter(
      (button) =>
        LOAD_MORE_PATTERN.test(button.textContent.trim()) && button.checkVisibility() && !isBoilerplate(button),
    )
    .map(getLabel);

/** @param {Element} element */
function isEmptyOrLoading(element) {
  const text = getText(element);
  return isLoadingMessage(text) || (!text && !element.querySelector("img, picture, video, iframe, canvas"));
}

/** @returns {RevealSteps} */
function* revealByScrolling() {
  for (const container of findScrollContainers()) {
    const mutations = observeMutations(container);
    if (container.isConnected) yield* scrollContainerToEnd(container, mutations);
    revealState.isTruncated ||= listAddedElements(mutations.disconnect()).some(
      (added) => added.checkVisibility() && (isLoadingMessage(getText(added)) || added.matches(SPINNER_SELECTOR)),
    );
  }
}

/** @param {Element} container @param {ReturnType<typeof observeMutations>} mutations @returns {RevealSteps} */
function* scrollContainerToEnd(container, mutations) {
  /** @type {Set<Element>} */
  const visited = new Set();
  for (let batchCount = 0; batchCount < MAX_SCROLL_BATCHES && !revealState.isExpired; batchCount++) {
    const textBefore = getText(container);
    const hasGrown = () => getText(container).length > textBefore.length + MIN_GROWTH_CHARS;
    const previousRecordCount = mutations.getRecords().length;
    const headings = new Set(container.querySelectorAll("h1"));
    yield* scrollToObservedElements(container, visited);
    container.scrollTo({ top: container.scrollHeight, behavior: "instant" });
    yield hasGrown;
    const records = mutations.getRecords().slice(previousRecordCount);
    const list = findVirtualList(records);
    if (list) return yield* readVirtualList(container, list);
    if (headings.size > 0 && removeAppendedArticle(records, headings)) return;
    if (!hasGrown() && !revealState.hasRequestTimedOut) return;
    revealState.hasChanged = true;
    // Because of scroll anchoring, the sentinel still intersects the viewport. Its IntersectionObserver fires again
    // only after the intersection has ended.
    container.scrollBy({ top: -3 * container.clientHeight, behavior: "instant" });
    yield () => true;
  }
  revealState.isTruncated = true;
}

/** Scrolls to each empty observed element of container that is not in visited, and to the last observed element.
 * @param {Element} container @param {Set<Element>} visited @returns {RevealSteps} */
function* scrollToObservedElements(container, visited) {
  const observed = findObservedElements().filter((element) => findScrollParent(element) === container);
  let emptyCount = 0;
  for (const element of observed) {
    const isNew = !visited.has(element) && emptyCount < MAX_EMPTY_PLACEHOLDERS && isEmptyOrLoading(element);
    if (revealState.isExpired || !(isNew || element === observed.at(-1))) continue;
    visited.add(element);
    const { length } = container.textContent;
    const wasEmpty = isEmptyOrLoading(element);
    const isFilled = () =>
      container.textContent.length > length + MIN_GROWTH_CHARS || (wasEmpty && !isEmptyOrLoading(element));
    element.scrollIntoView({ behavior: "instant", block: "end" });
    yield isFilled;
    emptyCount = isFilled() ? 0 : emptyCount + 1;
    revealState.hasChanged ||= emptyCount === 0;
  }
}

/** Excludes each element added by records that has an h1 not in headings, such as the next article of an infinite
 * scroll. Reports whether there was one.
 * @param {MutationRecord[]} records @param {Set<Element>} headings */
function removeAppendedArticle(records, headings) {
  const articles = listAddedElements(records).filter((added) =>
    [added, ...added.querySelectorAll("h1")].some((h) => h.matches("h1") && !headings.has(h)),
  );
  if (![...headings].every((heading) => heading.isConnected)) return false;
  for (const article of articles) substitutes.set(article, "");
  return articles.length > 0;
}
