package openapi

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
)

// Viewer describes the spec of a Swagger UI, Redoc, Scalar, RapiDoc or Stoplight Elements page. Its URLs are
// unresolved, and relative to BaseHref.
type Viewer struct {
	InlineSpec []byte   // the source of an embedded spec
	SpecURLs   []string // the URLs of specs; the first is the default
	ConfigURLs []string // the URLs of scripts and configuration files, which take precedence over SpecURLs
	BaseHref   string   // the href of the page's base element
	IsRendered bool     // set if the page's text is the rendered spec
}

// maxViewerURLs is the maximum length of Viewer.SpecURLs and Viewer.ConfigURLs.
const maxViewerURLs = 50

var (
	viewerElementNames = []string{"redoc", "rapi-doc", "rapi-doc-mini", "elements-api"}
	// viewerIdentifiers are parts of the identifiers with which an inline script initializes a viewer.
	viewerIdentifiers = []string{"SwaggerUI", "Redoc.", "__redoc_state", "ApiReference", "loadSpec("}
)

func (v *Viewer) addSpecURL(specURL string) {
	if specURL != "" && len(v.SpecURLs) < maxViewerURLs && !slices.Contains(v.SpecURLs, specURL) {
		v.SpecURLs = append(v.SpecURLs, specURL)
	}
}

// FindViewer returns nil unless d has the elements or scripts of a viewer, and a spec or its URL. pageURL may be nil.
func FindViewer(d *dom.Document, pageURL *url.URL) *Viewer {
	v := &Viewer{BaseHref: d.Meta["base"]}
	for i := range d.Nodes {
		if n := &d.Nodes[i]; n.Tag == 0 && !n.IsText() && slices.Contains(viewerElementNames, n.Data) {
			v.addSpecURL(n.FirstAttribute("spec-url", "apidescriptionurl"))
		}
	}
	isSwaggerUI := d.NodesByID["swagger-ui"] != nil
	for _, script := range d.Scripts {
		isSwaggerUI = isSwaggerUI || containsAny(script.Tag, "swagger-ui-bundle")
		v.readScriptElement(script)
	}
	switch {
	case !isSwaggerUI:
	case pageURL != nil && pageURL.Query().Get("url") != "":
		v = &Viewer{SpecURLs: []string{pageURL.Query().Get("url")}}
	case v.IsEmpty():
		v.ConfigURLs = listInitializerURLs(d.Scripts)
	}
	if v.IsEmpty() {
		return nil
	}
	v.IsRendered = d.Body.Find(func(n *dom.Node) bool { return dom.ContainsAny(n.Class, "redoc-wrap", "opblock") }) != nil
	return v
}

// IsEmpty reports whether v has no spec and no URL.
func (v *Viewer) IsEmpty() bool { return len(v.InlineSpec)+len(v.SpecURLs)+len(v.ConfigURLs) == 0 }

// readScriptElement adds to v the spec or the URLs that script passes to a viewer.
func (v *Viewer) readScriptElement(script dom.Script) {
	id := ""
	if containsAny(script.Tag, "api-reference", "swagger-") {
		id = script.Attribute("id")
	}
	switch {
	case id == "api-reference": // the script element of Scalar
		v.addSpecURL(script.Attribute("data-url"))
		v.ReadScript(script.Attribute("data-configuration"))
		if IsSpec(script.Body) {
			v.InlineSpec = bytes.Clone(script.Body)
		}
	case id == "swagger-data", id == "swagger-settings", !script.IsJSON() && containsAny(script.Body, viewerIdentifiers...):
		v.ReadScript(string(script.Body))
	}
}

// listInitializerURLs returns the URLs of those of scripts that may initialize Swagger UI, up to maxViewerURLs.
func listInitializerURLs(scripts []dom.Script) (urls []string) {
	for _, script := range scripts {
		if scriptURL := script.Attribute("src"); isInitializerScript(scriptURL) && len(urls) < maxViewerURLs {
			urls = append(urls, scriptURL)
		}
	}
	return urls
}

// isInitializerScript reports whether scriptURL refers to the script that initializes Swagger UI, and not to the library.
func isInitializerScript(scriptURL string) bool {
	scriptURL, _, _ = strings.Cut(scriptURL, "?")
	name := strings.ToLower(path.Base(scriptURL))
	return name == "index.js" || containsAny([]byte(name), "init", "config")
}

func containsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}
