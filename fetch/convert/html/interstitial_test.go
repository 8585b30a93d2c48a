package html_test

import (
	"strings"
	"testing"

	"webagentd/fetch/convert/html/interstitial"
)

func TestInterstitialsAreDetected(t *testing.T) {
	const (
		bundle = `<script type="module" src="/assets/index.js"></script>`
		layout = `<header><nav><a href="/">Home</a> <a href="/docs">Docs</a> <a href="/blog">Blog</a></nav></header>`
		footer = `<footer><p>© Site. All rights reserved.</p><a href="/terms">Terms</a></footer>`
		login  = `<form><label>Email</label><input type="email"><label>Password</label><input type="password"><button>Sign in</button></form>`
	)
	for expected, pages := range map[interstitial.Kind]map[string]string{
		interstitial.AppShell: {
			"empty mount point":   `<title>App</title><div id="root"></div>` + bundle,
			"asks for scripts":    `<noscript>You need to enable JavaScript to run this app.</noscript><div id="x"></div>` + bundle,
			"custom element":      `<app-root></app-root>` + bundle,
			"spinner":             `<div id="app"><div class="spinner">Loading…</div></div>` + bundle,
			"a frame around it":   layout + `<main id="content"></main>` + footer + bundle,
			"a heading above it":  layout + `<h1>Dashboard</h1><div id="app"></div>` + footer + bundle,
			"a cookie notice":     `<div id="root"></div><div class="cookie-banner"><p>` + firstParagraph + lastParagraph + `</p></div>` + bundle,
			"inline script":       `<div id="out"></div><script>out.textContent = "Hello"</script>`,
			"filled by a script":  `<h1>Release notes</h1><div id="notes"></div><script>fetch("/n").then(r => r.text()).then(t => document.getElementById("notes").innerHTML = t)</script>`,
			"frames":              `<frameset><frame src="/nav"><frame src="/page"></frameset>`,
			"one frame":           `<iframe src="/page" style="width:100%;height:100vh"></iframe>`,
			"moved by a script":   `<h1>Moved</h1><p>You will be taken <a href="/x">there</a>.</p><script>setTimeout(()=>location.href = '/x',1000)</script>`,
			"posts itself":        `<body onload="document.forms[0].submit()"><form action="/x"><noscript><button>Continue</button></noscript></form>`,
			"a spinner in German": layout + `<div id="root"><p>Wird geladen…</p></div>` + footer + bundle,
			"a motto above it":    `<h1>Site</h1><p>` + firstParagraph + `</p><main></main>` + bundle,
			"only settings":       `<div id="__next"></div><script type="application/json">{"props":{"title":"App","text":"Hello"}}</script>` + bundle,
			"an empty list":       layout + `<main><h1>Releases</h1><p>All that we have shipped.</p><ul id="list"></ul></main>` + bundle,
			"an empty table":      `<h1>Flags</h1><p>` + firstParagraph + lastParagraph + `</p><table><thead><tr><th>Flag<th>Use</thead></table>` + bundle,
			"a skeleton":          `<main><h1>Orders</h1><p>` + firstParagraph + `</p><div class="skeleton-row"></div></main>` + bundle,
			"an empty box":        `<main><h1>Orders</h1><p>Latest first.</p><section id="orders"></section></main>` + bundle,
			"a hidden sign-in":    `<form id="hidden-login-form" style="display:none"><input type="password"></form><section id="main"></section>` + bundle,
		},
		interstitial.BotChallenge: {
			"managed challenge": `<title>Just a moment...</title><h1>site.test</h1><noscript>Enable JavaScript and cookies to continue</noscript><script>window._cf_chl_opt={}</script>`,
			"block page":        `<title>Attention Required! | Cloudflare</title><div id="cf-wrapper"><h1>Sorry, you have been blocked</h1><p>` + firstParagraph + `</p></div>`,
			"captcha frame":     `<title>site.test</title><iframe src="https://geo.captcha-delivery.com/captcha/?x=1"></iframe>`,
			"captcha form":      `<title>Prüfung</title><p>Bitte bestätigen.</p><form><div class="g-recaptcha"></div><button>Weiter</button></form>`,
			"refusal":           `<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this server.<p>Reference #18.1`,
			"press and hold":    `<title>Site</title><div id="px-captcha"></div><p>Press &amp; Hold to confirm you are a human.</p>`,
			"proof of work":     `<title>Making sure you're not a bot!</title><p>` + firstParagraph + lastParagraph + `</p><script src="/.within.website/x/main.mjs"></script>`,
			"a refusal with a picture": `<title>Oh noes!</title><main><h1>Oh noes!</h1><img alt="Sad Anubis" src="/.within.website/x/cmd/anubis/static/img/reject.webp">
				<p>Access Denied: error code 5d1dbaddfcc0f385.</p></main>`,
			"in a site frame": layout + `<main><h1>Verify you are human</h1><div class="cf-turnstile"></div></main>` + footer,
		},
		interstitial.SignInPage: {
			"form":        `<title>Site</title>` + layout + `<main><h1>Welcome back</h1>` + login + `<a href="/reset">Forgot it?</a></main>` + footer,
			"name first":  `<title>Sign in - Site</title><form><input type="email"><button>Next</button></form>`,
			"only a link": `<title>Site</title><p>You must be logged in to view this page.</p><a href="/login">Log in</a>`,
			"in a dialog": `<title>Site</title><div class="modal">` + login + `</div>`,
		},
		interstitial.NotFound: {
			"in a site frame":   `<title>Page not found | Site</title>` + layout + `<main><h1>Oops!</h1><p>The page you are looking for has moved, or never was.</p></main>` + footer,
			"a number":          `<title>Site</title><div id="app"><h1>404</h1><h2>This page could not be found.</h2></div>` + bundle,
			"a server's own":    `<title>404 Not Found</title><h1>Not Found</h1><p>The requested URL was not found on this server.</p>`,
			"with a search box": `<title>Site</title><h1>Oops! That page can’t be found.</h1><p>It looks like nothing was found at this location. Maybe try a search?</p><form><input name=s></form>`,
			"in German":         `<title>Fehler 404 – Site</title><h1>Seite nicht gefunden</h1><p>Die angeforderte Seite gibt es leider nicht mehr auf diesem Server.</p>`,
			"with advice":       `<title>Page not found · Site</title><h1>Page not found</h1><p>` + "The link may be out of date. Use the search box or the menu to get to what you need." + `</p>`,
			"with the address":  `<h1>404: Not Found</h1><p>There is nothing at <code>/guide/page.html</code> on this server, and there is no record that there ever was any such thing.</p>`,
			"only words":        `<p>Page not found</p>`,
		},
		interstitial.Maintenance: {
			"a promise":       `<title>Site Maintenance</title><article><h1>We’ll be back soon!</h1><p>Sorry, we’re performing some maintenance at the moment.</p></article>`,
			"an apology":      `<title>Site</title><h1>Under maintenance</h1><p>Our site is being upgraded. Sorry for the inconvenience.</p>`,
			"no title":        `<title>Shop</title><p>Briefly unavailable for scheduled maintenance. Check back in a minute.</p>`,
			"in a site frame": `<title>Site</title>` + layout + `<main><h1>Down for maintenance</h1><p>We are upgrading our database. Please try again in an hour or so.</p></main>` + footer,
		},
		interstitial.CaptivePortal: {
			"terms":           `<title>Guest Wi-Fi</title><h1>Welcome</h1><p>Please accept the terms of use to get online.</p><form><input type=checkbox><button>Connect</button></form>`,
			"a link to press": `<h1>Guest Wi-Fi</h1><p>By connecting you agree to our terms.</p><a href="/go">Connect</a>`,
			"a hotel":         `<title>Hotel</title><p>Internet access for guests.</p><form><label>Room number <input name=r></label><input type=password><input type=submit></form>`,
		},
		interstitial.NoInterstitial: {
			"about status 404": `<title>404 Not Found - HTTP</title><h1>404 Not Found</h1><p>The server sends this status when it has no resource at the
				address. It does not say whether the lack is for good.</p>`,
			"about lost pages":     `<title>Custom 404 pages</title><h1>Custom 404 pages</h1><p>Tell visitors that the page you requested has moved.</p>`,
			"about an error":       `<title>Module not found</title><h1>Module not found</h1><p>The module you are looking for is not installed.</p>`,
			"about maintenance":    `<title>Maintenance mode</title><h1>Maintenance mode</h1><p>Run <code>site down</code> before an upgrade. Visitors are then told that the site is down for maintenance, and to try again.</p>`,
			"a chapter on upkeep":  `<title>Maintenance</title><h1>Maintenance</h1><p>Vacuum weekly. If that fails, try again when the load is lower.</p>`,
			"maintenance to come":  `<title>Scheduled maintenance</title><h1>Scheduled maintenance</h1><p>On Saturday the database moves to new machines. Builds will queue for an hour.</p>`,
			"a status page":        `<title>Site status</title><h1>Scheduled maintenance</h1><p>The API is currently down for maintenance.</p>`,
			"about guest networks": `<title>Guest Wi-Fi</title><header><form><input name=q><button>Search</button></form></header><h1>Guest Wi-Fi</h1><p>Join the guest network and accept the terms to get online.</p>`,
			"about captchas": `<title>Just a moment: how captchas work</title><article><h1>How captchas work</h1><p>"Verify you are human", it says, or
				"checking your browser". ` + firstParagraph + `</p><p>` + lastParagraph + `</p><div class="g-recaptcha"></div></article>`,
			"about a refusal":           `<title>Access denied</title><h1>Access denied</h1><p>MySQL says that you have been blocked:</p><pre>ERROR 1045</pre>`,
			"contact form":              `<title>Contact</title><h1>Contact</h1><p>Write to us.</p><form><textarea></textarea><div class="g-recaptcha"></div></form>`,
			"sign-in in the frame":      `<header>` + login + `</header><main><h1>News</h1><p>Version 2 is out.</p></main>`,
			"sign-in below":             wrapInArticle(strings.Repeat("<p>"+firstParagraph+"</p>", 2)) + login,
			"a widget's mount":          wrapInArticle(`<div id="app"></div>`) + `<noscript>Please enable JavaScript.</noscript>` + bundle,
			"short, with a bundle":      layout + `<main><h1>Status</h1><p>All systems are working.</p></main>` + footer + bundle,
			"short, with comments":      `<h1>Note</h1><p>Back on Monday.</p><div id="disqus_thread"></div><noscript>Please enable JavaScript to view the comments.</noscript>` + bundle,
			"about sign-in forms":       `<title>A login form</title><article><p>` + firstParagraph + lastParagraph + firstParagraph + `</p>` + login + `</article>`,
			"a button that leaves":      `<p>Version 2 is out.</p><script>b.onclick = () => location.href = "/x"</script>`,
			"a tracking frame":          `<img src="a.png"><noscript><iframe src="/t"></iframe></noscript>`,
			"to sign up":                `<title>Create an account</title>` + login,
			"a search box for a script": `<div id="find"><form><input name=q><button>Go</button></form></div><h1>Syntax</h1><p>See the diagram.</p><script>document.getElementById("find")</script>`,
			"about loading":             `<h1>Loading data</h1><p>Call load with a path.</p>` + bundle,
			"empty, no scripts":         `<div id="root"></div>`,
		},
	} {
		for name, source := range pages {
			t.Run(name, func(t *testing.T) {
				assertEqual(t, extractPage(t, source).Interstitial, expected)
			})
		}
	}
}
