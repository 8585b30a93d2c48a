package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestScaleDownAveragesTheCoveredArea(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		sourceSize := image.Pt(rapid.IntRange(1, 12).Draw(t, "sourceWidth"), rapid.IntRange(1, 12).Draw(t, "sourceHeight"))
		size := image.Pt(rapid.IntRange(1, sourceSize.X).Draw(t, "width"), rapid.IntRange(1, sourceSize.Y).Draw(t, "height"))
		origin := image.Pt(3, 5)
		source := image.NewGray(image.Rectangle{Max: sourceSize}.Add(origin))
		source.Pix = rapid.SliceOfN(rapid.Byte(), len(source.Pix), len(source.Pix)).Draw(t, "pixels")
		x, y := rapid.IntRange(0, size.X-1).Draw(t, "x"), rapid.IntRange(0, size.Y-1).Draw(t, "y")
		// If source is enlarged by size, each scaled pixel covers exactly sourceSize pixels.
		var sum float64
		for v := y * sourceSize.Y; v < (y+1)*sourceSize.Y; v++ {
			for u := x * sourceSize.X; u < (x+1)*sourceSize.X; u++ {
				sum += float64(source.GrayAt(origin.X+u/size.X, origin.Y+v/size.Y).Y)
			}
		}
		expected := sum / float64(len(source.Pix))
		actual := downscaleImage(source, size).RGBAAt(x, y)
		if math.Abs(float64(actual.R)-expected) > 1 || actual != (color.RGBA{actual.R, actual.R, actual.R, 255}) {
			t.Fatalf("the pixel is %v, expected the gray level %.1f", actual, expected)
		}
	})
}

func TestOpaquePNGDecodesToTheSamePixels(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		img := image.NewRGBA(image.Rect(0, 0, rapid.IntRange(1, 9).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "height")))
		img.Pix = rapid.SliceOfN(rapid.Byte(), len(img.Pix), len(img.Pix)).Draw(t, "pixels")
		for alpha := 3; alpha < len(img.Pix); alpha += 4 {
			img.Pix[alpha] = 255
		}
		decoded, err := png.Decode(bytes.NewReader(encodeOpaquePNG(img)))
		if err != nil || !reflect.DeepEqual(decoded, img) {
			t.Fatalf("decoded %v with the error %v, expected %v", decoded, err, img)
		}
	})
}
