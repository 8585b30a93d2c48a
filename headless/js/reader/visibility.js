// Detects, from the computed style, text that has a layout box but is not visible.

/** Red, green and blue from 0 to 255, and alpha from 0 to 1. @typedef {[number, number, number, number]} Color */

const MIN_ALPHA = 0.05;
/** The largest difference in any channel at which text is indistinguishable from its background. */
const MAX_INVISIBLE_COLOR_DISTANCE = 20;
const MIN_FONT_PIXELS = 3;
/** The minimum distance above the page of hidden text. Drawers and carousels have smaller offsets. */
const OFFSCREEN_PIXELS = 2000;
/** Matches elements that are displayed on interaction, and formulas, which contain a hidden copy for screen readers. */
const REVEALABLE_SELECTOR = `[role="tabpanel"], [role="tooltip"], [aria-roledescription="slide"], [class*="slide" i],
  [class*="spoiler" i], [class*="katex"], [class*="MathJax"], mjx-container, math, :has(> math), svg, select, textarea`;

/** @type {Map<string, Color>} */
const parsedColors = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let colorContext;

/** Converts cssColor, a computed color in any color space, to sRGB. @param {string} cssColor @returns {Color} */
function parseColor(cssColor) {
  let color = parsedColors.get(cssColor);
  if (color) return color;
  let channels = cssColor.startsWith("rgb") ? cssColor.match(/[\d.]+/g)?.map(Number) : undefined;
  if (!channels) colorContext ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!channels && colorContext) {
    colorContext.reset();
    colorContext.fillStyle = cssColor;
    colorContext.fillRect(0, 0, 1, 1);
    channels = [...colorContext.getImageData(0, 0, 1, 1).data].map((value, i) => (i === 3 ? value / 255 : value));
  }
  const [red = 0, green = 0, blue = 0, alpha = 1] = channels ?? [];
  color = [red, green, blue, alpha];
  parsedColors.set(cssColor, color);
  return color;
}

/** Composites top over the opaque color bottom. @param {Color} top @param {Color} bottom @returns {Color} */
function blendColors([red, green, blue, alpha], bottom) {
  /** @type {(over: number, under: number) => number} */
  const blendChannel = (over, under) => over * alpha + under * (1 - alpha);
  return [blendChannel(red, bottom[0]), blendChannel(green, bottom[1]), blendChannel(blue, bottom[2]), 1];
}

/** @param {Color} a @param {Color} b */
const isSameColor = (a, b) =>
  Math.max(Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1]), Math.abs(a[2] - b[2])) <= MAX_INVISIBLE_COLOR_DISTANCE;

/** Returns element and its ancestors in the flat tree, innermost first. @param {Element} element */
function listAncestors(element) {
  const ancestors = [];
  for (let current = /** @type {Element | undefined} */ (element); current; current = getParent(current)) {
    ancestors.push(current);
  }
  return ancestors;
}

/** Returns the composite of the background colors of element and its ancestors, memoized in cache, or undefined if it
 * depends on a parent frame or a dark color scheme.
 * @param {Element | undefined} element @param {Map<Element, Color | undefined>} cache @returns {Color | undefined} */
function resolveBackground(element, cache) {
  if (!element) {
    const meta = document.querySelector('meta[name="color-scheme"]')?.getAttribute("content");
    const scheme = `${getStyle(document.documentElement).colorScheme} ${meta}`;
    return isTopFrame && !(scheme.includes("dark") && !scheme.includes("light")) ? [255, 255, 255, 1] : undefined;
  }
  if (cache.has(element)) return cache.get(element);
  /** @type {Color | undefined} */
  let color = parseColor(getStyle(element).backgroundColor);
  if (color[3] < 1) {
    const parentBackground = resolveBackground(getParent(element), cache);
    color = parentBackground && color[3] > 0 ? blendColors(color, parentBackground) : parentBackground;
  }
  cache.set(element, color);
  return color;
}

/** Reports whether an image, a blend mode or an inset shadow affects the background of element's text.
 * @param {Element | undefined} element @returns {boolean} */
function hasNonUniformBackground(element) {
  if (!element) return false;
  const style = getStyle(element);
  if (style.backgroundImage !== "none" || style.mixBlendMode !== "normal" || style.boxShadow.includes("inset"))
    return true;
  return parseColor(style.backgroundColor)[3] < 1 && hasNonUniformBackground(getParent(element));
}

/** Returns the media and backgrounds that may be painted behind text that they do not contain. */
function listBackdrops() {
  return findAll(document, "body, body *").flatMap((element) => {
    const pseudoStyles = ["::before", "::after"]
      .map((name) => getComputedStyle(element, name))
      .filter((style) => style.content !== "none" && style.position !== "static");
    /** @param {CSSStyleDeclaration} style */
    const isPainted = (style) => style.backgroundImage !== "none" || parseColor(style.backgroundColor)[3] > MIN_ALPHA;
    const hasPaintedLayer = pseudoStyles.some(isPainted) || element.matches("img, video, canvas, svg, iframe");
    const style = getStyle(element);
    if (!hasPaintedLayer && !isPainted(style)) return [];
    const color = hasPaintedLayer || style.backgroundImage !== "none" ? undefined : parseColor(style.backgroundColor);
    // Images are not loaded, so an image without explicit dimensions has an empty box.
    const boxElement = element.matches("img") && !element.clientHeight ? (getParent(element) ?? element) : element;
    return [{ element, color, rect: boxElement.getBoundingClientRect() }];
  });
}

