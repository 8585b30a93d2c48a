// Serializes a frame's visible content as structural HTML, with a marker in place of each control.

const STRUCTURAL_TAGS = new Set(
  "h1 h2 h3 h4 h5 h6 p ul ol li blockquote pre code table thead tbody tfoot tr td th caption sub sup br".split(" "),
);
/** The boundary between two tables that a component library uses for one table's fixed header and its body. */
const SPLIT_TABLE_PATTERN = /<\/thead>\s*<\/table>(?:\s|<\/?div>|\u2e28\u2e29)*<table>(?:\s|<\/?div>)*(?=<tbody>)/g;
/** The end of a table that has only a header, which the converter would write as paragraphs. */
const EMPTY_TABLE_PATTERN = /<\/thead>\s*(?:<tbody>\s*<\/tbody>\s*)?<\/table>/g;
/** The elements that form a section of their own, unless they are nested in a structural element. */
const SECTION_TAGS = new Set(["table", "ul", "ol", "pre"]);
/** SectionSeparator in session_view.go. */
const SECTION_SEPARATOR = "\u2e28\u2e29";
/** The maximum length of a label in a marker. A control with a longer label is serialized as a container. */
const MAX_INLINE_LABEL_CHARS = 100;
const MIN_FRAME_HEIGHT = 10;
/** The maximum whitespace and punctuation around a text that matches a target. */
const MAX_MATCH_PADDING_CHARS = 200;

/** The state that an element's children inherit during serialization.
 * @typedef {{style?: CSSStyleDeclaration, display?: string, isVisible?: boolean, isTransparent?: boolean,
 *   depth: number, inCell: boolean, inLabel: boolean,
 * inControl: boolean, inStructure: boolean}} ViewContext */

/** Returns text in lower case and without leading and trailing punctuation, for comparison with a target. It must be
 * equivalent to normalizeLabel in package act.
 * @param {string} text */
const normalizeLabel = (text) =>
  normalizeText(text)
    .toLowerCase()
    .replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "") || normalizeText(text);

/** Reports whether element is a checkbox or radio button with a visible label, which is clickable even if element is
 * hidden.
 * @param {Element} element */
const isLabelOnlyToggle = (element) =>
  element instanceof HTMLInputElement &&
  /^(checkbox|radio)$/.test(element.type) &&
  Boolean(element.labels?.[0]?.checkVisibility({ visibilityProperty: true, opacityProperty: true }));

/** Reports whether element, which has style, is fixed outside the viewport, such as a closed drawer.
 * @param {Element} element @param {CSSStyleDeclaration} style */
function isOffCanvas(element, style) {
  // Under a transformed ancestor, a fixed element has an offsetParent and can be scrolled into view.
  return style.position === "fixed" && !Reflect.get(element, "offsetParent") && isOutsideViewport(element);
}

/** Reports whether element has a box that does not intersect the viewport. @param {Element} element */
function isOutsideViewport(element) {
  const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && (right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight);
}

/** Reports whether element, which has style, is transparent and will not fade in through an animation or a scroll.
 * @param {Element} element @param {CSSStyleDeclaration} style */
function isFadedOut(element, style) {
  if (Number(style.opacity) >= MIN_ALPHA) return false;
  if (element.getAnimations().some(({ playState }) => playState === "running")) return false;
  if (!isOutsideViewport(element)) return true;
  const { observed, hasScrollListener } = queryScrollEffects();
  return !hasScrollListener && !listAncestors(element).some((ancestor) => observed.has(ancestor));
}

/** Reports whether element, which has style and display, renders none of its content.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {string} display */
function isCollapsed(element, style, display) {
  if (display === "none") return !isLabelOnlyToggle(element);
  // Neither content-visibility nor overflow applies to these boxes.
  if (display === "table-row" || (display === "inline" && !isFrame(element))) return false;
  if (display !== "table-cell" && isOffCanvas(element, style)) return true;
  const clipsChildren = element.firstElementChild !== null && element !== document.body && style.overflowY === "hidden";
  return (clipsChildren && style.height === "0px") || style.contentVisibility === "hidden";
}

/** @param {HTMLLabelElement} label */
function hasRenderedControl({ control }) {
  if (!control || !getControlRole(control, false)) return false;
  return control.checkVisibility({ visibilityProperty: true }) || isLabelOnlyToggle(control);
}

/** Returns the attributes of element, whose tag is name, that affect its Markdown.
 * @param {Element} element @param {string} name */
function formatStructuralAttributes(element, name) {
  if (name === "ol") return ` start=${/** @type {HTMLOListElement} */ (element).start}`;
  if (name !== "td" && name !== "th") return "";
  const { colSpan, rowSpan } = /** @type {HTMLTableCellElement} */ (element);
  return colSpan === 1 && rowSpan === 1 ? "" : ` colspan=${colSpan} rowspan=${rowSpan}`;
}

