package dashboard

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// A guard admits the requests that carry the token and come from no other site.
type guard struct {
	server *Server
	token  string
	// A browser sends a cookie to every port of a host, so the cookie is not the
	// token, and opens only the dashboard: it cannot submit a script.
	cookie http.Cookie
}

func newGuard(server *Server, token string) guard {
	return guard{server, token, http.Cookie{
		Name: fmt.Sprint("lab", server.address.Port), Value: fmt.Sprintf("%x", sha256.Sum256([]byte(token))),
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}}
}

const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if err := g.admit(w, r); err != nil {
			fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g guard) admit(w http.ResponseWriter, r *http.Request) error {
	if !g.knows(r.Host) {
		return refuse(http.StatusForbidden, "this server does not answer to the Host %q; use the link that `lab daemon --http` printed", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, "http://"+r.Host) {
		return refuse(http.StatusForbidden, "requests from the Origin %q are refused", origin)
	}
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	cookie, err := r.Cookie(g.cookie.Name)
	switch {
	case strings.EqualFold(scheme, "Bearer") && same(strings.TrimSpace(bearer), g.token):
	case same(r.URL.Query().Get("token"), g.token):
		http.SetCookie(w, &g.cookie)
	case err == nil && !isAPI(r) && same(cookie.Value, g.cookie.Value):
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, "the token is missing or wrong; open the link that `lab daemon --http` printed, or send its token as `Authorization: Bearer TOKEN`")
	}
	return nil
}

// knows refuses names that another site could point at this server. Any port will do, for tunnels.
func (g guard) knows(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || g.server.Exposed()
	}
	return strings.EqualFold(host, "localhost") || strings.EqualFold(host, g.server.host)
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
