package explore

import (
	"slices"
	"strings"
	"testing"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

func TestUnansweredPostIsNotGoodEvidence(t *testing.T) {
	for _, post := range []fakePage{
		{url: "https://forum.example/t/key/12", content: "## ann\n\n" + testQuestion + " I need to rotate the gizmo signing key today."},
		{url: "https://forum.example/t/key/12", content: "## ann\n\n" + testQuestion + " It is urgent.\n\n## bob\n\nSame here."},
		{url: "https://a.example/12", content: testQuestion + " Any ideas welcome."},
	} {
		reply, _ := (&fakeWeb{searches: [][]fakePage{{post}, {{url: "https://b.example/", content: testAnswer}}}}).explore(
			t, testQuestion, time.Minute)
		assertFirstFinding(t, reply, "https://b.example/")
		reply, _ = (&fakeWeb{searches: [][]fakePage{{post}}}).explore(t, testQuestion, time.Minute)
		if reply.Evidence != api.EvidenceThin {
			t.Errorf("alone, %q is %s evidence", post.content, reply.Evidence)
		}
	}
}

func TestEvidenceIsGraded(t *testing.T) {
	for query, expected := range map[string]api.Evidence{
		testQuestion: api.EvidenceGood, "gizmo key expiry alerts": api.EvidenceThin, "VAULT_KEY default for Terraform": api.EvidenceNone,
	} {
		reply, _ := (&fakeWeb{searches: [][]fakePage{{{url: "https://a.example/docs/keys", content: testAnswer}}}}).explore(
			t, query, time.Minute)
		if reply.Evidence != expected || (expected == api.EvidenceNone) != (len(reply.Findings) == 0) ||
			(expected == api.EvidenceGood) != (len(reply.Caveats) == 0) {
			t.Errorf("%q returned %+v", query, reply)
		}
	}
}

func TestFindingsAreGroupedBySource(t *testing.T) {
	page := func(a, b string) string {
		return "## " + a + "\n\nRotate the gizmo signing key " + a + ".\n\n## " + b + "\n\nThe gizmo signing key rotates " + b + "."
	}
	explorer := &fakeWeb{
		searches: [][]fakePage{
			{
				{url: "https://a.example/", content: page("weekly", "by hand")},
				{url: "https://b.example/", content: page("offline", "at boot")},
			},
		},
	}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	var hosts []string
	for _, f := range reply.Findings {
		hosts = append(hosts, extractHost(f.URL))
	}
	if len(hosts) < 3 || len(slices.Compact(hosts)) != 2 {
		t.Errorf("got %+v", reply.Findings)
	}
}

func TestBlockingHostIsSkipped(t *testing.T) {
	blockedPage := fakePage{url: "https://wall.example/", err: errcode.Errorf(errcode.Blocked, "a wall")}
	explorer := &fakeWeb{searches: [][]fakePage{{blockedPage, {url: "https://b.example/", content: testAnswer}}}}
	var reply *api.ExploreReply
	for range maxConsecutiveBlocks + 1 {
		reply, _ = explorer.explore(t, testQuestion, time.Minute)
	}
	assertCaveatsContain(t, reply, "blocked every recent read: wall.example")
	explorer.explore(t, "read "+blockedPage.url, time.Minute)
	if len(explorer.filterLog("never "+blockedPage.url)) != maxConsecutiveBlocks ||
		len(explorer.filterLog("auto "+blockedPage.url)) != 1 {
		t.Errorf("the requests were %q", explorer.log)
	}
}

func TestLinksInBestPassagesAreFollowed(t *testing.T) {
	const linkingContent = "The gizmo key is covered in [Keys](https://a.example/keys#top), [a " +
		"blog](https://b.example/) and [here](https://a.example/x?do=logout)."
	explorer := &fakeWeb{
		searches: [][]fakePage{{{url: "https://a.example/", content: linkingContent}}},
		links:    []fakePage{{url: "https://a.example/keys", content: testAnswer}},
	}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, "https://a.example/keys")
	if len(explorer.filterLog("never")) != 2 {
		t.Errorf("the requests were %q", explorer.log)
	}
}

func TestStrongLinkIsFollowedDespiteGoodEvidence(t *testing.T) {
	linkingContent := "## Rotate the gizmo signing key\n\nTo rotate the gizmo signing key, do as " +
		"[the guide](https://a.example/keys) says."
	explorer := &fakeWeb{
		searches: [][]fakePage{{{url: "https://a.example/", content: linkingContent}}},
		links:    []fakePage{{url: "https://a.example/keys", content: testAnswer}},
	}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	if !slices.ContainsFunc(reply.Findings, func(f api.Finding) bool { return strings.Contains(f.Text, testAnswer) }) {
		t.Errorf("got %+v", reply)
	}
}

func TestBareLinkIsNotGoodEvidence(t *testing.T) {
	contents := "## Contents\n\n- [" + testQuestion + "](https://b.example/keys)"
	reply, _ := (&fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: contents}}}}).explore(t,
		testQuestion, time.Minute)
	if reply.Evidence == api.EvidenceGood {
		t.Errorf("got %+v", reply)
	}
}

func TestQuestionsInOtherLanguagesAndStyles(t *testing.T) {
	for query, content := range map[string]string{
		testQuestion + " Thanks! See": testAnswer, "How To Rotate The Gizmo Signing Key Safely": testAnswer,
		"Wie kann ich den Schlüssel für die Signatur austauschen?": "Der Schlüssel für die Signatur wird mit dem Befehl keyring gewechselt.",
		"如何设置连接超时":                                                 "连接超时可以在配置文件里设置，默认值是三十秒。",
		"タイムアウトを変更するには":                                            "接続のタイムアウトは設定ファイルで変更できます。",
		"настройка таймаута":                                       "Таймауты задаются в файле настройки, по умолчанию тридцать секунд.",
	} {
		reply, _ := (&fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: content}}}}).explore(t,
			query, time.Minute)
		if len(reply.Findings) != 1 {
			t.Errorf("%q returned %+v", query, reply)
		}
	}
}
