package fetch

import (
	"context"
	"net/url"

	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// GetCredential returns the saved headers that may be sent to u, which are those of its exact origin.
func (o Options) GetCredential(ctx context.Context, u *url.URL) secret.Credential {
	credential := o.Credentials[weburl.GetOrigin(u)]
	if credential == nil || !o.maySendHeaders(ctx, u) {
		return nil
	}
	return credential
}

// maySendHeaders reports whether u uses https or its host is allow-listed.
func (o Options) maySendHeaders(ctx context.Context, u *url.URL) bool {
	return u.Scheme == "https" || o.Guard.IsAllowListed(ctx, u)
}

// formatCredentialID returns the source identity component for credential at origin, or "" if credential is nil.
func formatCredentialID(origin string, credential secret.Credential) string {
	if credential == nil {
		return ""
	}
	return " " + origin + " " + credential.ID()
}

func (r resolvedRequest) getCredentialID() string {
	return formatCredentialID(weburl.GetOrigin(r.link.URL), r.credential)
}

func (r resolvedRequest) newAuthenticator() *download.Authenticator {
	return download.NewAuthenticator(r.link.URL, r.credential)
}

func (r resolvedRequest) newRedactor() load.Redactor {
	return load.NewRedactor(r.link.URL, r.newAuthenticator())
}

// AddSignInHint adds Fetch's sign-in hint to err, the error of loading u, if u requires a sign-in.
func (o Options) AddSignInHint(ctx context.Context, u *url.URL, err error) error {
	r := resolvedRequest{Options: o, link: weburl.Link{URL: u}, credential: o.GetCredential(ctx, u)}
	return r.addSignInHint(ctx, err)
}

// addSignInHint adds a hint to err if it is a 401 or a sign-in form. The hint depends on the headers that are saved.
func (r resolvedRequest) addSignInHint(ctx context.Context, err error) error {
	if !load.RequiresSignIn(err) {
		return err
	}
	requestOrigin := weburl.GetOrigin(r.link.URL)
	secureOrigin := requestOrigin
	maySend := r.maySendHeaders(ctx, r.link.URL)
	if !maySend {
		secureOrigin = "https://" + r.link.URL.Host
	}
	failure := errcode.AsError(err)
	command := "webagentd key set " + textutil.QuoteShellWord(secureOrigin)
	switch {
	case r.credential != nil:
		return failure.WithHint("the headers saved for this site were not accepted; the user can replace them with: %s", command)
	case r.Credentials[secureOrigin] == nil && r.Credentials[requestOrigin] == nil:
		return failure.WithHint(
			"if the user can sign in to this site, they can save its Authorization or Cookie header with: %s", command)
	case maySend:
		return failure.WithHint("the headers saved for this site are used only when a request names it; fetch this URL")
	}
	return failure.WithHint(
		"the headers saved for this site are sent only over https, or to a host in backends.network.allowHosts")
}
