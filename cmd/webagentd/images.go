package main

import (
	"errors"
	"os"
	"strings"

	"webagentd/ipc/api"
)

// saveImages writes each of images to a temporary file with mode 0600, and returns one line for each path.
func saveImages(images []api.Image) (lines string, err error) {
	for _, image := range images {
		file, err := os.CreateTemp("", "webagentd-*."+strings.TrimPrefix(image.MIMEType, "image/"))
		if err == nil {
			_, err = file.Write(image.Data)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return "", api.Errorf(api.Internal, "cannot save the image: %w", err).
				WithHint("set TMPDIR to a writable directory")
		}
		lines += "\nImage: " + file.Name() + "\n"
	}
	return lines, nil
}
