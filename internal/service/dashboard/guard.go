package dashboard

// Listening on loopback does not keep others out. Any user of the machine can
// connect, and any web page that the user opens can make the browser do so. So
// each request must pass three checks:
//
//   - Its Host is one of this server's. This stops DNS rebinding, in which a site
//     points its own name at 127.0.0.1 in order to read the answers.
//   - Its Origin, if it has one, is this server. This stops requests from other sites' pages.
//   - It carries the token or, for a page, the cookie.

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
)

// tokenParameter carries the token in a link.
const tokenParameter = "token"

// contentPolicy lets a page load nothing but our scripts, and keeps other sites from framing it.
const contentPolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A guard admits the requests that carry the token and come from no other site.
type guard struct {
	server    *Server
	token     string
	tokenFile string // as a refusal names it
	// A browser sends a cookie to every port of a host, and so to other users'
	// servers. The cookie is therefore only a hash of the token, and opens only
	// the pages: it cannot submit a script.
	cookie http.Cookie
}

func newGuard(server *Server, token, tokenFile string) guard {
	if server.Exposed() { // Other machines have no use for the path, which may hold a user's name.
		tokenFile = filepath.Base(tokenFile)
	}
	cookie := http.Cookie{
		Name:     fmt.Sprint("lab", server.address.Port), // so that two dashboards do not share it
		Value:    fmt.Sprintf("%x", sha256.Sum256([]byte(token))),
		Path:     "/",
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
	return guard{server: server, token: token, tokenFile: tokenFile, cookie: cookie}
}

func (g guard) protect(next http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin") // the address may hold the token
		w.Header().Set("Cache-Control", "no-store")
		if err := g.admit(w, r); err != nil {
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	}
}

func (g guard) admit(w http.ResponseWriter, r *http.Request) error {
	if !g.isOwnHost(r.Host) {
		return statusErrorf(http.StatusForbidden, "this server does not answer to the Host %q; use the link that `lab daemon status` prints", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, "http://"+r.Host) {
		return statusErrorf(http.StatusForbidden, "requests from the Origin %q are refused", origin)
	}
	if g.hasBearerToken(r) {
		return nil
	}
	if matchesSecret(strings.TrimSpace(r.URL.Query().Get(tokenParameter)), g.token) {
		http.SetCookie(w, &g.cookie) // the links between pages carry no token
		return nil
	}
	if g.hasCookie(r) && !isAPI(r) {
		return nil
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	remedy := "`lab daemon status` prints a link that has it"
	if isAPI(r) {
		remedy = "send it as `Authorization: Bearer TOKEN`"
	}
	return statusErrorf(http.StatusUnauthorized, "the token is missing or wrong, or has changed; it is in the file %s, and %s", g.tokenFile, remedy)
}

// isOwnHost refuses the names that another site could point at this server.
// It ignores the port, which a tunnel may change.
func (g guard) isOwnHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || g.server.Exposed()
	}
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, g.server.host)
}

func (g guard) hasBearerToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && matchesSecret(strings.TrimSpace(token), g.token)
}

func (g guard) hasCookie(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookie.Name)
	return err == nil && matchesSecret(cookie.Value, g.cookie.Value)
}

// matchesSecret takes a time that does not show how much of the secret was right.
func matchesSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
