package registry

import (
	"crypto/sha1" //nolint:gosec // old npm lockfiles record SHA-1
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"

	"webagentd/internal/base/errcode"
)

// verifyArchive checks archive against the lockfile's hash, or else against artifact.integrity.
func (c *Client) verifyArchive(archive *os.File, artifact Artifact) error {
	integrity, hashSource := c.pkg.GetIntegrity(), c.pkg.LockEntry.File
	// Yarn 2 and later record, in hexadecimal, a hash of their own zip file and not of the registry's archive.
	if integrity == "" || hashSource == "yarn.lock" && !strings.HasSuffix(integrity, "=") {
		integrity, hashSource = artifact.integrity, "the registry"
	}
	for expected := range strings.FieldsSeq(strings.Trim(integrity, `"`)) {
		isEqual, err := matchesHash(archive, expected)
		if err != nil {
			return err
		}
		if !isEqual {
			return c.newHashError(hashSource)
		}
	}
	return nil
}

func (c *Client) newHashError(hashSource string) error {
	return errcode.Errorf(errcode.BackendFailed, "the archive of %s does not match the hash in %s, so it was not read",
		c.pkg.URL.Root(), hashSource).
		WithHint("check which registry your package manager's settings name")
}

// matchesHash reports whether archive has the hash expected, which is a go.sum hash or ALGORITHM-DIGEST with a
// hexadecimal or base64 digest.
func matchesHash(archive *os.File, expected string) (bool, error) {
	if strings.HasPrefix(expected, "h1:") {
		actual, err := dirhash.HashZip(archive.Name(), dirhash.Hash1)
		return err == nil && actual == expected, nil
	}
	algorithm, digest, _ := strings.Cut(expected, "-")
	newHash := map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384,
		"sha512": sha512.New}[algorithm]
	if newHash == nil {
		return false, nil
	}
	h := newHash()
	if _, err := io.Copy(h, io.NewSectionReader(archive, 0, math.MaxInt64)); err != nil {
		return false, err
	}
	sum := h.Sum(nil)
	return strings.EqualFold(digest, hex.EncodeToString(sum)) || digest == base64.StdEncoding.EncodeToString(sum), nil
}
