package convert

import (
	"bytes"
	"compress/gzip"
	"io"

	"webagentd/internal/base/errcode"
)

func isGzip(body []byte) bool { return bytes.HasPrefix(body, []byte("\x1f\x8b\x08")) }

// decompressHead returns s with the first HeadBytes of its decompressed Body. s.Body may be truncated.
func (s Source) decompressHead() Source {
	var head bytes.Buffer
	_, _ = s.decompressInto(&head, HeadBytes) // decompressBody reports a corrupt stream
	s.Body = head.Bytes()
	s.ContentType = ""
	s.isGunzipped = true
	return s
}

// checkDecompressedType returns an error if s.Body, the decompressed prefix of a gzip file of totalBytes, has an unsupported
// format such as tar.
func (s Source) checkDecompressedType(totalBytes int64) error {
	if in := s.detectType(); !in.mayBeSupported() && in.mediaType != unknownMediaType {
		return s.newUnsupportedError(in.mediaType+" in application/gzip", totalBytes)
	}
	return nil
}

// decompressBody returns s with its Body decompressed. It measures the size first, so that no memory is allocated for a
// decompression bomb.
func (s Source) decompressBody() (Source, error) {
	decompressed := s.decompressHead()
	if err := decompressed.checkDecompressedType(int64(len(s.Body))); err != nil {
		return s, err
	}
	limit := SizeLimit(decompressed.Body)
	size, err := s.decompressInto(io.Discard, limit+1)
	if size > limit {
		return s, errcode.AsError(s.NewTooLargeError(limit)).
			WithHint("that is its size once it is decompressed; look for a smaller version")
	}
	if err != nil {
		return s, s.newDamagedError("gzip file", err)
	}
	body := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = s.decompressInto(body, size)
	decompressed.Body = body.Bytes()
	return decompressed, err
}

func (s Source) decompressInto(w io.Writer, maxBytes int) (int, error) {
	r, err := gzip.NewReader(bytes.NewReader(s.Body))
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(w, io.LimitReader(r, int64(maxBytes)))
	return int(size), err
}