/** Returns a description of what element, whose tag is name, shows without text: an image, a progress indicator, or the
 * size of a virtualized grid. It returns "" for other elements.
 * @param {Element} element @param {string} name */
function describeNonTextContent(element, name) {
  if (name === "img") {
    const alt = normalizeText(element.getAttribute("alt") ?? "");
    return alt && `image: ${alt}`;
  }
  const { role } = element;
  if (element instanceof HTMLProgressElement) {
    return element.position < 0 ? "in progress" : `progress: ${Math.round(100 * element.position)}%`;
  }
  if (role === "progressbar") {
    const value = element.ariaValueText ?? element.ariaValueNow;
    return value === null ? "in progress" : `progress: ${normalizeText(value)}`;
  }
  if (role !== "grid" && role !== "treegrid" && role !== "table" && name !== "table") return "";
  const renderedCount = element.ariaRowCount === null ? Infinity : element.querySelectorAll('tr, [role="row"]').length;
  return renderedCount < Number(element.ariaRowCount)
    ? `${renderedCount} of ${Number(element.ariaRowCount)} rows are rendered`
    : "";
}

/** Reports whether text has a newline that the style of parent preserves, outside a code block.
 * @param {string} text @param {Element} parent */
const hasRenderedNewline = (text, parent) =>
  text.includes("\n") && /^(pre|break)/.test(getStyle(parent).whiteSpace) && !parent.closest("pre");

/** Reports whether text contains searchText, other than as part of a longer Latin word or number.
 * @param {string} text @param {string} searchText */
function containsWords(text, searchText) {
  /** @param {number} index */
  const isInsideWord = (index) => index > 0 && /^\w\w$/.test(text.slice(index - 1, index + 1));
  for (let index = text.indexOf(searchText); index >= 0; index = text.indexOf(searchText, index + 1)) {
    if (!isInsideWord(index) && !isInsideWord(index + searchText.length)) return true;
  }
  return false;
}

/** Returns the opening and closing tags for element, from its tag name, style and display, and the context of its parent.
 * @param {Element} element @param {string} name @param {CSSStyleDeclaration} style @param {string} display
 * @param {ViewContext} parent @returns {[string, string]} */
function chooseTags(element, name, style, display, parent) {
  if (name === "colgroup" || name === "col") return ["", ""];
  let [open, close] = ["", ""];
  if (STRUCTURAL_TAGS.has(name) && !(parent.inCell && name === "p")) {
    [open, close] = [`<${name}${formatStructuralAttributes(element, name)}>`, name === "br" ? "" : `</${name}>`];
  } else if (!/^(inline|contents|none)$/.test(display)) {
    const isInRow = parent.display?.endsWith("flex") && parent.style?.flexDirection.startsWith("row");
    const isBlock = !isInRow && !parent.inCell && !display.startsWith("inline");
    [open, close] = isBlock ? ["<div>", "</div>"] : [" ", " "];
  } else if (display === "inline" && (style.marginInline !== "0px" || style.paddingInline !== "0px")) {
    [open, close] = [" ", " "];
  }
  if (/^(alert)?dialog$/.test(element.getAttribute("role") ?? name)) open = `<div>(dialog)</div>${open}`;
  return style.textDecorationLine.includes("line-through") ? [`${open}<del>`, `</del>${close}`] : [open, close];
}

/** Returns the frameView struct of session_view.go, with the matches of searchText. It sets only isTooLarge if the HTML
 * exceeds maxChars.
 * @param {string} searchText may be empty @param {number} maxChars */
