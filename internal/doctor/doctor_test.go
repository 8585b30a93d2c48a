package doctor

import (
	"testing"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// A test cannot make the system resolver fail, so this test passes constructed results to attributeToRootCause.
func TestResolverFailureIsReportedOnce(t *testing.T) {
	dnsErr := errcode.Errorf(errcode.DNSFailed, "cannot resolve").WithHint("go online")
	for _, c := range []struct {
		dnsResult       checkResult
		expectedDNS     api.CheckStatus
		expectedBackend api.CheckStatus
	}{
		{newErrorResult(dnsCheckName, "", api.CheckWarning, dnsErr), api.CheckFailed, api.CheckSkipped},
		{newResult(dnsCheckName, api.CheckOK, "ok"), api.CheckOK, api.CheckFailed}, // only the backend's host name is wrong
	} {
		results := []checkResult{
			c.dnsResult,
			newErrorResult(searchCheckName, "exa", api.CheckFailed, backend.Classify(dnsErr).ToAPIError("exa")),
		}
		attributeToRootCause(results, dnsCheckName, errcode.DNSFailed, "DNS")
		if results[0].Status != c.expectedDNS || results[1].Status != c.expectedBackend {
			t.Errorf("got %+v", results)
		}
	}
}
