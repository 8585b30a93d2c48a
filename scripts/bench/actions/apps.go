package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"webagentd/internal/test/testkit"
)

const (
	adminName     = "root"
	adminPassword = "correct-horse-9"
)

type appURLs struct{ react, vue, django, table string }

// startApps starts Vite with the apps in testdata, Django's admin site, and a server for a static page with a form and
// 100 rows.
func startApps(t testkit.T) appURLs {
	viteAddr := testkit.ReserveAddr(t, testkit.EndpointIP)
	host, port, _ := net.SplitHostPort(viteAddr)
	vite := exec.Command(getBinPath("vite"), "--host", host, "--port", port)
	vite.Dir = *workDir
	testkit.StartServer(t, viteAddr, vite)

	projectDir := testkit.TempDir(t)
	djangoAddr := testkit.ReserveAddr(t, testkit.EndpointIP)
	newPythonCommand := func(args ...string) *exec.Cmd {
		command := exec.Command(filepath.Join(*workDir, "venv/bin/python"), args...)
		command.Dir = projectDir
		command.Env = append(os.Environ(), "DJANGO_SUPERUSER_PASSWORD="+adminPassword)
		return command
	}
	for _, args := range [][]string{
		{"-m", "django", "startproject", "shop", "."},
		{"manage.py", "migrate"},
		{"manage.py", "createsuperuser", "--noinput", "--username", adminName, "--email", "root@example.com"},
	} {
		if output := testkit.Run(t, newPythonCommand(args...)); output.Status != 0 {
			t.Fatalf("python %q: %s", args, output.Stderr)
		}
	}
	testkit.StartServer(t, djangoAddr, newPythonCommand("manage.py", "runserver", "--noreload", djangoAddr))

	var rows strings.Builder
	for i := range 100 {
		fmt.Fprintf(&rows, "<tr><td>%d<td>Customer %[1]d<td>Open<td><button>Edit</button>", i)
	}
	table := testkit.ServeEndpoint(
		t,
		testkit.NewStaticHandler("text/html", `<!doctype html><title>Table</title><script>let count = 0</script>
		<label>Name <input></label> <button onclick="result.textContent = 'Saved ' + ++count + ' times'">Save</button>
		<p id=result></p><table><tr><th>ID<th>Customer<th>Status<th>Actions`+rows.String()+"</table>"),
	)
	return appURLs{
		react: "http://" + viteAddr + "/react/", vue: "http://" + viteAddr + "/vue/",
		django: "http://" + djangoAddr + "/admin/", table: table,
	}
}

func getBinPath(name string) string { return filepath.Join(*workDir, "node_modules/.bin", name) }
