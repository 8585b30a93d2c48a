package headless

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/proto"
)

// maskSecrets returns text with asterisks in place of the secrets of the tab's Credential and of the cookies issued for
// it. If the tab belongs to a Session, it masks the session's passwords.
func (t *tab) maskSecrets(text string) string {
	if session := t.session.Load(); session != nil {
		return session.MaskPasswords(text)
	}
	r := t.relay.Load()
	if !r.hasCredential() {
		return text
	}
	if r.credentials.Mask != nil {
		text = r.credentials.Mask(text)
	}
	return r.credentials.buildIssuedCookieMask().Apply(text)
}

// maskConsoleSecrets applies maskSecrets to text, and also masks passwords that are dictionary words.
func (t *tab) maskConsoleSecrets(text string) string {
	if session := t.session.Load(); session != nil {
		text = session.maskPasswordWords(text)
	}
	return t.maskSecrets(text)
}

// maskIssuedCookies masks in html the cookies that the site has issued for the Credential. Credential.Mask does not
// cover them.
func (t *tab) maskIssuedCookies(html []byte) []byte {
	r := t.relay.Load()
	if !r.hasCredential() {
		return html
	}
	return []byte(r.credentials.buildIssuedCookieMask().Apply(string(html)))
}

// maskDisplayedSecrets applies maskSecrets to the text nodes and form fields of every frame, so that a screenshot cannot
// show a secret. The caller must call restore, also after an error. No secret is sent to the browser.
func (t *tab) maskDisplayedSecrets(ctx context.Context) (restore func(), err error) {
	var worlds []isolatedWorld
	restore = func() {
		for _, world := range worlds {
			_, _ = evaluateExpression[bool](world, "reader.restoreDisplayedTexts()") // the frame may have been detached
		}
	}
	if !t.relay.Load().hasCredential() && t.session.Load() == nil {
		return restore, nil
	}
	frames, err := t.listAllFrames(ctx)
	for i := 0; i < len(frames) && err == nil; i++ {
		var world isolatedWorld
		if world, err = t.openIsolatedWorld(ctx, frames[i]); err == nil {
			worlds = append(worlds, world)
			err = t.maskFrameTexts(world)
		}
	}
	if err != nil {
		return restore, fmt.Errorf("masking secrets for the screenshot: %w", err)
	}
	return restore, nil
}

// listAllFrames returns every frame of the page, including small and out-of-process frames.
func (t *tab) listAllFrames(ctx context.Context) (frames []frame, err error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	for _, sessionID := range t.listSessions() {
		result, err := proto.PageGetFrameTree{}.Call(t.process.newSession(ctx, sessionID))
		if isProtocolError(err) {
			continue // a worker, or a frame that has been detached
		}
		if err != nil {
			return nil, err
		}
		for queue := []*proto.PageFrameTree{result.FrameTree}; len(queue) > 0; queue = queue[1:] {
			frames = append(frames, frame{id: queue[0].Frame.ID, sessionID: sessionID})
			queue = append(queue, queue[0].ChildFrames...)
		}
	}
	return frames, nil
}

func (t *tab) maskFrameTexts(w isolatedWorld) error {
	texts, err := evaluateExpression[[]string](w, "reader.listDisplayedTexts()")
	if err != nil {
		return err
	}
	// texts is masked as one string, because syntax highlighting can split a secret across nodes. Masking preserves
	// byte offsets.
	masked := t.maskSecrets(strings.Join(texts, ""))
	replacements := map[int]string{}
	for index, text := range texts {
		if masked[:len(text)] != text {
			replacements[index] = masked[:len(text)]
		}
		masked = masked[len(text):]
	}
	_, err = evaluateExpression[any](w, fmt.Sprintf("reader.replaceDisplayedTexts(%s)", encodeJSON(replacements)))
	return err
}
