package reader

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// youTubeSite reads a video's title, transcript and description.
var youTubeSite = Site{
	Name:       "YouTube",
	Method:     api.MethodYouTube,
	ExampleURL: "https://www.youtube.com/watch?v=jNQXAC9IVRw",
	matchURL:   func(u *url.URL) bool { return getVideoID(u) != "" },
	readPage:   readYouTube,
}

// originalTrackSuffix ends the ID of a dubbed video's original audio track, after its language code.
const originalTrackSuffix = ".4"

var videoIDPattern = textutil.LazyRegexp(`^[\w-]{11}$`)

// getVideoID returns the video ID in u, or "".
func getVideoID(u *url.URL) string {
	var id string
	firstSegment, rest, _ := strings.Cut(strings.Trim(u.Path, "/"), "/")
	switch strings.TrimPrefix(u.Host, "www.") {
	case "youtu.be":
		id = firstSegment
	case "youtube.com", "m.youtube.com", "music.youtube.com", "youtube-nocookie.com":
		if firstSegment == "watch" {
			id = u.Query().Get("v")
		} else if slices.Contains([]string{"shorts", "embed", "live", "v"}, firstSegment) && rest != "videoseries" {
			id = rest
		}
	}
	if id == "" || !videoIDPattern().MatchString(id) {
		return ""
	}
	return id
}

type playerResponse struct {
	PlayabilityStatus struct{ Status, Reason string }
	VideoDetails      struct{ Title, Author, ShortDescription, LengthSeconds string }
	Captions          struct {
		TrackList trackList `json:"playerCaptionsTracklistRenderer"`
	}
	StreamingData struct {
		AdaptiveFormats []struct {
			AudioTrack struct{ ID, DisplayName string }
		}
	}
}

// findOriginalLanguage returns the language of a dubbed video's original audio, or "".
func (p *playerResponse) findOriginalLanguage() string {
	for _, format := range p.StreamingData.AdaptiveFormats {
		audio := format.AudioTrack
		if strings.HasSuffix(audio.DisplayName, "original") || strings.HasSuffix(audio.ID, originalTrackSuffix) {
			return getBaseLanguage(audio.ID)
		}
	}
	for _, audio := range p.Captions.TrackList.AudioTracks {
		if strings.HasSuffix(audio.AudioTrackID, originalTrackSuffix) {
			return getBaseLanguage(audio.AudioTrackID)
		}
	}
	return ""
}

// checkPlayable returns an error if YouTube reports that the video is unavailable or needs a sign-in.
func (p *playerResponse) checkPlayable() error {
	status := p.PlayabilityStatus
	reason := textutil.Truncate(textutil.SanitizeLine(cmp.Or(status.Reason, status.Status)), maxReasonChars)
	switch {
	case status.Status == "OK":
		return nil
	case status.Status != "LOGIN_REQUIRED":
		return errcode.Errorf(errcode.HTTPStatus, "YouTube reports that the video is unavailable: %s", reason).
			WithHint("check the link; the video may be removed, not yet live or limited to other countries")
	case strings.Contains(reason, "not a bot"):
		return newYouTubeBlockedError("it asks to confirm that this is not a bot")
	}
	return errcode.Errorf(errcode.Blocked,
		"YouTube blocked the video behind a sign-in, as for an age-restricted or private one: %s", reason).
		WithHint("webagentd does not sign in; look for another source")
}

func newYouTubeBlockedError(reason string) error {
	return errcode.Errorf(errcode.Blocked, "YouTube blocked the request: %s", reason).
		WithHint("the video may still have captions; try later, or from another network through backends.proxy")
}

// readYouTube reads the video at u. A video without captions is a page with a caveat; a bot check is a blocked error.
func readYouTube(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	result, err := readVideo(ctx, &youTubeClient{apiSession: s, videoID: getVideoID(u)})
	if fallback, ok := errors.AsType[*FallbackError](err); ok {
		fallback.Reason += "; it has no transcript, which a newer webagentd may be able to read"
	}
	return result, err
}

func readVideo(ctx context.Context, c *youTubeClient) (*page.Page, error) {
	player, err := c.getPlayer(ctx)
	if err != nil {
		return nil, err
	}
	if err := player.checkPlayable(); err != nil {
		return nil, err
	}
	details := player.VideoDetails
	result := page.Page{URL: c.watchURL(), Title: details.Title, Author: details.Author}
	lengthSeconds, _ := strconv.Atoi(details.LengthSeconds)
	var w pageWriter
	w.writeTextParagraph(joinFields(
		formatField("Channel", details.Author), formatIf(lengthSeconds > 0, "Length: "+formatTimestamp(lengthSeconds)),
	))
	if track, ok := player.Captions.TrackList.chooseTrack(player.findOriginalLanguage()); ok {
		cues, err := c.getCues(ctx, track)
		if err != nil {
			return nil, err
		}
		w.writeTranscript(cues)
		result.Language = textutil.SanitizeLine(track.LanguageCode)
		if track.isAutomatic() {
			c.addCodedCaveat(page.CaveatInaccurate, "the captions were generated automatically and may contain mistakes")
		}
	} else {
		w.writeTextParagraph("This video has no captions.")
		c.addCodedCaveat(page.CaveatEmpty, "this video has no captions, so there is no transcript")
	}
	if details.ShortDescription != "" {
		w.writeTextHeading(sectionLevel, "Description", "description")
		w.writePlainText(details.ShortDescription)
	}
	return w.BuildPage(result), nil
}
