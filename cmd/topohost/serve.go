package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/host/unstable/listen"
)

// tokenVariable holds the token. It has no flag, since every user can read a process's arguments.
const tokenVariable = "TOPOHOST_TOKEN"

var takeToken = takeVariable(tokenVariable)

type serveFlags struct {
	host.ServeOptions
	tokenFile string
}

func (f *serveFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.UI, "ui", "", "serve the web UI, the API, metrics and DRPC at this `ADDRESS`, such as 127.0.0.1:8080")
	flags.StringVar(&f.DRPC, "drpc", "", "serve DRPC alone at this `ADDRESS`, such as 127.0.0.1:3774")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the token in this `FILE` at those addresses (default: $"+tokenVariable+", if set)")
	flags.StringVar(&f.CertFile, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&f.KeyFile, "tls-key", "", "the PEM `FILE` with the certificate's key")
}

func (f *serveFlags) serve(log *slog.Logger) (server *host.Server, err error) {
	if f.UI != "" || f.DRPC != "" {
		f.Token, err = f.token()
	} else if f.tokenFile+f.CertFile+f.KeyFile != "" {
		err = usageError("--token-file, --tls-cert and --tls-key go with --ui or --drpc; without those nothing listens")
	}
	if err != nil {
		return nil, err
	}
	f.Log = log
	return host.Serve(f.ServeOptions)
}

func (f *serveFlags) token() (string, error) {
	token, source := takeToken(), tokenVariable
	if f.tokenFile != "" {
		content, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return "", usageError("cannot read the token: " + err.Error())
		}
		token, source = string(content), f.tokenFile
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	if err := listen.CheckToken(token); err != nil {
		return "", usageError(fmt.Sprintf("the token in %s %v", source, err))
	}
	return token, nil
}
