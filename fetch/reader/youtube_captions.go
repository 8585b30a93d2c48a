package reader

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
)

// A transcript paragraph ends at the first sentence end after minParagraphSeconds, or at maxParagraphSeconds.
const (
	minParagraphSeconds = 30
	maxParagraphSeconds = 60
)

var styleTagPattern = textutil.LazyRegexp(`(?i)</?(?:[biu]|font)(?:\s[^<>]*)?>`)

type captionTrack struct{ BaseURL, LanguageCode, Kind string }

func (t captionTrack) isAutomatic() bool { return t.Kind == "asr" }

func (t captionTrack) isInLanguage(language string) bool {
	return getBaseLanguage(t.LanguageCode) == language
}

// getBaseLanguage returns "en" for a code such as "en-US" or "en.4".
func getBaseLanguage(code string) string { return code[:strings.IndexAny(code+"-", "-.")] }

// requiresToken reports whether YouTube serves t only with a proof-of-origin token.
func (t captionTrack) requiresToken() bool {
	trackURL, err := url.Parse(t.BaseURL)
	return err == nil && slices.ContainsFunc(strings.Split(trackURL.Query().Get("exp"), ","),
		func(experiment string) bool { return experiment == "xpe" || experiment == "xpv" })
}

type trackList struct {
	CaptionTracks []captionTrack
	AudioTracks   []struct{ AudioTrackID string }
}

// chooseTrack prefers manual captions to automatic ones, and among manual ones English to spokenLanguage. If
// spokenLanguage is empty, a single automatic track implies it; a dubbed video has one for each dub.
func (l trackList) chooseTrack(spokenLanguage string) (captionTrack, bool) {
	automatic := slices.DeleteFunc(slices.Clone(l.CaptionTracks), func(t captionTrack) bool { return !t.isAutomatic() })
	if spokenLanguage == "" && len(automatic) == 1 {
		spokenLanguage = getBaseLanguage(automatic[0].LanguageCode)
	}
	for _, isPreferred := range []func(captionTrack) bool{
		func(t captionTrack) bool { return t.isInLanguage("en") && !t.isAutomatic() },
		func(t captionTrack) bool { return t.isInLanguage(spokenLanguage) && !t.isAutomatic() },
		func(t captionTrack) bool { return t.isInLanguage(spokenLanguage) },
		func(t captionTrack) bool { return t.isInLanguage("en") },
		captionTrack.isAutomatic,
		func(captionTrack) bool { return true },
	} {
		if i := slices.IndexFunc(l.CaptionTracks, isPreferred); i >= 0 {
			return l.CaptionTracks[i], true
		}
	}
	return captionTrack{}, false
}

// captionCue is one caption.
type captionCue struct {
	startSecond int
	text        string
}

func (c *youTubeClient) getCues(ctx context.Context, track captionTrack) ([]captionCue, error) {
	if track.requiresToken() {
		return nil, newYouTubeBlockedError("it serves these captions only with a proof-of-origin token")
	}
	body, err := c.sendRequest(ctx, http.MethodGet, track.BaseURL, nil)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, newYouTubeBlockedError("it lists captions but sent an empty file")
	}
	cues, err := parseCaptions(body)
	if err != nil {
		return nil, c.newMalformedError()
	}
	if len(cues) == 0 {
		return nil, newYouTubeBlockedError("it lists captions but sent none")
	}
	return cues, nil
}

// parseCaptions parses body in either XML format: <text start="seconds">, or srv3's <p t="milliseconds">.
func parseCaptions(body []byte) ([]captionCue, error) {
	type element struct {
		Seconds      float64 `xml:"start,attr"`
		Milliseconds float64 `xml:"t,attr"`
		InnerXML     string  `xml:",innerxml"`
	}
	var file struct {
		XMLName    xml.Name
		Texts      []element `xml:"text"`
		Paragraphs []element `xml:"body>p"`
	}
	if err := xml.Unmarshal(body, &file); err != nil {
		return nil, err
	}
	if root := file.XMLName.Local; root != "transcript" && root != "timedtext" {
		return nil, fmt.Errorf("unknown caption format <%s>", root)
	}
	var cues []captionCue
	for _, e := range append(file.Texts, file.Paragraphs...) {
		// The text is HTML inside XML, so it is escaped twice.
		text := textutil.SanitizeLine(html.UnescapeString(styleTagPattern().ReplaceAllString(extractCharData(e.InnerXML), "")))
		if text != "" {
			cues = append(cues, captionCue{startSecond: max(0, int(e.Seconds+e.Milliseconds/1000)), text: text})
		}
	}
	return cues, nil
}

// extractCharData returns the text in innerXML, with a space for each <br>.
func extractCharData(innerXML string) string {
	var text strings.Builder
	decoder := xml.NewDecoder(strings.NewReader(innerXML))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if token.Name.Local == "br" {
				text.WriteByte(' ')
			}
		}
	}
	return text.String()
}

// writeTranscript writes cues as paragraphs that each start with a timestamp.
func (w *pageWriter) writeTranscript(cues []captionCue) {
	w.writeTextHeading(sectionLevel, "Transcript", "transcript")
	for len(cues) > 0 {
		count := countParagraphCues(cues)
		words := []string{"[" + formatTimestamp(cues[0].startSecond) + "]"}
		for _, c := range cues[:count] {
			words = append(words, c.text)
		}
		w.writeTextParagraph(strings.Join(words, " "))
		cues = cues[count:]
	}
}

// countParagraphCues returns how many of cues, which is not empty, form the first paragraph.
func countParagraphCues(cues []captionCue) int {
	for count := 1; count < len(cues); count++ {
		elapsed := cues[count].startSecond - cues[0].startSecond
		previous := cues[count-1].text
		endsSentence := strings.TrimRight(previous, ".?!。？！") != previous
		if elapsed >= maxParagraphSeconds || elapsed >= minParagraphSeconds && endsSentence {
			return count
		}
	}
	return len(cues)
}

// formatTimestamp returns seconds as M:SS or H:MM:SS.
func formatTimestamp(seconds int) string {
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
