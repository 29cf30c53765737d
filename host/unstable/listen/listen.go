// Package listen has the rules for all that listens on the network, be it the API or a spout:
// who may connect, how many at once, and how slowly they may send. docs/api.md states them.
package listen

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Mistake is a wrong address, token or certificate.
type Mistake struct{ Message string }

func (m *Mistake) Error() string { return m.Message }

// Access says who may use a network address, and how.
type Access struct {
	// Any address but loopback needs a Token or, for a protocol that cannot send one, the Networks that may connect.
	Token    string
	Networks []netip.Prefix
	TLS      *tls.Config
	// ToSetToken completes the advice to a client that would be answered if there were a token.
	ToSetToken string
}

// CheckToken says what a token must be, if it is not.
func CheckToken(token string) error {
	const shortest, longest = 8, 4096
	if len(token) < shortest || len(token) > longest || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("must be one word of %d to %d ASCII characters. To make one: openssl rand -hex 16", shortest, longest)
	}
	return nil
}

// Exposes reports whether other machines could use an address with nothing to keep them out.
func (a Access) Exposes(address net.IP) bool {
	return !address.IsLoopback() && a.Token == "" && len(a.Networks) == 0
}

// Admits reports whether a client is in one of the Networks, if there are any.
func (a Access) Admits(client netip.Addr) bool {
	client = client.Unmap().WithZone("")
	return len(a.Networks) == 0 || slices.ContainsFunc(a.Networks, func(network netip.Prefix) bool { return network.Contains(client) })
}

// LoadTLS reads a certificate and its key. Without either it returns nil.
func LoadTLS(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, &Mistake{"TLS needs both a certificate and its key: give --tls-cert FILE and --tls-key FILE"}
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, &Mistake{fmt.Sprintf("cannot use the certificate %s with the key %s: %v", certFile, keyFile, err)}
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// Expired returns a warning if the certificate, which may be nil, is out of date.
func Expired(config *tls.Config, certFile string) (warning string) {
	if config == nil {
		return ""
	} else if leaf := config.Certificates[0].Leaf; leaf != nil && time.Now().After(leaf.NotAfter) {
		return fmt.Sprintf("the certificate %s expired on %s, so clients will refuse it", certFile, leaf.NotAfter.Format(time.DateOnly))
	}
	return ""
}

// A Listener is a network address that is taken.
type Listener struct {
	net.Listener
	URL      string // With no slash at its end.
	Loopback bool
}

// Listen takes address, which is HOST:PORT or a port of 127.0.0.1. flag names it in errors. It is for the caller to ask Admits.
func (a Access) Listen(flag, address string) (*Listener, error) {
	wanted, err := a.check(flag, address)
	if err != nil {
		return nil, err
	}
	tcp, err := net.ListenTCP("tcp", wanted)
	if err != nil {
		return nil, explain(flag, address, err)
	}
	l := &Listener{Listener: limit(tcp, mostConnections()), Loopback: wanted.IP.IsLoopback()}
	l.URL = "http://" + a.authority(address, tcp.Addr().(*net.TCPAddr))
	if a.TLS != nil {
		l.Listener, l.URL = tls.NewListener(l.Listener, a.TLS), "https"+l.URL[len("http"):]
	}
	return l, nil
}

// ListenUDP is Listen for datagrams, which have no TLS.
func (a Access) ListenUDP(flag, address string) (*net.UDPConn, error) {
	wanted, err := a.check(flag, address)
	if err != nil {
		return nil, err
	}
	conn, err := net.ListenUDP("udp", (*net.UDPAddr)(wanted))
	if err != nil {
		return nil, explain(flag, address, err)
	}
	return conn, nil
}

func (a Access) check(flag, address string) (*net.TCPAddr, error) {
	wanted, err := Resolve(address)
	if err != nil {
		return nil, &Mistake{fmt.Sprintf("%s %s: %v\nWrite HOST:PORT, such as 127.0.0.1:8080. Port 0 takes any that is free.", flag, address, err)}
	}
	if a.Exposes(wanted.IP) {
		return nil, &Mistake{fmt.Sprintf("%s %s can be reached from other machines, so it needs a token.\n"+
			"Put one in TOPOHOST_TOKEN or give --token-file FILE, or listen on 127.0.0.1:%d.", flag, address, wanted.Port)}
	}
	return wanted, nil
}

func explain(flag, address string, err error) error {
	if cause := new(os.SyscallError); errors.As(err, &cause) {
		return fmt.Errorf("%s %s: %w; choose another address, or port 0 for any that is free", flag, address, cause.Err)
	}
	return fmt.Errorf("%s %s: %w", flag, address, err)
}

// Resolve reads an address as Listen does.
func Resolve(address string) (*net.TCPAddr, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if cause := new(net.AddrError); errors.As(err, &cause) {
		return nil, errors.New(cause.Err)
	}
	return resolved, err
}

// authority keeps the name that was given, which a certificate may be for, unless the guard would refuse it.
func (a Access) authority(given string, bound *net.TCPAddr) string {
	name, _, _ := net.SplitHostPort(given) // A lone port has no name.
	switch {
	case bound.IP.IsUnspecified():
		name = "localhost"
	case name == "" || a.Token == "" && !namesThisMachine(name):
		name = bound.IP.String()
	}
	return net.JoinHostPort(name, strconv.Itoa(bound.Port))
}
