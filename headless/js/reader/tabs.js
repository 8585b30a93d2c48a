// Reads tabs whose panels are rendered only when they are selected.

const TAB_SELECTOR = `[role="tab"], [data-toggle="tab"], [data-bs-toggle="tab"], :is(button, a, li)[data-tab], button.tab,
  :is(.tabs, .tab-list, .tablist, .tab-bar, .tab-buttons) > button`;
const PANEL_SELECTOR = '[role="tabpanel"]';

/** @param {Element} tab */
const findTabList = (tab) =>
  tab.closest('[role="tablist"]') ?? (tab.parentElement?.closest("li") ?? tab).parentElement ?? tab;

/** @param {Element} tab */
const isSelected = (tab) =>
  tab.matches('[aria-selected="true"], [data-state="active"], .active, .selected, .is-active');

/** Returns the tab lists in scope that have a tab with an empty panel. @param {ParentNode} scope */
function findLazyTabLists(scope) {
  const tabs = findAll(scope, TAB_SELECTOR).filter((tab) => getLabel(tab) && !isLink(tab) && isUsableControl(tab));
  return [...Map.groupBy(tabs, findTabList).values()].filter(
    (row) => row.length > 1 && row.some((tab) => !isSelected(tab) && !findNonEmptyPanel(tab, row)),
  );
}

/** Returns the elements that follow tab's tab list, which include its panels. @param {Element} tab */
function listElementsAfterTabList(tab) {
  /** @type {Element[]} */
  const followingElements = [];
  /** @type {Element | null} */
  let ancestor = findTabList(tab);
  for (
    let levels = 0;
    ancestor && levels < 4 && !followingElements.some((element) => element.textContent.trim());
    levels++, ancestor = ancestor.parentElement
  ) {
    for (
      let next = ancestor.nextElementSibling;
      next && !next.matches('[role="tablist"]');
      next = next.nextElementSibling
    ) {
      if (!NON_RENDERED_TAGS.has(next.localName)) followingElements.push(next);
    }
  }
  return followingElements;
}

/** Returns the panel of tab that no other tab of row shares, matched by ID reference or else by index.
 * @param {Element} tab @param {Element[]} row */
function findDedicatedPanel(tab, row) {
  const controlledPanel = findControlledPanel(tab);
  if (controlledPanel)
    return row.some((other) => other !== tab && findControlledPanel(other) === controlledPanel)
      ? undefined
      : controlledPanel;
  const followingElements = listElementsAfterTabList(tab);
  const panels = [followingElements.slice(0, row.length), [...(followingElements[0]?.children ?? [])]].find(
    (set) => set.length === row.length && set.filter((panel) => !isHidden(panel)).length === 1,
  );
  return panels?.[row.indexOf(tab)];
}

/** @param {Element} tab @param {Element[]} row */
function findNonEmptyPanel(tab, row) {
  const panel = findDedicatedPanel(tab, row);
  return panel && !isEmptyOrLoading(panel) ? panel : undefined;
}

/** Returns the panel that is visible while tab is selected. @param {Element} tab */
function findVisiblePanel(tab) {
  const followingElements = listElementsAfterTabList(tab);
  const rolePanels = followingElements.flatMap((element) =>
    element.matches(PANEL_SELECTOR) ? [element] : [...element.querySelectorAll(PANEL_SELECTOR)],
  );
  const panel =
    findControlledPanel(tab) ??
    [...rolePanels, ...followingElements].find((element) => element.checkVisibility() && getText(element));
  // If panel wraps all the panels, return its only visible child.
  const [visibleChild, ...others] = [...(panel?.children ?? [])].filter((child) => !isHidden(child));
  return visibleChild &&
    others.length === 0 &&
    panel &&
    panel.childElementCount > 1 &&
    getText(visibleChild) === getText(panel)
    ? visibleChild
    : panel;
}

/** Clicks tab, and returns its panel if the content differs from that of previousPanel.
 * @param {ControlHandle} tab
 * @param {Element | undefined} previousPanel the currently visible panel @returns {RevealSteps<Element | undefined>} */
function* selectTab(tab, previousPanel) {
  const textBefore = previousPanel && getText(previousPanel);
  const findLoadedPanel = () => {
    const panel = findVisiblePanel(tab());
    const isDifferentPanel = panel !== previousPanel && previousPanel?.isConnected;
    return panel?.checkVisibility() && !isEmptyOrLoading(panel) && (isDifferentPanel || getText(panel) !== textBefore)
      ? panel
      : undefined;
  };
  if (!clickIfSafe(tab())) return undefined;
  yield () => findLoadedPanel() !== undefined;
  return findLoadedPanel();
}

/** Returns the HTML of panel's children, without the attributes that hide panel.
 * @param {Element} panel @returns {RevealSteps<string>} */
function* readPanel(panel) {
  const nestedSubstitutes = yield* openAllPanels(panel);
  const name = panel.matches("pre, table, ul, ol, dl") ? panel.localName : "div";
  return `<${name}>${serializeNodes(getChildren(panel), nestedSubstitutes)}</${name}>`;
}

/** Reads each of tabs. The returned SubstitutePatch replaces the tab list with every panel under its label.
 * @param {ControlHandle[]} tabs @returns {RevealSteps<SubstitutePatch | undefined>} */
function* readTabs(tabs) {
  const getTabElements = () => tabs.map((tab) => tab());
  const initialTab = tabs.find((tab) => isSelected(tab())) ?? tabs[0];
  if (!initialTab?.().checkVisibility()) return undefined;
  /** @type {Map<ControlHandle, string>} */
  const panels = new Map();
  let currentTab = initialTab;
  const initialPanel = findVisiblePanel(initialTab());
  if (initialPanel) panels.set(initialTab, yield* readPanel(initialPanel));
  for (const tab of tabs.filter((other) => other !== initialTab)) {
    let panel = findNonEmptyPanel(tab(), getTabElements());
    if (!panel) {
      panel = yield* selectTab(tab, findVisiblePanel(currentTab()));
      if (panel || isSelected(tab())) currentTab = tab;
    }
    if (panel) panels.set(tab, yield* readPanel(panel));
    // A button without role=tab that changes nothing is probably not a tab.
    else if (tab().matches('[role="tab"]') || !revealState.isClickAllowed || revealState.isExpired)
      revealState.unopenedLabels.push(getLabel(tab()));
  }
  if (currentTab === initialTab) return undefined;
  return (output) => {
    if (!currentTab().isConnected) {
      revealState.unopenedLabels.push(...getTabElements().map(getLabel));
      return;
    }
    const dedicatedPanels = getTabElements().map((tab, _, row) => findDedicatedPanel(tab, row));
    for (const panel of [findVisiblePanel(currentTab()), ...dedicatedPanels]) if (panel) output.set(panel, "");
    const sections = tabs
      .filter((tab) => panels.has(tab))
      .map((tab) => `<p><b>${escapeHTML(getLabel(tab()))}</b></p>${panels.get(tab)}`);
    output.set(findTabList(currentTab()), `<div>${sections.join("")}</div>`);
  };
}
