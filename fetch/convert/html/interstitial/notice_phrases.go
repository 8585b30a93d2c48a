package interstitial

import (
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
)

// isErrorDocumentation reports whether the normalized text contains phrases that are typical of error documentation.
func isErrorDocumentation(text string) bool {
	return dom.ContainsAny(text,
		"status code", "this status", "response", "indicates", "means that", "is returned", "server returns",
		"server sends", "visitors", "clients", "the client", "a 404 ", "404 errors", "404 pages", "a 503 ",
		"configure", "occurs when", "happens when")
}

// isNotFoundTitle reports whether the normalized title is that of a 404 page. It is true for "Error 404: page not
// found", and false for "Fixing 404 errors" or "Module not found".
func isNotFoundTitle(title string) bool {
	rest := strings.Join(slices.DeleteFunc(strings.Fields(title), func(word string) bool {
		return slices.Contains([]string{
			"404", "error", "http", "oops", "whoops", "uh", "oh", "sorry", "the", "this", "that", "requested", "was",
			"fehler", "erreur",
		}, word)
	}), " ")
	if rest == "" || rest == "page" || strings.HasPrefix(rest, "not found ") {
		return strings.Contains(title, "404")
	}
	for _, subject := range [...]string{"page", "file", "document", "article", "content", "url", "post", "product"} {
		rest = strings.TrimPrefix(rest, subject+" ")
	}
	return slices.Contains([]string{
		"not found", "nothing found", "nothing here", "could not be found", "couldn t be found", "cannot be found",
		"can t be found", "does not exist", "doesn t exist", "no longer exists", "is missing",
		"seite nicht gefunden", "nicht gefunden", "introuvable", "non trouvée", "página no encontrada",
		"página não encontrada", "pagina non trovata", "pagina niet gevonden", "страница не найдена", "ページが見つかりません",
		"页面不存在", "页面未找到",
	}, rest) || dom.ContainsAny(rest, "t find page", "not find page", "t find what you") ||
		dom.HasAnyPrefix(rest, "you re looking for", "you are looking for")
}

// isNotFoundMessage reports whether the normalized text states that the requested page does not exist.
func isNotFoundMessage(text string) bool {
	return dom.ContainsAny(text,
		"re looking for", "you requested", "have requested", "tried to reach", "trying to reach", "trying to access",
		"requested url", "requested page", "this page could", "this page does", "this page can", "that page",
		"t find this", "t find the page", "t find it", "not find the page", "at this location", "been moved",
		"have moved", "back home", "back to home", "to the home", "to our home", "return home", "go home",
		"gesuchte seite", "angeforderte seite", "startseite", "vous cherchez", "vous recherchez", "page demandée",
		"que buscas", "que busca", "que você procura", "stai cercando", "на главную", "お探しの", "返回首页")
}

// isOutageTitle reports whether title occurs only on a site that is unavailable.
func isOutageTitle(title string) bool {
	return isOutageMessage(title) ||
		dom.ContainsAny(title, "be back soon", "be right back", "be back shortly", "under maintenance", "down for maintenance") ||
		slices.Contains([]string{
			"maintenance in progress", "service unavailable", "503 service unavailable", "temporarily unavailable",
			"site offline", "service temporarily unavailable", "503 service temporarily unavailable",
			"site temporarily unavailable", "site en maintenance", "maintenance en cours", "en mantenimiento",
			"sitio en mantenimiento", "em manutenção", "メンテナンス中", "系统维护中",
		}, title)
}

// isMaintenanceTitle reports whether title refers to maintenance. A documentation chapter or an announcement can also
// match.
func isMaintenanceTitle(title string) bool {
	return slices.Contains([]string{
		"maintenance", "site maintenance", "website maintenance", "system maintenance", "scheduled maintenance",
		"maintenance mode", "wartung", "wartungsarbeiten", "wartungsmodus", "технические работы",
	}, title)
}

// isOutageMessage reports whether the normalized text states that the site is currently down for maintenance.
func isOutageMessage(text string) bool {
	return strings.Contains(text, "maintenance") &&
		dom.ContainsAny(text,
			"is down for", "re down for", "currently down", "temporarily down", "currently under", "site is under",
			"re undergoing", "currently performing", "currently offline", "is offline for", "briefly unavailable",
			"currently unavailable", "temporarily unavailable")
}

func isRetryLaterMessage(text string) bool {
	return isOutageMessage(text) ||
		dom.ContainsAny(text,
			"be back", "be right back", "back online", "back shortly", "check back", "come back", "try again later",
			"please try again", "at the moment", "right now", "your patience", "temporarily unable", "in kürze",
			"später", "bald wieder", "bientôt", "plus tard", "más tarde", "pronto", "em breve")
}
