// Package email is the built-in that sends tuples by SMTP, once the checkpoint that has them is durable.
//
// Tuples choose neither the recipients nor any header but the subject, which is kept to one line.
package email

import (
	"context"
	"net/mail"
	"time"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Register adds the built-in "email" to a catalog.
func Register(catalog component.Catalog) {
	catalog.Builtins["email"] = func() component.Definition { return new(definition) }
}

type definition struct {
	address, from, subject, body *option.Value
	to                           []*option.Value
	batch                        int
	tls                          secure.Options

	inputs []component.Input
	folder string // Task.Folder, which an earlier run's delivery needs before any task is open.
	server
	composer
	underWay *delivery
}

func (*definition) Manual() component.Manual {
	return component.Manual{
		Summary: "Sends tuples, such as alerts, by e-mail.", Page: "alerts.md#e-mail",
		Example: `{"inputs": ["lines"], "with": {"url": "smtp://mail.example.com:587", "from": "topohost@example.com", "to": ["ops@example.com"], "subject": "Seen: {line}"}}`,
	}
}

func (d *definition) Declare(spec *option.Spec) {
	spec.Name(&d.address, "url", `The SMTP server: "smtp://HOST:587" for STARTTLS, or "smtps://HOST:465".`).Required().
		More(`TLS is required unless the server is on loopback, or "tls" is false.`)
	spec.String(&d.user, "user", "The name to log in with.")
	spec.String(&d.password, "password", "That user's password.")
	spec.Name(&d.from, "from", "The sender's address.").Required()
	spec.Names(&d.to, "to", "The recipients' addresses.").Required()
	spec.Name(&d.subject, "subject", `The subject, with fields as in "{severity}: card {values.card}".`).Otherwise("an alert's severity and policy, or else the topology's name")
	spec.Name(&d.body, "body", "The text, with fields in the same way.").Otherwise("a line for each field")
	spec.Int(&d.batch, 1, 1000, "batch", "The most tuples in one message.").Default("1").More("Those of one checkpoint can share a message, which has the first one's subject.")
	spec.Duration(&d.timeout, time.Millisecond, "timeout", "How long the server may take over a message.").Default("30s")
	d.tls.Declare(spec)
}

func (d *definition) Plan(plan *component.Plan) {
	d.inputs, d.folder = plan.Inputs, plan.Start.Folder
	plan.Accumulates, plan.Caveat = true, "repeats a message whose delivery was cut off, with the same Message-ID"
	if plan.Spreads = true; plan.Clustered { // Progress is noted on one host's disk.
		plan.Caveat = "repeats a message whose delivery was cut off, and a checkpoint's messages if a host is lost or wakes, with the same Message-IDs"
	}
	d.tls.Plan(plan)
	d.planServer(plan, d.address, &d.tls)
	if senders := addresses(plan, d.from); len(senders) > 1 {
		plan.Problem(d.from, "", `"from" takes one address`)
	} else if len(senders) == 1 {
		d.sender = senders[0]
	}
	if d.recipients = addresses(plan, d.to...); len(d.to) == 0 {
		plan.Problem(plan.At, "", `"to" needs an address`)
	}
	d.topology, d.subjectText, d.bodyText = plan.Topology, planText(plan, d.subject), planText(plan, d.body)
}

func addresses(plan *component.Plan, given ...*option.Value) (all []*mail.Address) {
	for _, v := range given {
		list, err := mail.ParseAddressList(v.Text)
		if all = append(all, list...); err != nil {
			plan.Problem(v, `Write "ops@example.com" or "Ops <ops@example.com>". It cannot come from a field.`, "%s is not an e-mail address", v)
		}
	}
	return all
}

func (d *definition) OpenBolt(ctx context.Context, task component.Task) (_ component.Bolt, err error) {
	if task.Index() == 0 {
		err = d.probe(ctx, task)
	}
	return &posted.Bolt{Poster: posted.Poster{Task: task}, Inputs: d.inputs}, err
}

// Reset takes nothing back.
func (*definition) Reset(context.Context) error { return nil }
