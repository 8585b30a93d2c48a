// Package picture resizes and re-encodes images to the pixel limit of language models and the result size limit of
// clients.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif" // registers the format
	"image/jpeg"

	_ "golang.org/x/image/webp" // registers the format

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	// MaxSide is the longest side, in pixels, that models accept without downscaling.
	MaxSide = 1568
	// MaxBytes is the size limit for an image file.
	MaxBytes = 20 << 20
	// maxMemoryBytes is the memory limit for decoding: 50 million pixels at 4 bytes each.
	maxMemoryBytes = 200_000_000
	// maxEncodedBytes is the size limit for an encoded result. As base64 it is under 1 MB, the lowest limit of any client.
	maxEncodedBytes = 720 << 10
)

// ResizedImage is an image within the limits.
type ResizedImage struct {
	api.Image
	Format             string      // the format of the original: png, jpeg, gif or webp
	OriginalSize, Size image.Point // the sizes in pixels before and after scaling, with the orientation applied
}

// EstimateMemory estimates the bytes that ResizeToLimits allocates for file. It returns 0 if checkHeader fails for
// file.
func EstimateMemory(file []byte) int {
	config, format, err := checkHeader(file)
	if err != nil {
		return 0
	}
	return config.Width * config.Height * estimateBytesPerPixel(config, format, file)
}

// checkHeader decodes the header of file, and checks it against MaxBytes and maxMemoryBytes.
func checkHeader(file []byte) (config image.Config, format string, err error) {
	if len(file) > MaxBytes {
		return config, "", errcode.Errorf(errcode.TooLarge, "the image is %s, and the limit is %s", textutil.FormatByteSize(int64(len(file))), textutil.FormatByteSize(MaxBytes)).
			WithHint("look for a smaller version")
	}
	if config, format, err = image.DecodeConfig(bytes.NewReader(file)); err != nil || config.Width <= 0 || config.Height <= 0 {
		return config, "", newDecodeError()
	}
	if limit := maxMemoryBytes / estimateBytesPerPixel(config, format, file); config.Width > limit/config.Height {
		return config, "", errcode.Errorf(errcode.TooLarge, "the image is %d by %d pixels, and the limit for its kind is %.1f million",
			config.Width, config.Height, float64(limit)/1e6).
			WithHint("look for a smaller version")
	}
	return config, format, nil
}

// estimateBytesPerPixel returns the peak memory per pixel of Go's decoder for file, which has config and format.
func estimateBytesPerPixel(config image.Config, format string, file []byte) int {
	const pngInterlaceOffset, jpegProgressiveMarker = 28, "\xff\xc2"
	size := 4
	switch config.ColorModel {
	case color.RGBA64Model, color.NRGBA64Model, color.Gray16Model, color.CMYKModel:
		size = 8
	}
	switch {
	case format == "jpeg" && bytes.Contains(file, []byte(jpegProgressiveMarker)):
		return 4 * size
	case format == "webp", format == "png" && file[pngInterlaceOffset] != 0:
		return 2 * size
	}
	return size
}

func newDecodeError() error {
	return errcode.Errorf(errcode.UnsupportedContent, "the image cannot be decoded: it is corrupt, truncated, or an animated WebP").
		WithHint("look for another copy")
}

// ResizeToLimits returns file, a PNG, JPEG, GIF or WebP image, rotated upright and within the limits. A file that needs
// no change is returned as it is, except for a GIF or a CMYK JPEG, which are re-encoded.
func ResizeToLimits(file []byte) (ResizedImage, error) {
	_, format, err := checkHeader(file)
	if err != nil {
		return ResizedImage{}, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil || decoded.Bounds().Empty() {
		return ResizedImage{}, newDecodeError()
	}
	exifOrientation := defaultOrientation
	if format == "jpeg" {
		exifOrientation = readOrientation(file)
	}
	p := ResizedImage{Format: format, OriginalSize: exifOrientation.applyToSize(decoded.Bounds().Size())}
	scale := min(1, MaxSide/float64(max(p.OriginalSize.X, p.OriginalSize.Y)))
	p.Size = image.Pt(max(1, int(float64(p.OriginalSize.X)*scale+0.5)), max(1, int(float64(p.OriginalSize.Y)*scale+0.5)))
	if scale == 1 && exifOrientation == defaultOrientation {
		if format != "gif" && decoded.ColorModel() != color.CMYKModel && len(file) <= maxEncodedBytes {
			p.Image = api.Image{MIMEType: "image/" + format, Data: file}
			return p, nil
		}
	} else {
		decoded = exifOrientation.applyToImage(downscaleImage(decoded, exifOrientation.applyToSize(p.Size)))
	}
	p.Image, err = Encode(decoded, format == "jpeg")
	return p, err
}

// Encode encodes img as PNG, which is lossless, or as JPEG if isPhoto is set or the PNG exceeds maxEncodedBytes.
func Encode(img image.Image, isPhoto bool) (api.Image, error) {
	if !isPhoto {
		if file, err := encodePNG(img); err != nil || file != nil {
			return api.Image{MIMEType: "image/png", Data: file}, err
		}
	}
	opaqueImage, isRGBA := img.(*image.RGBA)
	if !isRGBA || !opaqueImage.Opaque() {
		opaqueImage = image.NewRGBA(img.Bounds())
		draw.Draw(opaqueImage, opaqueImage.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(opaqueImage, opaqueImage.Rect, img, opaqueImage.Rect.Min, draw.Over)
	}
	var out bytes.Buffer
	for _, quality := range []int{85, 60, 30, 10} {
		out.Reset()
		if err := jpeg.Encode(&out, opaqueImage, &jpeg.Options{Quality: quality}); err != nil {
			return api.Image{}, err
		}
		if out.Len() <= maxEncodedBytes {
			break
		}
	}
	return api.Image{MIMEType: "image/jpeg", Data: out.Bytes()}, nil
}
