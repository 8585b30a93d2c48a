package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"

	"webagentd/fetch/page"
)

// gitLabItem is an issue or a merge request.
type gitLabItem struct {
	Title, Description, State string
	CreatedAt                 string `json:"created_at"`
	MergedAt                  string `json:"merged_at"`
	SourceBranch              string `json:"source_branch"`
	TargetBranch              string `json:"target_branch"`
	NoteCount                 *int   `json:"user_notes_count"`
	Draft                     bool
	Author                    struct{ Username string }
	Labels                    []string
}

func (item gitLabItem) toThread() *issueThread {
	t := &issueThread{
		Title: item.Title, Body: item.Description, State: item.State, CreatedAt: item.CreatedAt, MergedAt: item.MergedAt,
		Draft: item.Draft, User: gitHubAccount{item.Author.Username},
	}
	t.Head.Ref = item.SourceBranch
	t.Base.Ref = item.TargetBranch
	for _, name := range item.Labels {
		t.Labels = append(t.Labels, threadLabel{name})
	}
	return t
}

// gitLabNote is a comment, or a system event such as a label change.
type gitLabNote struct {
	ID        json.RawMessage // a number in the REST API, and a string that ends with that number in GraphQL
	Body      string
	System    bool
	CreatedAt string `json:"created_at"`
	Author    struct{ Username string }
	Position  struct {
		NewPath string `json:"new_path"`
		NewLine int    `json:"new_line"`
		OldLine int    `json:"old_line"`
	}
}

func (n gitLabNote) toComment() threadComment {
	id, _ := strconv.ParseInt(path.Base(strings.Trim(string(n.ID), `"`)), 10, 64) // used only as an anchor
	return threadComment{
		ID: id, Body: n.Body, User: gitHubAccount{n.Author.Username}, CreatedAt: n.CreatedAt,
		Path: n.Position.NewPath, Line: n.Position.NewLine, OriginalLine: n.Position.OldLine,
	}
}

func (g *gitLabURL) readThread(ctx context.Context, s *apiSession, item gitLabItem) (*page.Page, error) {
	var notes []gitLabNote
	var files []changedFile
	err := runConcurrently(ctx,
		func(ctx context.Context) (err error) {
			if item.NoteCount == nil || *item.NoteCount > 0 {
				notes, err = g.listNotes(ctx, s)
			}
			return convertFallbackToCaveat(s, "comments", err)
		},
		func(ctx context.Context) (err error) {
			if g.kind == mergeRequestsKind {
				files, err = g.listChangedFiles(ctx, s)
			}
			return convertFallbackToCaveat(s, "changed files", err)
		},
	)
	if err != nil {
		return nil, err
	}
	number := g.remainingPath[0]
	name := "Issue " + g.projectName() + "#" + number
	if g.kind == mergeRequestsKind {
		name = "Merge request " + g.projectName() + "!" + number
	}
	t := item.toThread()
	withDiff := len(g.remainingPath) == 2
	var w pageWriter
	w.writeThreadStart(t, name)
	if withDiff {
		w.writeDiff(files)
	}
	for _, note := range notes {
		if !note.System {
			c := note.toComment()
			w.writeComment(c, "commented"+formatIf(c.Path != "", " at "+c.formatLocation()), "note_")
		}
	}
	if !withDiff {
		w.writeChangedFiles(files, g.origin.JoinPath(g.project, "-", g.kind, number, "diffs").String())
	}
	return w.newThreadPage(t), nil
}

// convertFallbackToCaveat replaces a FallbackError with a caveat that the list called noun is incomplete. A download of
// the web page would not have that list either, because a script loads it.
func convertFallbackToCaveat(s *apiSession, noun string, err error) error {
	if !errors.As(err, new(*FallbackError)) {
		return err
	}
	s.addCaveat("GitLab's API did not return all of the %s; render always may show them%s",
		noun, formatIf(s.accessHint != "", "; "+s.accessHint))
	return nil
}

