package collect

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/topohost/topohost/adapters/internal/syslog"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

const (
	udp  = "udp"
	tcp  = "tcp"
	both = "both"
)

type syslogSpout struct {
	spoutOptions
	listener
	protocol, zone *option.Value
	takes          string
	location       *time.Location
}

func (*syslogSpout) Manual() component.Manual {
	return component.Manual{
		Summary: "Takes syslog messages over UDP and TCP, as in RFC 3164 or RFC 5424.", Page: page,
		Remarks: `It emits "time", "host", "facility", "severity", "app", "pid", "msgid", "data" and "message".`,
		Example: `{"with": {"address": "0.0.0.0:5514", "allow": ["10.1.0.0/16"]}}`,
	}
}

func (d *syslogSpout) Declare(spec *option.Spec) {
	d.listener.declare(spec)
	d.declareAllow(spec)
	spec.Name(&d.protocol, "protocol", "What to listen for.").OneOf(udp, tcp, both).Otherwise(`"both"; with "tls", "tcp"`)
	spec.Name(&d.zone, "zone", "The zone of times that name none, as in RFC 3164.").Otherwise("UTC")
	d.spoutOptions.declare(spec)
}

func (d *syslogSpout) Plan(plan *component.Plan) {
	d.listener.plan(plan, "allow", allowExample)
	d.spoutOptions.plan(plan, syslog.Fields)
	d.location = timestamp.Configured(plan.Reporter, nil, d.zone).Zone
	if d.takes = both; d.protocol != nil {
		d.takes = d.protocol.Text
	} else if d.tls != nil {
		d.takes = tcp
	}
	if d.tls != nil && d.takes != tcp {
		plan.Problem(d.protocol, `Leave out "protocol", and take UDP with another spout.`, "there is no TLS over UDP")
	}
	if plan.Caveat = unanswered; d.takes != tcp {
		plan.Caveat += ", and drops datagrams that come too fast or find the channel full"
	}
}

func (d *syslogSpout) OpenSpout(_ context.Context, task component.Task) (component.Spout, error) {
	var starts []func(*relay) (func(), error)
	if d.takes != udp {
		starts = append(starts, func(r *relay) (func(), error) { return d.serveStreams(r, syslogFraming) })
	}
	if d.takes != tcp {
		starts = append(starts, d.serveDatagrams)
	}
	return d.open(task, syslog.NewDecoder(d.location).Append, unlessOnce(relaying(starts...)))
}

var syslogFraming = framing{find: findSyslog}

// findSyslog takes both ways of RFC 6587, even in turn, and the NUL that Python ends a message with.
func findSyslog(data []byte) (event []byte, size int) {
	const mostDigits = 9
	if digits, _, found := bytes.Cut(data[:min(len(data), mostDigits+2)], []byte(" <")); found {
		if length, err := strconv.ParseUint(string(digits), 10, 31); err == nil && length > 0 {
			start := len(digits) + 1
			size = start + int(length)
			return data[start:min(size, len(data))], size
		}
	}
	line, _, ended := bytes.Cut(data, []byte("\n"))
	if event, _, cut := bytes.Cut(line, []byte{0}); cut || ended {
		return event, len(event) + 1
	}
	return nil, 0
}

func (l *listener) serveDatagrams(r *relay) (stop func(), err error) {
	conn, err := l.access.ListenUDP("the address", l.address.Text)
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(relayBytes) // The system may allow less.
	r.task.Log().Info("listening at udp://" + conn.LocalAddr().String())
	var running sync.WaitGroup
	running.Go(func() {
		for buffer := make([]byte, 64<<10); ; {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			switch sender := from.Addr().Unmap(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				r.warn("cannot read a datagram: %v", err)
				time.Sleep(retryPause)
			case !l.access.Admits(sender):
				r.refuse(`refused a datagram from %s, which "allow" does not have`, sender)
			case !isBlank(buffer[:n]) && !r.offer(newParcel(sender.String(), "", n).with(buffer[:n])):
				r.count("dropped")
				r.warn(`dropping datagrams, as from %s, since there is no room for them; the metric "dropped" counts them`, sender)
			}
		}
	})
	return func() {
		_ = conn.Close() // Nothing is written to it.
		running.Wait()
	}, nil
}
