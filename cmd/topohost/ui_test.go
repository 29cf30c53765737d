package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/topohost/topohost/host/unstable/api"
)

// These are as in testdata/ui.
const (
	markup       = `<img src="/planted" onerror="alert(1)">`
	beyondFloats = "9007199254740993"
	slowBolt     = "<b>slow</b>"
)

const lostHost = "net::ERR_"

func TestTheUIInABrowser(t *testing.T) {
	t.Parallel()
	chromium := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"shows a topology":         showsATopology,
		"shows a cluster":          showsACluster,
		"steers a topology":        steersATopology,
		"logs in and reconnects":   logsInAndReconnects,
		"lays out any graph":       laysOutAnyGraph,
		"is shut to other origins": isShutToOtherOrigins,
		"edits policies":           editsPoliciesAndListsAlerts,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(chromium, t)
		})
	}
}

// shopProject has 1,234 lines, of which "check" fails on one.
func shopProject(t *testing.T) project {
	p := newProject(t, "msgpack")
	must(t, os.CopyFS(p.dir, os.DirFS("testdata/ui")))
	var lines strings.Builder
	for n := range 1234 {
		fmt.Fprintln(&lines, n)
	}
	p.write("lines.txt", lines.String())
	return p
}

func idleProject(t *testing.T) project {
	p := newProject(t, "msgpack")
	p.write("topology.json", `{"name": "unspeakable", "spouts": {"lines": {"use": "files", "with": {"path": "*.txt"}}},
		"bolts": {"say": {"use": "log", "inputs": ["lines"]}}}`)
	return p
}

// openUI also checks that the page asks its host alone, and that no user's text became an element.
func openUI(chromium context.Context, t *testing.T, base string, foreseen ...string) *tab {
	t.Helper()
	b := openTab(chromium, t, base+"/", foreseen...)
	t.Cleanup(func() {
		for _, asked := range b.requested("") {
			if !strings.HasPrefix(asked, base+"/") || strings.HasSuffix(asked, "/planted") {
				t.Errorf("the page asked for %s", asked)
			}
		}
	})
	return b
}

func componentView(name, tab string) string {
	return "component?" + url.Values{"name": {name}, "tab": {tab}}.Encode()
}

func showsATopology(chromium context.Context, t *testing.T) {
	b := openUI(chromium, t, shopProject(t).serve("topology.json").url)
	for _, look := range []func(*tab){
		showsLogsAndErrors, showsWhatIsStored, showsTheGraph, showsFigures, showsSamplesAndTraces, showsSkew, fitsAPhone, updatesInPlace,
	} {
		look(b)
	}
}

func showsLogsAndErrors(b *tab) {
	b.press(".tabs a", "Logs")
	b.sees("#logs li", "warning", "check", "seen "+markup)
	b.sees("#logs li", "running shop")
	b.fill("#logs input", "seen")
	b.seesNo("#logs li", "running shop")
	b.sees("#logs li", "seen "+markup)

	b.press(".tabs a", "Errors")
	b.sees("#errors li", "check", "ValueError: "+markup)
	b.sees("#errors li pre", "bolts.py", "raise ValueError(MARKUP)")
}

func showsWhatIsStored(b *tab) {
	b.press(".tabs a", "Dead letters")
	b.sees("#dead li", "check", "ValueError: "+markup, "lines.txt, line 8")

	b.press(".tabs a", "Tables")
	b.seesRow("#tables", map[string]string{"Row": "0", "c:number": beyondFloats})
	b.press("#tables button", "Next")
	b.sees("#tables .pager", "51 to 100")
	b.fill("#tables input", "123\r")
	b.sees("#tables .pager", "1 to 5")
	b.seesRow("#tables", map[string]string{"Row": "1233"})

	b.visit("state?" + url.Values{"component": {slowBolt}}.Encode())
	b.seesRow("#state", map[string]string{"customer": markup, "last": beyondFloats})
	b.fill("#state input", "fig\r")
	b.seesNo("#state td", markup)
	b.seesRow("#state", map[string]string{"customer": "fig"})
}

