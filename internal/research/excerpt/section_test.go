package excerpt

import (
	"fmt"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

func TestCompactOutlineListsEveryOption(t *testing.T) {
	text := "## Name\n\nA tool.\n\n## Options\n\n"
	for i := range 120 {
		if i%50 == 20 {
			text += fmt.Sprintf("### Group %d\n\n", i)
		}
		text += fmt.Sprintf("**--option-%d=<some value>**\n\nWhat it does.\n\n", i)
	}
	p := (&page.Page{Content: text + "## Files\n\nNone.\n"}).Freeze()
	for limit, expected := range map[int]string{2000: "--option-7; ", 4000: "--option-7=<some value>; ", 7000: "--option-7=<some value> ("} {
		reply := mustApplyView(t, p, api.View{Section: "options", Outline: true}, limit)
		if strings.Count(reply.Content, "--option-") != 120 || !strings.Contains(reply.Content, expected) ||
			!strings.Contains(reply.Content, "Group 70") {
			t.Errorf("in %d characters: %s", limit, reply.Content)
		}
	}
	if actual := mustApplyView(t, p, api.View{Section: "--option-7"}, 2000).Content; !strings.HasPrefix(actual, "**--option-7=") {
		t.Errorf("a listed name returned %s", actual)
	}
}

func TestSectionLookupDistinguishesSimilarNames(t *testing.T) {
	const others = "## C++\n\ncpp\n\n## 2. char *strcpy(to)\n\ncopy\n\n## Options\n\n" +
		"**--since=<date>**\n\nrecent\n\n**--since-when**\n\nother\n\n**-s**\n\nlower\n\n**-S <key>, --sign=<key>**\n\nupper\n"
	for _, pointerHeading := range []string{"## char*", `## char\*`, "## `char*`", "## **char***", `## **char\***`} {
		pointer := pointerHeading + "\n\npointer\n\n"
		withBothSections := (&page.Page{Content: pointer + "## char\n\nbyte\n\n" + others}).Freeze()
		for name, expected := range map[string]string{
			"char": "byte", "char*": "pointer", "c++": "cpp", "strcpy": "copy", "--since": "recent", "-S": "upper", "-s": "lower", "--sign": "upper",
		} {
			if actual := mustApplyView(
				t,
				withBothSections,
				api.View{Section: name},
				2000,
			).Content; !strings.HasSuffix(
				strings.TrimSpace(actual),
				"\n"+expected,
			) {
				t.Errorf("%s: section %s returned %q", pointerHeading, name, actual)
			}
		}
		if outline := mustApplyView(
			t,
			withBothSections,
			api.View{Outline: true},
			2000,
		).Content; !strings.HasPrefix(
			outline,
			"- char* (",
		) {
			t.Errorf("%s: the outline is %s", pointerHeading, outline)
		}
		withoutCharSection := (&page.Page{Content: pointer + "## C++\n\ncpp\n"}).Freeze()
		for _, name := range []string{"char", "C"} {
			if reply, err := BuildReply(withoutCharSection, api.View{Section: name}, ""); err == nil {
				t.Errorf("%s: section %s returned %q", pointerHeading, name, reply.Content)
			}
		}
	}
}

func TestSectionLookupByMemberName(t *testing.T) {
	const first = "## mount(prefix)\n\nof a subclass\n\n"
	p := (&page.Page{Content: first + "## mount(prefix)\n\nof the class\n", Anchors: []page.Anchor{
		{ID: "web.AsyncSession.mount"}, {ID: "web.Session.mount", Offset: len(first)},
	}}).Freeze()
	if actual := mustApplyView(
		t,
		p,
		api.View{Section: "Session.mount"},
		2000,
	).Content; !strings.HasSuffix(
		strings.TrimSpace(actual),
		"of the class",
	) {
		t.Errorf("Session.mount returned %q", actual)
	}
	if reply, err := BuildReply(p, api.View{Section: "Client.mount"}, ""); err == nil {
		t.Errorf("Client.mount returned %q", reply.Content)
	}
}

func TestMisspelledSectionSuggestsClosestHeading(t *testing.T) {
	var text strings.Builder
	for i := range 20 {
		fmt.Fprintf(&text, "## Chapter %d\n\nText.\n\n", i)
	}
	p := (&page.Page{Content: text.String() + "## Retry\n\nAgain.\n\n## 4.2. Options\n\nMany.\n"}).Freeze()
	for name, expected := range map[string]string{"retyr": `"Retry"`, "Otpions": `"4.2. Options"`} {
		_, err := BuildReply(p, api.View{Section: name}, "")
		if err == nil ||
			!strings.Contains(errcode.AsError(err).Hint, "include "+expected) {
			t.Errorf("%s returned %+v", name, errcode.AsError(err).Hint)
		}
	}
}

func TestCitationSkipsDuplicateAnchor(t *testing.T) {
	const first = "## Quiet\n\nSays less.\n\n"
	p := (&page.Page{URL: "https://a.example/options", Content: first + "## Loud\n\nSays more.\n", Anchors: []page.Anchor{
		{ID: "option"}, {ID: "option", Offset: len(first)}, {ID: "4.2", Offset: len(first)},
	}}).Freeze()
	if pageURL, _ := BuildCitation(p, 2); !strings.HasSuffix(pageURL, "#4.2") {
		t.Errorf("got %s", pageURL)
	}
}

func TestCitationPrefersSlugAnchor(t *testing.T) {
	p := (&page.Page{URL: "https://a.example/faq", Content: "## Why isn’t time.sleep() parallel?\n\nIt blocks.\n", Anchors: []page.Anchor{
		{ID: "questions"}, {ID: "why-isn-t-time-sleep-parallel"},
	}}).Freeze()
	if pageURL, _ := BuildCitation(p, 1); !strings.HasSuffix(pageURL, "#why-isn-t-time-sleep-parallel") {
		t.Errorf("got %s", pageURL)
	}
}
