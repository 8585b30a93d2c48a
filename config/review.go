package config

import (
	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

// Review lists the changes that a project's file would make, for the user's trust decision.
type Review struct {
	File    string    `json:"file"`
	Trust   api.Trust `json:"trust"`
	Changes []Change  `json:"changes"`

	project, digest string
}

// Change is one setting's value without and with the project's file. Secrets are masked.
type Change struct {
	Path     string `json:"path"`
	OldValue string `json:"from,omitempty"` // empty if the setting is unset
	NewValue string `json:"to,omitempty"`
	Risk     string `json:"risk,omitempty"`
}

// Review returns the settings that the project's file sets, clears or drops and that need the user's trust.
func (s *Snapshot) Review() (*Review, error) {
	if s.project == nil {
		return nil, errcode.Errorf(errcode.InvalidRequest, "there is no project file in %s or above it", s.dir).
			WithHint("run this in the project's directory, or give it with --project")
	}
	if s.requestErr != nil && s.requestErr.Code == errcode.InvalidConfig {
		return nil, s.requestErr
	}
	review := &Review{File: s.projectFile, Trust: s.trust, Changes: []Change{}, project: s.dir, digest: s.project.digest}
	valuesWithoutProject := s.mergeWithTrust(api.TrustIgnored)
	valuesWithProject := s.mergeWithTrust(api.TrustGranted)
	sensitiveValues := s.projectLayer.Values.FilterSensitive()
	for _, f := range format.ListFields() {
		previousValue := valuesWithoutProject.GetValue(f.Path)
		to := valuesWithProject.GetValue(f.Path)
		projectValue, isSet := sensitiveValues[f.Path]
		switch {
		case f.Path == format.PathCleared && isSet:
			to = format.ShortenPaths(projectValue.([]string))
		case f.UserOnlyReason != "" && isSet:
			to = projectValue
		case !isSet && format.AreValuesEqual(previousValue, to):
			continue
		}
		change := Change{Path: format.ShortenPath(f.Path), OldValue: f.FormatValue(previousValue), NewValue: f.FormatValue(to)}
		if !format.AreValuesEqual(previousValue, to) && (to != nil || f.Path == format.PathProxyURL) {
			change.Risk = f.RiskDescription
		}
		review.Changes = append(review.Changes, change)
	}
	return review, nil
}

// Decide stores decision for the reviewed settings, even if the file has changed since the review. TrustUndecided
// revokes an earlier decision. The decision is in effect when Decide returns.
func (r *Review) Decide(p paths.Paths, decision api.Trust) error {
	defer AwaitRecheck()
	r.Trust = decision
	return format.SaveDecisions(p, r.project, map[string]api.Trust{r.digest: decision})
}
