package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"webagentd/fetch/page"
)

const maxListedReleases = 30

type gitHubRelease struct {
	Name, Body  string
	Tag         string `json:"tag_name"`
	HTMLURL     string `json:"html_url"`
	PublishedAt string `json:"published_at"`
	Prerelease  bool
	Author      gitHubAccount
	Assets      []releaseAsset
}

type releaseAsset struct {
	Name        string
	Size        int64
	DownloadURL string `json:"browser_download_url"`
}

// readRelease reads the release that selector, "latest" or "tag/NAME", refers to.
func (c *gitHubClient) readRelease(ctx context.Context, repo repository, selector string) (*page.Page, error) {
	var r gitHubRelease
	err := c.getJSON(ctx, repo.apiURL("/releases/"+strings.Replace(selector, "tag/", "tags/", 1)), &r)
	if errors.Is(err, errNotFound) && selector != "latest" {
		return nil, c.newFallbackError("has no release for this tag") // a tag without a release still has a web page
	}
	if err != nil {
		return nil, err
	}
	var w pageWriter
	w.writeRelease(r)
	if len(r.Assets) > 0 {
		w.writeTextHeading(sectionLevel, "Assets")
		writeList(&w, r.Assets, func(asset releaseAsset) {
			w.writeTextLink(asset.Name, asset.DownloadURL)
			w.writeText(fmt.Sprintf(" (%d bytes)", asset.Size))
		})
	}
	title := string(repo) + " release " + cmp.Or(r.Name, r.Tag)
	return w.BuildPage(page.Page{URL: r.HTMLURL, Title: title, Author: r.Author.Login, Date: formatDate(r.PublishedAt)}), nil
}

func (c *gitHubClient) readReleases(ctx context.Context, repo repository) (*page.Page, error) {
	var releases []gitHubRelease
	if err := c.getJSON(ctx, repo.apiURL(fmt.Sprint("/releases?per_page=", maxListedReleases)), &releases); err != nil {
		return nil, err
	}
	var w pageWriter
	if len(releases) == 0 {
		w.writeTextParagraph("This repository has no releases.")
	}
	for _, r := range releases {
		w.writeTextHeading(sectionLevel, cmp.Or(r.Name, r.Tag), r.Tag)
		w.writeRelease(r)
	}
	if len(releases) >= maxListedReleases {
		c.addCaveat("only the newest %d releases are shown; an older one is at https://github.com/%s/releases/tag/TAG",
			len(releases), repo)
	}
	return w.BuildPage(page.Page{Title: string(repo) + " releases"}), nil
}

// writeRelease writes r's metadata and notes.
func (w *pageWriter) writeRelease(r gitHubRelease) {
	w.writeTextParagraph(joinFields(
		formatField("Tag", r.Tag), formatField("Published", formatDate(r.PublishedAt)),
		formatIf(r.Prerelease, "pre-release"),
	))
	w.writeNestedMarkdown(r.Body, nil)
}
