package index

import (
	"database/sql"
	"slices"
	"strings"
	"time"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/sqlitedb"
	"webagentd/ipc/api"
)

// minValidationInterval is the minimum age of a page's CheckedAt for a successful validation to be written.
const minValidationInterval = time.Minute

// Update is the result of a request for one indexed page outside a crawl.
type Update struct {
	Key string
	// Page is the current text. It is nil if the status was 304 or IsGone is set.
	Page               *page.Page
	IsGone             bool
	ETag, LastModified string // the validators of Page; empty if unknown
	CheckedAt          time.Time
	ConnectionLog      guard.ConnectionLog
}

// Supersedes reports whether u replaces stored, a page that was last validated at checkedAt.
func (u Update) Supersedes(stored *page.Page, checkedAt time.Time) bool {
	switch {
	case u.CheckedAt.Before(checkedAt):
		return false
	case u.Page == nil:
		return u.IsGone
	case stored.Method == api.MethodHeadless && u.Page.Method != api.MethodHeadless && hasUnloadedContent(u.Page):
		return false
	}
	return u.Page.Content != stored.Content || u.Page.Title != stored.Title
}

// hasUnloadedContent reports whether p has a caveat for content that only a browser loads.
func hasUnloadedContent(p *page.Page) bool {
	return slices.ContainsFunc(p.Caveats, func(c page.Caveat) bool {
		return c.Code == page.CaveatUnopened || c.Code == page.CaveatNotLoaded
	})
}

// haveSameSource reports whether a and b were loaded by the same method and in the same format, so that a difference
// between them is a change to the site. A Markdown response has no TabTitle.
func haveSameSource(a, b *page.Page) bool {
	return a.Method == b.Method && (a.TabTitle == "") == (b.TabTitle == "")
}

// Apply writes the elements of updates whose key has a row in x, including a deleted row, and returns the new Info. It
// must not be called while a Writer is in use.
func (x *Index) Apply(updates []Update) (Info, error) {
	info, err := x.Info()
	if err != nil {
		return Info{}, err
	}
	var validations []pageValidation
	var changes []pageChange
	for _, update := range updates {
		meta, err := x.findLatestMeta(update.Key)
		if err != nil {
			return Info{}, err
		}
		if meta == nil || update.CheckedAt.Before(meta.CheckedAt) {
			continue
		}
		var stored *page.Page
		if !meta.IsDeleted && update.Page != nil {
			if stored, err = x.ReadPage(meta); err != nil {
				return Info{}, err
			}
		}
		switch {
		case meta.IsDeleted && update.Page == nil:
		case meta.IsDeleted, update.Supersedes(stored, meta.CheckedAt):
			changes = append(changes, pageChange{meta, update})
			if meta.IsDeleted || update.IsGone || haveSameSource(stored, update.Page) {
				info.ChangeCount++
			}
		case update.CheckedAt.Sub(meta.CheckedAt) < minValidationInterval:
		case update.Page == nil || update.Page.Content == stored.Content:
			validations = append(validations, pageValidation{meta.id, update.CheckedAt})
		}
	}
	if err := x.writeValidations(validations); err != nil || len(changes) == 0 {
		return info, err
	}
	return x.writeChanges(info, changes)
}

type pageValidation struct {
	pageID    int
	checkedAt time.Time
}

// writeValidations updates checked_at for each of validations. It does not update the validators, because they also
// validate the page's stored links.
func (x *Index) writeValidations(validations []pageValidation) error {
	if len(validations) == 0 {
		return nil
	}
	return sqlitedb.Transact(x.db, func(tx *sql.Tx) error {
		for _, c := range validations {
			if _, err := tx.Exec(`UPDATE pages SET checked_at = ? WHERE id = ?`, c.checkedAt.UnixMilli(), c.pageID); err != nil {
				return err
			}
		}
		return nil
	})
}

type pageChange struct {
	previous *PageMeta
	Update
}

func (x *Index) writeChanges(info Info, changes []pageChange) (Info, error) {
	w, err := x.NewWriter()
	if err != nil {
		return Info{}, err
	}
	var connections guard.ConnectionRecorder
	connections.Merge(info.ConnectionLog)
	for _, c := range changes {
		if !c.previous.IsDeleted {
			w.deletePage(c.previous)
		}
		if c.Page == nil || strings.TrimSpace(c.Page.Content) == "" || len(c.Page.Content) > MaxPageBytes {
			continue
		}
		connections.Merge(c.ConnectionLog)
		meta := PageMeta{
			Key: c.Key, URL: c.previous.URL, Title: c.Page.Title, TextHash: HashText(c.Page),
			ETag: c.ETag, LastModified: c.LastModified, CheckedAt: c.CheckedAt,
		}
		if err := w.AddPage(meta, c.Page, nil); err != nil {
			return Info{}, err
		}
	}
	info.Pages = w.PageCount()
	info.ConnectionLog = connections.Snapshot()
	return info, w.Commit(info, true)
}

// ReadUpdate returns the Update that converts meta, from an earlier read, to the page's current state. It returns the
// zero Update if the page is unchanged.
func (x *Index) ReadUpdate(meta PageMeta) (Update, error) {
	current, err := x.FindPage(meta.Key)
	switch {
	case err != nil:
		return Update{}, err
	case current == nil:
		return Update{Key: meta.Key, IsGone: true, CheckedAt: time.Now()}, nil
	case current.TextHash == meta.TextHash:
		return Update{}, nil
	}
	p, err := x.ReadPage(current)
	return Update{Key: meta.Key, Page: p, CheckedAt: current.CheckedAt}, err
}
