package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const (
	// maxScreenshotHeight is the maximum dimension, in pixels, that vision models accept without scaling.
	maxScreenshotHeight   = 1568
	imagesNotLoadedCaveat = "some images or fonts had not loaded when the screenshot was taken"
	imageLoadTimeout      = 3 * time.Second
)

// takeScreenshot returns a PNG of the page from its top, or from the element whose ID is fragment.
func (t *tab) takeScreenshot(ctx context.Context, fragment string) (png []byte, caveats []string, err error) {
	w, err := t.openIsolatedWorld(ctx, t.mainFrame)
	if err != nil {
		return nil, nil, err
	}
	area, err := evaluateExpression[struct{ Top, Width, Height float64 }](w,
		fmt.Sprintf("reader.scrollToFragment(%s)", encodeJSON(fragment)))
	if err != nil {
		return nil, nil, err
	}
	if !t.waitForImages(ctx) {
		caveats = append(caveats, imagesNotLoadedCaveat)
	}
	restore, err := t.maskDisplayedSecrets(ctx)
	defer restore()
	if err != nil {
		return nil, nil, err
	}
	clip := proto.PageViewport{
		Y:      area.Top,
		Width:  area.Width,
		Height: min(area.Height-area.Top, maxScreenshotHeight),
		Scale:  1,
	}
	captureResult, err := proto.PageCaptureScreenshot{Clip: &clip, CaptureBeyondViewport: true}.Call(w.session)
	if err != nil {
		return nil, nil, err
	}
	if clip.Height < area.Height {
		caveats = append(caveats, fmt.Sprintf("the screenshot shows pixels %.0f to %.0f of a page that is %.0f high; "+
			"end the URL with a section's #anchor to see that part", clip.Y, clip.Y+clip.Height, area.Height))
	}
	return captureResult.Data, caveats, nil
}

// waitForImages reports whether the pending images and fonts loaded within imageLoadTimeout.
func (t *tab) waitForImages(ctx context.Context) bool {
	deadline := t.computeDeadline(imageLoadTimeout, snapshotTimeReserve)
	for t.networkTracker.getState().isLoadingImages {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(minPollInterval)
	}
	return true
}

func encodeJSON(value any) []byte {
	encoded, _ := json.Marshal(value) // callers pass only strings, maps and plain structs
	return encoded
}
