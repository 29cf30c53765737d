package collect

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// An httpSink posts what each checkpoint has committed, one request at a time.
type httpSink struct {
	url, token, headers, value *option.Value
	format                     string
	batch                      int
	timeout                    time.Duration
	tls                        secure.Options

	inputs []component.Input
	folder string // Task.Folder, which an earlier run's delivery needs before any task is open.
	endpoint
	probeOnce sync.Once
	probed    error

	// sender is new for each run, so its numbers cannot go back, even if the state is copied or restored.
	sender   string
	numbered uint64
	underWay *delivery
}

func (*httpSink) Manual() component.Manual {
	return component.Manual{
		Summary: "Posts tuples to a URL, with retries. Another topohost takes each exactly once.", Page: page,
		Example: `{"with": {"url": "http://127.0.0.1:8088"}, "inputs": ["lines"]}`,
	}
}

func (d *httpSink) Declare(spec *option.Spec) {
	spec.Name(&d.url, "url", "Where to post.").Required()
	spec.Any(&d.token, "token", "A bearer token to send.").Shaped(option.Shape{Kind: option.String}).More("Empty text is none.")
	spec.Object(&d.headers, "headers", "More headers, by name.").Shaped(option.MapOf(option.Scalar()))
	spec.String(&d.format, "format", "What a request's body is.").OneOf(jsonlFormat, listFormat, singleFormat, linesFormat).Default(jsonlFormat).
		More(`"jsonl" is JSON Lines, "list" a JSON list, "single" the JSON of one tuple, and "lines" a line of plain text for each.`)
	spec.Name(&d.value, "value", "The field to send.").Otherwise("an object of all")
	spec.Int(&d.batch, 1, 100_000, "batch", "The most tuples in one request.").Default("1000").More("A request also ends after 512 KiB of values.")
	spec.Duration(&d.timeout, time.Millisecond, "timeout", "How long a request may take before it is made again.").Default("30s")
	d.tls.Declare(spec)
}

func (d *httpSink) Plan(plan *component.Plan) {
	d.inputs, d.folder, d.sender = plan.Inputs, plan.Start.Folder, rand.Text()
	plan.Accumulates, plan.Caveat = true, "repeats a request that got no answer, which a topohost ignores but others may not"
	if plan.Spreads = true; plan.Clustered { // The mark has the sender and the numbers, but progress is noted on one host's disk.
		plan.Caveat = "repeats a request that got no answer, and a checkpoint's requests if a host is lost or wakes, which a topohost ignores but others may not"
	}
	if d.value != nil {
		plan.Positions("it sends", d.value)
	}
	for _, input := range plan.Inputs {
		if d.format == linesFormat && d.value == nil && len(input.Fields) != 1 && !input.Unknown {
			plan.Problem(plan.At, `Name it in "value".`, `"lines" sends one field, and %s emits %d`, input, len(input.Fields))
		}
	}
	target, err := url.Parse(d.url.Text)
	if d.tls.Plan(plan); err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		plan.Problem(d.url, `Write one such as "https://collector:8088".`, `"url" is not an http:// or https:// URL`)
		return
	} else if d.tls.Config != nil && target.Scheme != "https" {
		plan.Problem(d.url, "Start it with https://.", `it has "tls", but the URL has none`)
	}
	d.endpoint = newEndpoint(target, d.planHeaders(plan), d.tls.Config, d.timeout)
}

func (d *httpSink) planHeaders(plan *component.Plan) http.Header {
	header := http.Header{"Content-Type": {contentTypes[d.format]}, "User-Agent": {serverName}}
	set := func(name string, at *option.Value, prefix string) {
		text := strings.TrimSpace(at.Text)
		if at.Kind == option.List || at.Kind == option.Object || at.Kind == option.Null || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }) {
			plan.Problem(at, "", "the header %s must be one line of text", name)
		}
		header.Set(name, prefix+text)
	}
	if d.token != nil && (d.token.Text != "" || d.token.Kind != option.String) {
		set("Authorization", d.token, "Bearer ")
	}
	for _, member := range d.headers.Entries() {
		switch name := http.CanonicalHeaderKey(member.Key.Text); {
		case !httpguts.ValidHeaderFieldName(name):
			plan.Problem(member.Key, "", "%s cannot be the name of a header", member.Key)
		case name == senderHeader || name == sequenceHeader || name == keyHeader || name == "Content-Length" || name == "Content-Encoding":
			plan.Problem(member.Key, "", "the header %s is set by the bolt itself", name)
		default:
			set(name, member.Value, "")
		}
	}
	return header
}

func (d *httpSink) OpenBolt(ctx context.Context, task component.Task) (component.Bolt, error) {
	d.probeOnce.Do(func() { d.probed = d.probe(ctx, task) })
	return &posted.Bolt{Poster: posted.Poster{Task: task}, Inputs: d.inputs}, d.probed
}

// Reset takes nothing back: what was sent is the receiver's.
func (*httpSink) Reset(context.Context) error { return nil }

func (d *httpSink) Close() error {
	if d.client != nil {
		d.client.CloseIdleConnections()
	}
	return nil
}
