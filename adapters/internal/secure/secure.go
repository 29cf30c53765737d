// Package secure has the option "tls" of a connector that is a client.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

// Options are those of "tls".
type Options struct {
	// Config is set by Plan, unless "tls" is false or not given.
	Config *tls.Config
	// Given is the option as the file has it, or nil.
	Given *option.Value

	ca, cert, key *option.Value
	serverName    string
	verify        bool
}

// Declare lists the option.
func (o *Options) Declare(spec *option.Spec) {
	spec.Any(&o.Given, "tls", `Whether to use TLS, or how, such as {"ca": "ca.pem"}.`).
		Shaped(option.Either(option.Shape{Kind: option.Bool}, option.ObjectOf(new(Options).declareKeys)))
}

func (o *Options) declareKeys(spec *option.Spec) {
	o.verify = true
	spec.Name(&o.ca, "ca", "A PEM file with the certificates to trust.").Otherwise("the system's")
	spec.Name(&o.cert, "cert", "A PEM file with this client's certificate.")
	spec.Name(&o.key, "key", "A PEM file with the key of that certificate.")
	spec.String(&o.serverName, "server_name", "The name that the server's certificate must have.").Otherwise("that of its address")
	spec.Bool(&o.verify, "verify", "Whether to check the server's certificate.")
}

// Plan reads the files.
func (o *Options) Plan(plan *component.Plan) {
	switch {
	case o.Given == nil || o.Given.Kind == option.Broken || strings.EqualFold(o.Given.Text, "false"):
	case strings.EqualFold(o.Given.Text, "true"):
		o.Config = &tls.Config{MinVersion: tls.VersionTLS12}
	case o.Given.Kind != option.Object:
		plan.Problem(o.Given, "", `"tls" must be true, false or an object such as {"ca": "ca.pem"}, not %s`, o.Given)
	default:
		var spec option.Spec
		if o.declareKeys(&spec); spec.Decode(plan.Reporter, o.Given, o.Given) {
			o.Config = &tls.Config{MinVersion: tls.VersionTLS12, ServerName: o.serverName, InsecureSkipVerify: !o.verify}
			o.trust(plan)
			o.identify(plan)
		}
	}
}

func (o *Options) trust(plan *component.Plan) {
	if o.ca == nil {
		return
	}
	pem, err := os.ReadFile(o.ca.Path())
	if o.Config.RootCAs = x509.NewCertPool(); err == nil && !o.Config.RootCAs.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s has no certificate in PEM", o.ca)
	}
	if err != nil {
		plan.Problem(o.ca, "", `cannot use "ca": %v`, err)
	}
}

func (o *Options) identify(plan *component.Plan) {
	if (o.cert == nil) != (o.key == nil) {
		plan.Problem(o.Given, "They may name the same file.", `"cert" and "key" go together`)
	} else if o.cert != nil {
		certificate, err := tls.LoadX509KeyPair(o.cert.Path(), o.key.Path())
		if o.Config.Certificates = []tls.Certificate{certificate}; err != nil {
			plan.Problem(o.cert, "", `cannot use "cert" with its "key": %v`, err)
		}
	}
}