func showsTheGraph(b *tab) {
	b.press(".tabs a", "Overview")
	b.await(`document.querySelectorAll(".graph .node").length === 6 && document.querySelectorAll(".graph .edge").length === 4`)
	b.sees(".graph .node", "tally", "Go")
	b.sees(".graph .node.bottleneck", slowBolt, "Python", "×2", "Bottleneck")
	b.sees("#topology header", slowBolt, "of the time")
	b.await(`parseFloat(` + element(".graph .label", "orders → "+slowBolt, "by customer") + `.querySelector(".rate").textContent) > 0`)
}

func showsFigures(b *tab) {
	b.seesRow("#spouts", map[string]string{"Name": "lines", "Emitted": "1,234", "Transferred": "1,234"})
	b.seesRow("#bolts", map[string]string{"Name": "save", "Tasks": "1", "Executed": "1,233", "Acked": "1,233", "Failed": "0"})
	b.sees("#bolts tr", "check", "ValueError")
	for label, query := range map[string]string{"3 h": "?window=10800", "1 day": "?window=86400"} {
		b.press(".segments a", label)
		b.sees(".segments a[aria-current]", label)
		if !eventually(func() bool {
			return len(b.requested("/api/status"+query)) > 0 && len(b.requested("/api/history"+query)) > 0
		}) {
			b.Fatalf("%s did not ask for its window: %q", label, b.requested("/api/"))
		}
	}
	b.press(".segments a", "10 min")

	b.press(".graph .node", slowBolt)
	b.sees(".subject h2", slowBolt)
	b.await(`document.querySelectorAll("#tasks tbody tr").length === 2`)
	b.sees("#tasks thead", "Capacity", "Execute latency", "Process latency", "Queued", "In child", "Restarts", "CPU", "Memory")
	b.sees("#tasks tbody tr", "pid ", "p99 ", " MiB")
	b.sees("#inputs tbody tr", "orders", "fields (customer)")
	b.await(element(".chart", "Throughput") + `?.querySelector(".line").getBBox().width > 0`)
	b.focus(".chart .plot")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	b.sees(".chart .cursor")

	b.visit(componentView("check", ""))
	b.seesRow("#inputs", map[string]string{"From": "lines", "Acked": "1,233"})
	b.seesRow("#outputs", map[string]string{"Stream": "default", "Emitted": "1,233", "Read by": "save"})
	b.sees("#metrics", markup)
	b.sees("#options", "bolts.py:check", "API_TOKEN", "***")
	b.seesNo("body", "not-for-the-page")
}

func showsSamplesAndTraces(b *tab) {
	b.visit(componentView(slowBolt, "sample") + "&input=true&stream=default")
	b.seesRow("#sample", map[string]string{"customer": markup, "<i>number</i>": beyondFloats})

	b.press(".segments a", "Trace")
	b.sees("#trace .span", "orders", beyondFloats)
	b.await(`/\d m?s$/.test(` + element("#trace .span summary", slowBolt) + `?.textContent)`) // It sleeps for 10 ms.
	b.sees("#trace .span summary", "tally")
}

func showsSkew(b *tab) {
	b.press(".segments a", "Skew")
	b.sees("#skew .notice", "times its even share")
	b.sees("#keys tbody tr:first-child", markup)
}

