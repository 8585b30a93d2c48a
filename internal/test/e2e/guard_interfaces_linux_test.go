package e2e

import (
	"os/exec"
	"testing"

	"webagentd/internal/test/testkit"
)

// The addresses exist only in a new network namespace, and check never connects.
func TestGuardRefusesInterfaceAddressesAsTheyChange(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	script := `
		webagentd=$0
		trap '"$webagentd" stop >/dev/null' EXIT
		check() { for host; do
			"$webagentd" check "http://$host/" |
				sed -n '1s/[:;] .* is a / /; 1s/;.*//; 1s/: every.*//p; 1s/ address.*//p'
		done; }
		check 93.184.216.34 168.63.129.16
		ip address add 93.184.216.34/24 dev lo
		ip address add 2606:2800:220:1::5/128 dev lo
		sleep 0.02
		check 93.184.216.34 '[::ffff:93.184.216.34]' 93.184.216.35 '[2606:2800:220:1::9]' '[2606:2800:220:2::9]'
		"$webagentd" set --add network.allowRanges 2606:2800:220:1::/64 >/dev/null
		ip address del 93.184.216.34/24 dev lo
		sleep 0.02
		check 93.184.216.34 '[2606:2800:220:1::9]'`
	command := exec.Command(testkit.RequireProgram(t, "unshare"), "-rn", "sh", "-c", "ip link set lo up\n"+script, h.Binary)
	command.Dir = h.Project
	command.Env = h.Env
	output := testkit.Run(t, command)
	assertContainsAll(t, output.Stdout+output.Stderr, `allow
refuse cloud platform
refuse local interface
refuse local interface
allow
refuse local network (on-link)
allow
allow
allow local network (on-link)
`)
}
