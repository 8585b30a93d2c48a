package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// keyDigestBytes is the length to which the digests in Key and RouteKey are truncated.
const keyDigestBytes = 12

// Policy returns the policy that g was created with. Callers must not modify its slices.
func (g *Guard) Policy() Policy { return g.policy }

// ComputeKey returns the Key of a Guard with g's route and policy. It returns an error if policy is invalid.
func (g *Guard) ComputeKey(policy Policy) (string, error) {
	compiled, err := policy.compile()
	if err != nil {
		return "", err
	}
	return computePolicyKey(g.route.Key(), *compiled), nil
}

// computePolicyKey returns the digest of route and r. The digest is stored, so the hashed text must not change.
func computePolicyKey(route string, r compiledPolicy) string {
	denyText, onlyHostsText := "guard.patterns(nil)", "[]guard.patterns(nil)"
	if r.denyPatterns != nil {
		denyText = r.denyPatterns.formatForKey()
	}
	if r.onlyHostLayers != nil {
		var layerTexts []string
		for _, list := range r.onlyHostLayers {
			layerTexts = append(layerTexts, list.formatForKey())
		}
		onlyHostsText = "[]guard.patterns{" + strings.Join(layerTexts, ", ") + "}"
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s %s %s %t",
		route, r.allowRanges, r.allowPatterns.formatForKey(), denyText, onlyHostsText, r.dnsServers, r.trustProxyDNS))
	return hex.EncodeToString(sum[:keyDigestBytes])
}

func (list hostPatternList) formatForKey() string {
	var entries []string
	for _, p := range list {
		entries = append(entries, fmt.Sprintf("guard.pattern{key:%q, wildcard:%t, port:%#x}", p.key, p.isWildcard, p.port))
	}
	return "guard.patterns{" + strings.Join(entries, ", ") + "}"
}
