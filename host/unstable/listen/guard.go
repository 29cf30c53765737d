package listen

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/unstable/api"
)

// protections are on every answer. The page sets a policy of its own.
var protections = http.Header{
	"Content-Security-Policy":      {"default-src 'none'; frame-ancestors 'none'"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"X-Content-Type-Options":       {"nosniff"},
	"X-Frame-Options":              {"DENY"},
	"Referrer-Policy":              {"same-origin"},
	"Cache-Control":                {"no-store"},
}

type guard struct {
	Access
	routes    http.Handler
	tooLarge  *api.Error
	bodyBytes int64
	// Digests are compared, so that the time taken does not tell the token's length either.
	digest [sha256.Size]byte
}

// Guard keeps other web origins away from routes, and all who lack the token if there is one. A body may have up to bodyBytes.
func (a Access) Guard(routes http.Handler, bodyBytes int64) http.Handler {
	return &guard{
		Access: a, routes: routes, bodyBytes: bodyBytes, tooLarge: reply.TooLarge(bodyBytes),
		digest: sha256.Sum256([]byte(a.Token)),
	}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	header := w.Header()
	for name, values := range protections {
		header[name] = values
	}
	if refusal := g.check(request); refusal != nil {
		if refusal.Status == http.StatusUnauthorized {
			header["Www-Authenticate"] = challenges(request)
		}
		reply.Fail(w, refusal)
		return
	}
	if request.ContentLength < 0 {
		request.Body = http.MaxBytesReader(w, request.Body, g.bodyBytes)
	}
	g.routes.ServeHTTP(w, request)
}

func (g *guard) check(request *http.Request) *api.Error {
	// A page can point its own name at 127.0.0.1, and is then of the same origin. It still has no token.
	if g.Token == "" && request.Host != "" && !namesThisMachine((&url.URL{Host: request.Host}).Hostname()) {
		return api.Errorf(http.StatusForbidden, "without a token, only requests for localhost or a loopback address are answered, "+
			"and this one is for %q; to use that name, %s", request.Host, g.ToSetToken)
	}
	if isFromOtherOrigin(request) && !isLinkToPage(request) {
		return api.Errorf(http.StatusForbidden, "requests from other web origins are refused")
	}
	if g.Token != "" && !holdsNoData(request) {
		if token := tokenOf(request); token == "" {
			return api.Errorf(http.StatusUnauthorized, `this needs the token: send "Authorization: Bearer TOKEN"`)
		} else if digest := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(digest[:], g.digest[:]) != 1 {
			return api.Errorf(http.StatusUnauthorized, "the token is wrong")
		}
	}
	if request.ContentLength > g.bodyBytes {
		return g.tooLarge
	}
	return nil
}

// namesThisMachine takes the names for which browsers send Sec-Fetch-Site over plain HTTP.
// 0.0.0.0 and ::ffff:127.0.0.1 reach loopback too, but without that header.
func namesThisMachine(name string) bool {
	if name == "127.0.0.1" || strings.EqualFold(name, "localhost") {
		return true
	} else if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() && !address.Is4In6()
	}
	return strings.HasSuffix(strings.ToLower(name), ".localhost")
}

// isFromOtherOrigin goes by the surest header that a browser sent. Other programs send none of them.
// Unlike http.CrossOriginProtection it takes no method as safe, since a GET can call a function or start a tap.
func isFromOtherOrigin(request *http.Request) bool {
	if site := request.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	for _, name := range [...]string{"Origin", "Referer"} {
		if from := request.Header.Get(name); from != "" {
			parsed, err := url.Parse(from)
			return err != nil || parsed.Host == "" || !strings.EqualFold(parsed.Host, request.Host)
		}
	}
	return false
}

func isLinkToPage(request *http.Request) bool {
	destination := request.Header.Get("Sec-Fetch-Dest")
	return request.Method == http.MethodGet && request.URL.Path == "/" && (destination == "" || destination == "document")
}

// holdsNoData is true of the probes, and of the page, which asks for the token.
func holdsNoData(request *http.Request) bool {
	path := request.URL.Path
	return (request.Method == http.MethodGet || request.Method == http.MethodHead) &&
		(path == "/" || IsProbe(path) || strings.HasPrefix(path, "/assets/"))
}

// IsProbe reports whether path is one that orchestrators ask.
func IsProbe(path string) bool { return path == "/healthz" || path == "/readyz" }

func tokenOf(request *http.Request) string {
	if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := request.BasicAuth()
	return password
}

// challenges never offers Basic to a browser, which would remember it and add it to requests that other pages make.
func challenges(request *http.Request) []string {
	if strings.HasPrefix(request.UserAgent(), "Mozilla/") {
		return []string{`Bearer realm="topohost"`}
	}
	return []string{`Basic realm="topohost"`, `Bearer realm="topohost"`}
}
