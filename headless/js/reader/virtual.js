// Reads a virtualized list, which renders only the rows in its viewport.

/** Returns the element whose rows records replaced, if the old rows' text is no longer in it.
 * @param {MutationRecord[]} records */
function findVirtualList(records) {
  const removedTexts = records.flatMap((record) => [
    record.oldValue,
    ...[...record.removedNodes].map((node) => node.textContent),
  ]);
  /** @type {Map<Element, Set<Node>>} */
  const changedChildren = new Map();
  /** @type {(parent: Node | null, child: Node) => void} */
  const recordChange = (parent, child) => {
    if (!(parent instanceof Element)) return;
    changedChildren.set(parent, (changedChildren.get(parent) ?? new Set()).add(child));
    recordChange(parent.parentNode, parent);
  };
  for (const { target, addedNodes } of records.filter((record) => record.target.isConnected)) {
    recordChange(target.parentNode, target);
    for (const added of addedNodes) if (added instanceof Element) recordChange(target, added);
  }
  const MIN_ROWS = 3;
  const [list] = [...changedChildren].sort(([, a], [, b]) => b.size - a.size)[0] ?? [];
  if (!list || isBoilerplate(list) || list.closest("svg")) return undefined;
  const text = list.textContent;
  const missingText = removedTexts
    .filter((previous) => previous?.trim() && !isLoadingMessage(previous) && !text.includes(previous))
    .join("");
  return missingText.length >= text.length / 4 && findRowParent(list).childElementCount >= MIN_ROWS ? list : undefined;
}

/** Returns the parent of list's rows, which a scroll may replace. @param {Element} list @returns {Element} */
function findRowParent(list) {
  const rowParent = [...list.children].find(
    (child) => child.childElementCount > 0 && child.textContent.length > list.textContent.length * 0.7,
  );
  return rowParent ? findRowParent(rowParent) : list;
}

/** @typedef {{element: Element, rowIndex: string | null, top: number, height: number, html: string}} Row */

/** Reports whether a and b are the same row. It compares index or position, because texts can repeat and elements are
 * reused.
 * @param {Row} a @param {Row} b with the same text */
function isSameRow(a, b) {
  if (a.rowIndex !== null) return a.rowIndex === b.rowIndex;
  const distance = Math.abs(a.top - b.top);
  return (
    distance <= b.height / 2 ||
    (a.element === b.element && (distance < 4 * b.height || getStyle(a.element).position === "sticky"))
  );
}

/** Scrolls container from top to bottom, and substitutes all collected rows for the rendered rows of list.
 * @param {Element} container @param {Element} list @returns {RevealSteps} */
function* readVirtualList(container, list) {
  /** @type {Row[]} */
  const rows = [];
  /** @type {Map<string, Row[]>} */
  const rowsByText = new Map();
  const isLoaded = () => ![...findRowParent(list).children].some((row) => isLoadingMessage(getText(row)));
  let isAtEnd = false;
  for (let top = 0; !isAtEnd && !revealState.isExpired; top = container.scrollTop + container.clientHeight * 0.9) {
    const textBefore = list.textContent;
    const previousTop = container.scrollTop;
    container.scrollTo({ top, behavior: "instant" });
    yield () => list.textContent !== textBefore && isLoaded();
    for (const element of findRowParent(list).children) {
      const text = getText(element);
      const { top, height } = element.getBoundingClientRect();
      const rowIndex = element.getAttribute("aria-rowindex") ?? element.getAttribute("data-index");
      const row = { element, rowIndex, top: top + container.scrollTop, height, html: "" };
      const rowsWithSameText = rowsByText.get(text) ?? [];
      if (!text || isLoadingMessage(text) || rowsWithSameText.some((previous) => isSameRow(previous, row))) continue;
      row.html = serializeNodes([element]);
      rows.push(row);
      rowsByText.set(text, [...rowsWithSameText.slice(-100), row]);
    }
    revealState.isTruncated ||= !isLoaded();
    isAtEnd =
      top > 0 && container.scrollTop <= previousTop && list.textContent === textBefore && !revealState.hasRequestTimedOut;
  }
  revealState.isTruncated ||= !isAtEnd || !list.isConnected;
  const rowParent = findRowParent(list);
  const html = rows
    .sort((a, b) => (a.rowIndex && b.rowIndex ? Number(a.rowIndex) - Number(b.rowIndex) : a.top - b.top))
    .map((row) => row.html);
  if (html.length > 0)
    substitutes.set(
      rowParent,
      `<${rowParent.localName}${serializeAttributes(rowParent)}>${html.join("")}</${rowParent.localName}>`,
    );
  revealState.hasChanged = true;
}
