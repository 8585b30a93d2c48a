package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// buildPlayerResponse returns a player response with extraFields and caption tracks such as "en" or "ar&kind=asr".
func buildPlayerResponse(title, extraFields string, tracks ...string) string {
	for i, track := range tracks {
		language, _, _ := strings.Cut(track, "&")
		_, kind, _ := strings.Cut(track, "kind=")
		tracks[i] = fmt.Sprintf(`{"baseUrl": "https://www.youtube.com/api/timedtext?v=own&lang=%s", "languageCode": %q,
			"kind": %q}`, track, language, kind)
	}
	return fmt.Sprintf(`{%s "playabilityStatus": {"status": "OK"},
		"captions": {"playerCaptionsTracklistRenderer": {"captionTracks": [%s]}},
		"videoDetails": {"title": %q, "author": "Channel", "lengthSeconds": "316", "shortDescription": "About it."}}`,
		extraFields, strings.Join(tracks, ","), title)
}

func buildUnplayableResponse(status, reason string) string {
	return fmt.Sprintf(`{"playabilityStatus": {"status": %q, "reason": %q}}`, status, reason)
}

func startYouTubeHome(t *testing.T, players map[string]string) *testkit.Home {
	h, site := startProxiedSite(t, "www.youtube.com")
	site.handle("www.youtube.com/youtubei/v1/player", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			VideoID string
			Context struct{ Client struct{ ClientName string } }
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		switch {
		case request.VideoID == "rate_limits":
			w.WriteHeader(http.StatusTooManyRequests)
		case request.VideoID == "needs_a_key" && r.FormValue("key") != "the-key", request.VideoID == "retired_app" &&
			request.Context.Client.ClientName != "IOS":
			w.WriteHeader(http.StatusBadRequest)
		case request.VideoID == "needs_a_key", request.VideoID == "retired_app":
			_, _ = io.WriteString(w, players["captions_ok"])
		default:
			_, _ = io.WriteString(w, players[request.VideoID])
		}
	})
	site.handle("www.youtube.com/watch", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "CONSENT=YES+cb.1" {
			_, _ = io.WriteString(w, `<script>ytcfg.set({"INNERTUBE_API_KEY": "the-key"})</script>`)
		} else {
			_, _ = io.WriteString(w, `<form action="https://consent.youtube.com/s"><input name="v" value="cb.1"></form>`)
		}
	})
	// No caption file has been recorded, so these follow the format's description.
	site.handle("www.youtube.com/api/timedtext", func(w http.ResponseWriter, r *http.Request) {
		switch video := r.FormValue("v"); {
		case r.FormValue("kind") == "asr":
			fmt.Fprintf(w, `<transcript><text start="0">Spoken in %s.</text></transcript>`, r.FormValue("lang"))
		case (video == "own" || video == "GJLlxj_dtq8") && r.FormValue("lang") == "en":
			_, _ = io.WriteString(w,
				`<timedtext><body><p t="1000">It&amp;#39;s small,</p>`+
					`<p t="31000"><s>and</s><s> light.</s></p><p t="3700000">Bye.</p></body></timedtext>`)
		}
	})
	return h
}

func checkYouTube(t *testing.T, h *testkit.Home, title, uncaptionedTitle string) {
	for _, url := range []string{"https://youtu.be/captions_ok?t=5", "https://m.youtube.com/watch?v=needs_a_key&list=x",
		"https://youtu.be/retired_app"} {
		assertContainsInOrder(t, fetchFullPage(t, h, api.MethodYouTube, url),
			"title: "+title, "5:16", "[0:01] It's small, and light.\n\n[1:01:40] Bye.", "## Description", "caveats: []")
	}
	uncaptionedPage := fetchFullPage(t, h, api.MethodYouTube, "https://www.youtube.com/shorts/no_captions")
	assertContainsAll(t, uncaptionedPage, "title: "+uncaptionedTitle, "has no captions")
	assertContainsNone(t, uncaptionedPage, "blocked")
	for id, reason := range map[string]string{
		"needs_token": "proof-of-origin", "bot_checked": "not a bot", "adults_only": "age-restricted",
		"rate_limits": "429", "empty_track": "empty file",
	} {
		assertContainsAll(t, mustFailFetch(h, "https://www.youtube.com/watch?v="+id, api.Blocked).Message, reason)
	}
	assertContainsAll(t, mustFailFetch(h, "https://youtu.be/unavailable", api.HTTPStatus).Message, "unavailable")
}

func TestYouTubeReadsTranscriptOrReportsReason(t *testing.T) {
	t.Parallel()
	const germanAudioJSON = `"streamingData": {"adaptiveFormats": [{}, {"audioTrack": {"id": "ar.10"}},
		{"audioTrack": {"id": "de-DE.4", "displayName": "German original"}}]},`
	h := startYouTubeHome(t, map[string]string{
		"captions_ok": buildPlayerResponse("A laptop", "", "de", "en&kind=asr", "en"),
		"no_captions": buildPlayerResponse("Silence", ""),
		"empty_track": buildPlayerResponse("Empty", "", "fr"),
		"needs_token": buildPlayerResponse("Token", "", "en&exp=xpe"),
		"dubbed_talk": buildPlayerResponse("Dubbed", "", "ar", "ar&kind=asr", "en&kind=asr"),
		"german_talk": buildPlayerResponse("Dubbed", germanAudioJSON, "ar", "ar&kind=asr", "en&kind=asr", "de&kind=asr"),
		"bot_checked": buildUnplayableResponse("LOGIN_REQUIRED", "Sign in to confirm you’re not a bot"),
		"adults_only": buildUnplayableResponse("LOGIN_REQUIRED", "Confirm your age"),
		"unavailable": buildUnplayableResponse("ERROR", "Removed"),
	})
	checkYouTube(t, h, "A laptop", "Silence")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodYouTube, "https://youtu.be/dubbed_talk"), "Spoken in en.",
		"generated automatically")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodYouTube, "https://youtu.be/german_talk"), "Spoken in de.")
}

func TestYouTubeReadsRecordedResponses(t *testing.T) {
	t.Parallel()
	players := map[string]string{}
	for id, name := range map[string]string{
		"captions_ok": "ok", "empty_track": "multi-language", "no_captions": "no-captions", "needs_token": "po-token",
		"bot_checked": "bot-check", "adults_only": "age-restricted", "unavailable": "unavailable",
	} {
		players[id] = string(readRecordedFile(t, "youtube/player-"+name+".body.json"))
	}
	checkYouTube(t, startYouTubeHome(t, players), "Surface Go Review", "Angèle")
}
