// Package action recognizes links that change state on the server when they are requested, such as sign-out and
// delete links. A client that sends the user's credential must not follow them.
package action

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/terms"
)

const (
	// maxCommandWords is the maximum word count of a phrase that isCommand classifies by its first or last word.
	maxCommandWords = 3
	// maxSignOutLabelWords is the maximum word count of a sign-out link's text, including a user name.
	maxSignOutLabelWords = 5
)

var (
	// signOutPhrases are lowercase and have no separators.
	signOutPhrases = terms.NewLazySet(`logout logoff signout signoff endsession abmelden abmeldung ausloggen déconnexion
		deconnexion déconnecter deconnecter sedéconnecter cerrarsesión cerrarsesion salir sair terminarsessão esci
		disconnetti uitloggen afmelden loggaut loggut logud wyloguj odhlásit kirjauduulos çıkış выйти выход вийти
		ログアウト サインアウト 退出 退出登录 注销 登出 로그아웃`)
	actionVerbs = terms.NewLazySet(`delete del destroy remove erase purge wipe trash discard drop clear flush reset revoke cancel
		terminate kill stop restart reboot shutdown disable enable deactivate activate disconnect unlink subscribe
		unsubscribe optout follow unfollow watch unwatch star unstar like unlike vote upvote downvote approve reject
		accept decline confirm dismiss ban unban block unblock lock unlock unarchive publish unpublish revert rollback
		restore undelete toggle mark leave join resend regenerate impersonate
		löschen loeschen entfernen abbestellen kündigen supprimer désabonner eliminar borrar excluir elimina
		verwijderen удалить 削除 删除 삭제`)
	// ambiguousVerbs are also common nouns or adjectives, as in "code-block" and "watch-mode". isCommand matches them
	// only as a single word, or before a pronoun or an ID.
	ambiguousVerbs = terms.NewLazySet(`del drop clear flush stop follow watch star like accept block lock mark join toggle
		publish restore trash enable activate rollback`)
	// objectWords are the pronouns and adverbs that follow the verb in a command: "Delete this", "Cancel my plan".
	objectWords = terms.NewLazySet(`this my me all as now it`)
	// titleWords occur in titles and not in commands: "Delete a branch", "How to delete".
	titleWords = terms.NewLazySet(`a an how to your and or vs of in with`)
	// verbParameters are query parameters whose value names an operation.
	verbParameters = terms.NewLazySet(`action act do op operation cmd command task method mode event func function`)
)

// IsLikelyAction reports whether the path or query of u, or the text or markup of link, suggests that a request for u
// changes state. link is the zero value for a URL from a sitemap or a redirect.
func IsLikelyAction(u *url.URL, link page.Link) bool {
	return link.HasActionMarkup || isActionPath(u.Path) || isActionPath(u.Fragment) || isActionQuery(u) ||
		isActionLabel(link.Text)
}

func isActionPath(urlPath string) bool {
	for segment := range strings.SplitSeq(urlPath, "/") {
		if isCommand(splitWords(segment)) || isCommand(splitWords(strings.TrimSuffix(segment, path.Ext(segment)))) {
			return true
		}
	}
	return false
}

func isActionQuery(u *url.URL) bool {
	if u.RawQuery == "" {
		return false
	}
	for parameter := range strings.FieldsFuncSeq(u.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		parameter, _ = url.QueryUnescape(parameter) // an invalid escape yields "", which matches nothing
		name, value, _ := strings.Cut(parameter, "=")
		nameWords := splitWords(name)
		if isCommand(nameWords) || isCSRFToken(nameWords) || containsSignOut(splitWords(value)) {
			return true
		}
		if verbParameters()[strings.Join(nameWords, "")] && isCommand(splitWords(value)) {
			return true
		}
	}
	return false
}

// isCSRFToken reports whether nameWords, the words of a query parameter's name, denote a CSRF token.
func isCSRFToken(nameWords []string) bool {
	name := strings.Join(nameWords, "")
	markers := []string{"csrf", "xsrf", "nonce", "sesskey", "sectok", "atltoken", "authenticitytoken"}
	return slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(name, marker) })
}

func isActionLabel(text string) bool {
	words := splitWords(text)
	if len(words) <= maxSignOutLabelWords && containsSignOut(words) {
		return true
	}
	return len(words) > 0 && actionVerbs()[words[0]] && isCommand(words)
}

// isCommand reports whether words are a sign-out phrase, or a short phrase that starts or ends with one of actionVerbs.
func isCommand(words []string) bool {
	if len(words) == 0 || containsSignOut(words) {
		return len(words) > 0
	}
	first := words[0]
	last := words[len(words)-1]
	if len(words) == 1 {
		return actionVerbs()[first]
	}
	if actionVerbs()[first] && (objectWords()[words[1]] || unicode.IsDigit([]rune(words[1])[0])) {
		return true
	}
	if len(words) > maxCommandWords || slices.ContainsFunc(words, func(word string) bool { return titleWords()[word] }) {
		return false
	}
	return isUnambiguousVerb(first) || isUnambiguousVerb(last) || actionVerbs()[strings.Join(words, "")]
}

func isUnambiguousVerb(word string) bool { return actionVerbs()[word] && !ambiguousVerbs()[word] }

// containsSignOut reports whether one element of words, or two adjacent ones, are in signOutPhrases.
func containsSignOut(words []string) bool {
	for i, word := range words {
		if signOutPhrases()[word] || strings.HasSuffix(word, "logout") || i > 0 && signOutPhrases()[words[i-1]+word] {
			return true
		}
	}
	return false
}

// splitWords splits text at punctuation and at camelCase boundaries, and lowercases the words.
func splitWords(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// FormatCaveats returns the caveat that reports skippedURLs, the action links that were not followed, or nil if there
// are none.
func FormatCaveats(skippedURLs []string) []string {
	if len(skippedURLs) == 0 {
		return nil
	}
	return []string{FormatExample(SkippedLabel, weburl.Redact(skippedURLs[0]), len(skippedURLs))}
}

// FormatExample returns a caveat with label for count skipped URLs, of which it shows only exampleURL.
func FormatExample(label, exampleURL string, count int) string {
	const maxURLChars = 200
	text := label + ": " + textutil.Truncate(exampleURL, maxURLChars)
	if count > 1 {
		text += fmt.Sprintf(" and %d more", count-1)
	}
	return text
}

// SkippedLabel is the prefix of the caveat that lists skipped action links.
const SkippedLabel = "Skipped while signed in, because the link may perform an action"
