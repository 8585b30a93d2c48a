// Validates that a control can receive input, and prepares it. The daemon then dispatches the input events.

/** The inputPlan struct in session_input.go.
 * @typedef {{error?: {reason: string, isTemporary?: boolean}, x?: number, y?: number, key?: string,
 *   isDone?: boolean}} InputPlan */

/** Input types whose widgets do not accept typed text in the format of their value. */
const PICKER_TYPE_PATTERN = /^(date|time|datetime-local|month|week|color|range)$/;
/** The candidate click points, as fractions of a bounding box's width and height. @type {[number, number][]} */
const CLICK_POINTS = [
  [0.5, 0.5],
  [0.1, 0.5],
  [0.9, 0.5],
  [0.5, 0.1],
  [0.5, 0.9],
];
const MAX_LISTED_OPTIONS = 30;
const MAX_WRAPPER_PADDING = 40;
const MAX_SELECTOR_CHARS = 60;

/** @type {(reason: string, isTemporary?: boolean) => InputPlan} */
const createErrorPlan = (reason, isTemporary) => ({ error: { reason, isTemporary } });

/** Returns the innermost element at the viewport coordinates x and y, including those in open shadow roots.
 * @param {number} x @param {number} y */
function hitTest(x, y) {
  let element = document.elementFromPoint(x, y);
  for (;;) {
    const inner = element?.shadowRoot?.elementFromPoint(x, y);
    if (!inner || inner === element) return element;
    element = inner;
  }
}

/** Reports whether a click on hit is dispatched to element. @param {Element} element @param {Element} hit */
function receivesClick(element, hit) {
  const ancestors = listAncestors(hit);
  if (ancestors.includes(element) || hit.closest("label")?.control === element) return true;
  // For text slotted into a control in a shadow tree, the hit test returns the shadow host.
  if (hit.shadowRoot?.contains(element)) return true;
  // A custom select or checkbox overlays its input with sibling elements, inside a wrapper of similar height.
  const wrapper = listAncestors(element)
    .slice(1, 4)
    .find((ancestor) => ancestors.includes(ancestor));
  const isWidgetInput = element.matches('input:is([role="combobox"], [type="checkbox"], [type="radio"])');
  return isWidgetInput && wrapper !== undefined && wrapper.clientHeight <= element.clientHeight + MAX_WRAPPER_PADDING;
}

/** @param {Element | null} occluder */
function createOcclusionPlan(occluder) {
  if (!occluder) return createErrorPlan("is outside the viewport", true);
  const selector =
    occluder.localName + (occluder.id ? `#${occluder.id}` : occluder.classList[0] ? `.${occluder.classList[0]}` : "");
  const text = getLabelText(occluder).slice(0, MAX_LABEL_CHARS);
  return createErrorPlan(
    `is covered by ${selector.slice(0, MAX_SELECTOR_CHARS)}${text && ` ${JSON.stringify(text)}`}`,
    true,
  );
}

/** Returns the first of CLICK_POINTS in box at which a click is dispatched to element.
 * @param {Element} element @param {Element} box element, or its label @returns {InputPlan} */
function findClickPoint(element, box) {
  /** @type {Element | null} */
  let occluder = null;
  for (const rect of box.getClientRects()) {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width <= 0 || height <= 0) continue;
    for (const [fractionX, fractionY] of CLICK_POINTS) {
      const [x, y] = [left + width * fractionX, top + height * fractionY];
      const hit = hitTest(x, y);
      if (hit && receivesClick(element, hit)) return { x, y };
      occluder ??= hit;
    }
  }
  return createOcclusionPlan(occluder);
}

/** @param {Element} element */
function dispatchChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
  return { isDone: true };
}

