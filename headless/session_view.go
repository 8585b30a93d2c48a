package headless

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/text/markdown"
)

const (
	maxViewChars = 4 << 20
	maxPasswords = 64
)

// markerStart, markerEnd and SectionSeparator occur in View.HTML only where the reader script has inserted them.
const (
	// markerStart and markerEnd enclose the index of a control in View.Controls.
	markerStart = "\u2E28"
	markerEnd   = "\u2E29"
	// SectionSeparator divides View.HTML into sections that can be converted independently.
	SectionSeparator = markerStart + markerEnd
)

// ReplaceControlMarkers returns text, which is derived from View.HTML, with each control's marker replaced by the result
// of replace for the control's index.
func ReplaceControlMarkers(text string, replace func(index int) string) string {
	var output strings.Builder
	for {
		before, rest, hasMarker := strings.Cut(text, markerStart)
		output.WriteString(before)
		if !hasMarker {
			return output.String()
		}
		var digits string
		digits, text, _ = strings.Cut(rest, markerEnd)
		if index, err := strconv.Atoi(digits); err == nil {
			output.WriteString(replace(index))
		} else {
			output.WriteString(markerStart + digits + markerEnd)
		}
	}
}

// Control is an interactive element.
type Control struct {
	DocumentID string // random, and different for each document
	ElementID  int    // constant for the lifetime of the element

	Role        string   // such as button, link, textbox, password, checkbox or select
	Label       string   // empty if the control has none
	Aliases     []string // its other names: aria-label, placeholder, title, name and id
	Value       string   // never set for a password
	States      []string // such as checked, disabled or expanded
	Options     []string // the option labels of a select element
	URL         string   // the target of a link
	RowText     string   // the identifying text of the enclosing table row, list item or card
	IsContainer bool     // the control's content follows its marker instead of being the marker's label
	IsSiteWide  bool     // the control is in the site's header or navigation
	IsObscured  bool     // the control is inert, or outside the open modal dialog

	frame     frame
	frameHost *Control // the iframe element that contains it; nil in the main frame
}

// View is the visible content of a Session's page.
type View struct {
	URL, Title string
	DocumentID string // the Control.DocumentID of the main frame
	HTML       string // only structural elements and text, with a marker for each control
	Controls   []Control
	// TextMatches are the innermost elements whose whole text is the searchText of Session.View.
	TextMatches  []Control
	ContainsText bool // searchText occurs in the page's text
	// NextTimerMs is the delay of the next timer that was set since the last action, or -1.
	NextTimerMs int
	// Notices are the texts of live regions and validation messages that have appeared since the previous View.
	Notices        []string
	OmitsSentences bool // the omitted invisible text contains a sentence
}

// frameView is the result of reader.describeFrame.
type frameView struct {
	View
	IsTooLarge   bool
	Passwords    []string
	OmittedTexts []string
}

// View returns the page's current content. searchText is optional. The error is ErrLoading during a navigation.
func (s *Session) View(ctx context.Context, searchText string) (View, error) {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	var view View
	remainingFrames := maxFrames
	html, err := s.readFrame(ctx, &view, s.tab.mainFrame, nil, searchText, &remainingFrames)
	if errors.Is(err, errNavigated) {
		err = ErrLoading
	}
	view.HTML = html
	return view, err
}

// HasCurrentView reports whether the page is known to have the same controls as at the last call of View.
func (s *Session) HasCurrentView(ctx context.Context) bool {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	isCurrent, err := evaluateInSession[bool](ctx, s, s.tab.mainFrame, "reader.hasCurrentView()")
	return err == nil && isCurrent
}

// readFrame adds the controls of f and its subframes to view, and returns their HTML. host is f's element, or nil.
func (s *Session) readFrame(
	ctx context.Context, view *View, f frame, host *Control, searchText string, remainingFrames *int,
) (string, error) {
	expression := fmt.Sprintf("reader.describeFrame(%s, %d)", encodeJSON(searchText), maxViewChars)
	result, err := evaluateInSession[frameView](ctx, s, f, expression)
	if err != nil {
		return "", err
	}
	if result.IsTooLarge {
		return "", errcode.Errorf(errcode.TooLarge, "the page has more than %d million characters", maxViewChars>>20)
	}
	for _, password := range result.Passwords {
		s.addPassword(password)
	}
	if host == nil {
		view.URL = result.URL
		view.Title = result.Title
		view.DocumentID = result.DocumentID
		view.NextTimerMs = result.NextTimerMs
	}
	view.ContainsText = view.ContainsText || result.ContainsText
	view.OmitsSentences = view.OmitsSentences || slices.ContainsFunc(result.OmittedTexts, markdown.ContainsSentence)
	view.Notices = append(view.Notices, result.Notices...)
	for _, match := range result.TextMatches {
		match.DocumentID = result.DocumentID
		match.frame = f
		match.frameHost = host
		view.TextMatches = append(view.TextMatches, match)
	}
	frameIndex := -1
	html := ReplaceControlMarkers(result.HTML, func(index int) string {
		control := result.Controls[index]
		control.DocumentID = result.DocumentID
		control.frame = f
		control.frameHost = host
		if control.Role != "frame" {
			view.Controls = append(view.Controls, control)
			return markerStart + strconv.Itoa(len(view.Controls)-1) + markerEnd
		}
		frameIndex++
		*remainingFrames--
		world, err := s.tab.openIsolatedWorld(ctx, f)
		if err == nil && *remainingFrames >= 0 {
			child := s.tab.resolveChildFrame(world.session, world.contextID, frameIndex)
			if html, err := s.readFrame(ctx, view, child, &control, searchText, remainingFrames); err == nil {
				return strings.ReplaceAll(html, SectionSeparator, "") // the frame may be inside a table or a list
			}
		}
		s.addCaveat("a frame of the page could not be read")
		return ""
	})
	return html, nil
}

func (s *Session) addPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if password == "" || slices.Contains(s.passwords, password) {
		return
	}
	s.passwords = append(s.passwords[max(len(s.passwords)+1-maxPasswords, 0):], password)
	s.passwordMask = secret.NewMask(s.passwords...)
}

// MaskPasswords replaces with asterisks each occurrence in text of a value that a password field has contained. A
// dictionary word is replaced only after a label such as "password:", because masking it in prose would disclose it.
func (s *Session) MaskPasswords(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.passwordMask.Apply(text)
}

// maskPasswordWords replaces each password that occurs in text as a whole word, regardless of its length.
func (s *Session) maskPasswordWords(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, password := range s.passwords {
		if strings.Contains(text, password) {
			pattern := regexp.MustCompile(`(^|[^\w/])` + regexp.QuoteMeta(strings.ToValidUTF8(password, "")) + `($|\W)`)
			text = pattern.ReplaceAllString(text, "${1}****${2}")
		}
	}
	return text
}
