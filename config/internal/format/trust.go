package format

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"

	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

const trustVersion = 1

// trustRecord is the stored trust decision for one project.
type trustRecord struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// Decisions maps a settings digest to its decision. It has one entry, or two while the user's own edit is being
	// written.
	Decisions map[string]api.Trust `json:"decisions"`
}

func BuildTrustFilePath(p paths.Paths, project string) string {
	return filepath.Join(p.State, "trust", computeHexDigest([]byte(project))[:32]+".json")
}

func computeHexDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// FilterSensitive returns the values that need the user's trust.
func (v Values) FilterSensitive() Values {
	return v.filterFields(func(f Field) bool { return !f.NeedsNoTrust })
}

// ComputeDigest hashes the sensitive values, independently of layout, order and comments. It returns "" if there are none.
func (v Values) ComputeDigest() string {
	sensitiveValues := v.FilterSensitive()
	if len(sensitiveValues) == 0 {
		return ""
	}
	text, _ := json.Marshal(sensitiveValues) // cannot fail for strings, numbers and booleans
	return computeHexDigest(text)
}

// LookupDecision returns the stored decision for project and digest. It returns TrustUndecided if the record is
// unreadable.
func LookupDecision(p paths.Paths, project, digest string) api.Trust {
	if digest == "" {
		return api.TrustNotNeeded
	}
	var record trustRecord
	data, err := ReadFile(BuildTrustFilePath(p, project))
	if err == nil && json.Unmarshal(data, &record) == nil && record.Version == trustVersion && record.Project == project {
		if decision := record.Decisions[digest]; decision == api.TrustGranted || decision == api.TrustIgnored {
			return decision
		}
	}
	return api.TrustUndecided
}

func SaveDecisions(p paths.Paths, project string, decisions map[string]api.Trust) error {
	_, err := jsonedit.Rewrite(BuildTrustFilePath(p, project), 0o600, func([]byte) ([]byte, error) {
		return json.MarshalIndent(trustRecord{trustVersion, project, decisions}, "", "  ")
	})
	return err
}

// FilterByTrust returns the values of a project's file that apply under decision.
func (v Values) FilterByTrust(decision api.Trust) Values {
	return v.filterFields(func(f Field) bool { return f.NeedsNoTrust || decision == api.TrustGranted && f.UserOnlyReason == "" })
}
