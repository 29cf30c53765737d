package collect

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/listen"
)

// A listener is the options of a spout that takes a network address.
type listener struct {
	address, tls *option.Value
	allow        []*option.Value
	access       listen.Access
}

func (l *listener) declare(spec *option.Spec) {
	spec.Any(&l.address, "address", `Where to listen: "HOST:PORT", or a port of 127.0.0.1.`).Required().Shaped(option.Scalar()).
		More("Port 0 takes any that is free, and the log says which.")
	spec.Object(&l.tls, "tls", `A certificate to serve TLS with, as {"cert": FILE, "key": FILE}.`).Shaped(option.ObjectOf(new(keyPair).declare))
}

func (l *listener) declareAllow(spec *option.Spec) {
	spec.Names(&l.allow, "allow", `The addresses and networks that may send, such as "10.1.0.0/16".`).Otherwise("this machine").
		More("Any address but loopback [needs it](collect.md#who-may-send).")
}

type keyPair struct{ cert, key *option.Value }

func (p *keyPair) declare(spec *option.Spec) {
	spec.Name(&p.cert, "cert", "A PEM file with the certificate.").Required()
	spec.Name(&p.key, "key", "A PEM file with its key.").Required()
}

// plan refuses an address that others can reach, unless the named option keeps them out.
func (l *listener) plan(plan *component.Plan, protection, example string) {
	plan.Listens = true
	for _, given := range l.allow {
		network, err := parseNetwork(given.Text)
		if err != nil {
			plan.Problem(given, `Write an address such as "10.1.2.3" or a network such as "10.1.0.0/16".`, "it cannot allow %s", given)
		}
		l.access.Networks = append(l.access.Networks, network)
	}
	if address, err := resolveOffline(l.address.Text); err != nil || l.address.Text == "" {
		plan.Problem(l.address, `Write "HOST:PORT", such as "127.0.0.1:8080".`, "it cannot listen at %s", l.address)
	} else if l.access.Exposes(address.IP) {
		plan.Problem(l.address, fmt.Sprintf(`Add %q: %s, or listen at "127.0.0.1:%d".`, protection, example, address.Port),
			"%s can be reached from other machines, so it needs %q", l.address, protection)
	}
	if l.tls == nil {
		return
	}
	var spec option.Spec
	var pair keyPair
	if pair.declare(&spec); spec.Decode(plan.Reporter, l.tls, l.tls) {
		var err error
		if l.access.TLS, err = listen.LoadTLS(pair.cert.Path(), pair.key.Path()); err != nil {
			plan.Problem(l.tls, "", "%v", err)
		} else if expired := listen.Expired(l.access.TLS, pair.cert.Text); expired != "" {
			plan.Warn(pair.cert, "", "%s", expired)
		}
	}
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	return netip.ParsePrefix(text)
}

// resolveOffline asks no name server, and takes any name but localhost to be of another interface than loopback.
func resolveOffline(address string) (*net.TCPAddr, error) {
	if name, port, err := net.SplitHostPort(address); err == nil {
		if strings.EqualFold(name, "localhost") {
			address = "127.0.0.1:" + port
		} else if _, err := netip.ParseAddr(name); err != nil {
			address = ":" + port
		}
	}
	return listen.Resolve(address)
}

// unlessOnce is start, but under --once it only lets the channel be emptied, since a network has no end to wait for.
func unlessOnce(start source) source {
	return func(in *intake) (func() error, error) {
		if !in.task.Once() {
			return start(in)
		}
		in.task.Log().Info("under --once it does not listen, and only takes what is in its channel")
		in.tell(func(n *news) { n.ended = true })
		return func() error { return nil }, nil
	}
}

// listen takes the address. schemes are for the log: without TLS, and with it.
func (l *listener) listen(in *intake, plain, secure string) (net.Listener, error) {
	taken, err := l.access.Listen("the address", l.address.Text)
	if err != nil {
		return nil, err
	}
	scheme := plain
	if l.access.TLS != nil {
		scheme = secure
	}
	in.task.Log().Info("listening at " + scheme + taken.URL[strings.Index(taken.URL, ":"):])
	if !taken.Loopback && l.access.TLS == nil {
		in.task.Log().Warn(fmt.Sprintf(`%s has no "tls", so all that is sent to it crosses the network in the clear`, l.address.Text))
	}
	return taken, nil
}

// withoutTickets suits senders that never read: one that closes with a ticket unread resets the connection, which loses its last lines.
func withoutTickets(config *tls.Config) {
	if config != nil {
		config.SessionTicketsDisabled = true
	}
}

// senderAt returns the IP address of a client.
func senderAt(address string) netip.Addr {
	parsed, _ := netip.ParseAddrPort(address) // It is from the system.
	return parsed.Addr().Unmap()
}