func fitsAPhone(b *tab) {
	b.do(chromedp.EmulateViewport(360, 700))
	for view, content := range map[string]string{
		"": "#bolts td", componentView("check", ""): "#options dd", "errors": "#errors li", "dead": "#dead li", "tables": "#tables td", "state": "#state td",
	} {
		b.visit(view)
		b.sees(content)
		b.await(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	}
}

// updatesInPlace also checks that a hidden page asks for nothing.
func updatesInPlace(b *tab) {
	b.visit("")
	b.focus("#bolts a", "tally")
	const marks = `JSON.stringify([document.activeElement.textContent, String(getSelection()), scrollY > 0, document.querySelector("#bolts .scroller").scrollLeft])`
	const changing = `document.querySelector("#bolts tbody").textContent`
	before := evaluate[string](b, `document.querySelector("#bolts .scroller").scrollLeft = 40;
		getSelection().selectAllChildren(document.querySelector("#spouts tbody td:nth-child(4)"));`+marks)
	b.await(changing + script(` !== %s`, evaluate[string](b, changing)))
	if after := evaluate[string](b, marks); after != before {
		b.Errorf("an update changed the focus, the selection or the scroll from\n%s to\n%s", before, after)
	}
	b.await(`document.getAnimations().length === 0`)

	setWindow(b, "minimized")
	b.await(`document.hidden`)
	asked := len(b.requested("/api/"))
	evaluate[bool](b, `new Promise((done) => setTimeout(done, 2100, true))`) // Timers fire in order, so the next poll's has.
	if late := b.requested("/api/")[asked:]; len(late) > 0 {
		b.Errorf("the hidden page asked for %q", late)
	}
	shown := evaluate[string](b, changing)
	setWindow(b, "normal")
	b.await(changing + script(` !== %s`, shown))
}

func setWindow(b *tab, state browser.WindowState) {
	window, err := chromedp.Call(b.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	must(b.T, err)
	_, err = chromedp.Call(b.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
	must(b.T, err)
}

func steersATopology(chromium context.Context, t *testing.T) {
	s := shopProject(t).serve("steered.json")
	b := openUI(chromium, t, s.url, lostHost, "status of 503")
	status := func() (status api.Status) {
		s.get("/api/status", &status)
		return status
	}

	b.visit("dead")
	b.sees("#dead li", "ValueError")
	s.write("mended", "")
	b.press("#dead button", "Replay")
	b.press("dialog button", "Replay")
	b.sees("#dead .empty", "No dead letters")
	if !eventually(func() bool { return len(s.scan("checked", "-f", "steered.json")) == 1234 }) {
		t.Error("the replayed tuple is not in the table")
	}

	for _, step := range []struct {
		button string
		state  api.State
	}{{"Deactivate", api.Inactive}, {"Activate", api.Active}} {
		b.press(`.controls[aria-busy="false"] button`, step.button)
		b.sees(".state." + string(step.state))
		if got := status().State; got != step.state {
			t.Errorf("after %s the topology is %s", step.button, got)
		}
	}

	b.press(`.controls[aria-busy="false"] button`, "Rebalance")
	b.press("dialog button", "Rebalance")
	b.sees("dialog .notice", "Change at least one number")
	b.fill(`dialog input[aria-label="Tasks of save"]`, "3\r")
	b.seesNo("dialog")
	b.visit("")
	b.sees(".graph .node", "save", "×3")
	if tasks := status().Components[2].Tasks; len(tasks) != 3 {
		t.Errorf("save has %d tasks", len(tasks))
	}

	b.press(".controls button", "Kill")
	b.sees("dialog[open]")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.seesNo("dialog")
	b.await(`document.activeElement.textContent === "Kill"`)
	if got := status().State; got != api.Active {
		t.Errorf("after a kill that was cancelled the topology is %s", got)
	}
	b.press(".controls button", "Kill")
	b.press("dialog button", "Kill")
	b.sees(".banner", "Stopped")
	if exit := s.wait(); exit != 0 && exit != 3 {
		t.Errorf("the host ended with status %d", exit)
	}
}

func logsInAndReconnects(chromium context.Context, t *testing.T) {
	const token = "open+sesame/1="
	p := idleProject(t)
	p.env = append(p.env, tokenVariable+"="+token)
	var behind atomic.Pointer[served]
	behind.Store(p.serve("topology.json"))
	b := openUI(chromium, t, proxyUnderAPath(t, &behind), "status of 401", lostHost)
	b.fill("input[type=password]", "wrong\r")
	b.sees(".gate .notice", "refused that token")
	b.fill("input[type=password]", token+"\r")
	b.sees("h1", "unspeakable")
	b.do(chromedp.Reload())
	b.sees(".graph .node", "say")
	for _, view := range [][2]string{{"errors", "No errors"}, {"dead", "No dead letters"}, {"tables", "No local tables"}} {
		b.visit(view[0])
		b.sees(".empty", view[1])
	}

	evaluate[bool](b, `(sessionStorage.clear(), true)`)
	evaluate[string](b, script(`location.hash = %s`, "#token="+token))
	b.await(`location.hash === "#/"`)
	b.sees(".graph .node", "say")
	if leaks := b.requested("sesame"); len(leaks) > 0 {
		t.Errorf("the token was in a URL: %q", leaks)
	}

	behind.Swap(nil).kill()
	b.sees(".banner", "Disconnected")
	b.sees(".controls button:disabled", "Kill")
	b.sees(".graph .node", "say")
	behind.Store(p.serve("topology.json"))
	b.sees(".state.active")
}

// proxyUnderAPath returns a URL that outlasts the hosts behind it. While there is none, it hangs up.
func proxyUnderAPath(t *testing.T, behind *atomic.Pointer[served]) string {
	proxy := httptest.NewServer(http.StripPrefix("/ops", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s := behind.Load()
		if s == nil {
			panic(http.ErrAbortHandler)
		}
		forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.url, "http://")})
		forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		forward.ServeHTTP(w, request)
	})))
	t.Cleanup(proxy.Close)
	return proxy.URL + "/ops"
}