const inputPlanners = {
  /** @param {Element} element @returns {Promise<InputPlan>} */
  async locate(element) {
    startAction();
    if (isDisabled(element)) return createErrorPlan("is disabled", true);
    const label = element instanceof HTMLInputElement ? element.labels?.[0] : undefined;
    const box = label && (element.clientWidth <= 1 || element.clientHeight <= 1) ? label : element;
    if (!box.checkVisibility({ visibilityProperty: true })) return createErrorPlan("is not visible", true);
    const isAnimating = document.getAnimations().some(({ effect, playState }) => {
      const isFinite = effect?.getComputedTiming().endTime !== Infinity;
      return playState === "running" && isFinite && effect instanceof KeyframeEffect && effect.target?.contains(box);
    });
    if (isAnimating) return createErrorPlan("is still being animated", true);
    const plan = findClickPoint(element, box);
    if (isTopFrame && !plan.error) return plan;
    box.scrollIntoView({ behavior: "instant", block: "center", inline: "nearest" });
    await waitForAnimationFrame();
    return findClickPoint(element, box);
  },

  /** Converts frameX and frameY from the viewport coordinates of frame to those of this document.
   * @param {Element} frame @param {number} frameX @param {number} frameY @returns {InputPlan} */
  mapFramePoint(frame, frameX, frameY) {
    startAction();
    const { left, top } = frame.getBoundingClientRect();
    const { paddingLeft, paddingTop } = getStyle(frame);
    const x = left + frame.clientLeft + parseFloat(paddingLeft) + frameX;
    const y = top + frame.clientTop + parseFloat(paddingTop) + frameY;
    const hit = hitTest(x, y);
    return hit === frame ? { x, y } : createOcclusionPlan(hit);
  },

  /** @param {HTMLElement} element @returns {InputPlan} */
  focus(element) {
    element.focus();
    return element.matches(":focus-within") ? {} : createErrorPlan("did not take the keyboard focus");
  },

  /** Focuses element and selects its text, so that typing value replaces it. For a picker input it assigns value
   * directly.
   * @param {HTMLElement} element @param {string} value @returns {InputPlan} */
  prepareFill(element, value) {
    const field = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : undefined;
    if (field?.type === "file") return createErrorPlan("is a file input, and no step reads a local file");
    if (field ? getControlRole(field, false) === "button" : !element.isContentEditable) {
      return createErrorPlan("is not a text field");
    }
    if (field?.readOnly) return createErrorPlan("is read-only");
    if (field?.type === "number" && Number.isNaN(Number(value))) return createErrorPlan("takes only a number");
    if (field && field.maxLength >= 0 && value.length > field.maxLength) {
      return createErrorPlan(`has maxlength ${field.maxLength}, and the value has ${value.length} characters`);
    }
    const focusPlan = inputPlanners.focus(element);
    if (focusPlan.error) return focusPlan;
    if (field && PICKER_TYPE_PATTERN.test(field.type)) {
      const previous = field.value;
      field.value = value;
      if (field.value.toLowerCase() === value.toLowerCase()) return dispatchChange(field);
      field.value = previous;
      return createErrorPlan(`rejected the value, which must be valid for <input type="${field.type}">, in ISO format`);
    }
    if (field) field.select();
    else getSelection()?.selectAllChildren(element);
    return {};
  },

  /** Selects the option of select adjacent to the one whose label or value is text, so that an arrow key completes the
   * selection with trusted events. If arrowKeysSelect is false, it selects the option directly.
   * @param {HTMLSelectElement} select @param {string} text @param {boolean} arrowKeysSelect @returns {InputPlan} */
  prepareSelect(select, text, arrowKeysSelect) {
    const options = [...select.options].filter((option) => !isDisabled(option) && !isHiddenOption(option));
    const option =
      options.find(({ label }) => label === text) ??
      options.find(({ value }) => value === text) ??
      options.find(({ label }) => normalizeLabel(label) === normalizeLabel(text));
    if (!option) {
      const labels = options.slice(0, MAX_LISTED_OPTIONS).map(({ label }) => JSON.stringify(label));
      return createErrorPlan(`has no such option; it has ${labels.join(", ")}`, true);
    }
    select.focus();
    if (option.selected) return { isDone: true };
    const index = options.indexOf(option);
    const neighbor = options[index - 1] ?? options[1];
    if (!arrowKeysSelect || !neighbor || select.multiple || select.size > 1 || !select.matches(":focus")) {
      option.selected = true;
      return dispatchChange(select);
    }
    neighbor.selected = true;
    return { key: index > 0 ? "arrowdown" : "arrowup" };
  },
};

/** @param {HTMLOptionElement} option */
const isHiddenOption = (option) => getStyle(option).display === "none";

/** Calls inputPlanners[planner] with the element that has elementID and with args. It returns an error plan if the
 * element is detached or documentID is not expectedDocumentID.
 * @param {keyof typeof inputPlanners} planner @param {string} expectedDocumentID @param {number} elementID
 * @param {unknown[]} args @returns {InputPlan | Promise<InputPlan>} */
function planInput(planner, expectedDocumentID, elementID, ...args) {
  const element = expectedDocumentID === documentID ? elementsByID.get(elementID) : undefined;
  if (!element?.isConnected) return createErrorPlan("is no longer in the page", true);
  return Reflect.apply(inputPlanners[planner], undefined, [element, ...args]);
}
