package sandbox

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"webagentd/guard"
	"webagentd/internal/base/textutil"
	"webagentd/internal/sandbox/gateway"
)

const maxSummarizedRefusals = 10

// ruleAllowSocketFlag is the Rule of a refusal whose Endpoint is the path of a Unix socket.
const ruleAllowSocketFlag guard.Rule = "--allow-socket"

// SummarizeRefusals returns one line that lists the endpoints in refusals and the commands that allow them.
func SummarizeRefusals(refusals []gateway.Refusal) string {
	listedRefusals := refusals[:min(len(refusals), maxSummarizedRefusals)]
	var endpoints []string
	argumentsByRule := map[guard.Rule][]string{}
	for _, refusal := range listedRefusals {
		endpoints = append(endpoints, refusal.Endpoint)
		argument := refusal.Endpoint
		if refusal.Rule != guard.RuleAllowHosts && refusal.Rule != ruleAllowSocketFlag {
			argument, _, _ = net.SplitHostPort(refusal.Endpoint)
		}
		// The host name is untrusted, and the user may paste this line into a shell.
		argument = textutil.QuoteShellWord(argument)
		if !slices.Contains(argumentsByRule[refusal.Rule], argument) && !strings.HasPrefix(refusal.Endpoint, "-") {
			argumentsByRule[refusal.Rule] = append(argumentsByRule[refusal.Rule], argument)
		}
	}
	line := "the guard refused " + strings.Join(endpoints, ", ")
	if len(refusals) > len(listedRefusals) {
		line += " and more (see: webagentd log --refused)"
	}
	for _, allowCommand := range []struct {
		rule              guard.Rule
		format, separator string
	}{
		{guard.RuleOnlyHostFlag, "to allow, add: --only-host %s", " --only-host "},
		{ruleAllowSocketFlag, "to allow, add: --allow-socket %s", " --allow-socket "},
		{guard.RuleDenyHosts, "to allow, remove the entry for %s from backends.network.denyHosts", ", "},
		{guard.RuleOnlyHosts, "to allow, run: webagentd set --add backends.network.onlyHosts %s", " "},
		{guard.RuleAllowHosts, "to allow, run: webagentd set --add backends.network.allowHosts %s", " "},
	} {
		if arguments := argumentsByRule[allowCommand.rule]; len(arguments) > 0 {
			line += "; " + fmt.Sprintf(allowCommand.format, strings.Join(arguments, allowCommand.separator))
		}
	}
	return textutil.SanitizeLine(line)
}
