package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation is the value, 1 to 8, of the Exif Orientation tag.
type orientation int

const defaultOrientation orientation = 1

// readOrientation returns the Orientation tag in the first Exif directory of file, a JPEG image.
func readOrientation(file []byte) orientation {
	const orientationTag, entryBytes, maxSearchBytes = 0x0112, 12, 128 << 10
	_, tiff, _ := bytes.Cut(file[:min(len(file), maxSearchBytes)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return defaultOrientation
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	entryCount, entries := int(order.Uint16(directory)), directory[2:]
	for i := range min(entryCount, len(entries)/entryBytes) {
		entry := entries[i*entryBytes:]
		if value := order.Uint16(entry[8:]); order.Uint16(entry) == orientationTag && value >= 1 && value <= 8 {
			return orientation(value)
		}
	}
	return defaultOrientation
}

func (o orientation) swapsSides() bool { return o >= 5 }

// applyToSize returns size with its sides swapped if o swaps them.
func (o orientation) applyToSize(size image.Point) image.Point {
	if o.swapsSides() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// applyToImage returns storedImage, whose bounds start at the origin, rotated and mirrored to be upright.
func (o orientation) applyToImage(storedImage *image.RGBA) *image.RGBA {
	if o == defaultOrientation {
		return storedImage
	}
	size := o.applyToSize(storedImage.Rect.Size())
	mirrorsX := o == 2 || o == 3 || o == 6 || o == 7
	mirrorsY := o == 3 || o == 4 || o == 7 || o == 8
	result := image.NewRGBA(image.Rectangle{Max: size})
	for y := range storedImage.Rect.Dy() {
		for x := range storedImage.Rect.Dx() {
			target := o.applyToSize(image.Pt(x, y))
			if mirrorsX {
				target.X = size.X - 1 - target.X
			}
			if mirrorsY {
				target.Y = size.Y - 1 - target.Y
			}
			result.SetRGBA(target.X, target.Y, storedImage.RGBAAt(x, y))
		}
	}
	return result
}