function describeFrame(searchText, maxChars) {
  observeActivity();
  isViewCurrent = true;
  elementsByID.clear();
  omittedTexts.clear();
  contentFrames.length = 0;
  const describeControl = createControlDescriber();
  const hasInvisibleText = createInvisibilityTest();
  const normalizedSearchText = normalizeLabel(searchText);
  /** @type {Control[]} */
  const controls = [];
  /** @type {Control[]} */
  const textMatches = [];
  /** @type {string[]} */
  const passwords = [];
  let html = "";
  let visibleText = "";
  // pendingMarkers defers a container's marker until its first content, because a table row or a list cannot have a
  // text child.
  let pendingMarkers = "";

  /** @param {string} content */
  const writeContent = (content) => {
    html += pendingMarkers + content;
    pendingMarkers = "";
  };

  /** @param {Control} control */
  const addControl = (control) => ` \u2e28${controls.push(control) - 1}\u2e29 `;

  /** @param {Text} node @param {Element} parent @param {ViewContext} context */
  const visitText = (node, parent, context) => {
    const text = node.data.replace(/[\u2e28\u2e29]/g, "").toWellFormed();
    if (!text.trim()) html += text;
    else if (!context.isVisible || context.inLabel) return;
    else if (context.isTransparent || hasInvisibleText(parent)) return recordOmittedText(parent, text);
    else if (hasRenderedNewline(text, parent)) writeContent(escapeHTML(text).replaceAll("\n", "<br>"));
    else writeContent(escapeHTML(text));
    if (searchText) visibleText += text;
  };

  /** Writes the marker of element, a control with role, and reports whether its children must be serialized too.
   * @param {Element} element @param {string} role */
  const visitControl = (element, role) => {
    const control = describeControl(element, role);
    if (role === "password") passwords.push(/** @type {HTMLInputElement} */ (element).value);
    const isContainer =
      element.firstElementChild !== null &&
      !/^(select|textbox|searchbox)$/.test(role) &&
      (control.label.length > MAX_INLINE_LABEL_CHARS ||
        element.localName === "tr" ||
        element.querySelector(CONTROL_SELECTOR) !== null);
    if (isContainer) pendingMarkers += addControl({ ...control, isContainer });
    else {
      writeContent(addControl(control));
      if (searchText) visibleText += ` ${control.label} ${control.value} `;
    }
    return isContainer;
  };

  /** @param {Element} element @param {ViewContext} parent */
  const visitElement = (element, parent) => {
    const name = element.localName;
    if (NON_RENDERED_TAGS.has(name) || parent.depth > MAX_DEPTH || html.length > maxChars) return;
    const style = getStyle(element);
    const { display } = style;
    if (isCollapsed(element, style, display)) return;
    const isTransparent = parent.isTransparent || isFadedOut(element, style);
    // A transparent control remains usable if it appears on hover, or is the input of a custom checkbox.
    const isInert = isTransparent && style.pointerEvents === "none";
    const isVisible = !isInert && style.visibility === "visible";
    if (isFrame(element)) {
      if (!isVisible || element.clientHeight < MIN_FRAME_HEIGHT) return;
      contentFrames.push(element);
      html += `<div>${addControl(describeControl(element, "frame"))}</div>`;
      return;
    }
    const hasPointerCursor = !parent.inControl && style.cursor === "pointer" && parent.style?.cursor !== "pointer";
    const role = isVisible || isLabelOnlyToggle(element) ? getControlRole(element, hasPointerCursor) : "";
    const [open, close] = chooseTags(element, name, style, display, parent);
    const textStart = visibleText.length;
    const matchCount = textMatches.length;
    const separator = !parent.inStructure && SECTION_TAGS.has(name) ? SECTION_SEPARATOR : "";
    html += separator + open;
    const description =
      isVisible && !isTransparent && !role && !parent.inLabel && describeNonTextContent(element, name);
    if (description) writeContent(escapeHTML(` (${description}) `));
    if (element instanceof HTMLCanvasElement) html += describeCanvas(element).replace(/[\u2e28\u2e29]/g, "");
    if (!role || visitControl(element, role)) {
      const context = {
        style,
        display,
        isVisible,
        isTransparent,
        depth: parent.depth + 1,
        inCell: parent.inCell || name === "td" || name === "th",
        // A label's text is omitted, because its control's marker contains it.
        inLabel: parent.inLabel || (element instanceof HTMLLabelElement && hasRenderedControl(element)),
        inStructure: parent.inStructure || (open !== "" && open !== "<div>" && open !== " "),
        inControl: parent.inControl || role !== "",
      };
      const isClosedDetails = element instanceof HTMLDetailsElement && !element.open;
      for (const child of getChildren(element)) {
        if (child instanceof Element && (!isClosedDetails || child.localName === "summary"))
          visitElement(child, context);
        else if (child instanceof Text && !isClosedDetails) visitText(child, element, context);
      }
      if (role) writeContent("");
      const textLength = visibleText.length - textStart;
      const isMatchCandidate =
        textLength > 0 &&
        textLength < 2 * searchText.length + MAX_MATCH_PADDING_CHARS &&
        textMatches.length === matchCount;
      if (isMatchCandidate && normalizeLabel(visibleText.slice(textStart)) === normalizedSearchText) {
        textMatches.push({ ...describeControl(element, "text"), label: searchText });
      }
    }
    html += close + separator;
    if (searchText && open) visibleText += " ";
  };

  if (document.body && !isFailedFrame()) {
    // Some overlays, such as a dev server's error panel, are siblings of the body.
    for (const root of document.documentElement.children) {
      visitElement(root, { depth: 0, inCell: false, inLabel: false, inControl: false, inStructure: false });
    }
  }
  if (html.length > maxChars) return { isTooLarge: true };
  assignCardTexts(controls);
  return {
    url: location.href,
    title: document.title,
    documentID,
    nextTimerMs: encodeDelay(getNextTimerDelay()),
    html: html
      .replace(SPLIT_TABLE_PATTERN, "</thead>")
      .replace(EMPTY_TABLE_PATTERN, "</thead><tr><td>(no rows)</table>"),
    controls,
    textMatches,
    containsText: Boolean(searchText) && containsWords(normalizeText(visibleText).toLowerCase(), normalizedSearchText),
    notices: drainNotices(),
    passwords,
    omittedTexts: [...omittedTexts.values()],
  };
}
