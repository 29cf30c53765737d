package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// startBrowser returns the context of a headless Chromium, in which tabs can be opened.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		skipWithout(t, "chromium")
	}
	options := append(slices.Clip(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	must(t, chromedp.Do(browser))
	return browser
}

// A tab keeps what its page asks for, and what appears in its console.
type tab struct {
	*testing.T
	ctx context.Context

	mu         sync.Mutex
	requests   []string
	complaints []string
}

// openTab fails the test if anything appears in the console that none of the foreseen texts is in.
func openTab(browser context.Context, t *testing.T, url string, foreseen ...string) *tab {
	t.Helper()
	b := &tab{T: t}
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(b.hear))
	b.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, complaint := range b.complaints {
			if !slices.ContainsFunc(foreseen, func(text string) bool { return strings.Contains(complaint, text) }) {
				t.Errorf("in the console: %s", complaint)
			}
		}
	})
	b.do(chromedp.Navigate(url))
	return b
}

func (b *tab) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprintf("console.%s was called", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level != "verbose" {
			b.complaints = append(b.complaints, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// requested returns the URLs that the page has asked for, of those that have this text.
func (b *tab) requested(text string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.requests), func(url string) bool { return !strings.Contains(url, text) })
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

// script fills each %s of format with a value, as JSON.
func script(format string, values ...any) string {
	literals := make([]any, len(values))
	for i, value := range values {
		encoded, _ := json.Marshal(value)
		literals[i] = encoded
	}
	return fmt.Sprintf(format, literals...)
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(b.T, err)
	return result
}

// await waits until an expression is true in the page.
func (b *tab) await(condition string) {
	b.Helper()
	waiting := fmt.Sprintf(`(async () => {
		for (const end = Date.now() + %d; Date.now() < end; await new Promise((go) => setTimeout(go, 30))) if (%s) return true;
		return false;
	})()`, patience.Milliseconds(), condition)
	if !evaluate[bool](b, waiting) {
		b.Fatalf("this never came true: %s\nThe page says:\n%s", condition, evaluate[string](b, "document.body.innerText"))
	}
}

// element is an expression for the first element of a selector that has all the texts.
func element(selector string, texts ...string) string {
	return script(`[...document.querySelectorAll(%s)].find((e) => (%s ?? []).every((text) => e.textContent.includes(text)))`, selector, texts)
}

func (b *tab) sees(selector string, texts ...string) {
	b.Helper()
	b.await(element(selector, texts...))
}

func (b *tab) seesNo(selector string, texts ...string) {
	b.Helper()
	b.await("!" + element(selector, texts...))
}

// seesRow waits for a table's row whose cells, by heading, begin with these lines.
func (b *tab) seesRow(card string, cells map[string]string) {
	b.Helper()
	b.await(script(`[...document.querySelectorAll(%s + " tbody tr")].some((row) => {
		const headings = [...row.closest("table").tHead.rows[0].cells].map((cell) => cell.textContent);
		return Object.entries(%s).every(([heading, text]) => row.cells[headings.indexOf(heading)]?.innerText.split("\n")[0] === text);
	})`, card, cells))
}

// press is Enter on a link or a button, so whatever the tests reach can be reached by keyboard.
func (b *tab) press(selector string, texts ...string) {
	b.Helper()
	b.focus(selector, texts...)
	b.do(chromedp.KeyEvent("\r"))
}

func (b *tab) focus(selector string, texts ...string) {
	b.Helper()
	b.await(fmt.Sprintf(`((e) => e && (e.focus(), e === document.activeElement))(%s)`, element(selector, texts...)))
}

// fill replaces the text of a field with keys.
func (b *tab) fill(selector, keys string) {
	b.Helper()
	b.focus(selector)
	evaluate[bool](b, `(document.activeElement.select(), true)`)
	b.do(chromedp.KeyEvent(keys))
}

// visit follows a link to a view, such as "component?name=count".
func (b *tab) visit(view string) {
	b.Helper()
	evaluate[string](b, script(`location.hash = %s`, "#/"+view))
}
