package email

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/topohost/topohost/adapters/internal/secure"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
)

type server struct {
	user, password string
	timeout        time.Duration

	host, place string
	security    *tls.Config // Nil for none.
	implicit    bool        // TLS comes before SMTP.
}

func (s *server) planServer(plan *component.Plan, address *option.Value, security *secure.Options) {
	text := address.Text
	if !strings.Contains(text, "://") {
		text = "smtp://" + text
	}
	target, err := url.Parse(text)
	if err != nil || target.Scheme != "smtp" && target.Scheme != "smtps" || target.Hostname() == "" {
		plan.Problem(address, `Write one such as "smtp://mail.example.com:587".`, `"url" is not an smtp:// or smtps:// URL`)
		return
	}
	password, _ := target.User.Password()
	s.user, s.password = cmp.Or(s.user, target.User.Username()), cmp.Or(s.password, password)
	s.host, s.implicit = target.Hostname(), target.Scheme == "smtps"
	s.place = net.JoinHostPort(s.host, cmp.Or(target.Port(), map[bool]string{false: "25", true: "465"}[s.implicit]))
	ip, _ := netip.ParseAddr(s.host)
	if s.security = security.Config; s.security == nil && (s.implicit || security.Given == nil && s.host != "localhost" && !ip.IsLoopback()) {
		s.security = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if s.security != nil {
		s.security.ServerName = cmp.Or(s.security.ServerName, s.host)
	}
	if s.user == "" && s.password != "" {
		plan.Problem(plan.At, "", `"password" needs a "user"`)
	}
}

// A session is a connection that has logged in.
type session struct {
	client *gomail.Client
	smtp   *smtp.Client
}

// talk hangs up afterwards, or when ctx ends. The library would leave a connection open if logging in failed.
func (s *server) talk(ctx context.Context, use func(session) error) error {
	var dialer interface {
		DialContext(ctx context.Context, network, address string) (net.Conn, error)
	} = &net.Dialer{Timeout: s.timeout}
	policy := gomail.NoTLS
	if s.implicit {
		dialer = &tls.Dialer{NetDialer: &net.Dialer{Timeout: s.timeout}, Config: s.security}
	} else if s.security != nil {
		policy = gomail.TLSMandatory
	}
	conn, err := dialer.DialContext(ctx, "tcp", s.place)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	options := []gomail.Option{
		gomail.WithTimeout(s.timeout), gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(cmp.Or(s.security, new(tls.Config))),
		gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
	}
	if s.user != "" {
		options = append(options, gomail.WithUsername(s.user), gomail.WithPassword(s.password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	var opened session
	if opened.client, err = gomail.NewClient(s.host, options...); err != nil {
		return err
	} else if opened.smtp, err = opened.client.DialToSMTPClientWithContext(ctx); err != nil {
		return err
	}
	err = use(opened)
	_ = opened.smtp.Quit() // What was sent has been answered.
	return err
}

// probe ends the run for a wrong address, password or recipient. A server that has taken them in an earlier run is waited for.
func (d *definition) probe(ctx context.Context, task component.Task) error {
	folder, err := task.Folder()
	if err != nil {
		return err
	}
	known := filepath.Join(folder, fmt.Sprintf("reached-%x", sha256.Sum256(fmt.Append(nil, d.place, d.user, d.sender, d.recipients))))
	err = d.talk(ctx, func(s session) error {
		err := s.smtp.Mail("<" + d.sender.Address + ">")
		for i := 0; i < len(d.recipients) && err == nil; i++ {
			if err = s.smtp.Rcpt("<" + d.recipients[i].Address + ">"); err != nil {
				err = fmt.Errorf("recipient %s: %w", d.recipients[i].Address, err)
			}
		}
		return err
	})
	var answer *textproto.Error
	if err == nil {
		return os.WriteFile(known, nil, 0o600)
	} else if _, never := os.Stat(known); never == nil || errors.As(err, &answer) && answer.Code/100 == 4 {
		task.Log().Warn(fmt.Sprintf("cannot send mail through %s for now: %v", d.place, err), component.Failure())
		return nil
	}
	return fmt.Errorf("cannot send mail through %s: %w", d.place, err)
}
