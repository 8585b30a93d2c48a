package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
)

// newTestImage returns a white image whose top left quadrant is black.
func newTestImage(width, height int) image.Image {
	img := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return img
}

func encodeImage(t testing.TB, format string, img image.Image) []byte {
	var file bytes.Buffer
	switch format {
	case "png":
		testkit.RequireNoError(t, png.Encode(&file, img))
	case "gif":
		testkit.RequireNoError(t, gif.Encode(&file, img, nil))
	default:
		testkit.RequireNoError(t, jpeg.Encode(&file, img, nil))
	}
	return file.Bytes()
}

func encodeWithOrientation(t testing.TB, o byte) []byte {
	file := encodeImage(t, "jpeg", newTestImage(80, 40))
	const exifHeader = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	exif := slices.Concat([]byte(exifHeader), []byte{o}, make([]byte, 6))
	return slices.Concat(file[:2], exif, file[2:])
}

func TestResizeToLimits(t *testing.T) {
	landscapeSize := image.Pt(80, 40)
	portraitSize := image.Pt(40, 80)
	for name, c := range map[string]struct {
		file                []byte
		mimeType            string
		size, blackQuadrant image.Point // blackQuadrant is 0 or 1 on each axis
	}{
		"a small PNG":   {encodeImage(t, "png", newTestImage(80, 40)), "image/png", landscapeSize, image.Pt(0, 0)},
		"a wide PNG":    {encodeImage(t, "png", newTestImage(3136, 40)), "image/png", image.Pt(MaxSide, 20), image.Pt(0, 0)},
		"a tall JPEG":   {encodeImage(t, "jpeg", newTestImage(100, 3136)), "image/jpeg", image.Pt(50, MaxSide), image.Pt(0, 0)},
		"a GIF":         {encodeImage(t, "gif", newTestImage(80, 40)), "image/png", landscapeSize, image.Pt(0, 0)},
		"mirrored":      {encodeWithOrientation(t, 2), "image/jpeg", landscapeSize, image.Pt(1, 0)},
		"upside down":   {encodeWithOrientation(t, 3), "image/jpeg", landscapeSize, image.Pt(1, 1)},
		"rotated left":  {encodeWithOrientation(t, 6), "image/jpeg", portraitSize, image.Pt(1, 0)},
		"rotated right": {encodeWithOrientation(t, 8), "image/jpeg", portraitSize, image.Pt(0, 1)},
		"a wrong value": {encodeWithOrientation(t, 9), "image/jpeg", landscapeSize, image.Pt(0, 0)},
	} {
		p, err := ResizeToLimits(c.file)
		testkit.RequireNoError(t, err)
		actual, format, err := image.Decode(bytes.NewReader(p.Data))
		testkit.RequireNoError(t, err)
		if actual.Bounds().Size() != c.size || p.Size != c.size || p.MIMEType != c.mimeType || "image/"+format != c.mimeType {
			t.Errorf("%s: got %s (%s) of %v", name, p.MIMEType, format, actual.Bounds())
		}
		for _, quadrant := range []image.Point{{0, 0}, {0, 1}, {1, 0}, {1, 1}} {
			gray := color.GrayModel.Convert(actual.At(c.size.X*(1+2*quadrant.X)/4, c.size.Y*(1+2*quadrant.Y)/4)).(color.Gray)
			if gray.Y < 128 != (quadrant == c.blackQuadrant) {
				t.Errorf("%s: quadrant %v has brightness %d", name, quadrant, gray.Y)
			}
		}
	}
}

func TestIncompressibleImageFitsOutputLimit(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	p, err := ResizeToLimits(encodeImage(t, "png", noise))
	if err != nil || len(p.Data) > maxEncodedBytes || p.MIMEType != "image/jpeg" {
		t.Errorf("got %d bytes of %s, %v", len(p.Data), p.MIMEType, err)
	}
}

func TestResizeRejectsBeforeDecoding(t *testing.T) {
	file := encodeImage(t, "png", newTestImage(80, 40))
	// Only the header is modified, so decoding the pixels would return a corruption error.
	oversizedFile := slices.Clone(file)
	binary.BigEndian.PutUint32(oversizedFile[16:], 10_000)
	binary.BigEndian.PutUint32(oversizedFile[20:], 5001)
	binary.BigEndian.PutUint32(oversizedFile[29:], crc32.ChecksumIEEE(oversizedFile[12:29]))
	for name, c := range map[string]struct {
		file     []byte
		expected errcode.Code
	}{
		"too many pixels": {oversizedFile, errcode.TooLarge},
		"too many bytes":  {slices.Concat(file, make([]byte, MaxBytes)), errcode.TooLarge},
		"truncated":       {file[:len(file)/2], errcode.UnsupportedContent},
	} {
		if _, err := ResizeToLimits(c.file); errcode.CodeOf(err) != c.expected {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzReadOrientation(f *testing.F) {
	f.Add(encodeWithOrientation(f, 6)[:60])
	f.Fuzz(func(t *testing.T, file []byte) {
		if o := readOrientation(file); o < 1 || o > 8 {
			t.Errorf("got %d", o)
		}
	})
}
