// Identifies interactive elements, and computes their roles, labels and states.

/** The Control struct in session_view.go.
 * @typedef {{elementID: number, role: string, label: string, aliases?: string[], value?: string,
 *   states?: string[], options?: string[], url?: string, rowText?: string, isContainer?: boolean,
 *   isObscured?: boolean, isSiteWide?: boolean}} Control */

const ARIA_CONTROL_ROLES = new Set(
  `button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem combobox textbox
  searchbox slider spinbutton`.split(/\s+/),
);
const CONTROL_SELECTOR = `a[href], button, input:not([type="hidden"]), select, textarea, summary, [contenteditable],
  ${[...ARIA_CONTROL_ROLES].map((role) => `[role="${role}"]`).join(", ")}`;
const ROW_SELECTOR = 'tr, li, [role="row"], [role="listitem"]';
const SITE_REGION_SELECTOR = `:is(header, nav, [role="banner"], [role="navigation"]):not(
  :is(main, [role="main"], article, section, dialog, [role="dialog"], li) *)`;
const MAX_SITE_REGIONS = 8;
const NON_ROW_TEXT_SELECTOR = "button, select, textarea, script, style";
const MAX_LABEL_CHARS = 200;

const documentID = Math.random().toString(36).slice(2);
/** @type {WeakMap<Element, number>} */
const elementIDs = new WeakMap();
/** The elements of the last view, by ID. @type {Map<number, Element>} */
const elementsByID = new Map();
let nextElementID = 1;
/** The inputs that have ever had type="password". A "show password" button changes the type.
 * @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/** Returns text with whitespace collapsed, and without the delimiters of control markers. @param {string} text */
const normalizeText = (text) =>
  text
    .replace(/[\s\u200b\u2e28\u2e29]+/g, " ")
    .trim()
    .toWellFormed();

/** @param {Element} element */
function registerElement(element) {
  const id = elementIDs.get(element) ?? nextElementID++;
  elementIDs.set(element, id);
  elementsByID.set(id, element);
  return id;
}

/** @param {HTMLInputElement} input */
function getInputRole(input) {
  if (input.type === "password" || input.autocomplete.endsWith("-password")) passwordFields.add(input);
  if (passwordFields.has(input)) return "password";
  if (/^(submit|button|reset|image)$/.test(input.type)) return "button";
  if (input.role === "combobox" || input.role === "switch") return input.role;
  return /^(text|search|email|url|tel)$/.test(input.type) ? "textbox" : input.type;
}

/** Returns element's role if it is a control, and "" otherwise.
 * @param {Element} element @param {boolean} hasPointerCursor element is the outermost with cursor: pointer */
function getControlRole(element, hasPointerCursor) {
  if (element instanceof HTMLInputElement) {
    // A custom widget uses an aria-hidden input only to submit its value.
    return element.ariaHidden === "true" && element.tabIndex < 0 ? "" : getInputRole(element);
  }
  const role = element.getAttribute("role");
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLTextAreaElement) return element.ariaHidden === "true" ? "" : "textbox";
  if (role && ARIA_CONTROL_ROLES.has(role)) return role;
  const name = element.localName;
  if (name === "button" || name === "summary") return "button";
  if (name === "a" && element.hasAttribute("href")) return "link";
  if (element.hasAttribute("contenteditable") && /** @type {HTMLElement} */ (element).isContentEditable)
    return "textbox";
  if ((!hasPointerCursor && !element.hasAttribute("onclick")) || name === "label" || name === "body") return "";
  return element.matches(ROW_SELECTOR) || !element.querySelector(CONTROL_SELECTOR) ? "clickable" : "";
}

/** Returns the visible text of element, including the alt text and aria-label of its empty descendants.
 * @param {Element} element @returns {string} */
function getLabelText(element, depth = 0) {
  let text = "";
  for (const child of getChildren(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element && depth < MAX_DEPTH && !NON_RENDERED_TAGS.has(child.localName)) {
      const { display, visibility } = getStyle(child);
      if (display === "none" || visibility !== "visible" || /^(select|textarea)$/.test(child.localName)) continue;
      const childText = getLabelText(child, depth + 1) || (child.getAttribute("alt") ?? child.ariaLabel ?? "");
      text += display === "inline" && child.localName !== "br" ? childText : ` ${childText} `;
    }
  }
  return depth > 0 ? text : normalizeText(text);
}

/** Returns the candidate names of element, a control with role, in order of preference. Some may be empty.
 * @param {Element} element @param {string} role @param {Element[]} labels the label elements for element */
function listControlNames(element, role, labels) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const referenced = (element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [])
    .map((id) => root.getElementById(id))
    .flatMap((label) => (label && label !== element ? [getLabelText(label)] : []));
  let content = "";
  if (element instanceof HTMLInputElement) {
    if (role === "button") content = element.value || element.alt || element.type;
  } else if (!/^(select|textbox|searchbox|combobox)$/.test(role)) content = getLabelText(element);
  const hasAlphanumeric = /[\p{L}\p{N}]/u.test(content);
  return [
    hasAlphanumeric ? content : "",
    labels.map((label) => getLabelText(label)).join(" "),
    element.ariaLabel,
    referenced.join(" "),
    element.getAttribute("placeholder"),
    element.getAttribute("title"),
    content,
    element.getAttribute("name"),
    element.id,
    element.getAttribute("data-testid") ?? element.querySelector("svg[data-testid]")?.getAttribute("data-testid"),
  ].map((name) => (name ? normalizeText(name.slice(0, MAX_LABEL_CHARS)) : ""));
}

