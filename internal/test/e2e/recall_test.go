package e2e

import (
	"testing"

	"webagentd/internal/test/testkit"
)

func TestRecallSearchesEveryIndex(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"ranking": {"model": "off"}}`)
	s := newAllowListedDocsSite(t)
	s.servePage("/kitchen/", "Appliances", "Welcome.", "kettle.html", "lid.html", "drawer.html")
	s.servePage("/kitchen/kettle.html", "Boiling", "Descale the kettle every month.")
	s.servePage("/kitchen/lid.html", "Errors", "The display shows that the lid is locked until the water has cooled.")
	s.servePage("/kitchen/drawer.html", "Storage", "Spare parts, such as a lid, a filter and a cord, belong in a locked drawer.")
	secondSiteURL := s.url + "/kitchen/"
	manual := s.serveManual("/manual/", 2)
	h.MustRun("index", secondSiteURL)
	h.MustRun("index", manual)

	recallOutput := h.MustRun("recall", "kettle")
	assertContainsInOrder(t, recallOutput, "Note: The index of "+secondSiteURL, "1. Boiling", "Descale the kettle")
	assertContainsNone(t, recallOutput, manual, "only the nearest")

	recallOutput = h.MustRun("recall", "lid is locked")
	assertContainsAll(t, recallOutput, "lid.html")
	assertContainsNone(t, recallOutput, "drawer.html")

	assertContainsInOrder(t, h.MustRun("recall", "kettle warranty"), "only the nearest", "warranty", "1. Boiling")
}
