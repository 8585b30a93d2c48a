package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

func newCacheCommands(a *app) []*cobra.Command {
	showCache := func(command *cobra.Command, _ []string) error {
		return callAndPrint(command.Context(), a, api.Cache, a.buildCommonFields(), describeCache)
	}
	clearCache := func(command *cobra.Command, _ []string) error {
		return callAndPrint(command.Context(), a, api.ClearCache, a.buildCommonFields(),
			func(clearedStatus *api.CacheStatus) string {
				return fmt.Sprintf("cleared the cache (pages: %d, size: %s)", clearedStatus.Pages,
					textutil.FormatByteSize(clearedStatus.Bytes))
			})
	}
	command := &cobra.Command{
		Use:     "cache",
		Short:   "Show or clear the page cache",
		Example: "  webagentd cache\n  webagentd cache clear\n  webagentd set cache.maxMB 100",
		Args:    cobra.NoArgs,
		RunE:    showCache,
	}
	command.AddCommand(&cobra.Command{
		Use:     "clear",
		Short:   "Delete the cached pages and downloaded packages; site indexes are kept",
		Example: "  webagentd cache clear",
		Args:    cobra.NoArgs,
		RunE:    clearCache,
	})
	return []*cobra.Command{command}
}

func describeCache(status *api.CacheStatus) string {
	text := fmt.Sprintf("pages: %d\n", status.Pages)
	if status.MaxBytes == 0 {
		text += "size: nothing on disk, because cache.maxMB is 0\n"
	} else {
		text += fmt.Sprintf("size: %s of %s\nfile: %s\n", textutil.FormatByteSize(status.Bytes),
			textutil.FormatByteSize(status.MaxBytes), status.Path)
	}
	text += fmt.Sprintf("hits: %d of %d fetches since the daemon started\n", status.Hits, status.Hits+status.Misses)
	if status.Problem != "" {
		text += "problem: " + status.Problem + "\n"
	}
	return text
}