func isShutToOtherOrigins(chromium context.Context, t *testing.T) {
	s := idleProject(t).serve("topology.json")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe name="sink"></iframe><form method="post" target="sink" enctype="text/plain" action="%s/api/deactivate"></form>`, s.url)
	}))
	t.Cleanup(other.Close)
	b := openTab(chromium, t, other.URL, "CORS policy", "net::ERR_", "frame-ancestors", "status of 403")
	outcomes := evaluate[[]string](b, script(`(async (host) => {
		const asked = (path, init) => fetch(host + path, init).then(async (answer) => path + ": " + await answer.text(), () => path + ": refused");
		const outcomes = [
			await asked("/api/status"),
			await asked("/metrics"),
			await asked("/api/kill", {method: "POST", headers: {"Content-Type": "application/json"}, body: "{}"}),
			await asked("/api/deactivate", {method: "POST", mode: "no-cors"}),
		];
		const frame = document.querySelector("iframe");
		const loaded = (start) => new Promise((done) => ((frame.onload = done), start()));
		await loaded(() => document.forms[0].submit());
		await loaded(() => (frame.src = host + "/"));
		return outcomes;
	})(%s)`, s.url))
	if got := strings.Join(outcomes, ", "); got != "/api/status: refused, /metrics: refused, /api/kill: refused, /api/deactivate: refused" {
		t.Errorf("the other page got: %s", got)
	}
	if sent := b.requested("/api/deactivate"); len(sent) != 2 {
		t.Errorf("the other page sent %q, and not a fetch and a form", sent)
	}
	if framed := b.requested("/assets/"); len(framed) > 0 {
		t.Errorf("the UI loaded in the other page's frame: %q", framed)
	}
	var status api.Status
	if s.get("/api/status", &status); status.State != api.Active {
		t.Errorf("the other page made the topology %s", status.State)
	}
}

func laysOutAnyGraph(chromium context.Context, t *testing.T) {
	check, err := os.ReadFile("testdata/ui/layouts.js")
	must(t, err)
	for _, fault := range evaluate[[]string](openUI(chromium, t, idleProject(t).serve("topology.json").url), string(check)) {
		t.Error(fault)
	}
}