/** @param {Element} element @param {string} role */
function getControlValue(element, role) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(", ");
  if (/^(password|button|checkbox|radio|switch|file)$/.test(role)) return "";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (/^(textbox|searchbox|combobox)$/.test(role)) return getLabelText(element);
  return element.ariaValueText ?? element.ariaValueNow ?? "";
}

/** @param {Element} element @param {string} role */
function listControlStates(element, role) {
  const input = element instanceof HTMLInputElement ? element : undefined;
  const isOpenSummary = element.localName === "summary" && element.parentElement?.hasAttribute("open");
  const states = {
    filled: role === "password" && input?.value,
    checked: input?.checked || element.ariaChecked === "true",
    mixed: input?.indeterminate || element.ariaChecked === "mixed",
    selected: element.ariaSelected === "true",
    pressed: element.ariaPressed === "true",
    expanded: element.ariaExpanded === "true" || isOpenSummary,
    current: element.ariaCurrent && element.ariaCurrent !== "false",
    invalid: element.ariaInvalid === "true",
    disabled: isDisabled(element),
  };
  return Object.keys(states).filter((name) => Reflect.get(states, name));
}

/** Returns the text that identifies row: its text nodes outside buttons and outside excluded, up to the first that has a
 * letter. A leading number is not sufficient, because it may be the row's position.
 * @param {Element} row @param {Element} [excluded] */
function findRowText(row, excluded) {
  let text = "";
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node && text.length < MAX_LABEL_CHARS; node = walker.nextNode()) {
    const { data, parentElement } = /** @type {Text} */ (node);
    if (!data.trim() || excluded?.contains(node) || parentElement?.closest(NON_ROW_TEXT_SELECTOR)) continue;
    text += ` ${data}`;
    if (/\p{L}/u.test(data)) break;
  }
  return normalizeText(text.slice(0, MAX_LABEL_CHARS));
}

/** Sets the rowText of each of controls that is outside a row and has the same role and label as another, such as the
 * buttons of a list of cards. Its row is the outermost ancestor that contains none of those other controls.
 * @param {Control[]} controls */
function assignCardTexts(controls) {
  const candidates = controls.filter(({ rowText }) => rowText === undefined);
  for (const group of Map.groupBy(candidates, ({ role, label }) => `${role} ${label}`).values()) {
    if (group.length < 2) continue;
    const ancestorLists = group.map(({ elementID }) =>
      listAncestors(/** @type {Element} */ (elementsByID.get(elementID))),
    );
    const occurrences = Map.groupBy(ancestorLists.flat(), (ancestor) => ancestor);
    group.forEach((control, index) => {
      const ancestors = ancestorLists[index] ?? [];
      const card = ancestors.findLast((ancestor) => occurrences.get(ancestor)?.length === 1);
      if (card) control.rowText = findRowText(card, ancestors[0]);
    });
  }
}

/** Returns a function that converts an element to a Control. It caches lookups, so it is valid only until the DOM
 * changes. */
function createControlDescriber() {
  const allLabels = /** @type {HTMLLabelElement[]} */ (findAll(document, "label"));
  const labelsByControl = Map.groupBy(allLabels, (label) => /** @type {Element | null} */ (label.control));
  const modal = findAll(document, ':modal, [aria-modal="true"]').findLast((dialog) => dialog.checkVisibility());
  /** @param {Element} element */
  const isObscured = (element) =>
    element.closest('[inert], [aria-hidden="true"]') !== null || (modal !== undefined && !modal.contains(element));
  const siteRegions = [...document.querySelectorAll(SITE_REGION_SELECTOR)].slice(0, MAX_SITE_REGIONS);
  /** @type {Map<Element, string>} */
  const rowTexts = new Map();

  /** @param {Element} element @param {string} role @returns {Control} */
  return (element, role) => {
    const labels = element.getRootNode() === document ? labelsByControl.get(element) : Reflect.get(element, "labels");
    const [label = element.classList[0] ?? "", ...aliases] = new Set(
      listControlNames(element, role, [...(labels ?? [])]).filter(Boolean),
    );
    const states = listControlStates(element, role);
    const row = element.parentElement?.closest(ROW_SELECTOR);
    if (row && !rowTexts.has(row)) rowTexts.set(row, findRowText(row));
    return {
      elementID: registerElement(element),
      role,
      label,
      aliases: aliases.length > 0 ? aliases : undefined,
      value: getControlValue(element, role).toWellFormed() || undefined,
      states: states.length > 0 ? states : undefined,
      options: element instanceof HTMLSelectElement ? [...element.options].map((option) => option.label) : undefined,
      url: element instanceof HTMLAnchorElement ? element.href : undefined,
      rowText: row ? rowTexts.get(row) : undefined,
      isSiteWide: siteRegions.some((region) => region.contains(element)) || undefined,
      isObscured: isObscured(element) || undefined,
    };
  };
}