/** Returns the targets of the page's IntersectionObservers, and whether it has a scroll listener. */
const queryScrollEffects = () => ({
  observed: new Set(queryHooks("observedTargets").map(({ target }) => target)),
  hasScrollListener: queryHooks("scrollTargets").length > 0,
});

/** Reports whether element's opacity of zero is the initial state of an animation, given the observers and scroll
 * listeners of page.
 * @param {Element} element @param {{observed: Set<unknown>, hasScrollListener: boolean}} page */
function hasPendingFadeIn(element, page) {
  const style = getStyle(element);
  return (
    element.matches("html, body, :has(main, h1)") ||
    style.animationName !== "none" ||
    element.getAnimations().length > 0 ||
    (/opacity|all/.test(style.transitionProperty) && /[1-9]/.test(style.transitionDuration)) ||
    listAncestors(element).some((ancestor) => page.observed.has(ancestor)) ||
    (page.hasScrollListener && style.transform !== "none")
  );
}

/** Reports whether element's position or clipping hides its whole box. @param {Element} element */
function isOffscreen(element) {
  const style = getStyle(element);
  if (parseFloat(style.textIndent) < -OFFSCREEN_PIXELS / 4) return true;
  const { position } = style;
  if (position !== "absolute" && position !== "fixed") return false;
  const { left, right, bottom, width, height } = element.getBoundingClientRect();
  const isClipped = style.overflow === "hidden" && width <= 1 && height <= 1;
  return (
    (isClipped && !element.matches(":has(h1, h2, h3, h4, h5, h6), h1, h2, h3, h4, h5, h6")) ||
    (left + scrollX < -OFFSCREEN_PIXELS / 4 && right + scrollX < 0) ||
    bottom + findScrollParent(element).scrollTop + scrollY < -OFFSCREEN_PIXELS
  );
}

/** Returns a function that reports whether the text nodes of an element are invisible. It caches styles, so it is
 * valid only until the page changes. */
function createInvisibilityTest() {
  /** @type {ReturnType<typeof queryScrollEffects> | undefined} */
  let scrollEffects;
  /** @type {Map<Element, Color | undefined>} */
  const backgrounds = new Map();
  /** @type {Map<Element, boolean>} */
  const hiddenSubtrees = new Map();
  /** @type {ReturnType<typeof listBackdrops> | undefined} */
  let backdrops;

  /** @param {Element | undefined} element @returns {boolean} */
  const isInHiddenSubtree = (element) => {
    if (!element) return false;
    let result = hiddenSubtrees.get(element);
    if (result === undefined) {
      let isTransparent = Number(getStyle(element).opacity) < MIN_ALPHA;
      if (isTransparent) {
        scrollEffects ??= queryScrollEffects();
        isTransparent = !hasPendingFadeIn(element, scrollEffects);
      }
      result = isInHiddenSubtree(getParent(element)) || ((isTransparent || isOffscreen(element)) && !isPanel(element));
      hiddenSubtrees.set(element, result);
    }
    return result;
  };

  /** @param {Element} element @param {CSSStyleDeclaration} style */
  const hasInvisibleColor = (element, style) => {
    const color = parseColor(style.webkitTextFillColor);
    const background = resolveBackground(element, backgrounds);
    const isTransparent = color[3] < MIN_ALPHA;
    if (!isTransparent && !(background && isSameColor(blendColors(color, background), background))) return false;
    if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
    const ancestors = listAncestors(element);
    if (isTransparent) return !ancestors.some((ancestor) => getStyle(ancestor).backgroundClip === "text");
    if (hasNonUniformBackground(element)) return false;
    const box = element.getBoundingClientRect();
    backdrops ??= listBackdrops();
    return !backdrops.some(
      (backdrop) =>
        !(backdrop.color && (isSameColor(backdrop.color, color) || ancestors.includes(backdrop.element))) &&
        Math.min(box.right, backdrop.rect.right) > Math.max(box.left, backdrop.rect.left) &&
        Math.min(box.bottom, backdrop.rect.bottom) > Math.max(box.top, backdrop.rect.top),
    );
  };

  /** @param {Element} element */
  return (element) => {
    const style = getStyle(element);
    const isInvisible =
      parseFloat(style.fontSize) < MIN_FONT_PIXELS || isInHiddenSubtree(element) || hasInvisibleColor(element, style);
    // Text without a layout box is in a display: none subtree, which the HTML converter handles.
    return isInvisible && element.checkVisibility() && !element.closest(REVEALABLE_SELECTOR);
  };
}
