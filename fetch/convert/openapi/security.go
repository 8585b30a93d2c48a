package openapi

import (
	"cmp"
	"strings"

	"webagentd/fetch/page"
)

func (s *specConverter) getSecuritySchemes() *value {
	return cmp.Or(s.root.getMember("components").getMember("securitySchemes"), s.root.getMember("securityDefinitions"))
}

func (s *specConverter) writeSecuritySchemes() {
	b := s.newListBuilder(0, page.MaxBytes)
	b.startList("")
	for name, scheme := range s.getSecuritySchemes().iterateMembers() {
		scheme = s.resolveObject(scheme)
		b.addItem(0, joinAnnotations(s.formatCode(name), s.describeScheme(scheme)), scheme.getString("description"))
		b.addOAuthFlows(scheme)
	}
	if b.estimatedBytes > 0 {
		s.writeHeading(2, "Authentication")
		s.writeLists(b.lists...)
	}
}

// describeScheme returns, as inline Markdown, how the credential of scheme is sent.
func (s *specConverter) describeScheme(scheme *value) string {
	switch kind := scheme.getString("type"); kind {
	case "apiKey":
		return "API key in the " + s.formatText(scheme.getString("in")) + " " + s.formatCode(scheme.getString("name"))
	case "http":
		return s.formatText("HTTP " + scheme.getString("scheme") + " " + scheme.getString("bearerFormat"))
	case "basic":
		return "HTTP basic"
	case "oauth2":
		return "OAuth 2"
	case "openIdConnect":
		return "OpenID Connect at " + s.formatCode(s.formatURL(scheme.getString("openIdConnectUrl")))
	default:
		return s.formatText(kind)
	}
}

// addOAuthFlows adds the URLs and scopes of each OAuth flow of scheme.
func (b *listBuilder) addOAuthFlows(scheme *value) {
	flows := scheme.getMember("flows")
	if name := scheme.getString("flow"); name != "" { // in OpenAPI 2, a scheme has the fields of its only flow
		flows = &value{kind: mappingKind, keys: []string{name}, items: []*value{scheme}}
	}
	for name, flow := range flows.iterateMembers() {
		var urls []string
		for _, key := range []string{"authorizationUrl", "tokenUrl", "refreshUrl"} {
			if url := flow.getString(key); url != "" {
				urls = append(urls, key+" "+b.formatCode(url))
			}
		}
		b.addItem(1, joinAnnotations(b.formatText(name+" flow"), urls...), "")
		for scope, description := range flow.getMember("scopes").iterateMembers() {
			if b.isOverLimit() {
				return
			}
			b.addItem(2, "scope "+b.formatCode(scope), description.String())
		}
	}
}

// describeSecurity returns the credentials that operation requires as inline Markdown, or "" if the spec defines none.
func (s *specConverter) describeSecurity(operation *value) string {
	requirements := cmp.Or(operation.getMember("security"), s.root.getMember("security"))
	if requirements == nil {
		return ""
	}
	var alternatives []string
	for _, requirement := range requirements.getListItems() {
		var credentials []string
		for name, scopes := range requirement.iterateMembers() {
			annotations := []string{s.describeScheme(s.resolveObject(s.getSecuritySchemes().getMember(name)))}
			for _, scope := range scopes.toStrings() {
				if s.consumeWorkBudget(len(scope) + 1) {
					annotations = append(annotations, "scope "+s.formatCode(scope))
				}
			}
			if credential := joinAnnotations(s.formatCode(name), annotations...); s.consumeWorkBudget(len(credential)) {
				credentials = append(credentials, credential)
			}
		}
		if s.consumeWorkBudget(len("none")) {
			alternatives = append(alternatives, cmp.Or(strings.Join(credentials, " and "), "none"))
		}
	}
	return cmp.Or(strings.Join(alternatives, ", or "), "none")
}