// listNotes returns g's notes; with an error, the list is partial. The REST route requires a token even for a public
// project, so an unauthenticated session s tries GraphQL first.
func (g *gitLabURL) listNotes(ctx context.Context, s *apiSession) ([]gitLabNote, error) {
	first := g.listNotesByGraphQL
	second := g.listNotesByREST
	if s.Authenticated {
		first, second = second, first
	}
	notes, err := first(ctx, s)
	if len(notes) == 0 && errors.As(err, new(*FallbackError)) {
		return second(ctx, s)
	}
	return notes, err
}

func (g *gitLabURL) listNotesByREST(ctx context.Context, s *apiSession) ([]gitLabNote, error) {
	address := g.origin.String() + g.apiPath(g.kind+"/"+g.remainingPath[0]+"/notes?sort=asc&per_page=100")
	return listAll[gitLabNote](ctx, s, s.get, address, "comments")
}

// notesQuery aliases its fields to their names in the REST API.
const notesQuery = `query($project: ID!, $iid: String!, $after: String) { project(fullPath: $project) { %s(iid: $iid) {
notes(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { id body system created_at: createdAt
author { username } position { new_path: newPath new_line: newLine old_line: oldLine } } } } } }`

// notesConnection is one page of the result of notesQuery.
type notesConnection struct {
	Nodes    []gitLabNote
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

func (g *gitLabURL) listNotesByGraphQL(ctx context.Context, s *apiSession) ([]gitLabNote, error) {
	field := "issue"
	if g.kind == mergeRequestsKind {
		field = "mergeRequest"
	}
	variables := map[string]string{"project": g.projectName(), "iid": g.remainingPath[0]}
	var notes []gitLabNote
	totalBytes := 0
	for pageIndex := 0; pageIndex < maxListPages && totalBytes < maxResponseBytes; pageIndex++ {
		query, _ := json.Marshal(map[string]any{"query": fmt.Sprintf(notesQuery, field), "variables": variables})
		resp, err := s.callAPI(ctx, g.origin.String()+"/api/graphql", query)
		if err != nil {
			return notes, err
		}
		var body struct {
			Data struct {
				Project struct {
					Issue, MergeRequest struct{ Notes notesConnection }
				}
			}
		}
		err = s.decodeResponse(resp.body, &body)
		connection := body.Data.Project.Issue.Notes
		if g.kind == mergeRequestsKind {
			connection = body.Data.Project.MergeRequest.Notes
		}
		if err != nil || resp.status != http.StatusOK || connection.Nodes == nil {
			return notes, s.newMalformedError()
		}
		notes = append(notes, connection.Nodes...)
		totalBytes += len(resp.body)
		if !connection.PageInfo.HasNextPage {
			return notes, nil
		}
		variables["after"] = connection.PageInfo.EndCursor
	}
	s.addCaveat("only the first %d comments are shown", len(notes))
	return notes, nil
}

type gitLabDiff struct {
	Diff      string
	NewPath   string `json:"new_path"`
	OldPath   string `json:"old_path"`
	IsAdded   bool   `json:"new_file"`
	IsRenamed bool   `json:"renamed_file"`
	IsRemoved bool   `json:"deleted_file"`
}

func (d gitLabDiff) toChangedFile() changedFile {
	_, hunks, _ := strings.Cut(d.Diff, "@@")
	file := changedFile{
		Filename: cmp.Or(d.NewPath, d.OldPath), Status: "modified", Patch: d.Diff,
		Additions: strings.Count(hunks, "\n+"), Deletions: strings.Count(hunks, "\n-"),
	}
	switch {
	case d.IsAdded:
		file.Status = "added"
	case d.IsRemoved:
		file.Status = "removed"
	case d.IsRenamed:
		file.Status = "renamed"
		file.PreviousFilename = d.OldPath
	}
	return file
}

func (g *gitLabURL) listChangedFiles(ctx context.Context, s *apiSession) ([]changedFile, error) {
	// Some GitLab versions fail if per_page is above 30.
	address := g.origin.String() + g.apiPath(g.kind+"/"+g.remainingPath[0]+"/diffs?per_page=30")
	diffs, err := listAll[gitLabDiff](ctx, s, s.get, address, "changed files")
	var files []changedFile
	for _, diff := range diffs {
		files = append(files, diff.toChangedFile())
	}
	return files, err
}
