package doctor

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"webagentd/config"
	"webagentd/internal/install/service"
	"webagentd/ipc/api"
)

func (s Dependencies) checkConfig(context.Context) []checkResult {
	const name = "backend config"
	var results []checkResult
	hasError := false
	for _, problem := range s.Config.Problems {
		status := api.CheckWarning
		if !problem.Warning {
			status = api.CheckFailed
			hasError = true
		}
		results = append(results, newResult(name, status, "%s: %s", status, problem.Message).withFix("%s", problem.Hint))
	}
	if s.SettingsErr != nil && !hasError { // an error that no file caused, such as an invalid proxy variable
		results = append(results, newErrorResult(name, "", api.CheckFailed, s.SettingsErr))
	}
	if results == nil {
		results = newResultList(newResult(name, api.CheckOK, "ok"))
	}
	if s.Config.Trust == api.TrustIgnored {
		results = append(results,
			newResult("project", api.CheckInfo, "ignoring the settings in %s that need trust", s.Config.ProjectFile))
	}
	return results
}

func (s Dependencies) checkKeys(context.Context) []checkResult {
	const name = "keys"
	file := config.BuildCredentialsPath(s.Paths)
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o077 != 0 {
		return newResultList(
			newResult(name, api.CheckWarning, "warning: other users can read or change %s", file).withFix("set its mode to 600"),
		)
	}
	savedVariables, _ := config.ReadSavedVariables(s.Paths)
	var unsavedNames []string
	for _, variable := range s.Config.Variables {
		if variable.Source == "request" && savedVariables[variable.Name] == "" && api.IsKey(variable.Name) {
			unsavedNames = append(unsavedNames, variable.Name)
		}
	}
	if len(unsavedNames) > 0 {
		return newResultList(newResult(name, api.CheckInfo, "only this shell has %s, which an editor may not inherit",
			strings.Join(unsavedNames, ", ")).
			withFix("webagentd key import"))
	}
	return newResultList(newResult(name, api.CheckOK, "ok (%d saved)", len(savedVariables)))
}

func (s Dependencies) checkCache(context.Context) []checkResult {
	const name, fixHint = "cache", "check the free space and the owner of its directory; until then pages are read again after a restart"
	cache := s.Cache
	switch dir := filepath.Dir(cache.Path); {
	case cache.Problem != "":
		return newResultList(newResult(name, api.CheckWarning, "warning: %s: %s", cache.Path, cache.Problem).withFix(fixHint))
	case cache.MaxBytes == 0:
		return newResultList(newResult(name, api.CheckInfo, "off: cache.maxMB is 0"))
	case !canCreateIn(dir):
		return newResultList(newResult(name, api.CheckWarning, "warning: cannot write in %s", dir).withFix(fixHint))
	}
	return newResultList(newResult(name, api.CheckOK, "ok (%d pages, %.1f MB)", cache.Pages, float64(cache.Bytes)/(1<<20)))
}

// canCreateIn reports whether dir or its nearest existing ancestor is writable. The cache creates its directory on
// first use.
func canCreateIn(dir string) bool {
	info, err := os.Stat(dir)
	if os.IsNotExist(err) {
		return canCreateIn(filepath.Dir(dir))
	}
	return err == nil && info.IsDir() && unix.Access(dir, unix.W_OK) == nil
}

func (s Dependencies) checkService(ctx context.Context) []checkResult {
	const name = "service"
	manager, err := service.NewManager(s.Paths)
	switch {
	case s.Owner == api.OwnerService:
		return newResultList(newResult(name, api.CheckOK, "ok (the service manager runs the daemon)"))
	case err != nil || !manager.IsInstalled():
		return newResultList(newResult(name, api.CheckInfo,
			"none; clients start the daemon when they need it (or see `webagentd install service`)"))
	}
	if err := manager.CheckReachable(ctx); err != nil {
		return newResultList(
			newResult(name, api.CheckWarning, "warning: it is installed, but %s does not respond: %v", manager.Name(), err).
				withFix("clients start the daemon themselves meanwhile; `webagentd uninstall service` removes it"),
		)
	}
	return newResultList(
		newResult(name, api.CheckWarning, "warning: it is installed, but this daemon was not started by %s", manager.Name()).
			withFix("webagentd stop; the next command starts the service"),
	)
}
