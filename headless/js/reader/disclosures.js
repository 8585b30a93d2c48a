// Reads collapsed panels whose content is created when they are opened.

const DISCLOSURE_SELECTOR = `details:not([open]) > summary,
  [aria-expanded="false"]:not([aria-haspopup]:not([aria-haspopup="false"]), [role="combobox"],
  [role="tab"], [role="menuitem"], input, select)`;

/** Returns the element that precedes control's panel: the heading that contains control, or else control.
 * @param {Element} control */
const getPanelHeader = (control) => control.closest("h1, h2, h3, h4, h5, h6, dt") ?? control;

/** Returns the collapsed controls in scope whose panels are empty. @param {ParentNode} scope */
const findLazyDisclosures = (scope) =>
  findAll(scope, DISCLOSURE_SELECTOR).filter(
    (control) => !hasPanelContent(control) && !isLink(control) && isUsableControl(control) && getLabel(control),
  );

/** @param {Element} control */
function hasPanelContent(control) {
  if (control.matches("summary")) {
    const siblings = [...(control.parentNode?.childNodes ?? [])].filter((node) => node !== control);
    return siblings.some((node) =>
      node instanceof Element
        ? !isEmptyOrLoading(node)
        : node instanceof Text && getText(node).trim() !== "" && !isLoadingMessage(node.data),
    );
  }
  const panel = findControlledPanel(control);
  const next = getPanelHeader(control).nextElementSibling;
  return panel
    ? !isEmptyOrLoading(panel)
    : next !== null && (isHidden(next) || next.clientHeight === 0) && !isEmptyOrLoading(next);
}

/** Opens control's panel. The returned SubstitutePatch restores the panel's HTML if a later click has closed it.
 * @param {ControlHandle} control @returns {RevealSteps<SubstitutePatch | undefined>} */
function* readDisclosure(control) {
  const label = getLabel(control());
  const referencesPanel = control().matches("summary, [aria-controls]");
  const mutations = observeMutations(document.documentElement);
  const getDetails = () => (control().matches("summary") ? control().parentElement : null);
  const findLoadedPanel = () => {
    const panel = getDetails() ?? findControlledPanel(control()) ?? findAddedPanel(mutations.getRecords(), control());
    return panel && (getDetails() ? hasPanelContent(control()) : !isEmptyOrLoading(panel)) ? panel : undefined;
  };
  const wasClicked = clickIfSafe(control());
  if (wasClicked) yield () => findLoadedPanel() !== undefined;
  const panel = wasClicked ? findLoadedPanel() : undefined;
  mutations.disconnect();
  if (!panel) {
    // A control without a panel reference that adds no content is a toggle or a menu button, and is not reported.
    if (referencesPanel || !wasClicked || revealState.hasRequestTimedOut) revealState.unopenedLabels.push(label);
    return undefined;
  }
  if (panel.matches('[role="menu"], [role="listbox"], [role$="dialog"]')) return (output) => output.set(panel, "");
  const nestedSubstitutes = yield* openAllPanels(panel);
  const text = getText(panel);
  const html = getDetails()
    ? serializeNodes([panel], nestedSubstitutes)
    : `<div>${serializeNodes(getChildren(panel), nestedSubstitutes)}</div>`;
  return (output) => {
    const header = getDetails() ?? getPanelHeader(control());
    const isOpen = panel.checkVisibility() && getText(panel) === text;
    if (isOpen) nestedSubstitutes.forEach((substitute, element) => output.set(element, substitute));
    else if (!header.isConnected) revealState.unopenedLabels.push(label);
    else if (getDetails()) output.set(header, html);
    else {
      if (!panel.checkVisibility()) output.set(panel, "");
      output.set(header, serializeNodes([header]) + html);
    }
  };
}

/** Returns the largest element that records added, or control's next sibling if control itself was re-rendered.
 * @param {MutationRecord[]} records @param {Element} control */
function findAddedPanel(records, control) {
  const added = listAddedElements(records).filter((element) => !control.contains(element));
  if (added.some((element) => element.contains(control)))
    return control.matches(DISCLOSURE_SELECTOR) ? undefined : getPanelHeader(control).nextElementSibling;
  const mutatedElements = records.flatMap(({ target, addedNodes }) =>
    target instanceof Element && addedNodes.length && !target.contains(control) && !control.contains(target)
      ? [target]
      : [],
  );
  return [...mutatedElements, ...added]
    .filter((element) => element.checkVisibility())
    .sort((a, b) => b.textContent.length - a.textContent.length)[0];
}
