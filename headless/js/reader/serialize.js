// Serializes a frame as HTML.

const VOID_TAGS = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
/** @type {Record<string, string>} */
const HTML_ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Replacement HTML for elements whose content is never completely present in the DOM.
 * @typedef {Map<Element, string>} Substitutes */
/** @type {Substitutes} */
const substitutes = new Map();

const MAX_OMITTED_TEXTS = 500;
const MAX_OMITTED_CHARS = 300;
const MAX_HIDDEN_MESSAGE_CHARS = 200;
const MAX_CANVAS_LABEL_CHARS = 2000;
/** A prefix of each element's omitted invisible text. @type {Map<Element, string>} */
const omittedTexts = new Map();

/** @param {string} text */
const escapeHTML = (text) => text.replace(/[&<>"]/g, (c) => HTML_ESCAPES[c] ?? c);

/** Matches the inline elements whose layout can separate or raise their text. */
const INLINE_SELECTOR = "span, a, b, strong, i, em, small, label, time";
/** Matches the elements whose text the extractor reads regardless of its layout. */
const VERBATIM_SELECTOR = "pre, code, math, svg, .katex";
/** Matches notes, which a marker in the text may open. */
const NOTE_SELECTOR = '[popover], [role="tooltip"], [role^="doc-"], [class*="footnote" i], [class*="sidenote" i]';
/** Matches the fonts that draw other characters than the codes in the text. */
const SYMBOL_FONT_PATTERN = /^"?(symbol|wingdings|webdings)/i;
/** The largest margin or padding that does not separate two words. */
const MAX_JOINING_PIXELS = 2;

/** Reports whether element has a sibling that no white space separates from it. @param {Element} element */
function isAdjacentToSibling({ previousSibling, nextSibling }) {
  const isAdjacentToPrevious = previousSibling instanceof Text ? /\S/.test(previousSibling.data.slice(-1)) : previousSibling;
  const isAdjacentToNext = nextSibling instanceof Text ? /^\S/.test(nextSibling.data) : nextSibling;
  return Boolean(isAdjacentToPrevious || isAdjacentToNext);
}

/** Returns the declarations of element's computed style that change how its text is read, each followed by a semicolon.
 * The extractor has no access to the page's stylesheets.
 * @param {Element} element */
function describeLayout(element) {
  if (!element.firstChild || element.closest(VERBATIM_SELECTOR)) return "";
  const style = getStyle(element);
  let declarations = style.textDecorationLine.includes("line-through") ? "text-decoration:line-through;" : "";
  if (element.firstChild.nextSibling && /flex|grid/.test(style.display)) declarations += "display:flex;";
  declarations += describeCollapsedBox(element, style);
  const parent = getParent(element);
  if (!parent || (!element.matches(INLINE_SELECTOR) && !element.localName.includes("-"))) return declarations;
  if (SYMBOL_FONT_PATTERN.test(style.fontFamily)) declarations += `font-family:${style.fontFamily};`;
  if (!isAdjacentToSibling(element)) return declarations;
  // The computed display of every flex or grid item is block, also in a row.
  const { display: parentDisplay, flexDirection } = getStyle(parent);
  const isStacked = !/flex|grid/.test(parentDisplay) || flexDirection === "column";
  if (style.display === "block" && isStacked) declarations += "display:block;";
  for (const side of /** @type {const} */ (["Left", "Right"])) {
    const gap = parseFloat(style[`margin${side}`]) + parseFloat(style[`padding${side}`]);
    if (gap > MAX_JOINING_PIXELS) declarations += `margin-${side.toLowerCase()}:${gap}px;`;
  }
  if (style.verticalAlign !== "baseline") declarations += `vertical-align:${style.verticalAlign};`;
  if (style.position === "relative") declarations += `position:relative;top:${style.top};`;
  if (parseFloat(style.fontSize) < parseFloat(getStyle(parent).fontSize)) declarations += "font-size:smaller;";
  return declarations;
}

/** Returns the declarations in style, the computed style of element, that reduce its box to nothing, or "". It ignores an
 * element with a long text or a transition, which is usually a panel that the user can open.
 * @param {Element} element @param {CSSStyleDeclaration} style */
function describeCollapsedBox(element, style) {
  let declarations = "";
  if (style.clipPath !== "none") declarations = `clip-path:${style.clipPath};`;
  else if (style.position === "absolute" && style.getPropertyValue("clip").startsWith("rect(0px, 0px"))
    declarations = "clip:rect(0,0,0,0);";
  else if (style.display === "inline") return ""; // transforms and overflow do not apply to an inline box
  else if (style.scale === "0" || style.transform.startsWith("matrix(0, 0, 0, 0")) declarations = "scale:0;";
  else if (/hidden|clip/.test(style.overflowY) && element.clientHeight === 0) {
    // An element whose only in-flow content is an image that was not loaded also has no height.
    const hasOnlyText = !element.querySelector("img, picture, video") && style.height === "0px";
    if (hasOnlyText) declarations = "height:0;overflow:hidden;";
  }
  return declarations && !/[1-9]/.test(style.transitionDuration) && isHiddenMessage(element) ? declarations : "";
}

/** Reports whether element is a short number whose pseudoElement generates the slash of a fraction.
 * @param {Element} element @param {"::before" | "::after"} pseudoElement */
const hasGeneratedSlash = (element, pseudoElement) =>
  element.localName === "span" &&
  !element.firstElementChild &&
  /^\d{1,3}$/.test(element.textContent) &&
  /^"[/⁄]"$/.test(getComputedStyle(element, pseudoElement).content);

/** @param {Element} element
 * @param {string} [style] replaces the style attribute */
function serializeAttributes(element, style = "") {
  let text = style && ` style="${escapeHTML(style)}"`;
  for (const name of element.getAttributeNames()) {
    if (name === "value" && element.matches('input[type="password" i]')) continue;
    if (name === "style" && style) continue;
    // A subframe is inlined into a document with another base URL, so its URLs are made absolute.
    const resolved = !isTopFrame && (name === "href" || name === "src") && Reflect.get(element, name);
    const value = typeof resolved === "string" ? resolved : element.getAttribute(name);
    if (value !== null && !value.startsWith("data:")) text += ` ${name}="${escapeHTML(value)}"`;
  }
  return text;
}

/** Reports whether element is code, or a panel that a control opens. @param {Element} element */
const isPanel = (element) =>
  element.matches(
    '[role="tabpanel"], [role="region"], pre, math, :has(pre, math), :is([aria-expanded], :has(> [aria-expanded])) + *',
  ) || Boolean(element.id && document.querySelector(`[aria-controls="${CSS.escape(element.id)}"]`));

/** Reports whether element is a note, or is inline and has siblings. If such an element is invisible, it may be a
 * footnote or part of a number, so the extractor decides whether to include it.
 * @param {Element} element */
const isPartOfText = (element) =>
  element.matches(NOTE_SELECTOR) || (element.matches("span, small") && element.parentNode?.childNodes.length !== 1);

/** Reports whether element, which is hidden, is a short message that no control opens. @param {Element} element */
const isHiddenMessage = (element) =>
  element.textContent.length < MAX_HIDDEN_MESSAGE_CHARS && !isPanel(element) && !isPartOfText(element);

/** Reports whether element is a short text for screen readers. @param {Element} element */
const isScreenReaderText = (element) =>
  element.localName === "span" && isOffscreen(element) && element.textContent.length < MAX_HIDDEN_MESSAGE_CHARS;

/** Reports whether `visibility` hides element and all of its descendants. @param {Element} element */
const hasHiddenVisibility = (element) =>
  getStyle(element).visibility !== "visible" &&
  ![...element.querySelectorAll("*")].some((descendant) => descendant.checkVisibility({ visibilityProperty: true }));

/** Appends text to the omittedTexts entry of element, unless element is boilerplate.
 * @param {Element} element @param {string} text */
function recordOmittedText(element, text) {
  if (omittedTexts.size >= MAX_OMITTED_TEXTS || isBoilerplate(element)) return;
  omittedTexts.set(element, ((omittedTexts.get(element) ?? "") + text).slice(0, MAX_OMITTED_CHARS));
}

/** Returns a paragraph with the text drawn on canvas, or "" if canvas is small or a decorative background.
 * @param {HTMLCanvasElement} canvas */
function describeCanvas(canvas) {
  const labels = String(queryHooks("canvasLabels").find(({ target }) => target === canvas)?.detail ?? "");
  const isDecorative = canvas.closest('[aria-hidden="true"]') || /absolute|fixed/.test(getStyle(canvas).position);
  if (!hasContentSize(canvas) || (isDecorative && !labels)) return "";
  const description = [
    canvas.ariaLabel ?? canvas.textContent.trim(),
    labels && `its labels are ${labels.slice(0, MAX_CANVAS_LABEL_CHARS)}`,
  ]
    .filter(Boolean)
    .join("; ");
  return `<p>[Drawing, which a screenshot shows${description && ": "}${escapeHTML(description)}]</p>`;
}

/** Serializes nodes through write, and calls onFrame at the position of each content frame. It stops when write returns
 * false.
 * @param {Node[]} nodes
 * @param {{write: (html: string) => boolean, onFrame?: (frame: Element) => void, extraSubstitutes?: Substitutes}} output */
function writeNodes(nodes, { write, onFrame, extraSubstitutes }) {
  const hasInvisibleText = createInvisibilityTest();
  /** @type {(node: Node, depth: number, inHiddenParent: boolean) => boolean} */
  const visitNode = (node, depth, inHiddenParent) => {
    if (node instanceof Text) {
      const parent = getParent(node);
      if (!parent || !node.data.trim() || !hasInvisibleText(parent)) return write(escapeHTML(node.data));
      recordOmittedText(parent, node.data);
      return true;
    }
    if (!(node instanceof Element)) return true;
    const substitute = extraSubstitutes?.get(node) ?? substitutes.get(node);
    if (substitute !== undefined) return write(substitute);
    let name = node.localName;
    if (name === "script" && /ld\+json|math\/tex/.test(node.getAttribute("type") ?? "")) return write(node.outerHTML);
    const isDocumentStructure =
      node === document.documentElement ||
      node === document.body ||
      node === document.head ||
      node.parentNode === document.head;
    if (NON_RENDERED_TAGS.has(name)) return true;
    const isInvisible = !isDocumentStructure && (isHidden(node) || (!inHiddenParent && hasHiddenVisibility(node)));
    if (isInvisible && isHiddenMessage(node)) {
      recordOmittedText(node, getText(node));
      return true;
    }
    if (!isInvisible && isScreenReaderText(node) && !node.closest(REVEALABLE_SELECTOR))
      return write(`<span style="clip:rect(0,0,0,0)">${escapeHTML(getText(node))}</span>`);
    if (depth >= MAX_DEPTH) return write(escapeHTML(node.textContent));
    if (node instanceof HTMLCanvasElement) return write(describeCanvas(node));
    if (isFrame(node) && hasContentSize(node)) onFrame?.(node);
    if (node === document.body) name = isTopFrame ? "body" : "div";
    else if (name === "frameset") name = "div";
    const writesTag = name !== "slot" && name !== "frame";
    const layout = isInvisible || isDocumentStructure ? "" : describeLayout(node);
    let style = layout && layout + (node.getAttribute("style") ?? "");
    if (isInvisible && !node.closest("math, svg")) style = "display:none";
    if (hasGeneratedSlash(node, "::before")) write("⁄");
    if (writesTag) write(`<${name}${serializeAttributes(node, style)}>`);
    const isComplete =
      isFrame(node) || getChildren(node).every((child) => visitNode(child, depth + 1, inHiddenParent || isInvisible));
    const endTag = writesTag && !VOID_TAGS.has(name) ? `</${name}>` : "";
    return isComplete && write(hasGeneratedSlash(node, "::after") ? `${endTag}⁄` : endTag);
  };
  return nodes.every((node) => visitNode(node, 0, false));
}

/** @param {Node[]} nodes @param {Substitutes} [extraSubstitutes] */
function serializeNodes(nodes, extraSubstitutes) {
  let html = "";
  writeNodes(nodes, {
    write(text) {
      html += text;
      return true;
    },
    extraSubstitutes,
  });
  return html;
}

/** Returns the HTML before, between and after the content frames, or no parts if it exceeds maxChars.
 * @param {number} maxChars */
function serializeFrame(maxChars) {
  /** @type {string[]} */
  const parts = [];
  let part = isTopFrame ? "<!DOCTYPE html>" : "";
  let size = 0;
  contentFrames.length = 0;
  omittedTexts.clear();
  const root = isTopFrame ? document.documentElement : document.body;
  const isWithinLimit = writeNodes(root && !isFailedFrame() ? [root] : [], {
    write(html) {
      part += html;
      size += html.length;
      return size <= maxChars;
    },
    onFrame(frame) {
      contentFrames.push(frame);
      parts.push(part);
      part = "";
    },
  });
  return {
    url: location.href,
    frameCount: contentFrames.length,
    parts: isWithinLimit ? [...parts, part] : [],
    omittedTexts: [...omittedTexts.values()],
  };
}
